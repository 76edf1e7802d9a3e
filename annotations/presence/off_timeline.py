"""Encounters and presence in segments that lack a time or a station. A recording's are all counted again together."""

from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import Q

from annotations.calls.models import Attribution
from annotations.presence.encounters.assembly import (
    EncounterDraft,
    Listening,
    assemble,
    curated_in,
    cuts_of,
    usual_gap_s,
)
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.hours.counts import Counted, count_segment
from annotations.presence.hours.places import SegmentOffTimeline, StationInCollection
from annotations.presence.models import TICK_S, Bout, Count, Encounter, Hour, Timed
from annotations.presence.refresh import BATCH, EMPTY, FOLLOWING, attributions
from annotations.recordings.models import Recording, RecordingQuerySet


def place_of(encounter: Encounter) -> StationInCollection | SegmentOffTimeline:
    """The place on whose clock an encounter's `span` is."""
    if encounter.station and encounter.is_on_timeline:
        return StationInCollection(encounter.station, encounter.collection)
    assert encounter.anchor, "one that is off the timeline is found through its anchor"
    segment = encounter.anchor.segment_at(encounter.first_call_s)
    return SegmentOffTimeline(segment, encounter.station, encounter.collection)


def places_off_timeline(recordings: Iterable[Recording]) -> Iterator[SegmentOffTimeline]:
    for recording in recordings:
        if not (recording.deleted or recording.collection.clips_of_id):
            for segment in recording.all_segments():
                yield from SegmentOffTimeline.all_in(segment)


def possibly_off_timeline(recordings: RecordingQuerySet) -> Iterator[Recording]:
    """Those that `places_off_timeline` may find something in, ready for it."""
    some = recordings.filter(Q(segments__starts_at=None) | Q(segments__drift_s=None)).distinct().order_by("pk")
    return some.select_related("collection").with_segments().iterator(BATCH)


def drafts_in(place: SegmentOffTimeline, gap_s: float) -> tuple[list[EncounterDraft], Counted]:
    """A segment's encounters, and the rows that they were made from. Nothing is stored."""
    curated = curated_in(place)
    counted = count_segment(place, gap_s, cuts_of(curated))
    return assemble(counted.bouts, curated, Listening(counted.hours), gap_s / place.segment.speed), counted


@transaction.atomic
def refresh_recording(pk: int) -> None:
    """Count a recording's segments off the timeline again, and empty the encounters that it no longer has there."""
    locked = Recording.objects.select_for_update(no_key=True).filter(pk=pk).prefetch_related("collection")
    places = list(places_off_timeline(locked.with_segments()))
    # One that a station's timeline has just lost is empty by now, and keeps its address here.
    own = Encounter.objects.filter(Q(first_s__isnull=False) | Q(calls=0), anchor=pk)
    spare, repertoires = own.in_bulk(), Repertoires()
    Attribution.objects.filter(encounter__in=[row.pk for row in spare.values() if not row.is_on_timeline]).delete()
    for model in (Hour, Count, Bout):
        model.objects.filter(recording=pk).delete()
    for place in places:
        drafts, counted = drafts_in(place, usual_gap_s())
        for draft in drafts:
            encounter = draft.fill(_row_for(draft, place, spare), place.segment)
            encounter.station, encounter.collection = place.station, place.collection
            encounter.gap_s = usual_gap_s()
            repertoires.estimate(encounter)
            encounter.save(update_fields=FOLLOWING if encounter.pk else None)
            if draft.curated:
                Attribution.objects.filter(encounter=encounter.pk).delete()
                Attribution.objects.bulk_create(attributions(place, encounter), BATCH)
            for bout in draft.bouts:
                bout.encounter = encounter
        if place.period:
            _store_by_date(place, counted)
    Encounter.objects.filter(pk__in=list(spare), first_s__isnull=False).update(**EMPTY)


def _row_for(draft: EncounterDraft, place: SegmentOffTimeline, spare: dict[int, Encounter]) -> Encounter:
    """An encounter keeps its row, and so its address, while it grows, shrinks or is dated."""
    if draft.curated:
        return spare.pop(draft.curated.pk, None) or Encounter.objects.get(pk=draft.curated.pk)
    free = (x for x in spare.values() if not x.recording_id and x.anchor_channel in place.channels)
    fitting = [x for x in free if x.span_in_file[0] <= draft.end + TICK_S and draft.start <= x.span_in_file[1] + TICK_S]
    best = max(fitting, key=lambda row: (row.calls > 0, -row.pk), default=None)
    return spare.pop(best.pk) if best else Encounter()


def _store_by_date(place: SegmentOffTimeline, counted: Counted) -> None:
    rows: list[Timed] = [*counted.hours, *counted.counts, *counted.bouts]
    for row in rows:
        row.period, row.recording_id, row.from_s, row.hour = place.period, place.segment.recording_id, row.hour, None
    Hour.objects.bulk_create(counted.hours, BATCH)
    Count.objects.bulk_create(counted.counts, BATCH)
    Bout.objects.bulk_create(counted.bouts, BATCH)
