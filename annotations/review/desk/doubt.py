"""Why a call needs an expert's eye, and how badly."""

from dataclasses import dataclass

from annotations.calls.assignment.box_comparison import disagree, is_vague
from annotations.calls.choices import Status
from annotations.review.desk.evidence import CallEvidence
from annotations.review.models import DETECTOR
from annotations.vocabulary.models import Label

WEIGHTS = {"people": 800, "game": 400, "matcher": 200, "unsure": 100, "named": 50}
"""Each outweighs all that follow it together, even with the matcher's confidence added."""
CONFIDENCE_WEIGHT = 49
LEAST_CONFIDENCE = 0.5
UNLABELLED = -1
"""A box that nobody has labelled is work for volunteers, so it comes after the rest."""
PROPOSED = -2000
"""The detector's come last, by their score in thousandths."""


@dataclass(frozen=True)
class DoubtReason:
    """Something that speaks against a call's label or, if it has no `weight`, only offers a closer one."""

    kind: str
    text: str
    label: Label | None = None
    weight: int = 0


def reasons(evidence: CallEvidence) -> list[DoubtReason]:
    """The reasons to doubt a call's label, the weightiest first."""
    call, prediction, puzzle = evidence.call, evidence.prediction, evidence.puzzle
    label, found = call.label, []
    if evidence.lead is None:
        found.append(DoubtReason(DETECTOR, f"The detector proposes this box, with a score of {call.score:.2f}"))
    for other in evidence.others:
        if other.label and other.label != label and other.status != Status.REJECTED:
            who = other.author.username if other.author else "an imported file"
            text = f"The box by {who} is labelled {other.label}"
            weight = WEIGHTS["people"] if label and disagree(label, other.label) else 0
            found.append(DoubtReason("people", text, other.label, weight))
    if puzzle and puzzle.label:
        named = label is None or is_vague(label)
        weight = WEIGHTS["named"] if named else WEIGHTS["game"] if label and disagree(label, puzzle.label) else 0
        text = f"The game's players settled on {puzzle.label} ({min(puzzle.probability, 0.99):.0%})"
        found.append(DoubtReason("game", text, puzzle.label, weight))
    if prediction and prediction.call_type and not (label and label.call_type_id == prediction.call_type_id):
        against = label and label.catalog_id and prediction.confidence >= LEAST_CONFIDENCE
        weight = WEIGHTS["matcher"] + round(CONFIDENCE_WEIGHT * prediction.confidence) if against else 0
        text = f"The matcher suggests {prediction.call_type} ({prediction.confidence:.0%})"
        found.append(DoubtReason("matcher", text, prediction.call_type, weight))
    if call.unsure:
        found.append(DoubtReason("unsure", "The label is marked as unsure", None, WEIGHTS["unsure"]))
    return sorted(found, key=lambda reason: -reason.weight)


def doubt(evidence: CallEvidence) -> int:
    weights = {reason.kind: reason.weight for reason in reasons(evidence) if reason.weight}
    if weights:
        return sum(weights.values()) - (evidence.lead is None)
    if evidence.lead is None:
        return PROPOSED + round(1000 * (evidence.call.score or 0))
    return 0 if evidence.call.label_id else UNLABELLED


def likely_label(evidence: CallEvidence) -> Label | None:
    """What verifying the call would confirm: its own label or else the game's or, for a proposal, the matcher's."""
    label = evidence.call.label
    if label and not is_vague(label):
        return label
    if evidence.puzzle:
        return evidence.puzzle.label
    return evidence.prediction.call_type if evidence.lead is None and evidence.prediction else label
