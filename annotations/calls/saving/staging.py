"""The way in for a whole import: stored unseen in short transactions, shown in one, and then grouped into calls.

A staged box is of the kind `STAGED` and is marked as deleted. It has a call of its own, with the status `STAGED`.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import JSONField, TextField, Value
from django.db.models.functions import Cast, Replace
from django.utils import timezone

from annotations.calls.assignment.box_comparison import INSTANT_S
from annotations.calls.assignment.nearby_calls import BATCH
from annotations.calls.bounded import BOUNDS, sound_key
from annotations.calls.choices import Action, Basis, CallStatus, Kind
from annotations.calls.models import Box, BoxQuerySet, Call, ChangeCounter, Opinion, Revision
from annotations.calls.saving.bulk import let_others_write, slices
from annotations.calls.saving.edits import state_of
from annotations.calls.saving.lock import lock_recordings
from annotations.calls.saving.regrouping import regroup_in_steps, regroup_together
from annotations.core.inserting import insert
from annotations.jobs.models import Job
from annotations.people.models import User
from annotations.recordings.changes import priority_for, record_changed_calls
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label, Pod


@dataclass(slots=True)
class NewBox:
    """A box to import, with checked bounds. Its label may be unsaved, and is then given to it by `give_label`."""

    recording: Recording
    source: str
    channel: int
    start_s: float
    end_s: float
    low_hz: float | None
    high_hz: float | None
    label: Label | None
    label_id: int | None
    unsure: bool
    note: str
    status: str
    pods: Sequence[Pod]
    field_values: dict[str, Any] = field(default_factory=dict)
    score: float | None = None
    uuid: UUID = field(default_factory=uuid4)
    deleted: bool = False


class Staging:
    """Stores an import's boxes unseen, and then shows them. The caller checks rights and makes each step atomic."""

    def __init__(self, author: User | None, *, detected: bool = False) -> None:
        """`detected` is for a detector's boxes, which have scores, and no author, history or opinions."""
        self._author, self._kind = (None, Kind.DETECTED) if detected else (author and author.pk, Kind.IMPORTED)
        self.counts = Counter[int]()
        """Of the boxes, by recording."""

    def add(self, boxes: Sequence[NewBox]) -> list[int]:
        """Store boxes with their pods, history and opinions, and return their ids."""

        def column(name: str) -> list[Any]:
            return list(map(attrgetter(name), boxes))

        place = {"recording": column("recording.pk"), **{name: column(name) for name in BOUNDS}}
        keys = [sound_key(box, box.recording.sha256) for box in boxes]
        self.counts.update(place["recording"])
        calls = insert(Call, {**place, "lead": column("uuid"), "key": keys}, status=CallStatus.STAGED.value)
        own = {name: column(name) for name in ("uuid", "source", "unsure", "note", "status", "field_values", "score")}
        same = {"kind": Kind.STAGED.value, "author": self._author, "deleted": True}
        ids = insert(Box, {**place, **own, "call": calls, "label": column("label_id")}, **same)
        if self._kind == Kind.DETECTED:
            return ids

        states = [state_of(box, [pod.name for pod in box.pods]) for box in boxes]
        # Ids in a run touch a few pages of their index, and random ones a page each.
        first = uuid4().int
        history: dict[str, Any] = {"box": ids, "change_id": [UUID(int=first ^ pk) for pk in ids], "state": states}
        insert(Revision, history, version=1, action=Action.IMPORTED.value, editor=self._author)
        said = [(pk, box.label_id, box.unsure) for pk, box in zip(ids, boxes, strict=True) if box.label]
        opinions = {name: [row[n] for row in said] for n, name in enumerate(("box", "label", "unsure"))}
        insert(Opinion, opinions, version=1, person=self._author, source=Basis.IMPORT.value)
        links = [(pk, pod.pk) for pk, box in zip(ids, boxes, strict=True) for pod in box.pods]
        insert(Box.pods.through, {"box": [pk for pk, _ in links], "pod": [pod for _, pod in links]})
        return ids

    def give_label(self, ids: Sequence[int], label: Label) -> None:
        """Put a label on boxes that were staged before it was saved, and in their history and opinions."""
        state = Replace(Cast("state", TextField()), Value('"label": null'), Value(f'"label": {label.pk}'))
        for some in slices(ids):
            Box.objects.filter(pk__in=some).update(label=label)
            Opinion.objects.filter(box__in=some).update(label=label)
            Revision.objects.filter(box__in=some).update(state=Cast(state, JSONField()))

    def reveal(self, staged: BoxQuerySet) -> bool:
        """Make each staged box and its call visible. Returns whether all were still there."""
        # An open page asks for whole changes, so a crowded recording gets several, of `BATCH` calls each.
        steps = {pk: 1 + count // BATCH for pk, count in sorted(self.counts.items())}
        record_changed_calls({pk: lock - steps[pk] + 1 for pk, lock in lock_recordings(steps).items()})
        ids, parameters = staged.values("pk").query.sql_with_params()
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {Call._meta.db_table} AS shown SET score = box.score, label_id = box.label_id, "
                f"status = CASE WHEN box.score IS NULL THEN box.status ELSE '{CallStatus.PROPOSED}' END, "
                f"unsure = box.unsure, cursor = (SELECT count FROM {ChangeCounter._meta.db_table} "
                f"WHERE recording_id = box.recording_id) - box.step "
                f"FROM (SELECT call_id, recording_id, score, label_id, status, unsure, "
                f"(ROW_NUMBER() OVER (PARTITION BY recording_id ORDER BY id) - 1) / {BATCH} AS step "
                f"FROM {Box._meta.db_table} WHERE id IN ({ids})) box WHERE shown.id = box.call_id",
                parameters,
            )
        return staged.update(kind=self._kind, deleted=False, updated_at=timezone.now()) == self.counts.total()


def discard(staged: BoxQuerySet) -> None:
    """Delete those of these boxes that are still staged, with their calls."""
    for some in slices(list(staged.filter(kind=Kind.STAGED).values_list("call", flat=True))):
        Call.objects.filter(pk__in=some, status=CallStatus.STAGED).delete()


def group_revealed(revealed: BoxQuerySet, job: Job) -> None:
    """Put each box on its call, where it lies near another source's or another channel's. Safe to run again."""
    ids = list(revealed.order_by("recording").values_list("recording", flat=True).distinct())
    priority, ids = priority_for(len(ids)), [pk for pk in ids if pk > job.saved.get("after", 0)]
    for first in range(0, len(ids), BATCH):
        some = ids[first : first + BATCH]
        near = Box.objects.present().filter(recording__in=some).order_by("recording", "start_s", "pk")
        rows = near.values_list("recording", "pk", "start_s", "end_s", "source", "channel").iterator()
        found = {pk: array("q", _near_other_sources(list(boxes))) for pk, boxes in groupby(rows, itemgetter(0))}
        own = set(revealed.filter(version=1, recording__in=some).values_list("pk", flat=True))
        together: dict[Recording, list[int]] = {}
        for recording in Recording.objects.filter(pk__in=[pk for pk in found if found[pk]]).order_by("pk"):
            boxes = [box for box in found[recording.pk] if box in own]
            if together and len(boxes) + sum(map(len, together.values())) > BATCH:
                regroup_together(together, priority)
                job.checkpoint(after=recording.pk - 1)
                let_others_write()
                together = {}
            if len(boxes) > BATCH:
                regroup_in_steps(recording, boxes, priority, job)
                job.checkpoint(after=recording.pk)
            elif boxes:
                together[recording] = boxes
        if together:
            regroup_together(together, priority)
        job.checkpoint(after=some[-1])


def _near_other_sources(boxes: Sequence[tuple[int, int, float, float, str, int]]) -> list[int]:
    """Of one recording's boxes, those that share a second with one of another source or channel."""

    def seconds(start_s: float, end_s: float) -> Iterable[int]:
        margin_s = INSTANT_S / 2 * (end_s - start_s < INSTANT_S / 100)
        return range(int(start_s - margin_s), int(end_s + margin_s) + 1)

    heard = defaultdict(set)
    for _, _, start_s, end_s, source, channel in boxes:
        for second in seconds(start_s, end_s):
            heard[second].add((source, channel))
    return [box[1] for box in boxes if any(len(heard[second]) > 1 for second in seconds(*box[2:4]))]
