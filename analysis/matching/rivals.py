"""Sharing the credit for a match among the best references, which also resemble each other.

A reference of another type may match only because it is like the right type's. So the query's scores are explained as
a blend of the references' own scores on each other (kernel ridge regression), and each type is credited with its part.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from analysis.matching.confidence import Values
from analysis.matching.features import CallFeatures
from analysis.matching.warping import QueryBank

RIVALS = 32
COPY_SCORE = 6
"""The score, in deviations, from which two calls count as the same."""
RIDGE = 0.5
# A type with more references among the rivals would gather more credit, so it is divided by this power of their count.
CROWDING = 0.3
REMEMBERED_PAIRS = 100_000


class PairScores:
    """References' scores on each other. Each is kept once worked out."""

    def __init__(self) -> None:
        self._scores: dict[tuple[int, int], float] = {}

    def forget(self, keys: Iterable[int]) -> None:
        gone = set(keys)
        self._scores = {pair: score for pair, score in self._scores.items() if gone.isdisjoint(pair)}

    def among(self, references: Mapping[int, CallFeatures]) -> Values:
        """The scores by `[query, reference]`."""
        if len(self._scores) > REMEMBERED_PAIRS:
            self._scores.clear()
        for query, call in references.items():
            if lacking := [key for key in references if (query, key) not in self._scores]:
                scores = QueryBank.of([call]).scores([references[key] for key in lacking])[:, 0]
                self._scores.update(zip([(query, key) for key in lacking], scores.tolist(), strict=True))
        return np.array([[self._scores[query, key] for key in references] for query in references])


def credit_of(scores: Values, mutual: Values, types: NDArray[np.int64]) -> Values:
    """Each reference's part in explaining a query's `scores`, given their `mutual` ones. All are in deviations."""
    alike = (np.clip((mutual + mutual.T) / 2, 0, COPY_SCORE) / COPY_SCORE) ** 2
    np.fill_diagonal(alike, 1)
    # DTW scores are no true kernel, so some of their eigenvalues are negative.
    values, vectors = np.linalg.eigh(alike)
    wanted = np.maximum(scores, 0) ** 2 / max(scores.max(), 1e-9)
    parts = vectors @ (wanted @ vectors / (values.clip(0) + RIDGE))
    return np.asarray(parts / (types[:, None] == types).sum(axis=1) ** CROWDING)
