"""From the scores of call types to the chance that each is right.

`python -m benchmarks.fitting.confidence` fits `CALIBRATION`, on catalogs of 1 to 128 references.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.clip import Span
from analysis.encoder.network import FRAME_S
from analysis.matching.features import CallFeatures

Values: TypeAlias = NDArray[np.float64]

# A faint call scores low against everything, so a small lead means more there than among high scores.
LEAD_DAMPING = 1.0
USUAL_CALL_S = 1.5
# These and SURELY_KNOWN are not fitted. They were chosen with field clips and other populations' calls in view.
ALLOWANCES = (1.0, 0.25)
# A match needs the box to be this surely a call, and the call this surely of a known type.
SURELY_A_CALL, SURELY_KNOWN = 0.9, 0.859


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
        return self.is_call >= SURELY_A_CALL and sum(self.types.values()) >= SURELY_KNOWN


@dataclass(frozen=True)
class Calibration:
    """The weights that turn scores into chances: that a box is a call, that its type is known, and of each type."""

    call_weights: tuple[float, ...]
    """The weights of `call_predictors`, for the log odds of a call against background."""
    known_weights: tuple[float, ...]
    """The weights of `known_predictors`, for the log odds that the catalog has a call's type."""
    type_weights: tuple[float, ...]
    """The weights of `type_predictors`, for the log odds of each type against the best one."""

    def judge(self, query: CallFeatures, types: Sequence[int], scores: Values, matched_s: float) -> Chances:
        """The chances of a box, given each type's score and the `matched_length_s` of the best."""
        is_call = special.expit(call_predictors(query) @ self.call_weights)
        known = special.expit(known_predictors(query, scores, matched_s) @ self.known_weights)
        chances = known * special.softmax(type_predictors(query, scores) @ self.type_weights)
        return Chances(float(is_call), dict(zip(types, chances.tolist(), strict=True)))


def call_predictors(query: CallFeatures) -> Values:
    return np.array([1, _clearness(query)])


def known_predictors(query: CallFeatures, scores: Values, matched_s: float) -> Values:
    """The best score, with allowances for a long match, which is seldom chance, and for a long box."""
    allowances = (np.log(matched_s), _length(query))
    return np.array([1, scores.max() + np.dot(ALLOWANCES, allowances)])


def matched_length_s(span: Span, reference: CallFeatures) -> float:
    """How long a match is: the geometric mean of the query's stretch and the reference's call."""
    return float(np.sqrt((span[1] - span[0]) * (reference.core.stop - reference.core.start) * FRAME_S))


def type_predictors(query: CallFeatures, scores: Values) -> Values:
    """Each type's gap to the best. It counts for more among many types, whose scores are better normalised."""
    gaps = (scores - scores.max()) / (1 + LEAD_DAMPING * max(scores.max(), 0))
    return np.outer(gaps, (1, np.log(len(scores)), _length(query)))


def _clearness(query: CallFeatures) -> float:
    """The encoder's log odds that the box holds a call."""
    return float(special.logit(np.clip(query.sounding, 0.01, 0.995)))


def _length(query: CallFeatures) -> float:
    """The log of a call's length over the usual. Sounds that draw a box out lower its scores, and narrow their gaps."""
    return float(np.log((query.core.stop - query.core.start) * FRAME_S / USUAL_CALL_S))


CALIBRATION = Calibration(call_weights=(1.97, 2.04), known_weights=(-0.53, 1.01), type_weights=(2.58, 1.11, 0.55))
