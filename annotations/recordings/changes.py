"""Telling the pipeline of a change. Call these in the transaction that makes it."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import QuerySet

from annotations.core.prepared import prepared
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Visitor
from annotations.recordings.models import Change, Collection, PendingChange, RecordingQuerySet

UPDATE_DERIVED = "calls.catch_up"
"""The stored name of the job that runs the pipeline, `annotations.pipeline.tasks.update_derived`."""
CHECK_ENCOUNTERS = "presence.check"
FEW_RECORDINGS = 20


def priority_for(recordings: int) -> Priority:
    """How urgent the steps after a change to so many recordings are. Those of many must not hold up an upload."""
    return Priority.FOLLOW_UP if recordings <= FEW_RECORDINGS else Priority.LONG


def record_change(change: Change, recording_ids: Iterable[int], priority: Priority | None = None) -> None:
    """Store that something has happened to some recordings, and queue the pipeline."""
    _record(change, dict.fromkeys(recording_ids, 0), priority)


def record_changed_calls(cursors: Mapping[int, int], priority: Priority | None = None) -> None:
    """Store that each recording's calls have changed from a cursor on, and queue the pipeline."""
    _record(Change.CALLS, cursors, priority)


def record_changed_repertoires() -> None:
    """Have every encounter's pods estimated again, since the pods that use some call type have changed."""
    enqueue(CHECK_ENCOUNTERS, Priority.BACKLOG, key="all")


def rebuild_derived(recordings: RecordingQuerySet) -> None:
    """Have all that is derived from these recordings' calls made again, in order of time."""
    ids = list(recordings.with_start().order_by("first_start", "pk").values_list("pk", flat=True))
    record_change(Change.REBUILD, ids, Priority.FOLLOW_UP if len(ids) <= FEW_RECORDINGS else Priority.BACKLOG)


@transaction.atomic(savepoint=False)
def _record(change: Change, cursors: Mapping[int, int], priority: Priority | None) -> None:
    if not cursors:
        return
    priority = priority_for(len(cursors)) if priority is None else priority
    rows = [PendingChange(recording_id=pk, change=change, cursor=at, priority=priority) for pk, at in cursors.items()]
    PendingChange.objects.bulk_create(rows, 500)
    # A waiting job is locked until the commit, so saves on different recordings must not share one.
    request_update(priority, f"calls of {rows[0].recording_id}" if change == Change.CALLS and len(rows) == 1 else "")


def request_update(priority: Priority, key: str = "") -> None:
    """Queue a job that runs the pipeline for every pending change which is at least this urgent."""
    enqueue(UPDATE_DERIVED, priority, key=key or f"changes of priority {priority}")


def is_counting(visitor: Visitor) -> bool:
    """Whether a change in a collection that a visitor sees still waits for the pipeline."""
    return bool(_a_pending_change(visitor))


@prepared
def _a_pending_change(visitor: Visitor) -> QuerySet[PendingChange, int]:
    collections = Collection.objects.visible_to(visitor).in_archive()
    return (
        PendingChange.objects.to_figures()
        .filter(recording__collection__in=collections)
        .values_list("pk", flat=True)[:1]
    )
