"""Handing out scans to bulk jobs, each of which works for a few seconds and then makes way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotations.detection.changes import lock
from annotations.detection.models import Scan, Stage
from annotations.jobs.models import Job, State


class Superseded(Exception):
    """The scan was started afresh, or removed, while this job worked on it."""


def unfinished() -> QuerySet[Scan]:
    return Scan.objects.filter(stage__in=[Stage.FINDING, Stage.TYPING], recording__deleted=False)


def waiting() -> QuerySet[Scan]:
    return unfinished().filter(job=None)


def claim(job: Job) -> Scan | None:
    """The scan that this job had when its worker died, or else the one whose turn it is."""
    mine = unfinished().filter(job=job).select_related("recording__collection", "recording__storage")
    while not (scan := mine.first()):
        first = waiting().order_by("turn", "stage", "pk").values_list("pk", flat=True).first()
        if first is None:
            return None
        Scan.objects.filter(pk=first, job=None).update(job=job)
    return scan


def release(job: Job) -> None:
    Scan.objects.filter(job=job).update(job=None)


def give_up_on_failed_jobs() -> None:
    """A recording that keeps killing its worker ends as failed, and holds up no other."""
    for job in Job.objects.filter(task="detection.scan", state=State.FAILED, pk__in=Scan.objects.values("job")):
        Scan.objects.filter(job=job).update(stage=Stage.FAILED, error=job.error, audio_away=False, job=None)


def advance(scan: Scan, **progress: Any) -> None:
    if not Scan.objects.filter(pk=scan.pk, job=scan.job_id).update(**progress):
        raise Superseded
    for name, value in progress.items():
        setattr(scan, name, value)


@contextmanager
def advancing(scan: Scan, **progress: Any) -> Iterator[None]:
    """Store a step's results together with the progress that it makes, so that no step is lost or stored twice."""
    with transaction.atomic():
        if not Scan.objects.filter(pk=scan.pk).exists():
            raise Superseded
        lock(scan.pk)
        advance(scan, **progress)
        yield
