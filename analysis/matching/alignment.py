"""Align a reference with the stretch of a query that it fits best."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.matching.features import FRAME_S, CallFeatures


@dataclass(frozen=True, eq=False)
class Alignment:
    cost: NDArray[np.float32]
    """`[reference frame, query frame]`; lower is more alike."""
    path: NDArray[np.int64]
    """Rows of `(reference frame, query frame)`."""
    query_times_s: NDArray[np.float64]
    reference_times_s: NDArray[np.float64]
    pitch_shift: float
    """The query's pitch over the reference's."""


def explain(query: CallFeatures, reference: CallFeatures) -> Alignment:
    cost = 1 - reference.frames @ query.frames.T
    path = np.empty((0, 2), np.int64)
    if not query.is_empty and not reference.is_empty:
        columns = _cheapest_columns(cost[reference.core])
        path = np.column_stack([reference.core.start + np.arange(len(columns)), columns])
    return Alignment(cost, path, np.arange(cost.shape[1]) * FRAME_S, np.arange(cost.shape[0]) * FRAME_S, 1.0)


@numba.njit(cache=True)
def _cheapest_columns(cost: NDArray[np.float32]) -> NDArray[np.int64]:
    total = cost.copy()
    steps = np.zeros(cost.shape, np.int64)
    for row in range(1, len(cost)):
        for column in range(cost.shape[1]):
            best = np.inf
            for step in range(min(column, 2) + 1):
                candidate = total[row - 1, column - step] + 0.1 * abs(step - 1)
                if candidate < best:
                    best, steps[row, column] = candidate, step
            total[row, column] += best
    columns = np.full(len(cost), np.argmin(total[-1]))
    for row in range(len(cost) - 1, 0, -1):
        columns[row - 1] = columns[row] - steps[row, columns[row]]
    return columns
