"""Running each job once, the most urgent first, however many messages wake the workers."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, IntegerField, OuterRef, Q, Subquery
from django.db.models.functions import Cast
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from annotations.core.patience import taking_long
from annotations.core.query_planner import analyse_tables
from annotations.core.refusals import explain
from annotations.jobs.models import Job, JobQuerySet, Paused, Priority, Queue, State, worker_name

log = logging.getLogger(__name__)

Work = TypeVar("Work", bound=Callable[..., Any])

busy = threading.RLock()
"""Held while this process runs a job."""
is_remote_worker = threading.Event()
"""Set in a worker that shares only the database, the broker and the buckets with the site."""
is_spare_worker = threading.Event()
"""Set in a worker that takes only the jobs that others hold up."""

_work: dict[str, Callable[..., Any]] = {}
_anywhere: dict[str, Callable[[], Q]] = {}


def job_task(name: str, *, anywhere: Callable[[], Q] | None = None) -> Callable[[Work], Work]:
    """Register `work(job, **arguments)`, whose return value is stored as the job's result.

    A worker may die at any point, so the work must be safe to run again. Long work calls `job.checkpoint`.
    `anywhere` picks those of its jobs that need nothing in the site's home folder, and leave nothing there.
    """

    def register(work: Work) -> Work:
        _work[name] = work
        if anywhere:
            _anywhere[name] = anywhere
        return work

    return register


def argument(name: str) -> Cast:
    """A job's id argument, for a subquery in `anywhere`."""
    return Cast(OuterRef(f"arguments__{name}"), IntegerField())


def jobs_for(queue: Queue) -> JobQuerySet:
    """The waiting jobs that this worker may take, the most urgent first."""
    jobs = Job.objects.on(queue)
    if is_remote_worker.is_set():
        jobs = jobs.filter(reduce(or_, (Q(task=task) & picked() for task, picked in _anywhere.items())))
    # Two workers on one recording's backlog would each do all of it, as by typing its calls while they are found.
    in_hand = Job.objects.running().exclude(worker=worker_name()).exclude(key="").values("key")
    jobs = jobs.exclude(priority__gte=Priority.NEW, key__in=in_hand).in_turn()
    return held_up(jobs) if is_spare_worker.is_set() else jobs


def held_up(waiting: JobQuerySet) -> JobQuerySet:
    """Those of the waiting jobs that are no backlog, and more urgent than one that another bulk worker is running."""
    others = Job.objects.running().on(Queue.BULK).exclude(worker=worker_name()).order_by("-priority")
    return waiting.filter(priority__lte=Priority.LONG, priority__lt=Subquery(others.values("priority")[:1]))


@shared_task(name="jobs.wake")
def run_waiting(queue: str) -> None:
    """Run a queue's jobs one after another, until none waits."""
    with busy:
        while job_id := jobs_for(Queue(queue)).values_list("pk", flat=True).first():
            if queue == Queue.BULK:
                analyse_tables()
            run_job(job_id)


def run_job(job_id: int) -> None:
    """Run a waiting job to its end, its failure, or a checkpoint at which it pauses."""
    with busy:
        job = _claim(job_id)
        if job is None:
            return
        job.ahead = jobs_for(job.queue).filter(priority__lt=job.priority)
        job.resumed_at = time.monotonic() if job.progress or job.saved else None
        try:
            with taking_long(job.queue == Queue.BULK):
                result = _work[job.task](job, **job.arguments)
        except Paused:
            job.this_run.update(state=State.QUEUED, attempts=0)
        except (OperationalError, InterfaceError):
            # The job stays running, and the watch takes it back once the database answers.
            raise
        except Exception as error:
            # A retry may come weeks later, so it starts from the beginning.
            if job.this_run.update(
                state=State.FAILED, saved={}, error=cause_of(job, error), finished_at=timezone.now()
            ):
                shutil.rmtree(job.scratch, ignore_errors=True)
        else:
            if job.this_run.update(state=State.DONE, progress=1, saved={}, result=result, finished_at=timezone.now()):
                shutil.rmtree(job.scratch, ignore_errors=True)


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    waiting = Job.objects.waiting().filter(pk=job_id)
    if waiting.update(state=State.RUNNING, attempts=F("attempts") + 1, worker=worker_name()):
        return Job.objects.get(pk=job_id)
    return None


def cause_of(job: Job, error: Exception) -> str:
    if isinstance(error, UnreadableAudio):
        return f"The audio cannot be read: {error}"
    if explained := explain(error):
        return explained[1]
    log.error("%s failed", job, exc_info=error)
    return f"An unexpected {type(error).__name__} stopped the job. The server's log has the details."
