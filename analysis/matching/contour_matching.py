"""The three ways in which Ness, Lerch and Tzanetakis compare contours, on three frequency scales."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.matching.contour_dtw import ContourBank

Values: TypeAlias = NDArray[np.float64]
Distances: TypeAlias = Callable[[Values], Values]
"""From a query's contour, which is never empty, to its distance from each reference."""

RESAMPLED_POINTS = 50


def bark(hz: Values) -> Values:
    """Zwicker and Terhardt's (1980) critical-band rate."""
    return np.asarray(13 * np.arctan(0.00076 * hz) + 3.5 * np.arctan((hz / 7500) ** 2))


def by_statistics(references: Sequence[Values]) -> Distances:
    def summary(contour: Values) -> Values:
        return np.array([contour.mean(), np.median(contour), contour.std(), contour.min(), contour.max()])

    table = np.array([summary(contour) for contour in references])
    extent = np.where(np.ptp(table, axis=0) > 0, np.ptp(table, axis=0), 1)
    return lambda query: np.linalg.norm((table - summary(query)) / extent, axis=1)


def by_resampling(references: Sequence[Values]) -> Distances:
    def resampled(contour: Values) -> Values:
        return np.interp(np.linspace(0, len(contour) - 1, RESAMPLED_POINTS), np.arange(len(contour)), contour)

    table = np.array([resampled(contour) for contour in references])
    return lambda query: np.linalg.norm(table - resampled(query), axis=1)


def by_warping(references: Sequence[Values]) -> Distances:
    bank = ContourBank(references)
    # Per step of the path; otherwise the shortest references would be near to everything.
    return lambda query: bank.distances(query) / np.sqrt(bank.lengths + len(query))


SCALES: dict[str, Callable[[Values], Values]] = {"hz": np.asarray, "bark": bark, "log": np.log2}
MATCHINGS = {"statistics": by_statistics, "resampled": by_resampling, "dtw": by_warping}
