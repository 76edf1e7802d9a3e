"""Running each job once, the most urgent first, however many messages wake the workers."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from celery import shared_task
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, IntegerField, OuterRef, Q
from django.db.models.functions import Cast
from django.dispatch import Signal
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from annotations.core.refusals import explain
from annotations.jobs.models import Job, JobQuerySet, Priority, Queue, State

log = logging.getLogger(__name__)

Work = TypeVar("Work", bound=Callable[..., Any])

busy = threading.RLock()
"""Held while this process runs a job."""
own_home = threading.Event()
"""Set in a worker that shares only the database, the broker and the buckets with the site."""
worker_starting = Signal()
"""Sent with `queue` before a worker takes its first job: the time to compile and to load."""
tidying = Signal()
"""Sent hourly by each bulk worker: the time to prune what can be rebuilt."""
looking_round = Signal()
"""Sent twice a minute by each bulk worker: the time for a quick look at what lies outside the site."""

LOOK_UP_EVERY_S = 0.05


@dataclass
class _Running:
    job: Job
    transactions: int
    looked_at: float = 0


_work: dict[str, Callable[..., Any]] = {}
_anywhere: dict[str, Callable[[], Q]] = {}
_running: list[_Running] = []
"""The job that this process is working on, after those that gave way to it."""


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def job_task(name: str, *, anywhere: Callable[[], Q] | None = None) -> Callable[[Work], Work]:
    """Register `work(job, **arguments)`, whose return value is stored as the job's result.

    A worker may die at any point, so the work must be safe to run again. Long work keeps a checkpoint.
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


def within_reach(queue: Queue) -> JobQuerySet:
    jobs = Job.objects.on(queue)
    if own_home.is_set():
        return jobs.filter(reduce(or_, (Q(task=task) & picked() for task, picked in _anywhere.items())))
    return jobs


@shared_task(name="jobs.wake")
def run_waiting(queue: str) -> None:
    with busy:
        _run_all(Queue(queue))


def give_way() -> None:
    """Break off between two steps of a job, and run those that are more urgent. Inside a transaction it does not."""
    running = _running[-1] if _running else None
    if running is None or own_home.is_set() or len(connection.atomic_blocks) > running.transactions:
        return
    if time.monotonic() - running.looked_at >= LOOK_UP_EVERY_S:
        _run_all(running.job.queue, priority__lt=running.job.priority)
        running.looked_at = time.monotonic()


def _run_all(queue: Queue, **only: int) -> None:
    # Two workers on one recording's backlog would each do all of it, as by typing its calls while they are found.
    in_hand = Job.objects.filter(state=State.RUNNING).exclude(worker=worker_name()).exclude(key="").values("key")
    free = ~Q(priority__gte=Priority.NEW, key__in=in_hand)
    while job_id := within_reach(queue).filter(free, **only).in_turn().values_list("pk", flat=True).first():
        run_job(job_id)


def run_job(job_id: int) -> None:
    with busy:
        job = _claim(job_id)
        if job is None:
            return
        mine = Job.objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)
        _running.append(_Running(job, len(connection.atomic_blocks)))
        try:
            result = _work[job.task](job, **job.arguments)
        except (OperationalError, InterfaceError):
            # The job stays running, and the watch takes it back once the database answers.
            raise
        except Exception as error:
            mine.update(state=State.FAILED, error=cause_of(job, error), finished_at=timezone.now())
        else:
            mine.update(state=State.DONE, progress=1, result=result, finished_at=timezone.now())
        finally:
            _running.pop()


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    waiting = Job.objects.filter(pk=job_id, state=State.QUEUED)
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
