"""Handing work to the workers, by task name, so that the web process never imports what they run."""

import logging
from datetime import datetime
from functools import partial
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone

from annotations.core.prepared import first, prepared
from annotations.jobs.models import LONGEST_SILENCE, Job, JobQuerySet, Priority, Queue, Worker, worker_name
from annotations.people.models import User

log = logging.getLogger(__name__)


@transaction.atomic(savepoint=False)
def enqueue(task: str, priority: Priority, *, key: str = "", owner: User | None = None, **arguments: Any) -> Job:
    """Store a job in the caller's transaction, and wake a worker once that commits.

    A job that is still waiting with the same task and `key` is returned instead of a second one, at least as urgent.
    """
    # The lock keeps a worker from starting the waiting job before it can see what the caller is changing.
    job = first(_first_not_begun(task, key)) if key else None
    if job is None or priority < job.priority:
        job = job or Job(task=task, key=key, owner=owner, arguments=arguments)
        job.priority = priority
        job.save()
        transaction.on_commit(partial(_wake, job))
    return job


@prepared
def _first_not_begun(task: str, key: str) -> JobQuerySet:
    return _not_begun(task).select_for_update().filter(key=key).order_by("pk")[:1]


def _not_begun(task: str) -> JobQuerySet:
    """The waiting jobs that can stand for a new one. One with a saved place would pass over what changed behind it."""
    return Job.objects.of(task).waiting().filter(saved={})


@prepared
def _a_worker_to_wake(queue: Queue, job_id: int, but: str, alive_since: datetime) -> QuerySet[Worker, int]:
    older = Job.objects.on(queue).waiting().filter(pk__lt=job_id)
    workers = Worker.objects.filter(~Exists(older), queue=queue, seen_at__gte=alive_since)
    return workers.exclude(name=but).values_list("pk", flat=True)[:1]


def _wake(job: Job) -> None:
    """Send a message, unless no other worker is there to take it, or an older job will keep that one looking.

    So messages never pile up. A worker also looks at the job table as it starts, and every second while it is idle.
    """
    queue = job.queue
    if not _a_worker_to_wake(queue, job.pk, worker_name(), timezone.now() - LONGEST_SILENCE):
        return
    try:
        current_app.send_task("jobs.wake", args=[queue.value], queue=queue.value)
    except Exception as error:
        log.warning("The broker took no message, so a worker will find the job in the job table: %s", error)
