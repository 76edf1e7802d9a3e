"""Putting recordings in the detector's queue. Safe in the web process."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotations.calls.models import Annotation
from annotations.detection.models import Scan, Stage, TrainedModel
from annotations.jobs.models import Queue
from annotations.jobs.sending import enqueue
from annotations.people.models import User
from annotations.recordings.models import Collection, Recording

BURST = timedelta(minutes=1)
RESCAN_TURN = 10_000
TYPING_DELAY = 100_000
"""A scan's turn is multiplied by this for its typing, which so comes after all finding unless the turn is 0."""


def wake() -> None:
    """However long the queue, only one job waits for it, so other bulk work is never more than a moment behind."""
    enqueue("detection.scan", Queue.BULK, key="the queue")


def scan_new(recording: Recording, **kwargs: Any) -> None:
    """A recording that comes alone, as an upload does, goes before those that came in a crowd."""
    if recording.collection.clips_of_id is None:
        lately = Scan.objects.filter(requested_at__gte=timezone.now() - BURST, turn__lt=RESCAN_TURN)
        crowd = lately.filter(stage=Stage.FINDING, recording__collection=recording.collection_id)
        Scan.objects.create(recording=recording, turn=crowd.count())
        wake()


@transaction.atomic
def scan_collection(collection: Collection, *, again: bool) -> int:
    """Queue what was never scanned, carry on with what failed and, with `again`, start all afresh. Say how many."""
    recordings = collection.recordings.in_archive().filter(deleted=False)
    scans = Scan.objects.filter(recording__in=recordings)
    afresh = scans.update(**_queued(), channel=1, done_s=0) if again else 0
    count = afresh + scans.filter(stage=Stage.FAILED).update(**_queued())
    new = [Scan(recording_id=pk, **_queued()) for pk in recordings.filter(scan=None).values_list("pk", flat=True)]
    Scan.objects.bulk_create(new, 500, ignore_conflicts=True)
    wake()
    return count + len(new)


def retry_where_audio_was_away() -> None:
    Scan.objects.filter(stage=Stage.FAILED, audio_away=True).update(**_queued())


def _queued() -> dict[str, Any]:
    return {"stage": Stage.FINDING, "turn": RESCAN_TURN, "job": None, "error": ""}


def retype(scans: QuerySet[Scan]) -> None:
    typed = scans.filter(stage__in=[Stage.TYPING, Stage.DONE])
    if typed.update(stage=Stage.TYPING, turn=RESCAN_TURN * TYPING_DELAY, job=None, typed_until=0, typed_with=""):
        wake()


def check_types() -> None:
    enqueue("detection.check_types", Queue.BULK, key="all")


def follow_catalogs(annotations: list[Annotation], imported: bool, **kwargs: Any) -> None:
    """Recordings that were scanned before their catalog came get their types once it is there."""
    if imported and annotations and annotations[0].recording.collection.clips_of_id and Scan.objects.exists():
        check_types()


def follow_restore(**kwargs: Any) -> None:
    """A backup holds no search features."""
    retype(Scan.objects.all())
    if Scan.objects.exists():
        wake()
        check_types()


@transaction.atomic
def request_training(collections: QuerySet[Collection], user: User) -> TrainedModel:
    model = TrainedModel.objects.create(trained_by=user)
    model.collections.set(collections)
    model.job = enqueue("detection.train", Queue.BULK, owner=user, model=model.pk)
    model.save()
    return model
