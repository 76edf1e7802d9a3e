import math
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from django.core.management import CommandParser
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.presence.encounters.assembly import Listening, assemble, curated_at, cuts_of, usual_gap_s
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.hours.counts import count_all
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import drafts_in, places_off_timeline, possibly_off_timeline
from annotations.presence.station_command import StationCommand
from annotations.recordings.models import Collection, Recording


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
        found = [
            x for places in self.tracked(self.stations(collections), "Counting") for x in _encounters(places, gap_s)
        ]
        found += _off_timeline(collections, gap_s)
        repertoires = Repertoires()
        return [_row(each, repertoires) for each in sorted(found, key=_order)]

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


def _encounters(places: list[StationInCollection], gap_s: float) -> Iterator[Encounter]:
    curated = [each for place in places for each in curated_at(place)]
    bouts, hours = [], []
    for day in (day for place in places for day in count_all(place, gap_s, cuts_of(curated))):
        bouts += day.bouts
        hours += day.hours
    for draft in assemble(bouts, curated, Listening(hours), gap_s):
        encounter = Encounter.objects.get(pk=draft.curated.pk) if draft.curated else Encounter()
        encounter.station, encounter.collection = places[0].station, places[0].collection
        yield draft.fill(encounter)


def _off_timeline(collections: QuerySet[Collection], gap_s: float) -> Iterator[Encounter]:
    with_calls = Exists(Call.objects.filter(recording=OuterRef("pk")))
    for place in places_off_timeline(
        possibly_off_timeline(Recording.objects.filter(with_calls, collection__in=collections))
    ):
        for draft in drafts_in(place, gap_s)[0]:
            encounter = Encounter.objects.get(pk=draft.curated.pk) if draft.curated else Encounter()
            encounter.station, encounter.collection = place.station, place.collection
            yield draft.fill(encounter, place.segment)


def _order(encounter: Encounter) -> datetime:
    """By its time or date, and the undated last."""
    return encounter.starts_at or datetime.combine(encounter.date or date.max, time(), UTC)


def _stored_id(encounter: Encounter) -> int | None:
    """The address of the encounter on the site that shares most of its time. None until a worker has counted it."""
    there = Encounter.objects.present().filter(station=encounter.station)
    there = there.filter(first_s=None) if encounter.is_on_timeline else there.filter(anchor=encounter.anchor_id)
    stored = encounter if encounter.pk else there.fitting_best(*encounter.span, in_file=not encounter.is_on_timeline)
    return stored.pk if stored else None


def _row(encounter: Encounter, repertoires: Repertoires) -> dict[str, Any]:
    repertoires.estimate(encounter)
    types: dict[str, int] = {}
    for share in repertoires.mix(encounter):
        if share.label:
            types[share.label.name] = types.get(share.label.name, 0) + share.calls
    return {
        "id": _stored_id(encounter),
        "station": encounter.station and encounter.station.name,
        "start": encounter.utc_span[0],
        "end": encounter.utc_span[1],
        "date": encounter.start.iso_date or None,
        "recording": encounter.anchor_id,
        "file": encounter.anchor and encounter.anchor.name,
        "start_s": round(encounter.anchor_s, 3),
        "duration_s": round(encounter.duration_s, 3),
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
        "log_pods": encounter.log_pods,
    }
