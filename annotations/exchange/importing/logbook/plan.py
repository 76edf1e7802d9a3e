"""What a logbook would do on this site. The preview and the import follow the same plan."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotations.calls import visibility
from annotations.core.errors import Refused
from annotations.exchange.importing.headings import PROBLEM
from annotations.exchange.importing.logbook.entries import Entry, EntryReader
from annotations.exchange.importing.logbook.layout import recognise_log
from annotations.exchange.importing.logbook.merging import Merger
from annotations.exchange.importing.logbook.stretches import LoggedSpan, by_recording, stretches_of
from annotations.exchange.importing.plan import Choices, RowStatus
from annotations.exchange.importing.preview import MOST_LISTED, ROWS_SHOWN
from annotations.people.models import Level, User
from annotations.recordings.models import Recording, SegmentChange, Station
from annotations.recordings.segments.parts import Part
from annotations.recordings.templatetags.lengths import offset

RECORDINGS_AT_ONCE = 500


@dataclass
class LogOutcome:
    """What a plan comes to."""

    entries: list[Entry]
    parts: dict[int, list[Part]] = field(default_factory=dict)
    """The new segments of each recording that changes, by its id."""
    versions: dict[int, int] = field(default_factory=dict)
    """The `segments_version` of each recording that has a good row."""
    segments: list[dict[str, Any]] = field(default_factory=list)
    """Those that the good rows are about, as they will be."""
    recordings: dict[Entry, tuple[int, str]] = field(default_factory=dict)
    """The id and the name of each row's recording, if it was found."""
    stretches: dict[Entry, LoggedSpan] = field(default_factory=dict)
    replacing: int = 0
    new_stations: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(entry.status for entry in self.entries)
        return {status: counted[status] for status in (RowStatus.NEW, RowStatus.KNOWN, RowStatus.PROBLEM)}

    @property
    def problems(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.problem]

    def as_json(self) -> dict[str, Any]:
        """The preview to store and show, with the keys of an annotation file's."""
        files: dict[str, dict[str, Any]] = {}
        for entry in self.entries:
            found = self.recordings.get(entry)
            about = {"id": found[0], "found": found[1]} if found else {"problem": entry.problem}
            files.setdefault(entry.tape_name, {"name": entry.tape_name, "rows": 0, **about})["rows"] += 1
        listed = sorted(files.values(), key=lambda file: "problem" not in file)
        return {
            "counts": self.counts,
            "replacing": self.replacing,
            "new_stations": self.new_stations[:MOST_LISTED],
            "files": listed[:MOST_LISTED],
            "files_unlisted": len(listed[MOST_LISTED:]),
            "segments": self.segments[:ROWS_SHOWN],
            "problems": [f"line {entry.line}: {entry.problem}" for entry in self.problems[:MOST_LISTED]],
            "known_lines": [entry.line for entry in self.entries if entry.status == RowStatus.KNOWN][:MOST_LISTED],
        }


class LogPlan:
    """`person` is None for a command, which may do anything."""

    def __init__(
        self, path: Path, choices: Choices, person: User | None, report: Callable[[float], object] = lambda _: None
    ) -> None:
        if person and person.level < Level.EXPERT:
            raise Refused(f"{person} lacks the rights: only experts import a logbook")
        self.choices, self.person, self._report = choices, person, report
        self.layout = recognise_log(path, choices.sheet, choices.columns)

    def outcome(self) -> LogOutcome:
        """Plan every row against the site as it is now."""
        outcome = LogOutcome(EntryReader(self.layout).entries())
        within = Recording.objects.visible_to(self.person).in_archive()
        within = within.filter(collection=self.choices.collection) if self.choices.collection else within
        found = by_recording(outcome.entries, within, self.choices.recordings)
        zones = {name.casefold(): zone for name, zone in Station.objects.values_list("name", "time_zone")}
        ids = list(found)
        for first in range(0, len(ids), RECORDINGS_AT_ONCE):
            some, history = ids[first : first + RECORDINGS_AT_ONCE], defaultdict(list)
            # Read before their history, so that a change between the two shows as a stale version.
            recordings = list(Recording.objects.filter(pk__in=some).prefetch_related("collection").with_segments())
            for change in SegmentChange.objects.filter(recording__in=some):
                history[change.recording_id].append(change)
            for recording in recordings:
                merger = Merger(recording, history[recording.pk], lambda name: zones.get(name.casefold(), ""))
                _plan_recording(merger, found[recording.pk], outcome)
            self._report(first / len(ids))
        outcome.segments.sort(key=lambda segment: segment["line"])
        known = {each.name.casefold() for each in visibility.stations(self.person)} if self.person else zones.keys()
        named = {entry.station.casefold(): entry.station for entry in outcome.entries if not entry.problem}
        outcome.new_stations = sorted(name for key, name in named.items() if name and key not in known)
        return outcome

    def problem_rows(self, outcome: LogOutcome | None = None) -> Iterator[list[Any]]:
        """The rows that cannot be imported, each after its problem and complete without its neighbours."""
        outcome, columns = outcome or self.outcome(), self.layout.columns
        headings = [heading for heading in self.layout.headings if heading != PROBLEM]
        edges = (
            {role: columns.get(role, role.title()) for role in ("from", "to")}
            if {"from", "to"} & columns.keys()
            else {}
        )
        headings += [heading for heading in edges.values() if heading not in headings]
        yield [PROBLEM, *headings]
        for entry in outcome.problems:
            cells, stretch = dict(entry.cells), outcome.stretches.get(entry)
            if edges and stretch and not entry.has_bare_numbers and stretch.start_s < stretch.end_s:
                for role, given_s, found_s in (
                    ("from", entry.from_s, stretch.start_s),
                    ("to", entry.to_s, stretch.end_s),
                ):
                    cells |= {edges[role]: offset(found_s, 3).removesuffix(".000")} if given_s is None else {}
            if entry.start and "/" in (typed := cells.get(columns.get("date", ""), "")) and ":" not in typed:
                cells[columns["date"]] = entry.start.iso_date
            yield [f"line {entry.line}: {entry.problem}", *(cells.get(heading, "") for heading in headings)]


def _plan_recording(merger: Merger, entries: Sequence[Entry], outcome: LogOutcome) -> None:
    recording = merger.recording
    outcome.recordings |= dict.fromkeys(entries, (recording.pk, f"{recording} in {recording.collection}"))
    stretches = stretches_of(recording, entries)
    outcome.stretches |= {each.entry: each for each in stretches}
    good = merger.snapped([each for each in stretches if not each.entry.problem])
    # A log that only adds words to a dated file leaves its clock running.
    keep_clock = not any(entry.start for entry in entries)
    for stretch in good:
        with stretch.entry.refusing():
            stretch.entry.status = RowStatus.NEW if merger.lay(stretch, keep_clock=keep_clock) else RowStatus.KNOWN
    if laid := [each for each in good if not each.entry.problem]:
        outcome.versions[recording.pk] = recording.segments_version
        outcome.replacing += merger.replacing
        outcome.segments += _segments(merger, laid)
    if merger.parts != merger.before:
        outcome.parts[recording.pk] = merger.parts


def _segments(merger: Merger, stretches: Sequence[LoggedSpan]) -> Iterator[dict[str, Any]]:
    """The segments within some rows' stretches, as the command and the preview list them."""
    recording = merger.recording
    ends_s = [*(part.start_s for part in merger.parts[1:]), recording.duration_s]
    for stretch in stretches:
        for at in range(merger.place_of(stretch.start_s), merger.place_of(stretch.end_s)):
            part = merger.parts[at]
            start = merger.zoned(part)
            yield {
                "recording": recording.pk,
                "start_s": part.start_s,
                "end_s": ends_s[at],
                "date": start.iso_date or None,
                "starts_at": start.iso_utc.replace(".000", "") or None,
                "station": next(filter(None, part.stations), None),
                "speed": part.speed,
                "name": recording.name,
                "line": stretch.entry.line,
                "shown": str(start),
                "pods": part.log_pods,
                "notes": part.log_notes,
            }
