from contextlib import suppress
from typing import Any

from django.db import InterfaceError, OperationalError
from django.dispatch import receiver

from annotations.calls.counter import follower
from annotations.calls.models import CallQuerySet
from annotations.core.errors import Unavailable
from annotations.detection.activity import recount_activity
from annotations.detection.models import Scan, Stage, TrainedModel
from annotations.detection.requests import request_scans, wanting_a_scan
from annotations.detection.scans import Superseded, advance, find_calls
from annotations.detection.seams import mend_seams
from annotations.detection.training import train
from annotations.jobs.models import Job, Priority, State
from annotations.jobs.running import cause_of, job_task, tidying
from annotations.jobs.sending import enqueue
from annotations.matching.predictions import predict_recording
from annotations.recordings.models import Collection, Recording


@follower
def follow_calls(recording: Recording, changed: CallQuerySet) -> None:
    recount_activity(recording)


@job_task("detection.scan")
def scan_recording(job: Job, recording: int) -> None:
    scans = Scan.objects.filter(recording=recording, job=job, recording__deleted=False)
    for scan in scans.select_related("recording__collection", "recording__storage"):
        try:
            with suppress(Superseded):
                if scan.stage == Stage.FAILED:
                    advance(scan, stage=Stage.FINDING, error="")
                find_calls(scan, job)
                mend_seams(scan.recording)
                priority = Priority.NEW if job.priority == Priority.NEW else Priority.LAST
                enqueue("detection.type", priority, key=job.key, recording=recording)
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            scans.update(stage=Stage.FAILED, error=cause_of(job, error), audio_away=isinstance(error, Unavailable))


@job_task("detection.type")
def type_calls(job: Job, recording: int) -> None:
    for found in Recording.objects.filter(pk=recording):
        predict_recording(found)
    Scan.objects.filter(recording=recording, stage=Stage.TYPING).update(stage=Stage.DONE)


@job_task("detection.scan_collection")
def scan_collection(job: Job, collection: int, again: bool) -> None:
    for found in Collection.objects.filter(pk=collection):
        ids = list(wanting_a_scan(found, again=again).order_by("pk").values_list("pk", flat=True))
        for done, pk in enumerate(ids):
            request_scans([pk], Priority.LAST, **({"channel": 1, "done_s": 0} if again else {}))
            job.report(done / len(ids))


@job_task("detection.train")
def train_model(job: Job, model: int) -> None:
    for waiting in TrainedModel.objects.filter(pk=model, report__isnull=True):
        train(waiting, job.report)


@receiver(tidying)
def resume_scans(**kwargs: Any) -> None:
    """Those whose audio was away, and those that lost their job, as when their recording was deleted for a while."""
    scans = Scan.objects.filter(recording__deleted=False)
    for scan in scans.filter(stage=Stage.FINDING, job__state=State.FAILED).select_related("job"):
        scans.filter(pk=scan.pk).update(stage=Stage.FAILED, error=scan.job and scan.job.error)
    lost = scans.filter(stage=Stage.FINDING).exclude(job__state__in=[State.QUEUED, State.RUNNING])
    if not Job.objects.unfinished().filter(task="detection.type").exists():
        lost |= scans.filter(stage=Stage.TYPING)
    away = scans.filter(stage=Stage.FAILED, audio_away=True)
    request_scans(list((lost | away).values_list("pk", flat=True)), Priority.LAST)
