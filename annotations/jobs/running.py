"""Running a job once, however many messages announce it."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from annotations.core.refusals import explain
from annotations.jobs.models import Job, State

log = logging.getLogger(__name__)

Work = TypeVar("Work", bound=Callable[..., Any])

busy = threading.RLock()
"""Held while this process runs a job."""
worker_starting = Signal()
"""Sent with `queue` before a worker takes its first job: the time to compile and to load."""
tidying = Signal()
"""Sent hourly by each bulk worker: the time to prune what can be rebuilt."""
restored = Signal()
"""Sent once a backup has been restored. It holds no model that sets `derived = True`: the time to rebuild those."""

_work: dict[str, Callable[..., Any]] = {}


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def job_task(name: str) -> Callable[[Work], Work]:
    """Make `work(job, **arguments)` a Celery task, whose return value is stored as the job's result.

    A worker may die at any point, so the work must be safe to run again.
    """

    def register(work: Work) -> Work:
        def task(job_id: int) -> None:
            run_job(job_id)

        _work[name] = work
        shared_task(name=name)(task)
        return work

    return register


def run_job(job_id: int) -> None:
    with busy:
        job = _claim(job_id)
        if job is None:
            return
        mine = Job.objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)
        try:
            result = _work[job.task](job, **job.arguments)
        except (OperationalError, InterfaceError):
            # The job stays running, and the watch takes it back once the database answers.
            raise
        except Exception as error:
            mine.update(state=State.FAILED, error=_cause(job, error), finished_at=timezone.now())
        else:
            mine.update(state=State.DONE, progress=1, result=result, finished_at=timezone.now())


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    waiting = Job.objects.filter(pk=job_id, state=State.QUEUED)
    if waiting.update(state=State.RUNNING, attempts=F("attempts") + 1, worker=worker_name()):
        return Job.objects.get(pk=job_id)
    return None


def _cause(job: Job, error: Exception) -> str:
    if isinstance(error, UnreadableAudio):
        return f"The audio cannot be read: {error}"
    if explained := explain(error):
        return explained[1]
    log.error("%s failed", job, exc_info=error)
    return f"An unexpected {type(error).__name__} stopped the job. The server's log has the details."
