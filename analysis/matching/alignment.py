"""Why a reference matched: the warping path over its cost matrix, as in Figure 1 of Ness, Lerch and Tzanetakis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Span
from analysis.encoder.network import FRAME_S
from analysis.matching.features import CallFeatures
from analysis.matching.warping import best_paths


@dataclass(frozen=True, eq=False)
class Alignment:
    cost: NDArray[np.float32]
    """The cost of each `[reference frame, query frame]`: near 0 if they are alike, and about 1 if unrelated."""
    path: NDArray[np.int64]
    """Rows of `(reference frame, query frame)`; none if either call is empty."""
    query_times_s: NDArray[np.float64]
    reference_times_s: NDArray[np.float64]

    @property
    def span(self) -> Span:
        """The stretch of the query's box that the reference matched."""
        if not len(self.path):
            return 0.0, 0.0
        return float(self.query_times_s[self.path[0, 1]]), float(self.query_times_s[self.path[-1, 1]] + FRAME_S)


def matched_spans(query: CallFeatures, references: Sequence[CallFeatures]) -> list[Span]:
    """The `span` of each one's alignment, without the rest. No call may be empty."""
    ends = (path[[0, -1], 1].tolist() for path in best_paths(query, references))
    return [(first * FRAME_S, last * FRAME_S + FRAME_S) for first, last in ends]


def explain(query: CallFeatures, reference: CallFeatures) -> Alignment:
    empty = query.is_empty or reference.is_empty
    path = np.empty((0, 2), np.int64) if empty else next(best_paths(query, [reference]))
    cost = 1 - reference.frames @ query.frames.T
    query_times_s, reference_times_s = (
        np.arange(len(call.codes), dtype=np.float64) * FRAME_S for call in (query, reference)
    )
    return Alignment(cost, path, query_times_s, reference_times_s)
