"""A recording's change counter: the lock that its changes take in turn, and the cursor that all else follows."""

from collections.abc import Iterable

from django.db import connection, transaction

from annotations.calls.models import Call, ChangeCounter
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
    table = ChangeCounter._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} (recording_id, count) VALUES (%s, %s) "
            f"ON CONFLICT (recording_id) DO UPDATE SET count = {table}.count + %s RETURNING count, sealed",
            [recording_id, by, by],
        )
        count, blinded = cursor.fetchone()
        return RecordingLock(count, bool(blinded))


@transaction.atomic(savepoint=False)
def mark_changed(recording_id: int, calls: Iterable[int] = (), priority: Priority = Priority.FOLLOW_UP) -> None:
    """Tell open pages and the pipeline that more is known of some calls or of the recording."""
    cursor = lock_recording(recording_id)
    Call.objects.filter(pk__in=list(calls)).update(cursor=cursor)
    record_changed_calls({recording_id: cursor}, priority)
