import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, Q, QuerySet

from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Conflict, Unavailable
from annotations.detection.learning.changes import RESCORE
from annotations.detection.learning.rescoring import rescore_collection
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import SCAN, recordings_to_scan, request_scans
from annotations.detection.scanning.scans import find_calls, finish_finding
from annotations.detection.scanning.seams import join_across_files
from annotations.detection.scanning.streams import scan_together
from annotations.jobs.models import MOST_ATTEMPTS, Job, Priority
from annotations.jobs.running import argument, cause_of, job_task
from annotations.matching.predictions import missing_features, missing_prediction, predict_recordings
from annotations.matching.requests import PREDICT, request_predictions
from annotations.recordings.deployments.timeline import stream_order
from annotations.recordings.models import Collection, Recording, segments_prefetch
from annotations.recordings.storage.buckets import SCHEME
from annotations.vocabulary.models import Catalog

QUEUED_AT_ONCE = 1000
TYPING_TURN_S = 2


def _is_in_a_bucket() -> Q:
    return Q(Exists(Recording.objects.filter(pk=argument("recording"), storage__location__startswith=SCHEME)))


def _needs_no_local_audio() -> Q:
    return _is_in_a_bucket() & ~Q(Exists(missing_features(Call.objects.exemplars(Catalog.objects.all()))))


@job_task(SCAN, anywhere=_is_in_a_bucket)
def scan_recordings(job: Job, recording: int) -> dict[str, float] | None:
    """Find the calls of the recordings whose scans name this job, and queue their typing. `recording` is the first.

    Its result, like that of typing, gives the backlog its pace.
    """
    started, scans = time.monotonic(), Scan.objects.filter(job=job, recording__deleted=False)
    waiting = scans.filter(stage=Stage.FINDING).select_related("recording__collection", "recording__storage")
    waiting = waiting.prefetch_related(segments_prefetch("recording__"))
    left = _in_order(waiting)
    sound_s = sum((1 - scan.progress) * scan.recording.duration_s * scan.recording.channels for scan in left)
    # One of them may be what has killed the worker, and must not take the others with it.
    together = job.attempts < MOST_ATTEMPTS
    while left:
        if together and len(left) > 1:
            together = _scan_together(left, job)
        elif len(left) > 1:
            request_scans([scan.pk for scan in left], Priority(job.priority), together=False)
        else:
            _scan_alone(left[0], job)
        if left := _in_order(waiting):
            job.checkpoint()
    return {"sound_s": sound_s, "spent_s": time.monotonic() - started} if sound_s else None


def _in_order(scans: QuerySet[Scan]) -> list[Scan]:
    return sorted(scans.all(), key=lambda scan: stream_order(scan.recording))


def _scan_together(scans: list[Scan], job: Job) -> bool:
    """Take one turn at scanning short recordings. Returns False if that failed, so that each must be tried alone."""
    try:
        with suppress(Conflict):
            unread = scan_together([scan.recording for scan in scans], job)
            for scan in (scan for scan in scans if scan.recording in unread):
                _scan_alone(scan, job)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        cause_of(job, error)
        return False
    return True


def _scan_alone(scan: Scan, job: Job) -> None:
    """Scan one recording, or store why that failed."""
    try:
        with suppress(Conflict):
            find_calls(scan, job)
            join_across_files(scan.recording)
            with transaction.atomic():
                finish_finding([scan.pk], job)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        failed = {"error": cause_of(job, error), "audio_away": isinstance(error, Unavailable)}
        Scan.objects.filter(pk=scan.pk, job=job).update(stage=Stage.FAILED, **failed)


@job_task(PREDICT, anywhere=_needs_no_local_audio)
def type_calls(job: Job, recording: int, more: Sequence[int] = ()) -> dict[str, float] | None:
    """Suggest a type for each call of some recordings, which ends their scans if those were waiting for that.

    If that fails, or has killed the worker twice, each recording gets a job of its own and so holds up no other.
    """
    if not more:
        return _type_calls([recording], job)
    if job.attempts < MOST_ATTEMPTS:
        # Otherwise it would give way to the pipeline after each recording, and their hour be counted each time.
        job.carry_on_for(TYPING_TURN_S)
        try:
            return _type_calls([recording, *more], job)
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            cause_of(job, error)
    for pk in (recording, *more):
        request_predictions([pk], Priority(job.priority))
    return None


def _type_calls(recording_ids: Sequence[int], job: Job) -> dict[str, float] | None:
    started, found = time.monotonic(), Recording.objects.filter(pk__in=recording_ids, deleted=False)
    # A scan that ends meanwhile queues this job again.
    typing = list(Scan.objects.filter(recording__in=found, stage=Stage.TYPING).select_related("recording"))
    sound_s = sum(each.recording.duration_s * each.recording.channels for each in typing)
    sound_s *= _untyped_share(Call.objects.filter(recording__in=found)) if typing else 0
    by_collection = defaultdict(list)
    for each in found.select_related("collection"):
        by_collection[each.collection].append(each.pk)
    for collection, ids in by_collection.items():
        predict_recordings(collection, ids, job.checkpoint)
    if Scan.objects.filter(pk__in=[each.pk for each in typing], stage=Stage.TYPING).update(stage=Stage.DONE):
        return {"sound_s": sound_s, "spent_s": time.monotonic() - started}
    return None


def _untyped_share(calls: CallQuerySet) -> float:
    return missing_prediction(calls.of_orcas()).count() / (calls.of_orcas().count() or 1)


@job_task("detection.scan_collection")
def scan_collection(job: Job, collection: int, again: bool) -> None:
    for found in Collection.objects.filter(pk=collection):
        reset = {"channel": 1, "done_s": 0} if again else {}
        for some in job.batches(recordings_to_scan(found, again=again).only("pk"), QUEUED_AT_ONCE):
            request_scans([recording.pk for recording in some], Priority.LAST, together=True, **reset)


@job_task(RESCORE)
def rescore(job: Job, collection: int) -> None:
    rescore_collection(collection, job)
