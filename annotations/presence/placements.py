"""The pipeline's step for presence: counting again wherever some recordings are, and wherever they were."""

from collections import defaultdict
from collections.abc import Iterable

from annotations.core.spans import Span, merged
from annotations.presence.hours.counts import HOURS_AT_ONCE
from annotations.presence.hours.places import HOUR_S, StationInCollection, dated_channels
from annotations.presence.models import Placement
from annotations.presence.records import StationSpan
from annotations.presence.refresh import refresh
from annotations.recordings.models import Collection, RecordingQuerySet, Station


def count_presence(recordings: RecordingQuerySet) -> None:
    """Count the hours and encounters again that these recordings lie in, or lay in when those were last counted."""
    links = dated_channels().filter(recording__in=recordings)
    rows = links.values_list(
        "recording", "station", "recording__collection", "recording__starts_at", "recording__duration_s"
    )
    now = {
        (pk, StationSpan(station, collection, at.timestamp(), at.timestamp() + duration_s))
        for pk, station, collection, at, duration_s in rows
        if at
    }
    before = {row.pk: (row.recording_id, row.whereabouts) for row in Placement.objects.filter(recording__in=recordings)}
    spans = {where for _, where in (*now, *before.values())}
    while spans:
        spans = _refresh_all(spans)
    Placement.objects.filter(pk__in=[pk for pk, placed in before.items() if placed not in now]).delete()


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
