"""The short vectors of all references, kept in memory for the shortlist."""

from collections.abc import Sequence
from typing import TypeAlias

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.matching.features import VECTOR_LENGTH

Integers: TypeAlias = Sequence[int] | NDArray[np.int64]

GROWTH = 1.25
SAMPLE_POOL = 4096
# Knuth's multiplicative hash.
_SCATTER = np.uint32(2654435761)
_KEY, _TYPE, _GROUP = range(3)


class VectorTable:
    """Rows of a key, a type, a group and a vector at one byte a value. Rows come and go without a rebuild."""

    def __init__(self) -> None:
        self._size = 0
        self._numbers = np.empty((0, 3), np.int64)
        self._codes = np.empty((0, VECTOR_LENGTH), np.int8)
        self._scales = np.empty(0, np.float32)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> NDArray[np.int64]:
        return self._numbers[: self._size, _KEY].copy()

    @property
    def types(self) -> NDArray[np.int64]:
        return self._numbers[: self._size, _TYPE]

    @property
    def groups(self) -> NDArray[np.int64]:
        return self._numbers[: self._size, _GROUP]

    def put(self, keys: Integers, vectors: ArrayLike, types: Integers, groups: Integers) -> None:
        """Add rows, replacing those whose keys are known. Where a key is given twice, the last stands."""
        numbers = np.column_stack([keys, types, groups]).astype(np.int64)
        values = np.asarray(vectors, np.float32).reshape(len(numbers), VECTOR_LENGTH)
        last = np.sort(len(numbers) - 1 - np.unique(numbers[::-1, _KEY], return_index=True)[1])
        self.remove(keys)
        self._reserve(self._size + len(last))
        rows = slice(self._size, self._size + len(last))
        values = values[last]
        scales = np.abs(values).max(axis=1) / 127
        self._numbers[rows], self._scales[rows] = numbers[last], scales
        self._codes[rows] = np.rint(values / np.maximum(scales, 1e-20)[:, None])
        self._size = rows.stop

    def remove(self, keys: Integers) -> None:
        """Drop rows, moving the last rows into their places. Unknown keys are ignored."""
        gone = np.isin(self.keys, keys)
        size = self._size - int(gone.sum())
        holes, movers = np.flatnonzero(gone[:size]), size + np.flatnonzero(~gone[size:])
        for column in (self._numbers, self._codes, self._scales):
            column[holes] = column[movers]
        self._size = size

    def similarities(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        return _dot_products(self._codes[: self._size], vector) * self._scales[: self._size]

    def sample(self, count: int) -> NDArray[np.int64]:
        """Rows drawn evenly from all types. The draw depends only on the vectors, so every worker makes the same one,
        and it seldom changes when one row does.
        """
        lots = self._scales[: self._size].view(np.uint32) * _SCATTER
        rows = best_first(-lots.astype(np.float64), SAMPLE_POOL)
        return rows[np.argsort(places_within(self.types[rows]), kind="stable")[:count]]

    def _reserve(self, size: int) -> None:
        if size > len(self._scales):
            spare = round(size * GROWTH) - len(self._scales)
            self._numbers = np.pad(self._numbers, ((0, spare), (0, 0)))
            self._codes = np.pad(self._codes, ((0, spare), (0, 0)))
            self._scales = np.pad(self._scales, (0, spare))


def best_first(values: NDArray[np.floating], count: int) -> NDArray[np.int64]:
    """Where the `count` greatest values are."""
    best = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return best[np.argsort(-values[best], kind="stable")]


def places_within(types: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each entry, how many of its type come before it.

    >>> places_within(np.array([7, 3, 7, 7, 3])).tolist()
    [0, 0, 1, 2, 1]
    """
    order = np.argsort(types, kind="stable")
    places = np.empty(len(types), np.int64)
    places[order] = np.arange(len(types)) - np.searchsorted(types[order], types[order])
    return places


@numba.njit(cache=True, fastmath=True)
def _dot_products(codes: NDArray[np.int8], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    products = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(len(vector)):
            total += np.float32(codes[row, column]) * vector[column]
        products[row] = total
    return products
