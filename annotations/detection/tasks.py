import time
from contextlib import suppress
from typing import Any

from django.dispatch import receiver

from annotations.core.errors import Unavailable
from annotations.detection import queue, requests
from annotations.detection.finding import find_calls
from annotations.detection.models import Scan, Stage, TrainedModel
from annotations.detection.suggesting import references_stamp, suggest_types
from annotations.detection.training import train
from annotations.jobs.models import Job, State
from annotations.jobs.running import job_task, tidying
from annotations.matching.scope import scope_for
from annotations.recordings.models import Collection

SHIFT_S = 4.0
"""How long a job works before it goes to the back of the bulk queue."""


@job_task("detection.scan")
def work_a_shift(job: Job) -> None:
    deadline = time.monotonic() + SHIFT_S
    queue.give_up_on_failed_jobs()
    while scan := queue.claim(job):
        # For an idle worker to join in, and for the queue to go on should this job fail.
        requests.wake()
        with suppress(queue.Superseded):
            try:
                (find_calls if scan.stage == Stage.FINDING else suggest_types)(scan, deadline)
            except Unavailable as error:
                Scan.objects.filter(job=job).update(stage=Stage.FAILED, error=str(error), audio_away=True)
        queue.release(job)
        if time.monotonic() > deadline:
            break
    if queue.waiting().exists():
        requests.wake()


@job_task("detection.check_types")
def check_types(job: Job) -> None:
    """Type anew the collections whose references have changed much."""
    if Job.objects.filter(task="matching.describe", state=State.QUEUED).exists():
        requests.check_types()
        return
    for collection in Collection.objects.in_archive():
        stamp = references_stamp(scope_for(collection))
        requests.retype(Scan.objects.filter(recording__collection=collection).exclude(typed_with__in=[stamp, ""]))


@job_task("detection.train")
def train_model(job: Job, model: int) -> None:
    for waiting in TrainedModel.objects.filter(pk=model, report__isnull=True):
        train(waiting, job.report)


@receiver(tidying)
def keep_going(**kwargs: Any) -> None:
    queue.give_up_on_failed_jobs()
    requests.retry_where_audio_was_away()
    if queue.waiting().exists():
        requests.wake()
    if Scan.objects.exists():
        requests.check_types()
