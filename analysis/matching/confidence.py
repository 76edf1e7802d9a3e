"""From the scores of call types to the chance that each is right.

`python -m benchmarks.fitting.confidence` fits `CALIBRATION`, on catalogs of 1 to 128 references.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.encoder.network import FRAME_S
from analysis.matching.features import CallFeatures

Values: TypeAlias = NDArray[np.float64]

# How many imagined rivals, with a score of 0, steady the field's mean where a catalog has few types.
IMAGINED_RIVALS = 2
# A faint call scores low against everything, so a small lead means more there than among high scores.
LEAD_DAMPING = 0.3
USUAL_CALL_S, USUAL_STEADINESS = 1.5, 0.35
# A match needs the box to be this surely a call, and the call this surely of a known type.
SURELY_A_CALL, SURELY_KNOWN = 0.9, 0.66
# A stranger resembles several types a little, so one must also be this far above an even share, or this likely.
CLEAR_LEAD, LIKELY_TYPE = 0.3, 0.55


@dataclass(frozen=True)
class Chances:
    """What a box is thought to hold."""

    is_call: float
    types: dict[int, float]
    """The chance of each type, if it is a call. What they leave of 1 is that of a type that the catalog lacks."""

    def confidence(self, call_type: int) -> float:
        return self.is_call * self.types[call_type]

    @property
    def match(self) -> bool:
        known = self.types.values()
        if self.is_call < SURELY_A_CALL or sum(known) < SURELY_KNOWN:
            return False
        return max(known) >= min(1 / len(known) + CLEAR_LEAD, LIKELY_TYPE)


@dataclass(frozen=True)
class Calibration:
    """The weights that turn scores into chances: first that a box is a call, and then of each type or of none known."""

    call_weights: tuple[float, ...]
    """The weights of `call_predictors`, for the log odds of a call against background."""
    type_weights: tuple[float, ...]
    """The weights of `type_predictors`, for the log odds of each type against the best one."""
    unknown_weights: tuple[float, ...]
    """The weights of `unknown_predictors`, for the log odds of a type that the catalog lacks against the best one."""

    def judge(self, query: CallFeatures, types: Sequence[int], scores: Values) -> Chances:
        is_call = special.expit(call_predictors(query, scores) @ self.call_weights)
        odds = np.append(
            type_predictors(query, scores) @ self.type_weights, unknown_predictors(query, scores) @ self.unknown_weights
        )
        return Chances(float(is_call), dict(zip(types, special.softmax(odds)[:-1].tolist(), strict=True)))


def call_predictors(query: CallFeatures, scores: Values) -> Values:
    return np.array([1, query.steadiness, special.logit(np.clip(query.sounding, 0.01, 0.99)), scores.max()])


def type_predictors(query: CallFeatures, scores: Values) -> Values:
    """Each type's gap to the best. It counts for more among many types, whose scores are better normalised."""
    gaps = (scores - scores.max()) / (1 + LEAD_DAMPING * max(scores.max(), 0))
    return np.outer(gaps, (1, np.log(len(scores)), _length(query)))


def unknown_predictors(query: CallFeatures, scores: Values) -> Values:
    """The evidence for a type that the catalog lacks.

    The best score says less if the losing types score well too, if there are many, or if the call is very clear.
    """
    field = (scores.sum() - scores.max()) / (len(scores) - 1 + IMAGINED_RIVALS)
    clearness = query.steadiness**2 / USUAL_STEADINESS
    return np.array([1, field, np.log(len(scores)), clearness, scores.max(), _length(query)])


def _length(query: CallFeatures) -> float:
    """The log of a call's length over the usual. Sounds that draw a box out lower its scores, and narrow their gaps."""
    return float(np.log((query.core.stop - query.core.start) * FRAME_S / USUAL_CALL_S))


CALIBRATION = Calibration(
    call_weights=(-2.1, 9.27, 3.52, 1.66),
    type_weights=(1.49, 0.85, 0.68),
    unknown_weights=(-1.67, 1.09, 0.65, 3.23, -1.46, -1.31),
)
