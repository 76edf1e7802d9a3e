"""The way in for many boxes of one recording at once, in a fixed number of queries per batch."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import prefetch_related_objects
from django.utils import timezone

from annotations.calls.assignment.nearby_calls import BATCH, NearbyCalls
from annotations.calls.choices import Action, Basis, Kind, Status
from annotations.calls.models import Box, BoxQuerySet, Opinion, Revision
from annotations.calls.saving.edits import Edit, opinion_of, revision_of
from annotations.calls.saving.limits import check_bounds
from annotations.calls.saving.lock import lock_recording
from annotations.jobs.models import Checkpoint, Priority, no_checkpoint
from annotations.people.models import Level, User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Pod

SQLITE_TURN_S = 0.11
"""A writer that waits for SQLite's one lock tries again every 0.1 s."""


@transaction.atomic
def add_imported(recording: Recording, rows: Sequence[tuple[Box, Sequence[Pod]]], editor: User | None) -> None:
    """Store new boxes, each with its pods. Those without a `source` share one."""
    edit = Edit(editor, source=Basis.IMPORT)
    boxes = [box for box, _ in rows]
    edit.require(Level.EXPERT if any(box.status != Status.UNVERIFIED for box in boxes) else Level.ANNOTATOR)
    if not boxes:
        return
    for box in boxes:
        box.recording, box.kind, box.source = recording, Kind.IMPORTED, box.source or "import"
        check_bounds(box)
    near = NearbyCalls(recording, lock_recording(recording.pk), boxes)
    for box in boxes:
        near.place(box)
    near.save()
    link = Box.pods.through
    link.objects.bulk_create([link(box=box, pod=pod) for box, pods in rows for pod in pods], BATCH)
    revisions = [revision_of(box, [pod.name for pod in pods], Action.IMPORTED, Edit(editor)) for box, pods in rows]
    Revision.objects.bulk_create(revisions, BATCH)
    Opinion.objects.bulk_create([opinion_of(box, edit) for box in boxes if box.label_id], BATCH)


def slices(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Enough ids for one short transaction at a time. Between them, other writers get a turn."""
    for first in range(0, len(ids), BATCH):
        if first:
            let_others_write()
        yield ids[first : first + BATCH]


def let_others_write() -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(SQLITE_TURN_S)


def change_all(
    recording: Recording,
    picked: BoxQuerySet,
    fields: Mapping[str, Any],
    edit: Edit,
    priority: Priority = Priority.FOLLOW_UP,
    checkpoint: Checkpoint = no_checkpoint,
) -> None:
    """Give many boxes the same label, or delete them, in short transactions. The caller checks the rights.

    That is nobody's judgement of a call, so it gives revisions but no opinions. Staged boxes are left alone.
    """
    for some in slices(list(picked.without_staged().order_by("start_s").values_list("pk", flat=True))):
        with transaction.atomic():
            cursor = lock_recording(recording.pk)
            if still := list(picked.filter(pk__in=some)):
                near = NearbyCalls(recording, cursor, still)
                _change(near, [near.boxes[box.uuid] for box in still], fields, edit)
                near.save(priority)
        checkpoint()


def _change(near: NearbyCalls, boxes: list[Box], fields: Mapping[str, Any], edit: Edit) -> None:
    prefetch_related_objects(boxes, "pods")
    for box in boxes:
        for name, value in {**fields, "version": box.version + 1, "updated_at": timezone.now()}.items():
            setattr(box, name, value)
        near.place(box)
    action = Action.DELETED if fields.get("deleted") else Action.CHANGED
    Revision.objects.bulk_create(
        revision_of(box, box.pod_names, action, replace(edit, change_id=uuid4())) for box in boxes
    )
