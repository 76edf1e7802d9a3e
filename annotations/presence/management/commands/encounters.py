import math
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.presence.encounters.assembly import Listening, assemble, curated_at, cuts_of, usual_gap_s
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.hours.counts import count_all
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter, in_utc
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
        stations, repertoires = self.stations(options["collection"], options["json"]), Repertoires()
        found = [x for places in self.tracked(stations, "Counting") for x in _encounters(places, 60 * options["gap"])]
        return [_row(each, repertoires) for each in sorted(found, key=lambda each: each.starts_at)]

    def show(self, result: list[dict[str, Any]]) -> None:
        def pods(row: dict[str, Any]) -> str:
            guesses = ", ".join(f"{each['pod']} {each['probability']:.0%}" for each in row["pods"][:3])
            return f"{guesses} (confirmed)" if row["confirmed"] else guesses or "cannot tell"

        def types(row: dict[str, Any]) -> str:
            return ", ".join(f"{name} ×{calls}" for name, calls in list(row["types"].items())[:5])

        plain = ["station", "start", "end", "calls"]
        if result:
            self.table([*plain, "types", "pods"], ([*map(row.get, plain), types(row), pods(row)] for row in result))
        else:
            self.stdout.write("No station has heard an orca call.")


def _encounters(places: list[StationInCollection], gap_s: float) -> Iterator[Encounter]:
    curated = [each for place in places for each in curated_at(place)]
    bouts, hours = [], []
    for day in (day for place in places for day in count_all(place, gap_s, cuts_of(curated))):
        bouts += day.bouts
        hours += day.hours
    for draft in assemble(bouts, curated, Listening(hours), gap_s):
        encounter = Encounter.objects.get(pk=draft.curated.pk) if draft.curated else Encounter()
        encounter.station = places[0].station
        yield draft.fill(encounter)


def _stored_id(encounter: Encounter) -> int | None:
    """The address of the encounter on the site that shares most of its time. None until a worker has counted it."""
    there = Encounter.objects.present().filter(station=encounter.station)
    stored = encounter if encounter.pk else there.fitting_best(*encounter.span)
    return stored.pk if stored else None


def _row(encounter: Encounter, repertoires: Repertoires) -> dict[str, Any]:
    repertoires.estimate(encounter)
    types: dict[str, int] = {}
    for share in repertoires.mix(encounter):
        if share.label:
            types[share.label.name] = types.get(share.label.name, 0) + share.calls
    return {
        "id": _stored_id(encounter),
        "station": encounter.station.name,
        "start": in_utc(encounter.span[0]),
        "end": in_utc(encounter.span[1]),
        "calls": encounter.calls,
        "verified": encounter.verified,
        "types": types,
        "pods": [{"pod": pod, "probability": chance} for pod, chance in encounter.pod_chances],
        "confirmed": bool(encounter.pods),
        "ecotype": encounter.ecotype or None,
        "likely_ecotype": encounter.likely_ecotype or None,
        "other_whales": encounter.other_whales,
        "evidence": list(repertoires.reasons(encounter)),
        "notes": encounter.notes,
    }
