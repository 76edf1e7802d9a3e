"""Dynamic time warping of one contour against many, with the references side by side in vector lanes."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

LANES = 128


class ContourBank:
    """Reference contours, packed once for many queries.

    >>> bank = ContourBank([np.array([1.0, 2.0, 2.0, 3.0]), np.array([1.0, 2.0, 7.0])])
    >>> bank.distances(np.array([1.0, 2.0, 3.0])).tolist()
    [0.0, 4.0]
    """

    def __init__(self, contours: Sequence[NDArray[np.float64]]) -> None:
        self.lengths = np.array([len(contour) for contour in contours], np.int64)
        # A block costs as much as its longest contour, so contours of like length share one.
        self._order = np.argsort(self.lengths, kind="stable")
        self._blocks = []
        for first in range(0, len(contours), LANES):
            members = self._order[first : first + LANES]
            block = np.zeros((self.lengths[members[-1]], LANES), np.float32)
            for lane, member in enumerate(members):
                block[: self.lengths[member], lane] = contours[member]
            self._blocks.append((members, block))

    def distances(self, query: NDArray[np.float64]) -> NDArray[np.float64]:
        """The root of the least summed squared difference to each reference; infinite where either is empty."""
        squared = np.full(len(self.lengths), np.inf)
        values = query.astype(np.float32)
        for members, block in self._blocks:
            squared[members] = _final_costs(values, block)[self.lengths[members], np.arange(len(members))]
        return np.sqrt(np.where(self.lengths > 0, squared, np.inf))


# Plain fastmath would assume that there is no infinity, and the borders are infinite.
@numba.njit(cache=True, fastmath={"nnan", "nsz", "contract"})
def _final_costs(query: NDArray[np.float32], block: NDArray[np.float32]) -> NDArray[np.float32]:
    """`[n, lane]`: the cost of aligning all of the query with the first `n` points of each lane."""
    final = np.full((len(block) + 1, LANES), np.inf, np.float32)
    previous = np.full((len(query) + 1, LANES), np.inf, np.float32)
    current = previous.copy()
    previous[0] = 0
    for row in range(len(block)):
        for column in range(len(query)):
            value = query[column]
            for lane in range(LANES):
                difference = block[row, lane] - value
                cheapest = min(previous[column, lane], previous[column + 1, lane], current[column, lane])
                current[column + 1, lane] = difference * difference + cheapest
        previous[0] = np.inf
        final[row + 1] = current[len(query)]
        previous, current = current, previous
    return final
