"""The one rule of who sees calls, boxes and whatever else lies on a recording: `Model.objects.visible_to(visitor)`.

A row is seen by whoever sees its recording, which `Collection.objects.visible_to` settles. A visitor of None is a
command or a worker, and sees every collection. On a blinded recording people's work is seen by its author alone: not
by an admin, and not by a command.
"""

from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Exists, OuterRef, Q

from annotations.calls.models.counter import blinded_recordings
from annotations.people.models import Visitor
from annotations.recordings.models import Recording

Row = TypeVar("Row", bound=models.Model)


def id_of(visitor: Visitor | None) -> int:
    """The visitor's id, or 0 for one with no account. None would match the rows that have no author."""
    return (visitor and visitor.pk) or 0


class OnRecordingQuerySet(models.QuerySet[Row]):
    """Rows that hold people's work on a recording. A subclass names the fields that the rule reads."""

    recording_field: ClassVar[str] = "recording"
    author_field: ClassVar[str | None] = None
    """Who still sees a row while its recording is blinded. Without one, nobody does."""

    def visible_to(self, visitor: Visitor | None) -> Self:
        """The rows that a visitor may see. Every reader starts here."""
        recording = Recording.objects.visible_to(visitor).filter(pk=OuterRef(self.recording_field))
        return self.filter(self._left_by_blinding(visitor)).filter(Exists(recording))

    def not_blinded(self) -> Self:
        """Leave out blinded recordings altogether, for shared figures and tasks that no one person's work may enter."""
        return self.exclude(self._on_blinded_recording())

    def _on_blinded_recording(self) -> Q:
        return Q(**{f"{self.recording_field}__in": blinded_recordings()})

    def _left_by_blinding(self, visitor: Visitor | None) -> Q:
        """The rows that no blind campaign hides from this visitor."""
        own = Q(**{self.author_field: id_of(visitor)}) if self.author_field else Q()
        return ~self._on_blinded_recording() | own
