"""The pipeline's step for presence: counting again wherever some recordings are, and wherever they were."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from annotations.calls.models import Call
from annotations.core.spans import Span, merged
from annotations.presence.hours.counts import HOURS_AT_ONCE
from annotations.presence.hours.places import HOUR_S, StationInCollection, is_off_timeline
from annotations.presence.models import Encounter, Hour, Placement
from annotations.presence.off_timeline import refresh_recording
from annotations.presence.records import StationSpan
from annotations.presence.refresh import refresh
from annotations.recordings.deployments.timeline import TimelineFile
from annotations.recordings.models import Collection, RecordingQuerySet, Segment, Station


def count_presence(recordings: RecordingQuerySet) -> None:
    """Count the hours and encounters again that these recordings lie in, or lay in when those were last counted."""
    now, off_timeline = _whereabouts(recordings)
    before = {row.pk: (row.recording_id, row.whereabouts) for row in Placement.objects.filter(recording__in=recordings)}
    spans = {where for _, where in (*now, *before.values())}
    while spans:
        spans = _refresh_all(spans)
    Placement.objects.filter(pk__in=[pk for pk, placed in before.items() if placed not in now]).delete()
    for pk in sorted(off_timeline):
        refresh_recording(pk)


def _whereabouts(recordings: RecordingQuerySet) -> tuple[set[tuple[int, StationSpan]], set[int]]:
    """Where the recordings lie on stations' timelines, and those that have anything to count off them, or had."""
    own = OuterRef("recording")
    rows: QuerySet[Any] = Segment.objects.filter(recording__in=recordings.in_archive()).annotate(
        station=F("stations__station"),
        collection=F("recording__collection"),
        deleted=F("recording__deleted"),
        doubt=F("recording__start_doubt"),
        has_calls=Exists(Call.objects.filter(recording=own)),
        was_off=Exists(Hour.objects.filter(recording=own))
        | Exists(Encounter.objects.filter(anchor=own, first_s__isnull=False, calls__gt=0)),
    )
    now, off_timeline = set(), set()
    for row in rows.order_by():
        if row.starts_at and row.station and not row.deleted:
            piece = TimelineFile.of(row.recording_id, 1, row.starts_at, row.start_s, row.end_s, row.speed)
            now.add((row.recording_id, StationSpan(row.station, row.collection, piece.start, piece.end)))
        is_off = is_off_timeline(row, bool(row.station), row.doubt)
        if row.was_off or (is_off and (row.has_calls or row.date)):
            off_timeline.add(row.recording_id)
    return now, off_timeline


def _refresh_all(wheres: Iterable[StationSpan]) -> set[StationSpan]:
    """Refresh a day at most in each transaction, and return the spans that encounters have been moved away from."""
    by_place: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for where in wheres:
        by_place[where.station, where.collection].append((where.start, where.end))
    left = set()
    for (station, collection), spans in sorted(by_place.items()):
        place = StationInCollection(Station.objects.get(pk=station), Collection.objects.get(pk=collection))
        touched = (place.hours(*span) for span in spans)
        for start, end in merged((hours[0], hours[-1] + HOUR_S) for hours in touched):
            for first in range(int(start), int(end), HOURS_AT_ONCE * HOUR_S):
                left |= refresh(place, (first, min(first + HOURS_AT_ONCE * HOUR_S, end)))
    return left
