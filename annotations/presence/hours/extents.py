"""When stations have sound, in a few queries however many they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from zoneinfo import ZoneInfo

from django.db.models import Max, Min

from annotations.presence.hours.pending import all_pending_channels
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Hour
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.segments.starts import Start


@dataclass
class Extent:
    """When one station has sound."""

    hours: list[int] = field(default_factory=list)
    """Some hours with sound, among which are the first and the last."""
    periods: dict[str, tuple[date, date]] = field(default_factory=dict)
    """The days and months of its sound that has no time, each with its first and last day."""

    def days(self, zone: ZoneInfo) -> list[date]:
        """Some days with sound, among which are the first and the last."""
        timed = [moment(hour, zone).date() for hour in self.hours]
        return timed + [day for bounds in self.periods.values() for day in bounds]


def extents(places: Sequence[StationInCollection]) -> dict[int, Extent]:
    """By the id of each of some places' stations. Sound that is still to be counted is included."""
    by_ids = {(place.station.pk, place.collection.pk): place for place in places}
    stations, collections = {pk for pk, _ in by_ids}, {pk for _, pk in by_ids}
    found = {pk: Extent() for pk in stations}
    here = Hour.objects.filter(station__in=stations, collection__in=collections)
    for station, _, *hours in here.values_list("station", "collection").annotate(Min("hour"), Max("hour")):
        found[station].hours += [hour for hour in hours if hour is not None]
    for station, period in here.filter(hour=None).values_list("station", "period").distinct():
        if (start := Start.parse(period)).date and start.last_date:
            found[station].periods[period] = start.date, start.last_date
    pending = all_pending_channels().filter(station__in=stations, recording__collection__in=collections)
    starts = Min("segment__starts_at"), Max("segment__starts_at")
    for station, collection, *moments in pending.values_list("station", "recording__collection").annotate(*starts):
        if place := by_ids.get((station, collection)):
            found[station].hours += [place.hour_of(each.timestamp()) for each in moments if each]
    return found
