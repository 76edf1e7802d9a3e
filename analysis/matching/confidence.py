"""From the scores of call types to the chance that each is right.

`python -m benchmarks.fit_confidence` fits the constants, on catalogs of 3 to 128 references.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.matching.features import CallFeatures

# How many imagined rivals, with a score of 0, steady the field's mean where a catalog has few types.
IMAGINED_RIVALS = 2


@dataclass(frozen=True)
class Calibration:
    """Two questions in turn: is the box a call at all, and if so of which type, or of none that is known?"""

    call_weights: tuple[float, ...]
    """Of `call_signs`, for the log odds of a call against background."""
    sharpness: float
    """Log odds for each unit of score."""
    unknown_weights: tuple[float, ...]
    """Of `unknown_signs`, for the log odds of a type that the catalog lacks."""
    match_threshold: float
    """The least chance that some suggestion is right at which there is a match."""

    def confidences(self, query: CallFeatures, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """One for each type's score. What they leave short of 1 is the chance that none is right."""
        is_call = special.expit(call_signs(query, scores) @ self.call_weights)
        odds = np.append(self.sharpness * scores, unknown_signs(query, scores) @ self.unknown_weights)
        return np.asarray(is_call * special.softmax(odds)[:-1])


def call_signs(query: CallFeatures, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([1, query.steadiness, np.log(query.prominence_db + 0.1), scores.max()])


def unknown_signs(query: CallFeatures, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """A fair score says less if the losing types score well too, if there are many, or if the call is very clear."""
    field = (scores.sum() - scores.max()) / (len(scores) - 1 + IMAGINED_RIVALS)
    return np.array([1, field, np.log(len(scores)), query.steadiness])


CALIBRATION = Calibration(
    call_weights=(-2.1, 9.27, 3.52, 1.66),
    sharpness=1.9,
    unknown_weights=(-1.6, 2.19, 1.09, 5.26),
    match_threshold=0.49,
)
