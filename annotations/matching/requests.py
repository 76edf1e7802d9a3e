"""Asking the workers for analysis, and keeping references in step with annotations. Safe in the web process."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models.functions import Least

from annotations.calls.models import Annotation
from annotations.jobs.models import Job, Queue
from annotations.jobs.sending import enqueue
from annotations.matching.models import CHANGED, CHANGED_REFERENCE, Description, Standing, digest, sound_key, unsuitable

CALLS_PER_JOB = 200


def job_key(annotation: Annotation, pod: str) -> str:
    return f"analyse {annotation.pk} {sound_key(annotation)} {pod}"


def request_analysis(annotation: Annotation, pod: str = "", queue: Queue = Queue.INTERACTIVE) -> Job:
    key = job_key(annotation, pod)
    return enqueue("matching.analyse", queue, key=key, annotation=annotation.pk, pod=pod)


def request_descriptions(ids: Sequence[int]) -> None:
    _in_batches("matching.describe", ids)


def request_traces(ids: Sequence[int]) -> None:
    _in_batches("matching.trace", ids)


def _in_batches(task: str, ids: Sequence[int]) -> None:
    for start in range(0, len(ids), CALLS_PER_JOB):
        batch = list(ids[start : start + CALLS_PER_JOB])
        enqueue(task, Queue.BULK, key=digest(batch), annotations=batch)


@transaction.atomic(savepoint=False)
def update_references(annotations: Sequence[Annotation]) -> None:
    """Tell the workers' indexes how these annotations now stand: as references, and for a search."""
    by_id = {annotation.pk: annotation for annotation in annotations}
    changed: dict[tuple[int | None, Standing, bool], list[int]] = defaultdict(list)
    stored = Description.objects.filter(pk__in=by_id).values_list("pk", "key", "reference_type", "standing")
    for pk, key, old_type, old_standing in stored:
        call = by_id[pk]
        call_type, standing = (
            (call.reference_type_id, Standing.of(call)) if key == sound_key(call) else (None, Standing.GONE)
        )
        if (call_type, standing) != (old_type, old_standing):
            changed[call_type, standing, call_type != old_type].append(pk)
    for (call_type, standing, retyped), ids in changed.items():
        sequence = Least("sequence", CHANGED_REFERENCE if retyped else CHANGED)
        Description.objects.filter(pk__in=ids).update(reference_type=call_type, standing=standing, sequence=sequence)


def follow_changes(annotations: list[Annotation], moved: bool, imported: bool, **kwargs: Any) -> None:
    """A drawn box is analysed at once. Imported ones get only descriptions, in bulk, and the rest when opened."""
    suitable = [annotation for annotation in annotations if not unsuitable(annotation)]
    if imported:
        request_descriptions([annotation.pk for annotation in suitable])
        return
    if moved:
        for annotation in suitable:
            request_analysis(annotation)
    update_references(annotations)
