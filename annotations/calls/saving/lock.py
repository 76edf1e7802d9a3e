"""A recording's change counter: the lock that its changes take in turn, and the cursor that all else follows."""

from collections.abc import Iterable, Mapping
from itertools import islice

from django.db import connection, transaction

from annotations.calls.models import Call, ChangeCounter
from annotations.core.inserting import BATCH
from annotations.jobs.models import Priority
from annotations.recordings.changes import record_changed_calls


class RecordingLock(int):
    """A locked recording's count of changes, and whether it is blinded: that changes only under the same lock."""

    blinded: bool

    def __new__(cls, count: int, blinded: bool) -> "RecordingLock":
        lock = super().__new__(cls, count)
        lock.blinded = blinded
        return lock


def lock_recording(recording_id: int, by: int = 1) -> RecordingLock:
    """Lock a recording until the commit, and return its next count. So changes become visible in the order counted."""
    return lock_recordings({recording_id: by})[recording_id]


def lock_recordings(steps: Mapping[int, int]) -> dict[int, RecordingLock]:
    """`lock_recording` for many, each id with its `by`. They are taken in order, so two such calls cannot deadlock."""
    table, wanted = ChangeCounter._meta.db_table, iter(sorted(steps.items()))
    locks: dict[int, RecordingLock] = {}
    with connection.cursor() as cursor:
        while some := list(islice(wanted, BATCH)):
            cursor.execute(
                f"INSERT INTO {table} (recording_id, count) VALUES {', '.join(['(%s, %s)'] * len(some))} "
                f"ON CONFLICT (recording_id) DO UPDATE SET count = {table}.count + excluded.count "
                "RETURNING recording_id, count, sealed",
                [number for row in some for number in row],
            )
            locks |= {pk: RecordingLock(count, bool(blinded)) for pk, count, blinded in cursor.fetchall()}
    return locks


@transaction.atomic(savepoint=False)
def mark_changed(recording_id: int, calls: Iterable[int] = (), priority: Priority = Priority.FOLLOW_UP) -> None:
    """Tell open pages and the pipeline that more is known of some calls or of the recording."""
    cursor = lock_recording(recording_id)
    Call.objects.filter(pk__in=list(calls)).update(cursor=cursor)
    record_changed_calls({recording_id: cursor}, priority)


@transaction.atomic(savepoint=False)
def mark_recordings_changed(recording_ids: Iterable[int]) -> None:
    """Tell open pages and the pipeline that more is known of many recordings."""
    record_changed_calls(lock_recordings(dict.fromkeys(recording_ids, 1)), Priority.FOLLOW_UP)
