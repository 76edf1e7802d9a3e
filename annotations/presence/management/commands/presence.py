from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser

from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.hours.counts import count_all
from annotations.presence.hours.places import StationInCollection, detected_by
from annotations.presence.hours.series import Bin, Series, merged, midnight
from annotations.presence.models import in_utc
from annotations.presence.records import ORCAS
from annotations.presence.station_command import StationCommand
from annotations.recordings.deployments.timeline import moment


class Command(StationCommand):
    help = "Orca presence and effort at each station, from its first sound to its last."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--by", choices=["hour", "day"], default="hour", help="in the station's zone; default hour")

    def run(self, **options: Any) -> list[dict[str, Any]]:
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
            for places in self.tracked(self.stations(options["collection"], options["json"]), "Counting")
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


def _counted(place: StationInCollection) -> dict[int, Bin]:
    hours: dict[int, Bin] = defaultdict(Bin)
    for counted in count_all(place, usual_gap_s(), []):
        for hour in counted.hours:
            hours[hour.hour].add(Bin(hour.recorded_s, hour.usable_s, hour.examined_s, undecided=hour.undecided))
        for count in counted.counts:
            if count.subject == ORCAS.key:
                hours[count.hour].add(
                    Bin(calls=count.calls, verified=count.verified, undecided=count.possible, reported=count.reported)
                )
    return hours


def _bins(places: list[StationInCollection], by: str) -> Iterator[tuple[int, Bin]]:
    hours, zone = merged([_counted(place) for place in places]), places[0].zone
    if not hours:
        return
    first, last = min(hours), max(hours)
    series = Series(hours, zone, *(moment(hour, zone).date() for hour in (first, last)))
    bins: dict[int, Bin] = defaultdict(Bin)
    for hour, local, here in series.every_hour():
        if first <= hour <= last:
            bins[hour if by == "hour" else midnight(local.date(), zone)].add(here)
    yield from bins.items()
