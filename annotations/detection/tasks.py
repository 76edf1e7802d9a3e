import time
from contextlib import suppress

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, Q

from annotations.calls.models import Call
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Conflict, Unavailable
from annotations.detection.learning.changes import RESCORE
from annotations.detection.learning.rescoring import rescore_collection
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import recordings_to_scan, request_scans
from annotations.detection.scanning.scans import find_calls, store_progress
from annotations.detection.scanning.seams import join_across_files
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import argument, cause_of, job_task
from annotations.matching.predictions import missing_features, missing_prediction, needs_typing, predict_recording
from annotations.matching.requests import PREDICT, request_predictions
from annotations.recordings.models import Collection, Recording
from annotations.recordings.storage.buckets import SCHEME
from annotations.vocabulary.models import Catalog

QUEUED_AT_ONCE = 50


def _is_in_a_bucket() -> Q:
    return Q(Exists(Recording.objects.filter(pk=argument("recording"), storage__location__startswith=SCHEME)))


def _needs_no_local_audio() -> Q:
    return _is_in_a_bucket() & ~Q(Exists(missing_features(Call.objects.exemplars(Catalog.objects.all()))))


@job_task("detection.scan", anywhere=_is_in_a_bucket)
def scan_recording(job: Job, recording: int) -> dict[str, float] | None:
    """Find a recording's calls, and queue their typing. Its result, like that of typing, gives the backlog its pace."""
    started = time.monotonic()
    scans = Scan.objects.filter(recording=recording, job=job, recording__deleted=False)
    for scan in scans.select_related("recording__collection", "recording__storage"):
        try:
            with suppress(Conflict):
                if scan.stage == Stage.FAILED:
                    store_progress(scan, stage=Stage.FINDING, error="")
                share = 1 - scan.progress
                find_calls(scan, job)
                join_across_files(scan.recording)
                _finish_finding(scan, Priority.NEW if job.priority == Priority.NEW else Priority.LAST)
                return _pace(scan.recording, started, share)
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            scans.update(stage=Stage.FAILED, error=cause_of(job, error), audio_away=isinstance(error, Unavailable))
    return None


@transaction.atomic
def _finish_finding(scan: Scan, priority: Priority) -> None:
    """Queue the typing of what was found, if anything was, and have the recording's hours counted as examined."""
    recording, has_calls = scan.recording, needs_typing(scan.recording)
    mark_changed(recording.pk)
    store_progress(scan, stage=Stage.TYPING if has_calls else Stage.DONE, obsolete=False)
    if has_calls:
        request_predictions(recording.pk, priority)


@job_task(PREDICT, anywhere=_needs_no_local_audio)
def type_calls(job: Job, recording: int) -> dict[str, float] | None:
    """Suggest a type for each of a recording's calls, which ends its scan if one was waiting for that."""
    started, found = time.monotonic(), Recording.objects.filter(pk=recording, deleted=False).first()
    if found is None:
        return None
    # A scan that ends meanwhile queues this job again.
    typing = Scan.objects.filter(recording=recording, stage=Stage.TYPING)
    after_a_scan, lacking = typing.exists(), _untyped_share(found)
    predict_recording(found, job.checkpoint)
    return _pace(found, started, lacking) if after_a_scan and typing.update(stage=Stage.DONE) else None


def _untyped_share(recording: Recording) -> float:
    calls = recording.calls.of_orcas()
    return missing_prediction(calls).count() / (calls.count() or 1)


def _pace(recording: Recording, started: float, share: float = 1) -> dict[str, float]:
    return {"sound_s": share * recording.duration_s * recording.channels, "spent_s": time.monotonic() - started}


@job_task("detection.scan_collection")
def scan_collection(job: Job, collection: int, again: bool) -> None:
    for found in Collection.objects.filter(pk=collection):
        reset = {"channel": 1, "done_s": 0} if again else {}
        for some in job.batches(recordings_to_scan(found, again=again).only("pk"), QUEUED_AT_ONCE):
            request_scans([recording.pk for recording in some], Priority.LAST, **reset)


@job_task(RESCORE)
def rescore(job: Job, collection: int) -> None:
    rescore_collection(collection, job)
