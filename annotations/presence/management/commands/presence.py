from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from annotations.presence.rows import StationPresence
from annotations.presence.station_command import StationCommand
from annotations.recordings.segments.starts import Precision

SHOWN = [
    "station",
    "start",
    "recorded_s",
    "usable_s",
    "examined_s",
    "calls",
    "verified",
    "state",
    "level_db",
    "level_unit",
]


class Command(StationCommand):
    help = "Orca presence, effort and noise at each station, from its first sound to its last."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--by", choices=["hour", "day"], default="hour", help="in the station's zone; default hour")
        parser.add_argument("--bands", action="store_true", help="with --json, add the third-octave noise levels")

    def run(self, **options: Any) -> list[dict[str, Any]]:
        collections = self.collections(options["collection"])
        if not options["json"]:
            exact_enough = [Precision.SECOND, *[Precision.DAY] * (options["by"] == "day")]
            self.note_left_out(collections, ~Q(precision__in=exact_enough) | Q(stations=None))
        rows = StationPresence.day_rows if options["by"] == "day" else StationPresence.hour_rows
        stations = self.tracked(self.stations(collections), "Counting")
        return [row for x in stations for row in rows(StationPresence.counted(x), with_bands=options["bands"])]

    def show(self, result: list[dict[str, Any]]) -> None:
        if result:
            self.table(SHOWN, (["" if row[name] is None else row[name] for name in SHOWN] for row in result))
            for station, detectors in {row["station"]: row["detected_by"] for row in result}.items():
                self.stdout.write(f"{station}: detected by {detectors}.")
        else:
            self.stdout.write("No station has dated recordings. `orchive ingest --station NAME` gives them one.")
