"""From the scores of call types to the chance that each is right.

`python -m benchmarks.fitting.confidence` fits `CALIBRATION`, on catalogs of 1 to 128 references.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.matching.features import CallFeatures

Values: TypeAlias = NDArray[np.float64]

# How many imagined rivals, with a score of 0, steady the field's mean where a catalog has few types.
IMAGINED_RIVALS = 2
# A faint call scores low against everything, so a small lead means more there than among high scores.
LEAD_DAMPING = 0.3
# A match needs the box to be this surely a call, and the call this surely of a known type.
SURELY_A_CALL, SURELY_KNOWN = 0.9, 0.55


@dataclass(frozen=True)
class Calibration:
    """Two questions in turn: is the box a call at all, and if so of which type, or of none that is known?"""

    call_weights: tuple[float, ...]
    """Of `call_signs`, for the log odds of a call against background."""
    type_weights: tuple[float, ...]
    """Of `type_signs`, for the log odds of each type against the best one."""
    unknown_weights: tuple[float, ...]
    """Of `unknown_signs`, for the log odds of a type that the catalog lacks against the best one."""

    def judge(self, query: CallFeatures, scores: Values) -> tuple[bool, Values]:
        """Whether there is a match, and the chance that each type is right."""
        is_call = special.expit(call_signs(query, scores) @ self.call_weights)
        odds = np.append(type_signs(scores) @ self.type_weights, unknown_signs(query, scores) @ self.unknown_weights)
        known = special.softmax(odds)[:-1]
        return bool(is_call >= SURELY_A_CALL and known.sum() >= SURELY_KNOWN), is_call * known


def call_signs(query: CallFeatures, scores: Values) -> Values:
    return np.array([1, query.steadiness, np.log(query.prominence_db + 0.1), scores.max()])


def type_signs(scores: Values) -> Values:
    """Each type's gap to the best. It counts for more among many types, whose scores are better normalised."""
    gaps = (scores - scores.max()) / (1 + LEAD_DAMPING * max(scores.max(), 0))
    return np.outer(gaps, (1, np.log(len(scores))))


def unknown_signs(query: CallFeatures, scores: Values) -> Values:
    """The best score says less if the losing types score well too, if there are many, or if the call is very clear."""
    field = (scores.sum() - scores.max()) / (len(scores) - 1 + IMAGINED_RIVALS)
    return np.array([1, field, np.log(len(scores)), query.steadiness, scores.max()])


CALIBRATION = Calibration(
    call_weights=(-2.1, 9.27, 3.52, 1.66),
    type_weights=(1.29, 0.86),
    unknown_weights=(-1.41, 1.32, 0.61, 4.4, -1.23),
)
