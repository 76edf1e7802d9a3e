"""Undoing an import. Rows that a later import also holds pass to that one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import F, Min
from django.utils import timezone

from annotations.calls.choices import Status
from annotations.calls.models import Box
from annotations.calls.saving.bulk import change_all, slices
from annotations.calls.saving.edits import Edit
from annotations.core.errors import Refused
from annotations.detection import runs
from annotations.detection.models import Coverage
from annotations.exchange.models import Batch, Origin, Repeat
from annotations.jobs.models import Job, part_of
from annotations.people.models import User
from annotations.presence.models import FileLabel
from annotations.recordings.changes import priority_for, record_change
from annotations.recordings.models import Change, Recording, SegmentChange
from annotations.recordings.segments.edits import SegmentEdit, undo_many


def undo(batch: Batch, editor: User | None, job: Job) -> int:
    """Delete what an import added, and say how many rows stay because people or other imports hold them."""
    if editor and (refusal := batch.undo_refusal(editor)):
        raise Refused(refusal)
    edit = Edit(editor, comment=f"The import of {batch.name} was undone.")
    batch.repeats.all().delete()
    if batch.is_logbook:
        return _undo_logbook(batch, editor)
    if passed_on := _pass_on_boxes(batch, edit) + _pass_on_file_labels(batch):
        job.checkpoint(passed_on=job.saved.get("passed_on", 0) + passed_on)
    untouched = Box.objects.present().filter(origin__batch=batch)
    # What people made of a detector's boxes is in their own boxes and opinions, which stay.
    if not batch.run:
        untouched = untouched.filter(version=F("origin__version"), corrections=None).exclude(exemplar__shown=True)
    recordings = list(Recording.objects.filter(pk__in=untouched.values("recording")).order_by("pk"))
    priority, checkpoint = priority_for(len(recordings)), part_of(job.checkpoint, job.progress)
    for done, recording in enumerate(recordings):
        boxes, at_this_point = untouched.filter(recording=recording), partial(checkpoint, done / len(recordings))
        change_all(recording, boxes, {"deleted": True}, edit, priority, at_this_point)
    batch.origins.filter(box__deleted=True).update(undone=True)
    with transaction.atomic():
        file_labels = FileLabel.objects.filter(batch=batch.pk)
        record_change(Change.CLOCK, set(file_labels.values_list("recording", flat=True)))
        file_labels.delete()
        if batch.run:
            runs.remove_table(batch.run, batch.pk)
    batch.undone_at = timezone.now()
    batch.save(update_fields=["undone_at"])
    return int(job.saved.get("passed_on", 0)) + batch.origins.filter(undone=False).count()


def _undo_logbook(batch: Batch, editor: User | None) -> int:
    """Put each tape's segments back, and say how many tapes stay: those changed since, or in a later log too."""
    heirs = _heirs(batch, "segment_change", segment_change__source=batch.source)
    for heir, ids in heirs.items():
        for some in slices(ids):
            with transaction.atomic():
                SegmentChange.objects.filter(pk__in=some).update(source=heir.source)
                heir.repeats.filter(segment_change__in=some).delete()
    kept = sum(map(len, heirs.values())) + take_back_segments(batch, editor)
    batch.undone_at = timezone.now()
    batch.save(update_fields=["undone_at"])
    return kept


def take_back_segments(batch: Batch, editor: User | None) -> int:
    """Undo a logbook's changes in short transactions, and count those that stay since their tapes changed again."""
    changes, kept = list(batch.segment_changes().order_by("pk")), 0
    # A tape has several where they were passed on, and the latest goes first.
    while latest := {change.recording_id: change for change in changes}:
        for some in slices(sorted(latest)):
            kept += len(undo_many([latest[pk] for pk in some], SegmentEdit(editor, source=batch.source)).conflicts)
        changes = [change for change in changes if latest[change.recording_id] != change]
    return kept


def _heirs(batch: Batch, row: str, **of_batch: object) -> dict[Batch, list[int]]:
    """Each other import, with the rows of this one that it was the first to repeat. It gets their columns too."""
    ids = defaultdict(list)
    for pk, heir in Repeat.objects.filter(**of_batch).values_list(row).annotate(first=Min("batch")):
        ids[heir].append(pk)
    heirs = {heir: ids[heir.pk] for heir in Batch.objects.filter(pk__in=ids)}
    for heir in heirs:
        heir.other_columns = list(dict.fromkeys([*heir.other_columns, *batch.other_columns]))
        heir.save(update_fields=["other_columns"])
    return heirs


def _pass_on_boxes(batch: Batch, edit: Edit) -> int:
    heirs = _heirs(batch, "box", box__origin__batch=batch, box__deleted=False)
    for heir, ids in heirs.items():
        for some in slices(ids):
            with transaction.atomic():
                Origin.objects.filter(box__in=some).update(batch=heir)
                heir.repeats.filter(box__in=some).delete()
                if batch.choices.get("verified") and not heir.choices.get("verified"):
                    _withdraw_verdicts(some, edit)
        if batch.run:
            _pass_on_coverage(batch, heir)
    return sum(map(len, heirs.values()))


def _withdraw_verdicts(ids: Sequence[int], edit: Edit) -> None:
    """Take back the verdicts that only the undone import gave. That is nobody's work on the boxes."""
    verified = Box.objects.filter(pk__in=ids, status=Status.VERIFIED, version=F("origin__version"))
    changed = list(verified.values_list("pk", flat=True))
    for recording in list(Recording.objects.filter(pk__in=verified.values("recording")).order_by("pk")):
        change_all(recording, verified.filter(recording=recording), {"status": Status.UNVERIFIED}, edit)
    Origin.objects.filter(box__in=changed).update(version=F("version") + 1)


def _pass_on_coverage(batch: Batch, heir: Batch) -> None:
    """Keep the run on the recordings where the heir has boxes. Its silence shows nothing where others are to go."""
    covered = Coverage.objects.filter(batch=batch.pk, recording__in=heir.origins.values("box__recording"))
    covered.filter(recording__in=batch.origins.values("box__recording")).update(whole=False)
    covered.filter(recording__in=Coverage.objects.filter(batch=heir.pk).values("recording")).delete()
    covered.update(batch=heir.pk)


def _pass_on_file_labels(batch: Batch) -> int:
    heirs = _heirs(batch, "file_label", file_label__batch=batch.pk)
    for heir, ids in heirs.items():
        for some in slices(ids):
            with transaction.atomic():
                FileLabel.objects.filter(pk__in=some).update(batch=heir.pk)
                heir.repeats.filter(file_label__in=some).delete()
    return sum(map(len, heirs.values()))
