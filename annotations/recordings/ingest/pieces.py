"""Giving a recording the segments that its recorder marked in the file."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePath

from django.db import transaction
from django.db.models import QuerySet

from analysis.audio.pieces import Piece
from annotations.recordings.curation.corrections import settle_start
from annotations.recordings.ingest.start_offers import check_start
from annotations.recordings.ingest.starts import TimeHints, find_name_facts
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import BULK_EDIT, SETTINGS_PAGE, SegmentEdit, set_segments
from annotations.recordings.segments.parts import SHORTEST_S, Part
from annotations.recordings.segments.starts import Start, StartSource

FROM_THE_FILE = "the file"
"""The `source` of these changes in a recording's history."""


def is_edited(recording: Recording) -> bool:
    """Whether a person or a logbook has changed its segments, other than all of them together."""
    of_whole_file = (FROM_THE_FILE, SETTINGS_PAGE, BULK_EDIT)
    return not recording.is_plain and recording.segment_changes.exclude(source__in=of_whole_file).exists()


def cut_into_pieces(recording: Recording, pieces: Sequence[Piece]) -> str:
    """Make a segment of each piece, timed from the recording's start as it stands, and say so. Edited ones stay."""
    pieces = [each for each in pieces if SHORTEST_S <= each.start_s <= recording.duration_s - SHORTEST_S]
    if not pieces or is_edited(recording):
        return ""
    segment = recording.first_segment
    first, stated = Part.of(segment), segment.stated_start
    assert first.start.origin, "a stored start has one"
    parts = [first]
    for start_s, after_s in pieces:
        start = Start.at(stated + timedelta(seconds=after_s)) if stated and after_s is not None else Start()
        origin = replace(first.start.origin, piece_offset_s=after_s, drift_s=None if segment.drift_s is None else 0)
        parts.append(replace(first, start_s=start_s, start=replace(start, origin=origin)))
    changed = set_segments(recording, parts, SegmentEdit(None, source=FROM_THE_FILE))
    return f"its recorder paused, so it has {len(parts):,} segments, each with its own start" if changed else ""


def with_unread_pieces() -> QuerySet[Recording]:
    return Recording.objects.filter(pieces_unread=True).order_by("pk")


def read_stored_pieces(recording: Recording) -> str:
    """Correct a recording that was added before pieces were read, and say what changed. One that is away waits."""
    if not recording.file.exists() or recording.is_overwritten(patient=True):
        return ""
    if recording.first_segment.start_source == StartSource.UNCHECKED:
        check_start(recording)
    origin = find_name_facts(recording.file, PurePath(recording.name), TimeHints())
    with transaction.atomic():
        if not with_unread_pieces().filter(pk=recording.pk).update(pieces_unread=False):
            return ""
        recording.refresh_from_db()
        first = recording.first_segment
        is_zoned = origin.start and origin.start.tzinfo and not is_edited(recording)
        if is_zoned and first.start_source == StartSource.FILE:
            settle_start(recording, origin, TimeHints())
        return cut_into_pieces(recording, origin.pieces)
