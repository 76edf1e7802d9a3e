"""Keeping hours and encounters true. A change has its whole hours counted again, so no error can build up."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q

from annotations.calls.models import Attribution
from annotations.presence.encounters.assembly import (
    MOST_PAUSED_S,
    Curated,
    EncounterDraft,
    Listening,
    assemble,
    curated_at,
    cuts_of,
    usual_gap_s,
)
from annotations.presence.encounters.evidence import ESTIMATED, Repertoires
from annotations.presence.encounters.subscriptions import request_announcement
from annotations.presence.hours.counts import count_hours
from annotations.presence.hours.places import HOUR_S, CountingPlace, SegmentOffTimeline, StationInCollection
from annotations.presence.hours.sounds import Sound
from annotations.presence.models import TICK_S, Bout, Count, Encounter, Hour, Placement, anchor_clock, anchor_place
from annotations.presence.records import StationSpan
from annotations.recordings.deployments.timeline import LONGEST_FILE, moment
from annotations.recordings.models import Recording, Station
from annotations.vocabulary.models import Pod

BATCH = 500
EMPTY: dict[str, Any] = {
    **{"calls": 0, "verified": 0, "types": {}, "unmatched": 0},
    **{"guesses": [], "likely_pods": "", "likely_ecotype": "", "other_whales": None},
}
FOLLOWING = ["station", "collection", "starts_at", "ends_at", "anchor", "anchor_channel", "anchor_s", *EMPTY]
FOLLOWING += ["anchor_call_s", "first_s", "last_s", "speed", "gap_s", "date", "precision"]


def lock(place: CountingPlace) -> None:
    """Whoever changes a place's hours or encounters takes this in turn, until their commit."""
    if isinstance(place, SegmentOffTimeline):
        list(Recording.objects.select_for_update(no_key=True).filter(pk=place.segment.recording_id))
    elif place.station:
        list(Station.objects.select_for_update(no_key=True).filter(pk=place.station.pk))


@transaction.atomic
def refresh(place: StationInCollection, *spans: tuple[float, float]) -> set[StationSpan]:
    """Count the hours of some spans again, and bring the encounters from the first to the last into line.

    Returns where the encounters were that have come here with their sound. Those spans need a refresh too.
    """
    lock(place)
    curated, gap_s = curated_at(place), usual_gap_s()
    changed = [place.hours(*span) for span in spans]
    for hours in dict.fromkeys(changed):
        counted = count_hours(place, hours, gap_s, cuts_of(curated))
        _note_placements(place, counted.sounds)
        for model, rows in ((Hour, counted.hours), (Count, counted.counts), (Bout, counted.bouts)):
            # A change of zone may have left rows that start within an hour.
            within = (hours[0] - HOUR_S + 1, hours[-1] + HOUR_S - 1)
            model.objects.filter(**place.where, hour__range=within).delete()
            model.objects.bulk_create(rows, BATCH)  # type: ignore[arg-type]
    start, end = min(hours[0] for hours in changed), max(hours[-1] for hours in changed) + HOUR_S
    reach_s = gap_s + MOST_PAUSED_S
    return _reassemble(place, start - reach_s, end + reach_s, curated, gap_s)


def _note_placements(place: StationInCollection, sounds: Sequence[Sound]) -> None:
    """Store where each recording has just been counted, even if the count was for a neighbour's sake."""
    stored = Placement.objects.filter(**place.where, recording__in=[sound.recording for sound in sounds])
    known = set(stored.values_list("recording", "start", "end"))
    new = (each for each in sounds if (each.recording, each.start, each.end) not in known)
    Placement.objects.bulk_create(
        [Placement(**place.where, recording_id=each.recording, start=each.start, end=each.end) for each in new], BATCH
    )


def _reassemble(
    place: StationInCollection, start: float, end: float, curated: Sequence[Curated], gap_s: float
) -> set[StationSpan]:
    """Make the encounters of a span, widened until it cuts none, from the stored bouts."""
    while True:
        near = [each for each in curated if each.end >= start and each.start <= end]
        rows, bouts = _encounters_near(place, start, end, near), _current_bouts(place, start, end)
        spans = [(start, end), *((x.start, x.end) for x in near), *((x.start, x.end) for x in bouts)]
        spans += [row.span for row in rows if row.calls and _is_at(row, place)]
        wider = min(span[0] for span in spans), max(span[1] for span in spans)
        if wider == (start, end):
            break
        start, end = wider
    Attribution.objects.filter(encounter__in=[row.pk for row in rows]).delete()
    arrived = [row for row in rows if row.calls and not (_is_at(row, place) and start <= row.span[0] <= end)]
    left = {row.pk: where for row in arrived if (where := row.stored_place)}
    spare, repertoires = {row.pk: row for row in rows}, Repertoires()
    listening = Listening(
        Hour.objects.filter(**place.where, hour__range=(start - HOUR_S, end)).only("hour", "usable_spans")
    )
    for draft in assemble(bouts, near, listening, gap_s):
        encounter = draft.fill(_row_for(draft, place, spare))
        encounter.station, encounter.collection = place.station, place.collection
        repertoires.estimate(encounter)
        if not encounter.announced_at:
            request_announcement()
        encounter.save(update_fields=FOLLOWING if encounter.pk else None)
        moved = [bout.pk for bout in draft.bouts if bout.encounter_id != encounter.pk]
        for first in range(0, len(moved), BATCH):
            Bout.objects.filter(pk__in=moved[first : first + BATCH]).update(encounter=encounter)
        Attribution.objects.bulk_create(attributions(place, encounter), BATCH)
    Encounter.objects.filter(**place.where, pk__in=list(spare)).overlapping(start, end).update(**EMPTY)
    return {where for pk, where in left.items() if pk not in spare}


def _is_at(row: Encounter, place: StationInCollection) -> bool:
    return row.is_on_timeline and (row.station_id, row.collection_id) == (place.station.pk, place.collection.pk)


def _shared_s(row: Encounter, place: StationInCollection, start: float, end: float) -> float:
    """The time that an encounter's sound now shares with a span at a place. Negative where they are apart."""
    now = row.whereabouts
    if now is None or (now.station, now.collection) != (place.station.pk, place.collection.pk):
        return -math.inf
    return min(now.end, end) - max(now.start, start)


def _encounters_near(
    place: StationInCollection, start: float, end: float, curated: Sequence[Curated]
) -> list[Encounter]:
    """Those that are stored in a span, and those whose sound has been moved into it."""
    rows = Encounter.objects.with_anchors()
    stored = rows.filter(**place.where).overlapping(start, end) | rows.filter(pk__in=[each.pk for each in curated])
    recent = (moment(start) - LONGEST_FILE, moment(end))
    anchored = rows.filter(
        Q(anchor_station=place.station.pk), anchor__segments__starts_at__range=recent, recording=None
    )
    arrived = [row for row in anchored if _shared_s(row, place, start, end) >= 0]
    return list({*stored, *arrived})


def _current_bouts(place: StationInCollection, start: float, end: float) -> list[Bout]:
    """Those of a span, less any whose sound has been moved and whose hour is still to be counted again."""
    bouts = Bout.objects.filter(**place.where, hour__range=(start - HOUR_S, end))
    bouts = bouts.filter(end__gte=start - TICK_S, start__lte=end + TICK_S)
    here = bouts.annotate(**anchor_place(F("anchor_s"))).filter(Q(anchor_station=place.station.pk))
    present = here.filter(anchor__collection=place.collection, anchor__deleted=False)
    return [x for x in present if (now := anchor_clock(x)) is not None and abs(now - x.start) < TICK_S]


def _row_for(draft: EncounterDraft, place: StationInCollection, spare: dict[int, Encounter]) -> Encounter:
    """An encounter keeps its row, and so its address, while it grows, shrinks, takes in another or is moved."""
    if draft.curated:
        return spare.pop(draft.curated.pk)
    free = (row for row in spare.values() if not row.recording_id)
    fitting = [row for row in free if _shared_s(row, place, draft.start, draft.end) >= -TICK_S]
    best = max(fitting, key=lambda row: (row.calls > 0, -row.pk), default=None)
    return spare.pop(best.pk) if best else Encounter()


def attributions(place: CountingPlace, encounter: Encounter) -> Iterable[Attribution]:
    """Unsaved rows that hand an expert's pods and ecotype on to the encounter's calls."""
    pods: list[Pod | None] = [*Pod.objects.named(encounter.pods.split())] or [None] * bool(encounter.ecotype)
    start, end = encounter.span[0] - TICK_S, encounter.span[1] + TICK_S
    return [
        Attribution(
            encounter=encounter.pk,
            recording_id=sound.recording,
            channel=channel,
            start_s=max(sound.clock.time_s(start), sound.clock.start_s or -math.inf),
            end_s=min(sound.clock.time_s(end), sound.cut_s - TICK_S / 10),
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
        former = {name: getattr(encounter, name) for name in ESTIMATED}
        repertoires.estimate(encounter)
        if (estimate := {name: getattr(encounter, name) for name in ESTIMATED}) != former:
            unchanged = Encounter.objects.filter(pk=encounter.pk, version=encounter.version, calls=encounter.calls)
            unchanged.update(**estimate)
