"""Keeping puzzles in step with the calls that people change."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotations.calls.models import Annotation
from annotations.detection.models import Proposal
from annotations.game.models import Puzzle, PuzzleState, place_of
from annotations.game.voting import give_opinion


def follow_moves(annotations: Sequence[Annotation], moved: bool, **kwargs: Any) -> None:
    """Votes, and what they settled, are about the sound that was shown. A box that moves is played afresh."""
    for call in annotations:
        if moved and call.version > 1:
            Puzzle.objects.filter(annotation=call).exclude(**place_of(call)).delete()


def follow_acceptance(instance: Proposal, raw: bool, **kwargs: Any) -> None:
    """A proposal that is accepted as it stands hands its votes to its annotation."""
    if not raw and (call := instance.annotation) and not Puzzle.objects.filter(annotation=call).exists():
        _hand_over(instance, call)


@transaction.atomic(savepoint=False)
def _hand_over(proposal: Proposal, call: Annotation) -> None:
    if puzzle := Puzzle.objects.select_for_update().filter(proposal=proposal, **place_of(call)).first():
        puzzle.annotation, puzzle.proposal = call, None
        if puzzle.state == PuzzleState.SETTLED:
            give_opinion(puzzle)
        puzzle.save()
