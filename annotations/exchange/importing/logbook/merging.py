"""Laying a log's rows over the segments that a recording has.

A row replaces what the file's name or an earlier log said. It keeps every cut but a log's, and never overrules what a
person typed. An empty cell changes nothing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from annotations.core.errors import Refused
from annotations.exchange.importing.logbook.entries import Entry
from annotations.exchange.importing.logbook.stretches import LoggedSpan
from annotations.exchange.models import LOGBOOK
from annotations.recordings.models import Recording, SegmentChange
from annotations.recordings.segments.parts import Part, checked_parts, parts_of
from annotations.recordings.segments.starts import Start, StartSource
from annotations.recordings.templatetags.lengths import offset

NEAR_CUT_S = 10
"""A log's offsets were read off a deck, so one this near to a cut or an end of the file means that."""
SAME_TIME = timedelta(minutes=1)
FIELDS = ("start", "stations", "speed", "log_pods", "log_notes")

Fact: TypeAlias = tuple[float, str, Any]
"""Where a segment begins, one of its fields, and that field's value. Its `start_s` stands for its cut."""


def _holding(parts: Sequence[Part], at_s: float) -> Part:
    return parts[bisect_right(parts, at_s, key=lambda part: part.start_s) - 1]


def _fact(part: Part, name: str) -> Fact:
    value = getattr(part, name)
    # Its clock time stays the same if its station's zone is corrected.
    return part.start_s, name, value.isoformat()[:19] if name == "start" else value


def _facts_from(changes: Iterable[SegmentChange]) -> set[Fact]:
    """What some changes said that was not so before them."""
    facts = set()
    for change in changes:
        before = [Part.from_json(each) for each in change.before]
        for part in map(Part.from_json, change.after):
            held = _holding(before, part.start_s)
            facts |= {
                _fact(part, name) for name in ("start_s", *FIELDS) if _fact(part, name)[2] != _fact(held, name)[2]
            }
    return facts


def _lies_within(start: Start, other: Start) -> bool:
    """Whether a start agrees with another, and is at least as exact. Both must have their zones."""
    if other.moment:
        return bool(start.moment and abs(start.moment - other.moment) < SAME_TIME)
    if not (start.date and start.last_date and other.date and other.last_date):
        return not other
    return other.date <= start.date and start.last_date <= other.last_date


class Merger:
    """One recording's segments, as rows are laid over them in order."""

    def __init__(self, recording: Recording, history: Sequence[SegmentChange], zone_at: Callable[[str], str]) -> None:
        """`zone_at` gives the zone of a station by its name, if it has one."""
        self.recording, self._zone_at = recording, zone_at
        self.before = parts_of(recording)
        self.parts = list(self.before)
        self.replacing = 0
        """How many rows have replaced a date with another."""
        made = [change for change in history if not change.undoes]
        self._logged = _facts_from(each for each in made if each.source.startswith(LOGBOOK))
        self._typed = _facts_from(each for each in made if not each.source.startswith(LOGBOOK))

    def snapped(self, stretches: Sequence[LoggedSpan]) -> list[LoggedSpan]:
        """The stretches, with their edges moved onto any cut nearby that no log made."""
        firm_s = [*(part.start_s for part in self.before if not self._is_only_logged(part)), self.recording.duration_s]
        near_s = min([NEAR_CUT_S, *((each.end_s - each.start_s) / 3 for each in stretches)])

        def snap(at_s: float) -> float:
            after = bisect_left(firm_s, at_s)
            nearest_s = min(firm_s[max(after - 1, 0) : after + 1], key=lambda cut_s: abs(cut_s - at_s))
            return nearest_s if abs(nearest_s - at_s) <= near_s else at_s

        return [LoggedSpan(entry, snap(start_s), snap(end_s)) for entry, start_s, end_s in stretches]

    def lay(self, stretch: LoggedSpan, *, keep_clock: bool) -> bool:
        """Lay one row over the segments, and say whether that changed them. A refused one changes nothing.

        With `keep_clock`, the recorder is taken to have run on through new cuts.
        """
        entry, start_s, end_s = stretch
        within = slice(self.place_of(start_s), self.place_of(end_s) + 1)
        parts = {part.start_s: part for part in self.parts[within]}
        for at_s in {start_s, end_s} - {self.recording.duration_s, *parts}:
            parts[at_s] = self._cut_at(at_s, keep_clock)
        held = parts[start_s].start
        first = parts[start_s] = self._filled(parts[start_s], entry)
        for part in [part for at_s, part in parts.items() if start_s < at_s < end_s]:
            if self._is_only_logged(part):
                del parts[part.start_s]
            else:
                parts[part.start_s] = self._carried_on(part, first, entry)
        laid, was = [self._checked(parts[at_s]) for at_s in sorted(parts)], self.parts[within]
        self.replacing += not _lies_within(self.zoned(first), held)
        self.parts[within] = laid
        return laid != was

    def place_of(self, at_s: float) -> int:
        """The place in `parts` of the first that begins at or after a time."""
        return bisect_left(self.parts, at_s, key=lambda part: part.start_s)

    def _checked(self, part: Part) -> Part:
        """A part as a save would take it, or `Refused`."""
        return replace(checked_parts(self.recording, [replace(part, start_s=0)])[0], start_s=part.start_s)

    def zoned(self, part: Part) -> Start:
        """A part's start, on its station's clock."""
        moment, station = part.start.moment, next(filter(None, part.stations), "")
        if moment is None:
            return part.start
        zone = ZoneInfo(self._zone_at(station) or self.recording.collection.time_zone)
        if moment.tzinfo is None and zone.utcoffset(moment) != zone.utcoffset(moment.replace(fold=1)):
            raise Refused(f"the clocks of {zone} changed at {moment}; give the time with its zone or offset")
        return Start.at(moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone))

    def _is_typed(self, part: Part, name: str) -> bool:
        if name == "start" and (origin := part.start.origin):
            return bool(part.start) and (origin.start_source == StartSource.PERSON or _fact(part, name) in self._typed)
        return name != "start" and _fact(part, name) in self._typed

    def _is_only_logged(self, part: Part) -> bool:
        """Whether an earlier log made a segment, and nobody has filled it in since."""
        return _fact(part, "start_s") in self._logged and not any(self._is_typed(part, name) for name in FIELDS)

    def _cut_at(self, at_s: float, keep_clock: bool) -> Part:
        """A new segment, with the speed of the one that it is cut from, and its stations unless a log gave those."""
        whole = _holding(self.before, at_s)
        start = self.recording.segment_at(at_s).start_at(at_s) if keep_clock else Start()
        return Part(at_s, start, () if _fact(whole, "stations") in self._logged else whole.stations, whole.speed)

    def _filled(self, part: Part, entry: Entry) -> Part:
        """A segment with what a row says of it, or `Refused` where a person has said otherwise."""
        new = part
        if entry.station and entry.station.casefold() not in map(str.casefold, part.stations):
            self._check_untyped(part, "stations", entry.station, ", ".join(filter(None, part.stations)))
            new = replace(new, stations=(entry.station,) * self.recording.channels)
        if entry.speed is not None and entry.speed != part.speed:
            self._check_untyped(part, "speed", f"speed {entry.speed:g}", f"speed {part.speed:g}")
            new = replace(new, speed=entry.speed)
        logged, is_a_logs = self.zoned(replace(new, start=entry.start)), _fact(part, "start") in self._logged
        if logged and logged != part.start and (is_a_logs or not _lies_within(part.start, logged)):
            if not _lies_within(logged, part.start):
                self._check_untyped(part, "start", str(logged), str(part.start))
            new = replace(new, start=entry.start)
        return replace(
            new,
            log_pods=self._worded(part, "log_pods", entry.pods, ", "),
            log_notes=self._worded(part, "log_notes", entry.notes, "\n"),
        )

    def _check_untyped(self, part: Part, name: str, logged: str, held: str) -> None:
        if held and self._is_typed(part, name):
            where = f"{self.recording} at {offset(part.start_s)}"
            raise Refused(f"it says {logged}, but an expert gave {where} {held}; correct the row or that part")

    def _worded(self, part: Part, name: str, logged: str, between: str) -> str:
        """The log's words in place of an earlier log's, or after a person's."""
        held: str = getattr(part, name)
        if not logged or held == logged or held.endswith(between + logged):
            return held
        return between.join([held, logged]) if held and self._is_typed(part, name) else logged

    def _carried_on(self, part: Part, first: Part, entry: Entry) -> Part:
        """A later segment within a row's stretch. The recorder was stopped before it, so it gets no time of day.

        One that is known to be from another day or place is left alone.
        """
        start = entry.start
        if moment := start.moment:
            start = Start.on((moment + timedelta(seconds=(part.start_s - first.start_s) * first.speed)).date())
        agrees = _lies_within(part.start, start) or _lies_within(start, part.start)
        if not agrees and _fact(part, "start") not in self._logged:
            return part
        try:
            return self._filled(part, replace(entry, start=start))
        except Refused:
            return part
