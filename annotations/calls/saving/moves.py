"""A box whose start is dragged into the next file or the one before. It is drawn anew there, and keeps what it had."""

from typing import Any
from uuid import uuid5

from django.core.exceptions import PermissionDenied
from django.db.models import Max

from annotations.calls.choices import Status
from annotations.calls.models import Box, Opinion, Revision, is_blinded
from annotations.calls.saving.edits import Edit, box_conflict
from annotations.core.errors import Refused
from annotations.recordings.deployments.timeline import following


class Move:
    """Carries a box's history from one of the editor's boxes to another of theirs, in an adjoining file."""

    def __init__(self, former: Box, box: Box, edit: Edit) -> None:
        if edit.editor and {former.author_id, box.author_id} != {edit.editor.pk}:
            raise PermissionDenied("Only your own box can be made to start in another file.")
        if former.status != Status.UNVERIFIED and not former.deleted:
            raise box_conflict(former, "An expert has judged this box since you saw it")
        if following(box.recording, box.channel) == former.recording:
            self._later_s = box.recording.duration_s
        elif following(former.recording, box.channel) == box.recording:
            self._later_s = -former.recording.duration_s
        else:
            raise Refused("A box can move only into a file that adjoins its own.")
        self._former, self._box = former, box
        # What a blind campaign hides must not be carried out of its recording.
        self._only = edit.editor if is_blinded(former.recording) else None

    def history(self) -> list[Revision]:
        """Unsaved copies of the former box's versions, in the times of the new one's file."""
        revisions = list(self._visible(self._former.revisions, "editor").order_by("version"))
        for revision in revisions:
            revision.pk, revision.change_id = None, uuid5(revision.change_id, str(self._box.uuid))
            revision.state |= {name: self._moved(revision.state[name]) for name in ("start_s", "end_s")}
            revision.former_pins = None
        return revisions

    def store_history(self, revisions: list[Revision]) -> None:
        """Give the new box those versions, and the opinions that were given on them."""
        opinions = list(self._visible(self._former.opinions, "person").order_by("pk"))
        for row in (*revisions, *opinions):
            row.pk, row.box = None, self._box
        Revision.objects.bulk_create(revisions)
        Opinion.objects.bulk_create(opinions)

    def carry_over(self) -> None:
        """Hand the contour's corrections and the comments on."""
        box = self._box
        last = box.corrections.aggregate(last=Max("number", default=0))["last"]
        for correction in self._visible(self._former.corrections, "author"):
            correction.box, correction.number = box, correction.number + last
            correction.low, correction.high = (
                [[self._moved(time_s), hz] for time_s, hz in voice] for voice in correction.voices
            )
            correction.cuts = {voice: list(map(self._moved, times_s)) for voice, times_s in correction.cuts.items()}
            correction.save()
        self._visible(self._former.comments, "author").update(box=box, recording=box.recording)

    def _moved(self, time_s: float) -> float:
        return round(time_s + self._later_s, 5)

    def _visible(self, rows: Any, author: str) -> Any:
        return rows.filter(**{author: self._only}) if self._only else rows.all()
