"""A frequency that changes over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Contour:
    """The sounding frames of one voice, in time order. Silent frames are left out, so gaps show in `times_s`.

    `strength` says how clearly each frame is voiced, from 0 to 1.
    """

    times_s: NDArray[np.float64]
    frequencies_hz: NDArray[np.float64]
    strength: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.times_s)

    def points(self, offset_s: float = 0.0) -> list[list[float]]:
        """`[seconds, hertz]` pairs, rounded for JSON."""
        pairs = zip(self.times_s.tolist(), self.frequencies_hz.tolist(), strict=True)
        return [[round(time_s + offset_s, 4), round(hz, 1)] for time_s, hz in pairs]
