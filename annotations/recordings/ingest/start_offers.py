"""Starts that an earlier release stored wrongly or not at all, which are offered to the experts for correction."""

from collections.abc import Collection as Ids
from datetime import datetime, timedelta
from pathlib import PurePath

from django.db import transaction
from django.db.models import QuerySet

from annotations.recordings.curation.corrections import place_after_rereading
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.ingest.doubtful_starts import doubt_about
from annotations.recordings.ingest.starts import TimeHints, find_name_facts
from annotations.recordings.models import Recording, Segment, StartSource
from annotations.recordings.storage.locations import SITE_STORAGE
from annotations.recordings.usable.period_marks import cover_newly_dated


def unchecked() -> QuerySet[Recording]:
    return Recording.objects.filter(segments__start_s=0, segments__start_source=StartSource.UNCHECKED).order_by("pk")


def check_start(recording: Recording) -> None:
    """Read a recording's name and header again, and offer the start that they state if the stored one looks wrong.

    One whose file is away stays unchecked.
    """
    if not recording.file.exists():
        return
    uploaded = recording.storage.name == SITE_STORAGE
    known_as = PurePath(str(recording.year or ""), recording.name) if uploaded else recording.file
    origin = find_name_facts(recording.file, known_as, TimeHints())
    first = recording.first_segment
    stored = first.stated_start
    recording.offered_start = origin.start.isoformat() if origin.start else ""
    stated = recording.offered_starts_at
    changes: dict[str, object] = {}
    clock: dict[str, object] = {"start_source": StartSource.FILE if stated == stored else StartSource.PERSON}
    if origin.start and stated:
        zoned = origin.start.tzinfo is not None
        if stored is None:
            changes["place"] = place_after_rereading(recording, origin)
        if stated == stored:
            clock["start_is_local"] = first.start_is_local and not zoned
        # Any other difference is a person's own correction.
        elif stored is None or (first.start_is_local and (zoned or abs(stated - stored) < timedelta(seconds=1))):
            doubt = doubt_about(stated, recording)
            if stored is None or not doubt:
                changes |= {"offered_start": recording.offered_start, "start_doubt": doubt}
    with transaction.atomic():
        as_read = Segment.objects.filter(pk=first.pk, start_source=StartSource.UNCHECKED, starts_at=first.starts_at)
        if as_read.update(**clock) and changes:
            Recording.objects.filter(pk=recording.pk).update(**changes)


@transaction.atomic
def answer_offers(offers: QuerySet[Recording], accepted: Ids[int]) -> int:
    """Give the accepted recordings the start that their file states, and count them. The others keep theirs."""
    corrected = list(offers.filter(pk__in=accepted).select_related("collection").prefetch_related("segments"))
    undated = [recording.pk for recording in corrected if recording.starts_at is None]
    for recording in corrected:
        offered = datetime.fromisoformat(recording.offered_start)
        recording.set_start(offered, recording.first_segment.start_zone, StartSource.FILE)
        recording.offered_start = ""
    Recording.objects.save_starts(corrected)
    offers.update(offered_start="")
    update_timeline(recording.pk for recording in corrected)
    cover_newly_dated(undated)
    return len(corrected)
