"""The one way to change segments: with a check of the version, a history, undo, and word to the pipeline."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F

from annotations.core.errors import Conflict, Refused
from annotations.people.models import User
from annotations.recordings.changes import record_change
from annotations.recordings.deployments.assignment import AT_ONCE, apply_rules_to
from annotations.recordings.models import Change, Recording, SegmentChange
from annotations.recordings.segments.parts import SHORTEST_S, Part, checked_parts, parts_of
from annotations.recordings.segments.starts import Start
from annotations.recordings.segments.storage import SegmentWriter
from annotations.recordings.usable.period_marks import cover_newly_dated

Action = SegmentChange.Action
SETTINGS_PAGE, BULK_EDIT = "its settings", "a bulk edit"
"""The `source` of changes that are made to a file as a whole."""


@dataclass(frozen=True)
class SegmentEdit:
    """Who makes a change, and what they had seen."""

    editor: User | None
    version: int | None = None
    """The recording's `segments_version` that they saw. With any other now, `Conflict` is raised."""
    change_id: UUID | None = None
    """A change that is sent twice with this is made once."""
    source: str = ""


class Undone(NamedTuple):
    changes: list[SegmentChange]
    conflicts: list[SegmentChange]
    """Those that were left alone, since their recording's segments have changed again."""


def cut(recording: Recording, at_s: float, edit: SegmentEdit, *, keep_clock: bool = False) -> SegmentChange | None:
    """Begin a segment at a time in the file, with the stations and speed of the one that it is cut from.

    A cut is where a recorder was stopped, so the new segment is undated unless `keep_clock` says that it ran on.
    """

    def with_cut(locked: Recording) -> list[Part]:
        segment = locked.segment_at(at_s)
        whole, start = Part.of(segment), Start()
        if keep_clock and whole.start.origin:
            start = replace(segment.start_at(at_s), origin=replace(whole.start.origin, piece_offset_s=None))
        return [*parts_of(locked), Part(at_s, start, whole.stations, whole.speed)]

    if not 0 < at_s < recording.duration_s:
        raise Refused(f"A cut must lie inside the file, between 0 and {recording.duration_s:g} s.")
    return _change(recording, edit, Action.CUT, with_cut)


def join(recording: Recording, at_s: float, edit: SegmentEdit) -> SegmentChange | None:
    """Remove the cut at a time. The earlier segment's start, stations and speed hold, and the log's words add up."""

    def joined(locked: Recording) -> list[Part]:
        parts = parts_of(locked)
        at = min(range(1, len(parts)), key=lambda at: abs(parts[at].start_s - at_s), default=0)
        if not (at and abs(parts[at].start_s - at_s) <= SHORTEST_S):
            raise Refused(f"There is no cut at {at_s:g} s.")
        earlier, later = parts[at - 1 : at + 1]
        pods = ", ".join(dict.fromkeys(filter(None, [earlier.log_pods, later.log_pods])))
        notes = "\n".join(dict.fromkeys(filter(None, [earlier.log_notes, later.log_notes])))
        return [*parts[: at - 1], replace(earlier, log_pods=pods, log_notes=notes), *parts[at + 1 :]]

    return _change(recording, edit, Action.JOIN, joined)


def fill_in(recording: Recording, at_s: float, edit: SegmentEdit, **fields: Any) -> SegmentChange | None:
    """Set some fields of `Part` on the segment that holds a time in the file."""

    def filled(locked: Recording) -> list[Part]:
        parts = parts_of(locked)
        at = bisect_right(parts, at_s, key=lambda part: part.start_s) - 1
        return [*parts[:at], replace(parts[at], **fields), *parts[at + 1 :]]

    if not 0 <= at_s <= recording.duration_s:
        raise Refused(f"{recording} has no sound at {at_s:g} s.")
    return _change(recording, edit, Action.FILL, filled)


def set_segments(recording: Recording, parts: Sequence[Part], edit: SegmentEdit) -> SegmentChange | None:
    """Replace all of one recording's segments."""
    return _change(recording, edit, Action.REPLACE, lambda _: parts)


def undo(change: SegmentChange, edit: SegmentEdit) -> SegmentChange | None:
    """Put the segments back as they were before a change, unless they have changed again. An undo can be undone."""

    def former(locked: Recording) -> list[Part]:
        if not _is_as_left_by(change, locked):
            raise Conflict("These segments have been changed again since, so that cannot be undone.", locked)
        return [Part.from_json(each) for each in change.before]

    return _change(change.recording, edit, Action.UNDO, former, change)


@transaction.atomic
def replace_segments(
    parts: Mapping[int, Sequence[Part]], edit: SegmentEdit, versions: Mapping[int, int] | None = None
) -> list[SegmentChange]:
    """Replace the segments of many recordings, by id: all or none. `versions` are those that the editor saw."""
    changes = []
    for recordings in _locked(parts):
        for recording in recordings:
            _check_version(recording, (versions or {}).get(recording.pk))
        changes += _store({each: parts[each.pk] for each in recordings}, replace(edit, change_id=None), Action.REPLACE)
    _tell_pipeline(changes)
    return changes


@transaction.atomic
def undo_many(changes: Iterable[SegmentChange], edit: SegmentEdit) -> Undone:
    """Undo one change of each of many recordings. One that is undone already is passed over."""
    by_recording, undone = {change.recording_id: change for change in changes}, Undone([], [])
    for recordings in _locked(by_recording):
        former = {}
        for recording in recordings:
            change = by_recording[recording.pk]
            before = [Part.from_json(each) for each in change.before]
            if _is_as_left_by(change, recording):
                former[recording] = before
            elif _stated(parts_of(recording)) != _stated(before):
                undone.conflicts.append(change)
        undone.changes.extend(_store(former, replace(edit, change_id=None), Action.UNDO, by_recording))
    _tell_pipeline(undone.changes)
    return undone


@contextmanager
def kept_in_history(ids: Iterable[int], edit: SegmentEdit) -> Iterator[None]:
    """Enter in their histories whatever a block does to some recordings' starts and stations.

    An ordinary file has no history, and stays ordinary.
    """
    with transaction.atomic():
        edited = Recording.objects.filter(pk__in=list(ids), segments_version__gt=0).values_list("pk", flat=True)
        before = {each.pk: (each.year, parts_of(each)) for batch in _locked(edited) for each in batch}
        yield
        for recording in chain.from_iterable(_locked(before)):
            (year, former), parts = before[recording.pk], parts_of(recording)
            if _stated(parts) != _stated(former):
                Recording.objects.filter(pk=recording.pk).update(segments_version=F("segments_version") + 1)
                recording.segment_changes.create(
                    version=recording.segments_version + 1,
                    action=Action.FILL,
                    editor=edit.editor,
                    source=edit.source,
                    before=[part.as_json() for part in former],
                    after=[part.as_json() for part in parts],
                    former_year=year,
                )


@transaction.atomic
def _change(
    recording: Recording,
    edit: SegmentEdit,
    action: str,
    new_parts: Callable[[Recording], Sequence[Part]],
    undoes: SegmentChange | None = None,
) -> SegmentChange | None:
    [[locked]] = _locked([recording.pk])
    if edit.change_id and (made := SegmentChange.objects.filter(change_id=edit.change_id).first()):
        if made.recording_id != recording.pk:
            raise Refused("That change_id has been used for another recording.")
        return made
    _check_version(locked, edit.version)
    changes = _store({locked: new_parts(locked)}, edit, action, {locked.pk: undoes} if undoes else None)
    _tell_pipeline(changes)
    recording.refresh_from_db()
    return changes[0] if changes else None


def _locked(ids: Iterable[int]) -> Iterator[list[Recording]]:
    """The recordings in batches, with their segments, locked until the commit."""
    ordered = sorted(ids)
    for first in range(0, len(ordered), AT_ONCE):
        batch = Recording.objects.filter(pk__in=ordered[first : first + AT_ONCE]).order_by("pk")
        yield list(batch.select_for_update(no_key=True).prefetch_related("collection", "storage").with_segments())


def _check_version(recording: Recording, seen: int | None) -> None:
    if seen is not None and seen != recording.segments_version:
        raise Conflict(f"Somebody has changed the segments of {recording} since you saw them.", recording)


def _stated(parts: Iterable[Part]) -> list[Part]:
    """The parts in a form that compares equal whichever zone shows their starts."""
    return [replace(part, start=Start.parse(part.start.iso_utc or part.start.iso_date)) for part in parts]


def _on_the_clock(parts: Iterable[Part]) -> list[Part]:
    """The parts in a form that compares equal whichever zone their local starts are read in."""
    return [
        replace(part, start=Start.at(moment.replace(tzinfo=None)))
        if (moment := part.start.moment) and part.start.origin and part.start.origin.start_is_local
        else part
        for part in parts
    ]


def _is_as_left_by(change: SegmentChange, recording: Recording) -> bool:
    """Whether nothing stands in the way of undoing a change.

    A time zone that was corrected since does only if a time would be put back, which would be in the former zone.
    """
    now, after = parts_of(recording), [Part.from_json(each) for each in change.after]
    had_a_time = any(Part.from_json(each).start.moment for each in change.before)
    return _stated(now) == _stated(after) or (not had_a_time and _on_the_clock(now) == _on_the_clock(after))


def _store(
    parts: Mapping[Recording, Sequence[Part]],
    edit: SegmentEdit,
    action: str,
    undoes: Mapping[int, SegmentChange] | None = None,
) -> list[SegmentChange]:
    """Write the segments of some locked recordings, and the history of those that this changes."""
    writer, changes, by_year = SegmentWriter(), [], defaultdict(list)
    for recording, wanted in parts.items():
        if recording.collection.clips_of_id:
            raise Refused("A catalog's clip has no segments to change.")
        before, undone = parts_of(recording), (undoes or {}).get(recording.pk)
        former_year = recording.year
        if _stated(writer.plan(recording, checked_parts(recording, wanted))) != _stated(before):
            by_year[undone.former_year if undone else recording.year].append(recording.pk)
            change = SegmentChange(
                recording=recording,
                version=recording.segments_version + 1,
                change_id=edit.change_id or uuid4(),
                action=action,
                editor=edit.editor,
                source=edit.source,
                undoes=undone.change_id if undone else None,
                before=[part.as_json() for part in before],
                former_year=former_year,
            )
            changes.append(change)
    writer.write()
    for year, ids in by_year.items():
        Recording.objects.filter(pk__in=ids).update(year=year, segments_version=F("segments_version") + 1)
    ids = [change.recording_id for change in changes]
    apply_rules_to(ids)
    stored = Recording.objects.prefetch_related("collection").with_segments().in_bulk(ids)
    for change in changes:
        change.after = [part.as_json() for part in parts_of(stored[change.recording_id])]
    return SegmentChange.objects.bulk_create(changes, 100)


def _tell_pipeline(changes: Sequence[SegmentChange]) -> None:
    def timed(parts: list[dict[str, Any]]) -> int:
        return sum("T" in part["start"] for part in parts)

    record_change(Change.CLOCK, [change.recording_id for change in changes])
    cover_newly_dated(change.recording_id for change in changes if timed(change.after) > timed(change.before))
