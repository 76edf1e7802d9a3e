"""Keeping the derived rows true. Each is worked out afresh from the evidence, so no error can build up."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotations.calls.models import Annotation, ChangeCounter, Revision, Status
from annotations.game.models import Puzzle, PuzzleState
from annotations.jobs.models import Queue
from annotations.jobs.sending import enqueue
from annotations.matching.models import unsuitable
from annotations.recordings.models import Recording
from annotations.review.doubt import doubt, likely_label
from annotations.review.evidence import Evidence, gather
from annotations.review.models import CORRECTED, Outcome, Reading, Waiting

BATCH = 2000
RECORDINGS_PER_JOB = 200
REACH = 4
"""A box round the same call lies within one length of a box, and those round the same call as these within four."""


def follow_annotations(annotations: Sequence[Annotation], moved: bool, imported: bool, **kwargs: Any) -> None:
    if not annotations:
        return
    spans = [(each.start_s, each.end_s) for each in annotations]
    if moved and not imported:
        former = Revision.objects.filter(annotation=annotations[0], version=annotations[0].version - 1)
        spans += [(state["start_s"], state["end_s"]) for state in former.values_list("state", flat=True)]
    starts, ends = zip(*spans, strict=True)
    lacks_guess = _refresh_span(annotations[0].recording, min(starts), max(ends))
    # A box that a person has just drawn or moved gets its guess from the ranking that is made for them.
    if lacks_guess and (imported or not moved):
        request_guesses()


def follow_puzzle(instance: Puzzle, raw: bool, **kwargs: Any) -> None:
    """Left to a job, so that a player's answer never waits for a recording's lock."""
    if instance.annotation_id and instance.state == PuzzleState.SETTLED and not raw:
        enqueue("review.refresh", Queue.BULK, annotation=instance.annotation_id)


def request_guesses() -> None:
    transaction.on_commit(partial(enqueue, "review.guess", Queue.BULK, key="guesses"), robust=True)


@transaction.atomic
def refresh_call(annotation: Annotation) -> None:
    """After something that is no change to the annotation itself has been learned about it."""
    _lock(annotation.recording)
    _refresh_span(annotation.recording, annotation.start_s, annotation.end_s)


@transaction.atomic
def refresh_recording(recording: Recording) -> None:
    _lock(recording)
    _refresh_span(recording, 0, recording.duration_s)


def request_rebuild(after: int = 0, **kwargs: Any) -> None:
    """Have everything worked out again, after rows were stored without `annotations.calls.editing`."""
    enqueue("review.rebuild", Queue.BULK, key=f"after recording {after}", after=after)


def rebuild_some(after: int) -> None:
    """Refresh the next few recordings and ask for the rest, so that other bulk work gets its turn."""
    annotated = Recording.objects.filter(Exists(Annotation.objects.filter(recording=OuterRef("pk"))), pk__gt=after)
    recordings = list(annotated.order_by("pk")[:RECORDINGS_PER_JOB])
    for recording in recordings:
        refresh_recording(recording)
    if len(recordings) == RECORDINGS_PER_JOB:
        request_rebuild(recordings[-1].pk)
    else:
        request_guesses()


def _lock(recording: Recording) -> None:
    ChangeCounter.objects.select_for_update().get_or_create(recording=recording)


def _refresh_span(recording: Recording, start_s: float, end_s: float) -> bool:
    """Refresh the boxes in a span and those round the same calls. Says whether one lacks the matcher's guess."""
    length_s = end_s - start_s
    near = recording.annotations.filter(start_s__gte=start_s - REACH * length_s, end_s__lte=end_s + REACH * length_s)
    around = list(near.select_related("label", "author"))
    touched = [box for box in around if box.start_s >= start_s - length_s and box.end_s <= end_s + length_s]
    lacks_guess = False
    for first in range(0, len(touched), BATCH):
        batch = touched[first : first + BATCH]
        evidence = gather(batch, around)
        waiting = list(filter(None, map(_waiting, evidence)))
        Waiting.objects.filter(annotation__in=batch).delete()
        Waiting.objects.bulk_create(waiting)
        readings = list(map(_reading, evidence))
        Reading.objects.filter(annotation__in=batch).delete()
        Reading.objects.bulk_create(filter(None, readings))
        Outcome.objects.filter(annotation__in=batch).delete()
        Outcome.objects.bulk_create(filter(None, map(_outcome, batch, readings)))
        lacks_guess |= not all(row.guessed for row in waiting)
    return lacks_guess


def _waiting(evidence: Evidence) -> Waiting | None:
    call = evidence.annotation
    if call.deleted or call.status in (Status.VERIFIED, Status.REJECTED):
        return None
    label = likely_label(evidence)
    return Waiting(
        annotation_id=call.pk,
        recording_id=call.recording_id,
        author_id=call.author_id,
        call_type_id=label.call_type_id if label else None,
        source=evidence.source,
        uncertain=call.status == Status.UNCERTAIN,
        played=evidence.puzzle is not None,
        guessed=evidence.guess is not None or bool(unsuitable(call)),
        doubt=doubt(evidence),
    )


def _reading(evidence: Evidence) -> Reading | None:
    call, opinion = evidence.annotation, evidence.authors_opinion
    if opinion is None or opinion.person_id is None or opinion.label_id is None:
        return None
    if call.deleted and call.status != Status.REJECTED:
        return None
    # Of two boxes round one call an expert may keep either, which is no fault in the other's label.
    verified = next((box for box in (call, *evidence.others) if box.status == Status.VERIFIED), None)
    judged = (verified is not None or call.status == Status.REJECTED) and evidence.judge_id != call.author_id
    shared = bool(evidence.others) and not call.deleted
    if not judged and not shared:
        return None
    return Reading(
        annotation_id=call.pk,
        recording_id=call.recording_id,
        person_id=opinion.person_id,
        label_id=opinion.label_id,
        suggestion_shown=opinion.suggestion_shown,
        unit=min(box.pk for box in (call, *evidence.others)) if shared else None,
        judged=judged,
        expert_label_id=verified.label_id if verified and judged else None,
    )


def _outcome(call: Annotation, reading: Reading | None) -> Outcome | None:
    if call.deleted or call.author_id is None or call.status == Status.UNVERIFIED:
        return None
    relabelled = reading is not None and reading.judged and reading.label_id != call.label_id
    return Outcome(
        annotation_id=call.pk,
        recording_id=call.recording_id,
        author_id=call.author_id,
        kind=CORRECTED if relabelled and call.status == Status.VERIFIED else call.status,
        at=call.updated_at,
    )
