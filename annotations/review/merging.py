"""Merging one label into another, losing no annotation, opinion or history."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import ForeignKey, QuerySet

from annotations.calls import editing
from annotations.calls.models import Annotation, Opinion, Revision, Status
from annotations.core.errors import Refused
from annotations.jobs.models import Job, Queue
from annotations.jobs.sending import enqueue
from annotations.matching.models import CHANGED_REFERENCE, Description
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.review.models import CORRECTED, Outcome, Waiting
from annotations.review.refreshing import refresh_recording
from annotations.vocabulary.models import Alias, Label

TASK = "review.merge"
MOST_RECORDINGS_AT_ONCE = 30
"""A merge that touches more than these is left to a worker."""
BATCH = 500


def unfinished_merges() -> QuerySet[Job]:
    return Job.objects.unfinished().filter(task=TASK)


def merge_targets(source: Label) -> QuerySet[Label]:
    """A subtype can go into any label of its catalog, and a type into another type."""
    labels = Label.objects.filter(catalog=source.catalog_id).exclude(pk=source.pk)
    return labels if source.parent_id else labels.filter(parent=None)


def start_merge(source: Label, target: Label, editor: User) -> Job | None:
    """Merge now or, where that would take long, return the job that will."""
    if not source.catalog_id or not merge_targets(source).filter(pk=target.pk).exists():
        raise Refused(f"{source} cannot be merged into {target}.")
    if any({source.pk, target.pk} & set(job.arguments.values()) for job in unfinished_merges()):
        raise Refused("One of these types is being merged already. Try again when that has finished.")
    if _recordings(source).count() + _doubted(target).count() > MOST_RECORDINGS_AT_ONCE:
        return enqueue(TASK, Queue.BULK, owner=editor, source=source.pk, target=target.pk)
    merge(source, target, editor)
    return None


def merge(source: Label, target: Label, editor: User | None, report: Callable[[float], None] = lambda _: None) -> None:
    """One recording at a time, so that people can work on, and a merge that was cut short can be run again."""
    recordings = list(_recordings(source))
    for done, recording in enumerate(recordings):
        editing.move_label(recording, source, target, editor)
        report(done / len(recordings))
    _follow_in_history(source, target)
    with transaction.atomic():
        for recording in _recordings(source):
            editing.move_label(recording, source, target, editor)
        _retire(source, target)
    for recording in list(_doubted(target)):
        refresh_recording(recording)


def _doubted(label: Label) -> QuerySet[Recording]:
    """Where something speaks against a label, which after the merge may be that very label."""
    doubted = Waiting.objects.filter(call_type=label.call_type_id, doubt__gt=0)
    return Recording.objects.filter(pk__in=doubted.values("recording"))


def _recordings(label: Label) -> QuerySet[Recording]:
    return Recording.objects.filter(pk__in=Annotation.objects.filter(label=label).values("recording")).order_by("pk")


def _follow_in_history(source: Label, target: Label) -> None:
    """Old versions keep the name that they had, and can still be restored."""
    ever_labelled = Opinion.objects.filter(label=source).values("annotation")
    ids = list(
        Revision.objects.filter(annotation__in=ever_labelled, state__label=source.pk).values_list("pk", flat=True)
    )
    for first in range(0, len(ids), BATCH):
        revisions = list(Revision.objects.filter(pk__in=ids[first : first + BATCH]))
        for revision in revisions:
            revision.state["label"] = target.pk
        Revision.objects.bulk_update(revisions, ["state"])


def _retire(source: Label, target: Label) -> None:
    names = [source.name, *source.aliases.values_list("name", flat=True)]
    target.pods.add(*source.pods.all())
    source.pods.clear()
    source.aliases.all().delete()
    # The calls of its subtypes are references for a type, and workers learn of a change only by the clock.
    references = Description.objects.filter(reference_type=source)
    references.update(reference_type=target.call_type_id, sequence=CHANGED_REFERENCE)
    for relation in Label._meta.get_fields(include_hidden=True):
        if relation.auto_created and isinstance(key := relation.remote_field, ForeignKey):
            key.model._base_manager.filter(**{key.name: source}).update(**{key.name: target})
    now_alike = Outcome.objects.filter(kind=CORRECTED, annotation__label=target, annotation__reading__label=target)
    now_alike.update(kind=Status.VERIFIED)
    Label.objects.filter(pk=source.pk).delete()
    for name in names:
        if not Label.objects.filter(catalog=target.catalog_id).spelled(name).exists():
            Alias.objects.create(label=target, name=name)
