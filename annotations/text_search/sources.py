"""The kinds of text that are searched: where each is stored, who sees it, and where a hit opens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from annotations.calls.models import Box, Note
from annotations.people.models import Visitor
from annotations.presence.models import Encounter, FileLabel
from annotations.recordings.models import Segment
from annotations.recordings.templatetags.lengths import view_from
from annotations.threads.models import Comment


@dataclass(frozen=True)
class Source:
    """One kind of text. Its rows have a `recording`."""

    title: str
    written: Callable[[], QuerySet[Any]]
    """The rows that have text and are not deleted, whoever may see them."""
    fields: tuple[str, ...]
    """Those that hold the text."""
    url: Callable[[Any], str]
    at_s: Callable[[Any], float | None] = lambda row: row.start_s
    author: Callable[[Any], int | None] = lambda row: None
    """Who alone sees a row during a blind campaign, if that hides it from the others."""
    related: tuple[str, ...] = ()

    def visible_to(self, visitor: Visitor) -> QuerySet[Any]:
        rows: Any = self.written()
        return rows.visible_to(visitor)  # type: ignore[no-any-return]

    def text(self, row: Any) -> str:
        """A row's text. Of a lab's own fields, that is the values that are text."""
        values = [getattr(row, name) for name in self.fields]
        parts = (part for value in values for part in (value.values() if isinstance(value, dict) else [value]))
        return " · ".join(part for part in parts if part and isinstance(part, str))


SOURCES = {
    "log": Source(
        "In the log",
        lambda: Segment.objects.exclude(log_notes="", log_pods=""),
        ("log_notes", "log_pods"),
        lambda segment: f"{segment.recording.get_absolute_url()}?{view_from(segment.start_s)}",
    ),
    "box": Source(
        "On a box",
        lambda: Box.objects.present().exclude(Q(note="") & Q(field_values={})),
        ("note", "field_values"),
        Box.get_absolute_url,
        author=lambda box: (box.author_id or 0) if box.score is None else None,
    ),
    "note": Source(
        "Note",
        lambda: Note.objects.filter(deleted=False),
        ("text",),
        lambda note: f"{note.recording.get_absolute_url()}#notes-panel",
        at_s=lambda note: None,
        author=lambda note: note.author_id,
    ),
    "file": Source(
        "On the file's label",
        lambda: FileLabel.objects.exclude(note=""),
        ("note",),
        lambda label: f"{label.recording.get_absolute_url()}#notes-panel",
        at_s=lambda label: None,
    ),
    "comment": Source(
        "Comment",
        lambda: Comment.objects.exclude(text=""),
        ("text",),
        lambda comment: (comment.box or comment).get_absolute_url(),
        at_s=lambda comment: (comment.box or comment).start_s,
        author=lambda comment: comment.author_id,
        related=("box",),
    ),
    "encounter": Source(
        "On an encounter", lambda: Encounter.objects.exclude(notes=""), ("notes",), Encounter.get_absolute_url
    ),
}
