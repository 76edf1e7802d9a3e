"""Encounters from the calls themselves, so that no worker has to be running. Nothing is stored."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time

from django.db.models import Exists, OuterRef, QuerySet

from annotations.calls.models import Call
from annotations.presence.encounters.assembly import Listening, assemble, curated_at, cuts_of
from annotations.presence.hours.counts import count_all
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import drafts_in, places_off_timeline, possibly_off_timeline
from annotations.recordings.models import Collection, Recording


def counted_encounters(
    stations: Iterable[list[StationInCollection]], collections: QuerySet[Collection], gap_s: float
) -> list[Encounter]:
    """Those of some stations' timelines and those off any timeline in some collections, in order of time."""
    found = [each for places in stations for each in _encounters(places, gap_s)]
    found += _off_timeline(collections, gap_s)
    # One that an expert has worked on is hidden while that would unblind a campaign.
    visible = set(Encounter.objects.visible_to(None).exclude(recording=None).values_list("pk", flat=True))
    shown = (each for each in found if not each.pk or each.pk in visible)
    return sorted(shown, key=lambda each: sorting_time(each.starts_at, each.date))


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


def sorting_time(starts_at: datetime | None, day: date | None) -> datetime:
    """What puts encounters in order of their time or date, and the undated last."""
    return starts_at or datetime.combine(day or date.max, time(), UTC)
