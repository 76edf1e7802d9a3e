"""Merging one label into another, losing no annotation, opinion or history."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

from django.db import OperationalError, connection, transaction
from django.db.models import ForeignKey, QuerySet

from annotations.calls.models import Box, Call, CallQuerySet, MergedLabel, Opinion, Revision
from annotations.calls.saving.bulk import change_all
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Refused
from annotations.jobs.models import Checkpoint, Job, Priority, no_checkpoint
from annotations.jobs.sending import enqueue
from annotations.matching.models import Features
from annotations.matching.requests import request_check
from annotations.people.models import Level, User
from annotations.recordings.changes import priority_for, record_change, record_changed_repertoires
from annotations.recordings.models import Change, Recording
from annotations.review.models import LabelOutcome, ReviewQueueItem
from annotations.vocabulary.models import Alias, Label

TASK = "review.merge"
MOST_RECORDINGS_AT_ONCE = 30
"""A merge that touches more than these is left to a worker."""
BATCH = 500
POLITE_TRIES = 20


def unfinished_merges() -> QuerySet[Job]:
    return Job.objects.of(TASK).unfinished()


def merge_targets(source: Label) -> QuerySet[Label]:
    """The labels that one can be merged into: any of its catalog for a subtype, and the other types for a type."""
    labels = Label.objects.filter(catalog=source.catalog_id).exclude(pk=source.pk)
    return labels if source.parent_id else labels.filter(parent=None)


def start_merge(source: Label, target: Label, editor: User) -> Job | None:
    """Merge now or, where that would take long, return the job that will."""
    if not source.catalog_id or not merge_targets(source).filter(pk=target.pk).exists():
        raise Refused(f"{source} cannot be merged into {target}.")
    if any({source.pk, target.pk} & set(job.arguments.values()) for job in unfinished_merges()):
        raise Refused("One of these types is being merged already. Try again when that has finished.")
    if (
        _recordings(source).count() + _affected_calls(source, target).values("recording").distinct().count()
        > MOST_RECORDINGS_AT_ONCE
    ):
        return enqueue(TASK, Priority.LONG, owner=editor, source=source.pk, target=target.pk)
    merge(source, target, editor)
    return None


def merge(source: Label, target: Label, editor: User | None, checkpoint: Checkpoint = no_checkpoint) -> None:
    """Merge one label into another, a recording at a time, so that people can work on. It is safe to run again."""
    edit = Edit(editor, comment=f"{source} was merged into {target}.")
    edit.require(Level.EXPERT)
    recordings = list(_recordings(source))
    for done, recording in enumerate(recordings):
        boxes, at_this_point = recording.boxes.filter(label=source), partial(checkpoint, done / len(recordings))
        change_all(recording, boxes, {"label": target}, edit, priority_for(len(recordings)), at_this_point)
    _relabel_history(source, target)
    concerned = defaultdict(list)
    for recording_id, pk in _affected_calls(source, target).values_list("recording", "pk"):
        concerned[recording_id].append(pk)
    # On PostgreSQL, whoever writes the label waits for it at their commit, with locks that the merge may come to need.
    # So the merge lets go before a deadlock would be declared, and tries again.
    for _ in range(POLITE_TRIES if connection.vendor == "postgresql" else 0):
        with suppress(OperationalError), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '200ms'")
            return _finish(source, target, edit, concerned)
    return _finish(source, target, edit, concerned)


@transaction.atomic
def _finish(source: Label, target: Label, edit: Edit, concerned: dict[int, list[int]]) -> None:
    # Under this lock no save can give the label to one more box.
    list(Label.objects.select_for_update().filter(pk=source.pk))
    for recording in _recordings(source):
        change_all(recording, recording.boxes.filter(label=source), {"label": target}, edit)
    counted = _counted_without_a_box(source)
    _retire(source, target)
    for recording_id, ids in sorted(concerned.items()):
        mark_changed(recording_id, ids)
    request_check()
    record_changed_repertoires()
    record_change(Change.CLOCK, counted)


def _counted_without_a_box(label: Label) -> list[int]:
    """The recordings on which a suggestion, a group or a whole file has a label, which presence counts too."""
    holders = ("calls__prediction__call_type", "calls__member__label", "file_labels__label")
    parts = [
        Recording.objects.filter(**{f"{holder}__in": label.with_subtypes()}).values_list("pk") for holder in holders
    ]
    return sorted(pk for (pk,) in parts[0].union(*parts[1:]))


def _affected_calls(source: Label, target: Label) -> CallQuerySet:
    """Calls that keep their label, but whose type changes or whose doubts and corrections may be about these two."""
    doubted = ReviewQueueItem.objects.filter(call_type=target.call_type_id, doubt__gt=0).values("call")
    corrected = LabelOutcome.objects.filter(judged=True, label=source, expert_label=target).values("box__call")
    parts = (Call.objects.filter(label__parent=source).values("pk"), doubted, corrected)
    return Call.objects.filter(pk__in=parts[0].union(*parts[1:]))


def _recordings(label: Label) -> QuerySet[Recording]:
    return Recording.objects.filter(pk__in=Box.objects.filter(label=label).values("recording")).order_by("pk")


def _relabel_history(source: Label, target: Label) -> None:
    """Point old versions at the label that remains, so that they can be restored. They keep the name that they had."""
    ever_labelled = Opinion.objects.filter(label=source).values("box")
    ids = list(Revision.objects.filter(box__in=ever_labelled, state__label=source.pk).values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        revisions = list(Revision.objects.filter(pk__in=ids[first : first + BATCH]))
        for revision in revisions:
            revision.state["label"] = target.pk
        Revision.objects.bulk_update(revisions, ["state"])


def _retire(source: Label, target: Label) -> None:
    names = [source.name, *source.aliases.values_list("name", flat=True)]
    target.pods.add(*source.pods.all())
    source.pods.clear()
    described = dict(Label.objects.filter(pk__in=[source.pk, target.pk]).values_list("pk", "description"))
    both = dict.fromkeys(filter(None, (described.get(target.pk), described.get(source.pk))))
    target.description = "\n\n".join(both)
    target.save(update_fields=["description"])
    source.aliases.all().delete()
    for relation in Label._meta.get_fields(include_hidden=True):
        if relation.auto_created and isinstance(key := relation.remote_field, ForeignKey) and key.model is not Features:
            rows = key.model._base_manager.filter(**{key.name: source})
            if key.model._meta.auto_created:
                # A list of labels, such as a campaign's, may hold both. The source's link then goes with the source.
                owner = next(each.name for each in key.model._meta.fields if each.is_relation and each is not key)
                holders = key.model._base_manager.filter(**{key.name: target}).values(owner)
                rows = rows.exclude(**{f"{owner}__in": holders})
            rows.update(**{key.name: target})
    # After a restore, a new label can have the id of one that was merged away.
    MergedLabel(id=source.pk, name=source.name, into=target).save()
    Label.objects.filter(pk=source.pk).delete()
    for name in names:
        if not Label.objects.filter(catalog=target.catalog_id).spelled(name).exists():
            Alias.objects.create(label=target, name=name)
