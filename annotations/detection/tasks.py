import time
from contextlib import suppress

from django.db import InterfaceError, OperationalError
from django.db.models import Exists, Q

from annotations.calls.counter import follower
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Unavailable
from annotations.detection.activity import recount_activity
from annotations.detection.models import Scan, Stage, TrainedModel
from annotations.detection.requests import renew_scans, request_scans, resume_scans, wanting_a_scan
from annotations.detection.scans import Superseded, advance, find_calls
from annotations.detection.seams import mend_seams
from annotations.detection.training import train
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import argument, cause_of, job_task, tidying
from annotations.jobs.sending import enqueue
from annotations.matching.predictions import predict_recording, undescribed
from annotations.matching.requests import PREDICT
from annotations.recordings.buckets import SCHEME
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog


@follower
def follow_calls(recording: Recording, changed: CallQuerySet) -> None:
    recount_activity(recording)


def _of_an_object() -> Q:
    return Q(Exists(Recording.objects.filter(pk=argument("recording"), storage__location__startswith=SCHEME)))


def _needing_no_clips() -> Q:
    return _of_an_object() & ~Q(Exists(undescribed(Call.objects.exemplars(Catalog.objects.all()))))


@job_task("detection.scan", anywhere=_of_an_object)
def scan_recording(job: Job, recording: int) -> dict[str, float] | None:
    """Its result, like that of typing, gives the backlog its pace."""
    started = time.monotonic()
    scans = Scan.objects.filter(recording=recording, job=job, recording__deleted=False)
    for scan in scans.select_related("recording__collection", "recording__storage"):
        try:
            with suppress(Superseded):
                if scan.stage == Stage.FAILED:
                    advance(scan, stage=Stage.FINDING, error="")
                share = 1 - scan.progress
                find_calls(scan, job)
                mend_seams(scan.recording)
                priority = Priority.NEW if job.priority == Priority.NEW else Priority.LAST
                # The finding asked for this too. Typing does the same, and is timed.
                Job.objects.in_turn().filter(task=PREDICT, key=job.key, priority__gte=priority).delete()
                enqueue("detection.type", priority, key=job.key, recording=recording)
                return _pace(scan.recording, started, share)
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            scans.update(stage=Stage.FAILED, error=cause_of(job, error), audio_away=isinstance(error, Unavailable))
    return None


@job_task("detection.type", anywhere=_needing_no_clips)
def type_calls(job: Job, recording: int) -> dict[str, float] | None:
    started, found = time.monotonic(), Recording.objects.filter(pk=recording).first()
    if found is None:
        return None
    predict_recording(found)
    Scan.objects.filter(recording=recording, stage=Stage.TYPING).update(stage=Stage.DONE)
    return _pace(found, started)


def _pace(recording: Recording, started: float, share: float = 1) -> dict[str, float]:
    return {"sound_s": share * recording.duration_s * recording.channels, "spent_s": time.monotonic() - started}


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


tidying.connect(resume_scans)
tidying.connect(renew_scans)
