"""Handing work to the workers, by task name, so that the web process never imports what they run."""

import logging
from functools import partial
from typing import Any

from celery import current_app
from django.db import transaction

from annotations.jobs.models import Job, Queue, State
from annotations.people.models import User

log = logging.getLogger(__name__)


@transaction.atomic
def enqueue(task: str, queue: Queue, *, key: str = "", owner: User | None = None, **arguments: Any) -> Job:
    """Store a job in the caller's transaction, and wake a worker once that commits.

    A job that is still waiting with the same task, queue and `key` is returned instead of a second one.
    """
    # The lock keeps a worker from starting the waiting job before it can see what the caller is changing.
    waiting = Job.objects.select_for_update().filter(key=key, task=task, queue=queue, state=State.QUEUED)
    if key and (job := waiting.first()):
        return job
    job = Job.objects.create(task=task, queue=queue, key=key, owner=owner, arguments=arguments)
    transaction.on_commit(partial(_send, job))
    return job


def _send(job: Job) -> None:
    try:
        current_app.send_task(job.task, args=[job.pk], queue=job.queue)
    except Exception as error:
        log.warning("The broker did not take %s, so a worker will fetch it from the job table: %s", job, error)
