"""Summing third-octave levels up over frequency and over time. NaN stands for a level that was not measured."""

import numpy as np
from numpy.typing import NDArray

from analysis.noise.bands import NAMES_HZ

CALL_BANDS = slice(NAMES_HZ.index(500), NAMES_HZ.index(8000) + 1)
"""The bands that hold most of the power of orcas' calls: 447 Hz to 8.9 kHz."""


def summed_db(levels_db: NDArray[np.floating]) -> NDArray[np.floating]:
    """The level of each row's bands together, as far up as any row was measured. NaN where a row lacks one of those.

    >>> summed_db(np.array([[-30, -30, np.nan], [np.nan, -30, np.nan]])).round(1).tolist()
    [-27.0, nan]
    """
    measured = np.flatnonzero(np.isfinite(levels_db).any(axis=0))
    if not len(measured):
        return np.full(len(levels_db), np.nan)
    return np.asarray(10 * np.log10(np.sum(10 ** (levels_db[:, : measured[-1] + 1] / 10), axis=1)))


def median_db(levels_db: NDArray[np.floating], weights: NDArray[np.floating] | None = None) -> NDArray[np.floating]:
    """The weighted median of each column's measured levels.

    >>> median_db(np.array([[1, 5, np.nan], [2, np.nan, np.nan], [9, 7, np.nan]]), np.array([1, 5, 1])).tolist()
    [2.0, 6.0, nan]
    """
    order, columns = np.argsort(levels_db, axis=0), np.arange(levels_db.shape[1])
    ordered = levels_db[order, columns]
    reached = np.cumsum(np.isfinite(ordered) * (1 if weights is None else weights[order]), axis=0)
    lower, upper = (np.argmax(reached > reached[-1] * share, axis=0) for share in (0.5 - 1e-9, 0.5 + 1e-9))
    return np.asarray((ordered[lower, columns] + ordered[upper, columns]) / 2)


def at_true_speed(levels_db: NDArray[np.floating], speed: float) -> NDArray[np.floating]:
    """Rows of a file's bands as the bands that were really heard, for a tape that plays `speed` times too fast.

    >>> at_true_speed(np.array([[1.0, 2, 3, 4, 5]]), 10**0.2).round(6).tolist()
    [[3.0, 4.0, 5.0, nan, nan]]
    """
    if speed == 1:
        return levels_db
    bands = np.arange(levels_db.shape[1])
    in_file = (bands + 10 * np.log10(speed)).round(6)
    return np.array([np.interp(in_file, bands, row, np.nan, np.nan) for row in levels_db])
