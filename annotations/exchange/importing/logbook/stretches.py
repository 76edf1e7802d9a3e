"""Which recording each row of a logbook is about, and which stretch of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from annotations.core.errors import Refused
from annotations.exchange.importing.logbook.entries import Entry
from annotations.exchange.importing.plan import RowStatus
from annotations.exchange.importing.recordings import RecordingFinder
from annotations.logbooks.tapes import TapeFinder
from annotations.recordings.models import Recording, RecordingQuerySet
from annotations.recordings.templatetags.lengths import offset

TOUCHING_S = 1
"""A log may end one row at 14:30 and begin the next at 14:31."""
OVERRUN = 1.1
"""How far past its file's end a row may end. Logs give a cassette's nominal length, and decks differ in speed."""


class LoggedSpan(NamedTuple):
    entry: Entry
    start_s: float
    end_s: float


def by_recording(
    entries: Sequence[Entry], within: RecordingQuerySet, chosen: Mapping[str, int]
) -> dict[int, list[Entry]]:
    """The rows of each recording, by its id. One whose recording is not found gets that as its problem."""
    tapes, files = TapeFinder(within), cache(lambda: RecordingFinder(within, {each.file for each in entries}))
    found: dict[int, list[Entry]] = defaultdict(list)
    above: Entry | None = None
    pk = 0
    for entry in entries:
        goes_on, above = above is not None and _goes_on(above, entry), None
        with entry.refusing():
            if entry.tape_name in chosen:
                pk = files().with_id(chosen[entry.tape_name]).pk
            elif entry.file:
                pk = files().named(entry.file).pk
            elif not entry.tape:
                continue
            elif not goes_on:
                pk = _side_of(entry, tapes)
            found[pk].append(above := entry)
    return found


def _goes_on(above: Entry, entry: Entry) -> bool:
    """Whether a row carries on the side of the one above. That is the same side, though a new year has begun."""
    same_name = (above.tape, above.side, above.file) == (entry.tape, entry.side, entry.file)
    years_later = (entry.year or above.year or 0) - (above.year or entry.year or 0)
    return same_name and (entry.from_s or 0) > (above.from_s or 0) and years_later in (0, 1)


def _side_of(entry: Entry, tapes: TapeFinder) -> int:
    """Tapes are numbered anew each year, so a namesake from another year is another tape."""
    namesakes = tapes.numbered(entry.tape, entry.side) or tapes.named(f"{entry.tape}{entry.side}")
    found = [each for each in namesakes if each.year == entry.year]
    found = found or [each for each in namesakes if None in (each.year, entry.year)]
    if not found:
        years = ", ".join(map(str, sorted({each.year or 0 for each in namesakes})))
        others = f", only of {years}; if it is that tape, give its year in a Year column" * bool(namesakes)
        raise Refused(f"there is no tape {entry.tape_name} on the site{others}")
    if len(found) > 1:
        lacking = "side" if len({each.side for each in found}) > 1 else "year" if not entry.year else "collection"
        ids = ", ".join(f"ID {each.pk}" for each in found[:5])
        raise Refused(f"{len(found)} recordings are tape {entry.tape_name} ({ids}); say which {lacking} it is")
    return found[0].pk


def stretches_of(recording: Recording, entries: Sequence[Entry]) -> list[LoggedSpan]:
    """The stretch of each row that can be placed, in order. Rows that overlap both have a problem.

    With no From, a row begins where the one above ended. With no To, it runs to the next, or to the end.
    """
    placed = _without_repeats([each for each in entries if each.is_placed])
    _check_units(recording, placed)
    starts_s, end_above_s = {}, 0.0
    for entry in placed:
        starts_s[entry] = end_above_s if entry.from_s is None else entry.from_s
        end_above_s = starts_s[entry] if entry.to_s is None else entry.to_s
        if starts_s[entry] >= recording.duration_s or end_above_s > OVERRUN * recording.duration_s + TOUCHING_S:
            entry.refuse(f"it reaches {offset(end_above_s)}, but {recording} ends at {offset(recording.duration_s)}")
    inside = sorted((each for each in placed if starts_s[each] < recording.duration_s), key=starts_s.__getitem__)
    stretches = []
    edges_s = pairwise([*map(starts_s.__getitem__, inside), recording.duration_s])
    for entry, (start_s, next_s) in zip(inside, edges_s, strict=True):
        runs_to_next = entry.to_s is None or abs(entry.to_s - next_s) <= TOUCHING_S
        end_s = next_s if runs_to_next else min(entry.to_s or 0, recording.duration_s)
        stretches.append(LoggedSpan(entry, start_s, end_s))
    _refuse_overlaps(stretches)
    return stretches


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    first: dict[tuple[object, ...], Entry] = {}
    for entry in entries:
        said = (
            entry.from_s,
            entry.to_s,
            entry.start,
            entry.station,
            entry.pods,
            entry.notes,
            entry.speed,
            entry.problem,
        )
        if first.setdefault(said, entry) is not entry and not entry.problem:
            entry.status = RowStatus.KNOWN
    return list(first.values())


def _check_units(recording: Recording, entries: Sequence[Entry]) -> None:
    """Take bare numbers for seconds only if they reach far into the tape, which minutes or a counter would not."""
    bare = [each for each in entries if each.has_bare_numbers]
    if max((each.to_s or each.from_s or 0 for each in bare), default=0) < recording.duration_s / 2:
        for entry in bare:
            entry.refuse(
                "its place on the tape could be seconds, minutes or a counter's reading; "
                "write it as m:ss, or end the column's heading with (s) or (min)"
            )


def _refuse_overlaps(stretches: Sequence[LoggedSpan]) -> None:
    longest = None
    for stretch in stretches:
        if longest and (stretch.start_s < longest.end_s or stretch.start_s == longest.start_s):
            for one, other in ((stretch, longest), (longest, stretch)):
                one.entry.refuse(f"it overlaps line {other.entry.line} from {offset(stretch.start_s)} on the same tape")
        if not longest or stretch.end_s > longest.end_s:
            longest = stretch
