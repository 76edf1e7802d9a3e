"""Asking the workers for analysis. Safe in the web process."""

from collections.abc import Sequence

from annotations.calls.models import Call
from annotations.core.digests import digest
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue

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


def request_predictions(recording_id: int, priority: Priority) -> None:
    enqueue(PREDICT, priority, key=f"recording {recording_id}", recording=recording_id)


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
