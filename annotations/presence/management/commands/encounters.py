import math
from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from annotations.core.errors import Refused
from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.encounters.counting import counted_encounters
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.rows import encounter_row
from annotations.presence.station_command import StationCommand


class Command(StationCommand):
    help = "Each station's encounters with orcas, with their call types and likeliest pods."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        usual = usual_gap_s() / 60
        parser.add_argument(
            "--gap", type=float, default=usual, metavar="MINUTES", help=f"the silence that ends one; default {usual:g}"
        )

    def run(self, **options: Any) -> list[dict[str, Any]]:
        if not 0 < options["gap"] < math.inf:
            raise Refused("--gap needs a number of minutes above 0.")
        collections, gap_s = self.collections(options["collection"]), 60 * options["gap"]
        if not options["json"]:
            waiting = Q(starts_at__isnull=False, drift_s__isnull=False, stations=None)
            self.note_left_out(collections, waiting | (Q(precision="") & ~Q(recording__start_doubt="")))
        found = counted_encounters(self.tracked(self.stations(collections), "Counting"), collections, gap_s)
        repertoires = Repertoires()
        return [encounter_row(each, repertoires) for each in found]

    def show(self, result: list[dict[str, Any]]) -> None:
        def pods(row: dict[str, Any]) -> str:
            guesses = ", ".join(f"{each['pod']} {each['probability']:.0%}" for each in row["pods"][:3])
            return f"{guesses} (confirmed)" if row["confirmed"] else guesses or "cannot tell"

        def types(row: dict[str, Any]) -> str:
            return ", ".join(f"{name} ×{calls}" for name, calls in list(row["types"].items())[:5])

        def cells(row: dict[str, Any]) -> list[Any]:
            when = row["start"] or row["date"] or "undated"
            return [row["station"] or f"({row['file']})", when, row["end"] or "", row["calls"], types(row), pods(row)]

        if result:
            self.table(["station", "start", "end", "calls", "types", "pods"], map(cells, result))
        else:
            self.stdout.write("No station has heard an orca call.")
