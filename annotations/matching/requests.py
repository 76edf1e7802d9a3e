"""Asking the workers for analysis. Safe in the web process."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from annotations.calls.models import Call
from annotations.core.digests import digest
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.recordings.models import Recording
from annotations.recordings.storage.derived_files import is_short

DESCRIBE = "matching.describe_references"
PREDICT = "matching.predict"
MEASURE = "matching.measure"
CALLS_PER_JOB = 200


def job_key(call: Call, pod: str) -> str:
    return f"analyse {call.pk} {call.key} {pod}"


def request_analysis(call: Call, pod: str, priority: Priority) -> Job:
    return enqueue("matching.analyse", priority, key=job_key(call, pod), call=call.pk, pod=pod)


def request_references(recording_id: int) -> None:
    """Have a recording's new references described, since other calls are to be compared with them."""
    enqueue(DESCRIBE, Priority.NEW, key=f"recording {recording_id}", recording=recording_id)


def request_predictions(recording_ids: Collection[int], priority: Priority) -> None:
    """Have the calls of some hundreds of recordings typed. Short ones of one collection and folder share a job."""
    groups = defaultdict(list)
    for each in Recording.objects.filter(pk__in=recording_ids).order_by("pk"):
        shares = is_short(each.frames, each.rate, each.channels)
        groups[(each.collection_id, each.storage_id) if shares else each.pk].append(each.pk)
    for first, *more in groups.values():
        key = f"recordings {digest(first, more)}" if more else f"recording {first}"
        enqueue(PREDICT, priority, key=key, recording=first, more=more)


def request_check() -> None:
    """Have a worker look for predictions that are out of date."""
    enqueue("matching.check_predictions", Priority.BACKLOG, key="all")


def request_measurements(recording_id: int) -> None:
    """Have a recording's verified calls traced and measured, so that an export has their contours."""
    enqueue(MEASURE, Priority.LAST, key=f"recording {recording_id}", recording=recording_id)


def request_traces(ids: Sequence[int]) -> None:
    for start in range(0, len(ids), CALLS_PER_JOB):
        batch = list(ids[start : start + CALLS_PER_JOB])
        enqueue("matching.trace", Priority.LONG, key=digest(batch), calls=batch)
