"""Keeping the queue and the labels' outcomes true. Each row is worked out afresh, so no error builds up."""

from collections.abc import Iterator

from django.db import transaction

from annotations.calls.choices import CallStatus, Status
from annotations.calls.models import CallQuerySet
from annotations.review.desk.doubt import doubt, likely_label
from annotations.review.desk.evidence import CallEvidence, gather
from annotations.review.models import CORRECTED, WAITING, LabelOutcome, ReviewQueueItem

BATCH = 500


def update_review_queue(calls: CallQuerySet) -> None:
    """Work out these calls' places in the queue, and the outcomes of their labels."""
    ids = list(calls.values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        batch = ids[first : first + BATCH]
        evidence = gather(calls.model.objects.filter(pk__in=batch))
        with transaction.atomic():
            ReviewQueueItem.objects.filter(call__in=batch).delete()
            ReviewQueueItem.objects.bulk_create(filter(None, map(_queue_item, evidence)), ignore_conflicts=True)
            LabelOutcome.objects.filter(box__in=[box.pk for each in evidence for box in each.boxes]).delete()
            LabelOutcome.objects.bulk_create(
                [row for each in evidence for row in _outcomes(each)], ignore_conflicts=True
            )


def _queue_item(evidence: CallEvidence) -> ReviewQueueItem | None:
    call = evidence.call
    is_proposal = call.is_proposed or (call.status == CallStatus.PROPOSED and evidence.puzzle)
    if call.status not in (CallStatus.UNVERIFIED, CallStatus.UNCERTAIN) and (call.twin_of or not is_proposal):
        return None
    label = likely_label(evidence)
    return ReviewQueueItem(
        call_id=call.pk,
        recording_id=call.recording_id,
        call_type_id=label.call_type_id if label else None,
        source=evidence.source,
        uncertain=call.status == CallStatus.UNCERTAIN,
        played=evidence.puzzle is not None,
        doubt=doubt(evidence),
    )


def _outcomes(evidence: CallEvidence) -> Iterator[LabelOutcome]:
    call = evidence.call
    authors = {box.author_id for box in evidence.boxes if not box.deleted}
    for box in evidence.boxes:
        if box.author_id is None or (box.deleted and box.status != Status.REJECTED):
            continue
        status = box.status if box.deleted else call.status
        opinion, verdict = evidence.authors_opinion(box), evidence.verdict_on(box)
        label_id = opinion.label_id if opinion else None
        by_another = verdict is None or verdict.person_id != box.author_id
        judged = label_id is not None and status in (Status.VERIFIED, Status.REJECTED) and by_another
        corrected = judged and status == Status.VERIFIED and label_id != call.label_id
        yield LabelOutcome(
            box_id=box.pk,
            recording_id=call.recording_id,
            person_id=box.author_id,
            label_id=label_id,
            suggestion_shown=bool(opinion and opinion.suggestion_shown),
            unit=call.pk if label_id and len(authors) > 1 and not box.deleted else None,
            judged=judged,
            expert_label_id=call.label_id if judged and status == Status.VERIFIED else None,
            outcome=""
            if box.deleted
            else CORRECTED
            if corrected
            else WAITING
            if status == Status.UNVERIFIED
            else status,
            at=verdict.at if verdict else box.updated_at,
        )
