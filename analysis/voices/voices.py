"""The contours of a call's two voices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.contour import Contour

Voice: TypeAlias = Literal["low", "high"]
Points: TypeAlias = Sequence[Sequence[float]] | NDArray[np.float64]
"""`[seconds, hertz]` pairs."""
VOICES: tuple[Voice, ...] = ("low", "high")


def contour_through(points: Points) -> Contour:
    """A contour from points in any order. Those with no frequency are silent, and those at one time are averaged.

    >>> contour_through([[0.2, 900], [0.1, 700], [0.3, 0], [0.1, 800]]).points()
    [[0.1, 750.0], [0.2, 900.0]]
    """
    pairs = np.array(points, np.float64).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs).all(axis=1) & (pairs[:, 1] > 0)]
    times_s, frames = np.unique(pairs[:, 0], return_inverse=True)
    hz = np.bincount(frames, pairs[:, 1]) / np.bincount(frames)
    return Contour(times_s, hz.astype(np.float64), np.ones(len(times_s)))


@dataclass(frozen=True, eq=False)
class Voices:
    """A call's low and high contours. Either contour is empty where the call lacks that voice."""

    low: Contour
    high: Contour

    @classmethod
    def from_points(cls, low: Points = (), high: Points = ()) -> "Voices":
        return cls(contour_through(low), contour_through(high))

    def sounding(self) -> dict[Voice, Contour]:
        return {voice: contour for voice, contour in zip(VOICES, (self.low, self.high), strict=True) if len(contour)}
