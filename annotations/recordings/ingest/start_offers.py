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
from annotations.recordings.models import START_FIELDS, Recording, StartSource
from annotations.recordings.storage.locations import SITE_STORAGE
from annotations.recordings.usable.period_marks import cover_newly_dated


def unchecked() -> QuerySet[Recording]:
    return Recording.objects.filter(start_source=StartSource.UNCHECKED).order_by("pk")


def check_start(recording: Recording) -> None:
    """Read a recording's name and header again, and offer the start that they state if the stored one looks wrong.

    One whose file is away stays unchecked.
    """
    if not recording.file.exists():
        return
    uploaded = recording.storage.name == SITE_STORAGE
    known_as = PurePath(str(recording.year or ""), recording.name) if uploaded else recording.file
    origin = find_name_facts(recording.file, known_as, TimeHints())
    stored = recording.stated_start
    recording.offered_start = origin.start.isoformat() if origin.start else ""
    stated = recording.offered_starts_at
    changes: dict[str, object] = {"start_source": StartSource.FILE if stated == stored else StartSource.PERSON}
    if origin.start and stated:
        zoned = origin.start.tzinfo is not None
        if stored is None:
            changes["place"] = place_after_rereading(recording, origin)
        if stated == stored:
            changes["start_is_local"] = recording.start_is_local and not zoned
        # Any other difference is a person's own correction.
        elif stored is None or (recording.start_is_local and (zoned or abs(stated - stored) < timedelta(seconds=1))):
            doubt = doubt_about(stated, recording)
            if stored is None or not doubt:
                changes |= {"offered_start": recording.offered_start, "start_doubt": doubt}
    unchecked().filter(pk=recording.pk, starts_at=recording.starts_at).update(**changes)


@transaction.atomic
def answer_offers(offers: QuerySet[Recording], accepted: Ids[int]) -> int:
    """Give the accepted recordings the start that their file states, and count them. The others keep theirs."""
    corrected = list(offers.filter(pk__in=accepted).select_related("collection"))
    undated = [recording.pk for recording in corrected if recording.starts_at is None]
    for recording in corrected:
        recording.set_start(datetime.fromisoformat(recording.offered_start), recording.start_zone)
        recording.start_source, recording.offered_start = StartSource.FILE, ""
    Recording.objects.bulk_update(corrected, START_FIELDS, batch_size=100)
    offers.update(offered_start="")
    update_timeline(recording.pk for recording in corrected)
    cover_newly_dated(undated)
    return len(corrected)
