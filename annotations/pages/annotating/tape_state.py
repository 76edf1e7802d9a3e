"""One query that shows whether a poll could find anything new, and who else has the recording open."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import OperationalError, connection
from django.db.models import Count, FilteredRelation, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotations.calls.models import Note, Stretch, Viewer
from annotations.core.prepared import prepared
from annotations.people.authentication import SignIn
from annotations.people.models import Level, User, Visitor
from annotations.recordings.models import Recording
from annotations.threads.models import Comment

PRESENT_FOR = timedelta(seconds=12)
REFRESH_AFTER = timedelta(seconds=5)
"""The time before a viewer who has not moved is stored again, which spares the database."""
_CHANGING = (
    *("change_counter__count", "duration_s"),
    *(f"scan__{name}" for name in ("stage", "channel", "done_s", "error", "calls", "activity")),
)


class ViewerRow(NamedTuple):
    username: str
    start_s: float | None
    end_s: float | None
    is_fresh: bool


class TapeState(NamedTuple):
    blinded: bool
    segments_version: int
    has_comments: bool
    version: tuple[Any, ...]
    """It changes with anything that a poll gives, other than the viewers."""
    viewers: list[ViewerRow]


def read_state(sign_in: SignIn, recording_id: int) -> TapeState | None:
    """A recording's state, or None if the visitor may not see it or is no longer signed in as they were."""
    now = timezone.now()
    if not (rows := _state_rows(sign_in, recording_id, now, now - PRESENT_FOR, now - REFRESH_AFTER)):
        return None
    viewers = [ViewerRow(*row[:4]) for row in rows if row[0]]
    return TapeState(bool(rows[0][4]), rows[0][5], bool(rows[0][6]), rows[0][4:], viewers)


@prepared
def _state_rows(
    sign_in: SignIn, recording_id: int, now: datetime, since: datetime, fresh_since: datetime
) -> QuerySet[Any, Any]:
    """A row for each viewer, or one without."""
    # Closing an account renames it, and leaves the recording's count of changes as it was.
    named = (
        Subquery(
            remarks.filter(recording=OuterRef("pk"), author__is_active=True)
            .values("recording")
            .annotate(n=Count("pk"))
            .values("n")
        )
        for remarks in (Note.objects, Stretch.objects)
    )
    # A comment keeps its row when it is erased, so both writing one and erasing one raise this.
    comments = Comment.objects.filter(recording=OuterRef("pk")).values("recording")
    commented = Subquery(comments.annotate(n=Count("pk") + Count("removed_by")).values("n"))
    recording = Recording.objects.visible_to(sign_in.visitor).filter(sign_in.still_holds(now), pk=recording_id)
    here = FilteredRelation("viewers", condition=Q(viewers__seen_at__gte=since))
    viewer = ("here__person__username", "here__start_s", "here__end_s", "is_fresh")
    recording = recording.alias(here=here).annotate(is_fresh=Q(here__seen_at__gte=fresh_since))
    return recording.values_list(*viewer, "change_counter__blinded", "segments_version", commented, *_CHANGING, *named)


def update_viewers(
    recording_id: int, state: TapeState, me: Visitor, start_s: float | None, end_s: float | None
) -> list[dict[str, Any]]:
    """Note where an annotator is looking, and return the others who are here. Nobody else is shown them."""
    if not isinstance(me, User) or me.level < Level.ANNOTATOR or state.blinded:
        return []
    if ViewerRow(me.username, start_s, end_s, is_fresh=True) not in state.viewers:
        with _unless_busy():
            Viewer.objects.bulk_create(
                [Viewer(recording_id=recording_id, person=me, start_s=start_s, end_s=end_s, seen_at=timezone.now())],
                update_conflicts=True,
                update_fields=["start_s", "end_s", "seen_at"],
                unique_fields=["recording", "person"],
            )
    others = (viewer for viewer in state.viewers if viewer.username != me.username)
    return [{"username": each.username, "start_s": each.start_s, "end_s": each.end_s} for each in others]


@contextmanager
def _unless_busy() -> Iterator[None]:
    """Skip a write rather than wait for SQLite's one lock, as during an import: polls would hold every web thread."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            with suppress(OperationalError):
                yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {1000 * connection.settings_dict['OPTIONS']['timeout']}")
