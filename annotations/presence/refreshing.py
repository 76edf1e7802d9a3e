"""Keeping hours and encounters true. A change has its whole hours counted again, so no error can build up."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.dispatch import Signal

from annotations.calls.models import Attribution
from annotations.jobs.models import Priority
from annotations.presence.assembly import TICK_S, Curated, Draft, assemble, curated_at, cuts_of, usual_gap_s
from annotations.presence.counting import count_hours
from annotations.presence.evidence import Repertoires
from annotations.presence.models import Bout, Count, Encounter, Hour
from annotations.presence.places import HOUR_S, Place
from annotations.presence.requests import request_announcement, request_refresh
from annotations.recordings.models import Station
from annotations.vocabulary.models import Pod

BATCH = 500
_FOLLOWING = ["station", "collection", "starts_at", "ends_at", "calls", "verified", "types", "guesses", "likely_pods"]

encounters_changed = Signal()
"""Sent with `place`, `start` and `end`, inside the transaction that has assembled the encounters there again."""


def lock(place: Place) -> None:
    """Whoever changes a station's hours or encounters takes this in turn, until their commit."""
    list(Station.objects.select_for_update(no_key=True).filter(pk=place.station.pk))


@transaction.atomic
def refresh(place: Place, *spans: tuple[float, float]) -> None:
    """Count the hours of some spans again, and bring the encounters from the first to the last into line."""
    lock(place)
    curated, gap_s = curated_at(place), usual_gap_s()
    changed = [place.hours(*span) for span in spans]
    for hours in dict.fromkeys(changed):
        counted = count_hours(place, hours, gap_s, cuts_of(curated))
        for model, rows in ((Hour, counted.hours), (Count, counted.counts), (Bout, counted.bouts)):
            # A change of zone may have left rows that start within an hour.
            within = (hours[0] - HOUR_S + 1, hours[-1] + HOUR_S - 1)
            model.objects.filter(**place.where, hour__range=within).delete()
            model.objects.bulk_create(rows, BATCH)  # type: ignore[arg-type]
    start, end = min(hours[0] for hours in changed), max(hours[-1] for hours in changed) + HOUR_S
    _reassemble(place, start - gap_s, end + gap_s, curated, gap_s)


def _reassemble(place: Place, start: float, end: float, curated: Sequence[Curated], gap_s: float) -> None:
    stored = Encounter.objects.filter(**place.where)
    bouts = Bout.objects.filter(**place.where)
    while True:
        near = [each for each in curated if each.end >= start and each.start <= end]
        rows = list(stored.overlapping(start, end) | Encounter.objects.filter(pk__in=[each.pk for each in near]))
        spans = [(start, end), *((each.start, each.end) for each in near)]
        spans += [row.span for row in rows if row.calls]
        here = list(bouts.filter(hour__range=(start - HOUR_S, end), end__gte=start - TICK_S, start__lte=end + TICK_S))
        spans += [(bout.start, bout.end) for bout in here]
        wider = min(span[0] for span in spans), max(span[1] for span in spans)
        if wider == (start, end):
            break
        start, end = wider
    Attribution.objects.filter(encounter__in=[row.pk for row in rows]).delete()
    for row in rows:
        if (row.station_id, row.collection_id) != (place.station.pk, place.collection.pk):
            # It has come with its recording. The calls that stay behind need an encounter of their own.
            request_refresh(row.station_id, row.collection_id, *row.span, Priority.FOLLOW_UP)
    spare, repertoires = {row.pk: row for row in rows}, Repertoires()
    for draft in assemble(here, near, gap_s):
        encounter = draft.fill(_row_for(draft, spare))
        encounter.station, encounter.collection = place.station, place.collection
        encounter.set_guesses(repertoires.chances(encounter.types))
        if not encounter.announced_at:
            request_announcement()
        encounter.save(update_fields=_FOLLOWING if encounter.pk else None)
        moved = [bout.pk for bout in draft.bouts if bout.encounter_id != encounter.pk]
        for first in range(0, len(moved), BATCH):
            Bout.objects.filter(pk__in=moved[first : first + BATCH]).update(encounter=encounter)
        Attribution.objects.bulk_create(_attributions(place, encounter), BATCH)
    stored.filter(pk__in=list(spare)).update(calls=0, verified=0, types={}, guesses=[], likely_pods="")
    encounters_changed.send(Encounter, place=place, start=start, end=end)


def _row_for(draft: Draft, spare: dict[int, Encounter]) -> Encounter:
    """An encounter keeps its row, and so its address, while it grows, shrinks or takes in another."""
    if draft.curated:
        return spare.pop(draft.curated.pk)

    def shared_s(row: Encounter) -> float:
        return min(row.span[1], draft.end) - max(row.span[0], draft.start)

    fitting = [row for row in spare.values() if not row.recording_id and shared_s(row) >= -TICK_S]
    best = max(fitting, key=lambda row: (row.calls > 0, shared_s(row), -row.pk), default=None)
    return spare.pop(best.pk) if best else Encounter()


def _attributions(place: Place, encounter: Encounter) -> Iterable[Attribution]:
    pods: list[Pod | None] = [*Pod.objects.named(encounter.pods.split())] or [None] * bool(encounter.ecotype)
    start, end = encounter.span[0] - TICK_S, encounter.span[1] + TICK_S
    return [
        Attribution(
            encounter=encounter.pk,
            recording_id=sound.recording,
            channel=channel,
            start_s=start - sound.start,
            end_s=end - sound.start,
            pod=pod,
            ecotype=encounter.ecotype,
        )
        for sound in (place.sounds(start, end) if pods else ())
        for channel in sound.channels
        for pod in pods
    ]


def guess_again(encounters: Iterable[Encounter]) -> None:
    """For when a catalog has come to say something else about who uses which type."""
    repertoires = Repertoires()
    for encounter in encounters:
        former = encounter.guesses
        encounter.set_guesses(repertoires.chances(encounter.types))
        if encounter.guesses != former:
            unchanged = Encounter.objects.filter(pk=encounter.pk, version=encounter.version, calls=encounter.calls)
            unchanged.update(guesses=encounter.guesses, likely_pods=encounter.likely_pods)
