"""A recording's change counter: the lock that its changes take in turn, and the cursor that all else follows."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import F

from annotations.calls.models import Call, CallQuerySet, ChangeCounter
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue, enqueue_many
from annotations.recordings.models import Recording

CATCH_UP = "calls.catch_up"

Follower = TypeVar("Follower", bound=Callable[[Recording, CallQuerySet], None])
followers: list[Callable[[Recording, CallQuerySet], None]] = []


def follower(follow: Follower) -> Follower:
    """Have a worker call `follow(recording, calls)` with the calls that have changed. It may get them twice."""
    followers.append(follow)
    return follow


class Turn(int):
    """A count, with whether the recording is sealed: that changes only under the same lock."""

    sealed: bool

    def __new__(cls, count: int, sealed: bool) -> "Turn":
        turn = super().__new__(cls, count)
        turn.sealed = sealed
        return turn


def count_change(recording_id: int, by: int = 1) -> Turn:
    """The next count. The counter stays locked until the commit, so changes become visible in the order counted."""
    table = ChangeCounter._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} (recording_id, count, followed) VALUES (%s, %s, 0) "
            f"ON CONFLICT (recording_id) DO UPDATE SET count = {table}.count + %s RETURNING count, sealed",
            [recording_id, by, by],
        )
        count, sealed = cursor.fetchone()
        return Turn(count, bool(sealed))


def request_catch_up(recording_id: int, priority: Priority = Priority.FOLLOW_UP) -> None:
    enqueue(CATCH_UP, priority, key=f"recording {recording_id}", recording=recording_id)


def request_catch_ups(recording_ids: Iterable[int], priority: Priority) -> None:
    enqueue_many(CATCH_UP, priority, {f"recording {pk}": {"recording": pk} for pk in recording_ids})


@transaction.atomic(savepoint=False)
def touch(recording_id: int, calls: Iterable[int] = (), priority: Priority = Priority.FOLLOW_UP) -> None:
    """Tell open pages and the followers that more is known of some calls or of the recording."""
    cursor = count_change(recording_id)
    Call.objects.filter(pk__in=list(calls)).update(cursor=cursor)
    request_catch_up(recording_id, priority)


def follow_afresh(**of: Any) -> None:
    """Have all that is derived from calls worked out again, as after a restore, or only where `of` filters."""
    ChangeCounter.objects.filter(**of).update(followed=0)
    request_overdue()


def request_overdue() -> None:
    """In order of time, so that an encounter which is counted afresh grows back in one piece and keeps its address."""
    overdue = ChangeCounter.objects.filter(count__gt=F("followed")).order_by("recording__starts_at", "pk")
    request_catch_ups(overdue.values_list("pk", flat=True), Priority.BACKLOG)
