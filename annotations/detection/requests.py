"""Asking the workers for scans. Safe in the web process."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotations.calls.choices import OWN_DETECTOR
from annotations.calls.models import Box
from annotations.detection.models import Scan, Stage
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.matching.requests import PREDICT
from annotations.recordings.models import Collection, Recording, RecordingQuerySet


def request_scans(recording_ids: Iterable[int], priority: Priority, **reset: Any) -> None:
    """Queue a scan of each recording. The new job takes the scan over from any that had it."""
    for pk in recording_ids:
        with transaction.atomic():
            job = enqueue("detection.scan", priority, key=f"recording {pk}", recording=pk)
            queued = {"stage": Stage.FINDING, "job": job, "error": "", "audio_away": False, **reset}
            Scan.objects.update_or_create(recording_id=pk, defaults=queued)


def request_first_scans(recordings: RecordingQuerySet) -> None:
    """Queue a scan of new or lengthened recordings. One that comes alone, as an upload does, goes before a crowd."""
    unscanned = recordings.in_archive().exclude(scan__frames=F("frames")).order_by("pk")
    for collection in unscanned.order_by("collection").values_list("collection", flat=True).distinct():
        ids = list(unscanned.filter(collection=collection).values_list("pk", flat=True))
        waiting = Scan.objects.filter(stage=Stage.FINDING, recording__collection=collection).exclude(recording__in=ids)
        request_scans(ids, Priority.NEW if len(ids) == 1 and not waiting.exists() else Priority.BACKLOG)


def grown_scans() -> QuerySet[Scan]:
    """The scans of files that have grown since they were scanned."""
    return Scan.objects.exclude(frames=0).exclude(frames=F("recording__frames"))


def resume_scans(recordings: RecordingQuerySet | None = None) -> None:
    """Queue again the scans, of these recordings or of all, whose audio was away and those that lost their job.

    A scan loses its job when, say, its recording is deleted for a while. One whose job failed is marked as failed.
    """
    scans = Scan.objects.filter(Q() if recordings is None else Q(recording__in=recordings), recording__deleted=False)
    for scan in scans.filter(stage=Stage.FINDING, job__in=Job.objects.failed()).select_related("job"):
        scans.filter(pk=scan.pk).update(stage=Stage.FAILED, error=scan.job and scan.job.error)
    lost = scans.filter(stage=Stage.FINDING).exclude(job__in=Job.objects.unfinished())
    if not Job.objects.under_way(PREDICT):
        lost |= scans.filter(stage=Stage.TYPING)
    away = scans.filter(stage=Stage.FAILED, audio_away=True)
    request_scans(list((lost | away).values_list("pk", flat=True)), Priority.LAST)


def renew_scans() -> None:
    """Queue the outdated scans that presence cannot rest on: the obsolete ones, and those that found an orca.

    A later detector only takes less for an orca, so a scan that found none stands.
    """
    found_orcas = Exists(Box.objects.likely_orcas().filter(recording=OuterRef("pk"), source=OWN_DETECTOR))
    doubted = outdated_scans().filter(Q(obsolete=True) | Q(found_orcas), recording__deleted=False)
    request_scans(list(doubted.values_list("pk", flat=True)), Priority.LAST)


def outdated_scans() -> QuerySet[Scan]:
    """The scans that an earlier detector finished, whose scores may mean something else."""
    from analysis.detection.detector import DETECTOR  # It brings SciPy, which the web process starts without.

    return Scan.objects.filter(stage__in=[Stage.TYPING, Stage.DONE]).exclude(detector__in=["", str(DETECTOR)])


def recordings_to_scan(collection: Collection, *, again: bool) -> QuerySet[Recording]:
    """A collection's recordings whose scan is missing, failed or outdated or, with `again`, all of them."""
    recordings = collection.recordings.in_archive().filter(deleted=False)
    scanned = Q(scan__stage__in=[Stage.FINDING, Stage.TYPING, Stage.DONE])
    return recordings if again else recordings.filter(~scanned | Q(scan__in=outdated_scans()))


def scan_collection(collection: Collection, *, again: bool) -> int:
    """Queue the scans that a collection needs, and return how many there are."""
    key = f"collection {collection.pk} {again}"
    enqueue("detection.scan_collection", Priority.SHORT, key=key, collection=collection.pk, again=again)
    return recordings_to_scan(collection, again=again).count()
