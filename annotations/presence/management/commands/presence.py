from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain
from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.hours.counts import Counted, count_all, count_segment
from annotations.presence.hours.places import StationInCollection, detected_by
from annotations.presence.hours.series import Bin, Series, merged, midnight
from annotations.presence.models import in_utc
from annotations.presence.off_timeline import places_off_timeline, possibly_off_timeline
from annotations.presence.records import ORCAS
from annotations.presence.station_command import StationCommand
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Recording
from annotations.recordings.segments.starts import Precision


class Command(StationCommand):
    help = "Orca presence and effort at each station, from its first sound to its last."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--by", choices=["hour", "day"], default="hour", help="in the station's zone; default hour")

    def run(self, **options: Any) -> list[dict[str, Any]]:
        collections = self.collections(options["collection"])
        if not options["json"]:
            exact_enough = [Precision.SECOND, *[Precision.DAY] * (options["by"] == "day")]
            self.note_left_out(collections, ~Q(precision__in=exact_enough) | Q(stations=None))
        return [
            {
                "station": places[0].station.name,
                "start": in_utc(start),
                "recorded_s": round(float(here.recorded_s), 3),
                "usable_s": round(float(here.usable_s), 3),
                "examined_s": round(float(here.examined_s), 3),
                "calls": here.calls,
                "verified": here.verified,
                "state": here.state,
                "detected_by": detectors,
            }
            for places in self.tracked(self.stations(collections), "Counting")
            for detectors in [detected_by((place, place.channels) for place in places)]
            for start, here in _bins(places, options["by"])
        ]

    def show(self, result: list[dict[str, Any]]) -> None:
        if result:
            self.table(list(result[0])[:-1], (list(row.values())[:-1] for row in result))
            for station, detectors in {row["station"]: row["detected_by"] for row in result}.items():
                self.stdout.write(f"{station}: detected by {detectors}.")
        else:
            self.stdout.write("No station has dated recordings. `orchive ingest --station NAME` gives them one.")


def _binned(counts: Iterable[Counted]) -> dict[int, Bin]:
    hours: dict[Any, Bin] = defaultdict(Bin)
    for counted in counts:
        for hour in counted.hours:
            hours[hour.hour].add(Bin(hour.recorded_s, hour.usable_s, hour.examined_s, undecided=hour.undecided))
        for count in counted.counts:
            if count.subject == ORCAS.key:
                hours[count.hour].add(
                    Bin(calls=count.calls, verified=count.verified, undecided=count.possible, reported=count.reported)
                )
    return hours


def _dated_only(place: StationInCollection) -> Iterator[tuple[date, Bin]]:
    """The sound at a place of which only the day is known."""
    links = place.channels.filter(segment__precision=Precision.DAY)
    recordings = possibly_off_timeline(Recording.objects.filter(pk__in=links.values("recording")))
    for each in places_off_timeline(recordings):
        if each.station == place.station and each.segment.precision == Precision.DAY and (day := each.segment.date):
            yield from ((day, here) for here in _binned([count_segment(each, usual_gap_s(), [])]).values())


def _bins(places: list[StationInCollection], by: str) -> Iterator[tuple[int, Bin]]:
    hours, zone = merged([_binned(count_all(place, usual_gap_s(), [])) for place in places]), places[0].zone
    if by == "hour":
        if hours:
            first, last = min(hours), max(hours)
            series = Series(hours, zone, moment(first, zone).date(), moment(last, zone).date())
            yield from ((hour, here) for hour, _, here in series.every_hour() if first <= hour <= last)
        return
    days: dict[date, Bin] = defaultdict(Bin)
    timed = ((moment(hour, zone).date(), here) for hour, here in sorted(hours.items()))
    for day, here in chain(timed, *map(_dated_only, places)):
        days[day].add(here)
    for number in range(min(days).toordinal(), max(days).toordinal() + 1) if days else ():
        day = date.fromordinal(number)
        yield midnight(day, zone), days.get(day) or Bin()
