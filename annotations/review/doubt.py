"""Why a call needs an expert's eye, and how badly."""

from dataclasses import dataclass

from annotations.calls.models import Status
from annotations.review.evidence import Evidence
from annotations.vocabulary.models import Label

ANY_CALL = "orca call"
WEIGHTS = {"people": 800, "game": 400, "matcher": 200, "unsure": 100, "named": 50}
"""Each outweighs all that follow it together, even with the matcher's confidence added."""
CONFIDENCE_WEIGHT = 49
LEAST_CONFIDENCE = 0.5
UNLABELLED = -1
"""A box that nobody has labelled is work for volunteers, so it comes last."""


@dataclass(frozen=True)
class Reason:
    """Something that speaks against a call's label or, if it has no `weight`, only offers a closer one."""

    kind: str
    text: str
    label: Label | None = None
    weight: int = 0


def vague(label: Label) -> bool:
    return label.catalog_id is None and label.name == ANY_CALL


def disagree(one: Label, other: Label) -> bool:
    """Subtypes of one type agree, and "orca call" agrees with any call."""
    if vague(one) or vague(other):
        return not all(label.catalog_id or label.name.endswith(" call") for label in (one, other))
    return one.call_type_id != other.call_type_id


def reasons(evidence: Evidence) -> list[Reason]:
    """The weightiest first."""
    call, guess, puzzle = evidence.annotation, evidence.guess, evidence.puzzle
    label, found = call.label, []
    for other in evidence.others:
        if other.label and other.label != label and other.status != Status.REJECTED:
            who = other.author.username if other.author else "an imported file"
            text = f"An overlapping box by {who} is {'verified as ' * (other.status == Status.VERIFIED)}{other.label}"
            weight = WEIGHTS["people"] if label and disagree(label, other.label) else 0
            found.append(Reason("people", text, other.label, weight))
    if puzzle and puzzle.label:
        named = label is None or vague(label)
        weight = WEIGHTS["named"] if named else WEIGHTS["game"] if label and disagree(label, puzzle.label) else 0
        found.append(game_reason(puzzle.label, puzzle.probability, weight))
    if guess and guess.call_type and not (label and label.call_type_id == guess.call_type_id):
        against = label and label.catalog_id and guess.confidence >= LEAST_CONFIDENCE
        weight = WEIGHTS["matcher"] + round(CONFIDENCE_WEIGHT * guess.confidence) if against else 0
        text = f"The matcher suggests {guess.call_type} ({guess.confidence:.0%})"
        found.append(Reason("matcher", text, guess.call_type, weight))
    if call.unsure:
        found.append(Reason("unsure", "The label is marked as unsure", None, WEIGHTS["unsure"]))
    return sorted(found, key=lambda reason: -reason.weight)


def game_reason(label: Label, probability: float, weight: int) -> Reason:
    return Reason("game", f"The game's players settled on {label} ({min(probability, 0.99):.0%})", label, weight)


def doubt(evidence: Evidence) -> int:
    weights = {reason.kind: reason.weight for reason in reasons(evidence) if reason.weight}
    return sum(weights.values()) or (0 if evidence.annotation.label_id else UNLABELLED)


def likely_label(evidence: Evidence) -> Label | None:
    """What verifying the call would confirm: its own label or, where that names no type, the game's."""
    label = evidence.annotation.label
    return evidence.puzzle.label if evidence.puzzle and (label is None or vague(label)) else label
