"""Lowering the scores of boxes that sound like those in which people heard no orca.

The result depends only on which answers there are, and not on their order. The constants were chosen on the tuning
tapes of `benchmarks.accuracy.answers`.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from analysis.clip import Clip
from analysis.matching.features import VECTOR_LENGTH
from analysis.matching.matcher import MATCHER

Numbers: TypeAlias = NDArray[np.float32]

OCTAVE_PENALTY = 0.2
"""Taken from two boxes' likeness for each octave between their tops."""
UNKNOWN_OCTAVES = 0.5
"""Stands for that distance where a box has no top."""
NEAREST_SHARES = np.array([0.2, 0.3, 0.5], np.float32)
"""What the three most alike answers count for, the nearest last. So one alone lowers only close repeats."""
CHANCE_LIKENESS = 0.23
"""The likeness to ten answers or fewer from which a score falls."""
FEW_ANSWERS = 10
CHANCE_PER_DOUBLING = 0.05
"""Added to that each time that the answers double, since among more of them some are alike by chance."""
LOGITS_PER_LIKENESS = 12
PROTECTING_MARGIN = 0.1
"""A box is lowered in full only if it is this much more like a turned-down sound than like any orca's call."""
LEAST_FALL = 0.05
"""A smaller fall is left out, so that each answer changes few scores."""
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Sounds:
    """Some boxes, as they are compared."""

    directions: Numbers
    octaves: Numbers
    """Of each box's top, or NaN."""

    @classmethod
    def of(cls, vectors: ArrayLike, high_hz: ArrayLike) -> Self:
        """Make them from the matcher's vectors, less what those share with plain noise: it makes faint boxes alike."""
        rows = np.asarray(vectors, np.float32).reshape(-1, VECTOR_LENGTH)
        rows = rows - np.outer(rows @ _noise_vector(), _noise_vector())
        directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
        return cls(directions, np.log2(np.maximum(np.asarray(high_hz, np.float32), 1)))

    def __len__(self) -> int:
        return len(self.octaves)

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> Self:
        return type(self)(self.directions[rows], self.octaves[rows])

    def likeness(self, others: Self) -> Numbers:
        """How alike each `[own, other]` pair sounds, from 0 to 1."""
        apart = np.nan_to_num(np.abs(self.octaves[:, None] - others.octaves), copy=False, nan=UNKNOWN_OCTAVES)
        return np.asarray(np.maximum(self.directions @ others.directions.T - OCTAVE_PENALTY * apart, 0))


class Lowered(NamedTuple):
    score: float
    answer: int
    """The place of the turned-down sound that the box is most like."""


def lower_scores(scores: ArrayLike, boxes: Sounds, turned_down: Sounds, orcas: Sounds) -> dict[int, Lowered]:
    """The boxes whose scores fall, by their places. No score rises: `orcas` only protect those that are like them."""
    if not len(turned_down):
        return {}
    own, found = np.asarray(scores, np.float64), {}
    chance = CHANCE_LIKENESS + CHANCE_PER_DOUBLING * max((len(turned_down) // FEW_ANSWERS).bit_length() - 1, 0)
    step = max(CELLS_AT_ONCE // max(len(turned_down), len(orcas)), 1)
    for first in range(0, len(boxes), step):
        some, before = boxes[first : first + step], own[first : first + step]
        likeness = some.likeness(turned_down)
        count = min(len(NEAREST_SHARES), len(turned_down))
        nearest = np.sort(np.partition(likeness, -count, axis=1)[:, -count:], axis=1)
        excess = nearest @ NEAREST_SHARES[-count:] - chance
        rows = np.flatnonzero(excess > 0)
        lead = nearest[rows, -1] - some[rows].likeness(orcas).max(axis=1, initial=0)
        fall = LOGITS_PER_LIKENESS * excess[rows] * np.clip(lead / PROTECTING_MARGIN, 0, 1)
        after = special.expit(special.logit(before[rows].clip(0.01, 0.99)) - fall).round(2)
        for row, score in zip(rows.tolist(), after.tolist(), strict=True):
            if before[row] - score >= LEAST_FALL:
                found[first + row] = Lowered(score, int(likeness[row].argmax()))
    return found


@cache
def _noise_vector() -> Numbers:
    """The matcher's vector of a box that holds only noise. It is nearly the same for any noise and band."""
    rate = 22_050
    noise = Clip(np.random.default_rng(0).normal(0, 0.1, 6 * rate).astype(np.float32), rate)
    return MATCHER.describe(noise, (1.5, 4.5), None).vector
