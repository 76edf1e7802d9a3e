"""The job that runs the pipeline's steps on the pending changes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.db.models.functions import Greatest

from annotations.calls.models import Call
from annotations.core.errors import Unavailable
from annotations.jobs.models import Job, Paused, Priority
from annotations.jobs.running import cause_of, job_task
from annotations.pipeline.batches import claim_batch, request_more_urgent, request_remaining
from annotations.pipeline.steps import STEPS
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.recordings.models import Change, PendingChange, Recording

CALLS_AT_ONCE = 1000


@job_task(UPDATE_DERIVED, anywhere=lambda: Q())
def update_derived(job: Job) -> None:
    """Follow every pending change that is as urgent as this job. If any step fails, the job ends as failed."""
    failures: dict[int, str] = dict(job.saved.get("failures", []))
    while (batch := claim_batch(job, list(failures))) is not None:
        failed = _follow(job, batch) if batch else {}
        failures |= failed
        if batch:
            # On a busy site the changes never run out, so one job can last for hours.
            job.forget_earlier_attempts()
        try:
            job.checkpoint(None, **({"failures": list(failures.items())} if failed else {}))
        except Paused:
            request_more_urgent(job)
            raise
    request_remaining(job, list(failures))
    if failures:
        raise Unavailable(" ".join(dict.fromkeys(failures.values())))


def _follow(job: Job, batch: list[PendingChange]) -> dict[int, str]:
    """Run the steps on a batch. Returns the cause of each failure, by the id of the change that is stored for it."""
    steps, rows = STEPS[Change(batch[0].change)], PendingChange.objects.filter(pk__in=[row.pk for row in batch])
    call_ids = _changed_calls(batch) if steps.on_calls else []
    some, is_last = call_ids[:CALLS_AT_ONCE], len(call_ids) <= CALLS_AT_ONCE
    failed = list(_run(steps.on_calls, Call.objects.filter(pk__in=some), "recording", batch)) if some else []
    if is_last:
        recordings = Recording.objects.filter(pk__in={row.recording_id for row in batch})
        failed += _run(steps.on_recordings, recordings, "pk", batch)
    with transaction.atomic():
        if is_last:
            rows.delete()
        else:
            # So many changed calls, as after an import, are long work.
            rows.update(after_call=Greatest("after_call", some[-1]), priority=Greatest("priority", Priority.LONG.value))
            rows.update(job=None)
        return {_keep(row, job, step): f"{step} failed: {cause_of(job, error)}" for row, step, error in failed}


def _changed_calls(batch: Sequence[PendingChange]) -> list[int]:
    """The ids of the first calls that are still to do, and one more if there are more than can be done at once."""
    alike = defaultdict(set)
    for row in batch:
        alike[row.cursor, row.after_call].add(row.recording_id)
    changed = reduce(or_, (Q(recording__in=ids, cursor__gte=at, pk__gt=after) for (at, after), ids in alike.items()))
    return list(
        Call.objects.without_staged().filter(changed).order_by("pk").values_list("pk", flat=True)[: CALLS_AT_ONCE + 1]
    )


def _run(
    steps: Sequence[Callable[[Any], None]], rows: Any, recording: str, batch: Sequence[PendingChange]
) -> Iterator[tuple[PendingChange, str, Exception]]:
    """Run each step on some calls or recordings. One that fails is tried on each recording's alone, to spare the rest.

    `recording` is the field of `rows` that holds the recording's id.
    """
    for step in steps:
        if _failure_of(step, rows.all()):
            for pk in sorted({row.recording_id for row in batch}):
                if error := _failure_of(step, rows.filter(**{recording: pk})):
                    yield from ((row, step.__name__, error) for row in batch if row.recording_id == pk)


def _failure_of(step: Callable[[Any], None], rows: Any) -> Exception | None:
    try:
        step(rows)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        return error
    return None


def _keep(row: PendingChange, job: Job, step: str) -> int:
    """Store a change again, to be followed when its job is retried or within the hour."""
    same = {"recording_id": row.recording_id, "change": row.change, "failed_step": step}
    earlier = PendingChange.objects.filter(**same)
    cursor = min([row.cursor, *earlier.values_list("cursor", flat=True)])
    earlier.delete()
    return PendingChange.objects.create(**same, cursor=cursor, priority=job.priority, job=job).pk
