"""A release's presence, effort and encounters: those of the stations and hours of the recordings that it draws on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from django.db.models import Q, QuerySet

from annotations.core.streams import table
from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.encounters.counting import counted_encounters
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.hours.places import StationInCollection, places_in
from annotations.presence.models import Encounter, Placement
from annotations.presence.noise.levels import LEVEL_KEYS
from annotations.presence.records import ORCAS
from annotations.presence.rows import Row, StationPresence, encounter_row
from annotations.recordings.deployments.timeline import moment, pieces_of
from annotations.recordings.models import Collection, PendingChange, RecordingQuerySet
from annotations.recordings.segments.starts import Precision

WHEN = ("station", "collection", "date", "start")
COLUMNS = {
    "presence.csv": (*WHEN, "state", "calls", "verified", "detected_by", "simulated"),
    "effort.csv": (*WHEN, "recorded_s", "usable_s", "examined_s", *LEVEL_KEYS, "simulated"),
    "encounters.csv": (
        *("id", *WHEN, "end", "file", "start_s", "duration_s", "calls", "verified", "types", "pods", "confirmed"),
        *("ecotype", "likely_ecotype", "simulated"),
    ),
}


def write_tables(folder: Path, collections: QuerySet[Collection], recordings: RecordingQuerySet) -> set[int]:
    """Write the tables of some collections' `recordings`, and return the ids of the recordings that they name.

    The workers' rows serve where those are up to date. Otherwise the calls are counted here, as the commands do.
    """
    collections = collections.filter(clips_of=None)
    recordings = recordings.filter(collection__in=collections)
    moved_away = Q(recording__in=Placement.objects.filter(collection__in=collections).values("recording"))
    is_counted = not PendingChange.objects.filter(Q(recording__collection__in=collections) | moved_away).exists()
    places = sorted(places_in(collections), key=lambda place: (place.station.name, place.collection.name))
    hours = [row for place in places for row in _hours(place, recordings, is_counted=is_counted)]
    if is_counted:
        shown = Encounter.objects.visible_to(None).filter(collection__in=collections)
        encounters = list(shown.present().by_start().for_display())
    else:
        encounters = counted_encounters([[place] for place in places], collections, usual_gap_s())
    ids = set(recordings.values_list("pk", flat=True))
    encounters = [each for each in encounters if each.anchor_id in ids]
    for (name, columns), rows in zip(COLUMNS.items(), (hours, hours, _encounters(encounters)), strict=True):
        with (folder / name).open("wb") as file:
            file.writelines(table(chain([columns], ([row[each] for each in columns] for row in rows)), marked=False))
    return {each.anchor_id for each in encounters if each.anchor_id}


def _hours(place: StationInCollection, recordings: RecordingQuerySet, *, is_counted: bool) -> Iterator[Row]:
    """A row for each hour in which the recordings have sound, and for each day of their sound with no time."""
    links = place.channels.filter(recording__in=recordings)
    hours = sorted({hour for piece, _ in pieces_of(links) for hour in place.hours(piece.start, piece.end)})
    days = set(filter(None, links.filter(segment__precision=Precision.DAY).values_list("segment__date", flat=True)))
    if not (bounds := [*days, *(moment(hour, place.zone).date() for hour in hours[:1] + hours[-1:])]):
        return
    whole = (
        StationPresence.stored([place], ORCAS, min(bounds), max(bounds))
        if is_counted
        else StationPresence.counted([place])
    )
    for hour, row in zip(hours, whole.hour_rows(hours), strict=True):
        yield row | {"collection": place.collection.name, "date": moment(hour, place.zone).date()}
    untimed = replace(whole, hours={}, noise=whole.noise.between(0, 0))
    for day, row in zip(sorted(days), untimed.day_rows(sorted(days)), strict=True):
        yield row | {"collection": place.collection.name, "date": day, "start": None}


def _encounters(encounters: Iterable[Encounter]) -> Iterator[Row]:
    repertoires = Repertoires()
    for each in encounters:
        row = encounter_row(each, repertoires)
        yield row | {
            "collection": each.collection.name,
            "types": "; ".join(f"{name} {calls}" for name, calls in row["types"].items()),
            "pods": "; ".join(f"{pod['pod']} {pod['probability']:.2f}" for pod in row["pods"]),
        }
