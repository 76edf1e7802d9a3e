"""The hours that the pipeline has still to count again, of which no absence can be stated."""

from collections import defaultdict

from django.db.models import QuerySet

from annotations.core.spans import Span, covered_s, within
from annotations.presence.hours.places import HOUR_S, StationInCollection, dated_channels
from annotations.presence.models import Placement
from annotations.recordings.deployments.timeline import LONGEST_FILE, moment, pieces_of
from annotations.recordings.models import ChannelStation, PendingChange


def all_pending_channels() -> QuerySet[ChannelStation]:
    """The channels that count in presence and whose recordings have changed since they were counted."""
    return dated_channels().filter(recording__in=PendingChange.objects.awaiting("count_presence").values("recording"))


def pending_channels(place: StationInCollection) -> QuerySet[ChannelStation]:
    return all_pending_channels().filter(recording__collection=place.collection, station=place.station)


def pending_hours(place: StationInCollection, start: int, end: int) -> tuple[dict[int, float], set[int]]:
    """Of a span's hours: the seconds of such recordings in each, and those hours that some recording has left."""
    links = pending_channels(place).filter(segment__starts_at__range=(moment(start) - LONGEST_FILE, moment(end)))
    now = {(piece.recording, piece.start, piece.end) for piece, _ in pieces_of(links)}
    spans: dict[int, list[Span]] = defaultdict(list)
    for _, first, last in now:
        for hour in place.hours(first, last):
            spans[hour] += within([(first, last)], (hour, hour + HOUR_S))
    waiting = PendingChange.objects.awaiting("count_presence").values("recording")
    placed = Placement.objects.filter(**place.where, recording__in=waiting, end__gt=start, start__lt=end)
    gone = set(placed.values_list("recording", "start", "end")) - now
    left = {hour for _, first, last in gone for hour in place.hours(first, last)}
    return {hour: round(covered_s(each), 3) for hour, each in spans.items() if start <= hour < end}, left
