"""One channel of sound in memory."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import soxr
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float32]
Band: TypeAlias = tuple[float, float]
"""Lowest and highest frequency, in hertz."""
Span: TypeAlias = tuple[float, float]
"""Start and end, in seconds."""


@dataclass(frozen=True, eq=False)
class Clip:
    """Mono samples, where full scale is 1, and their rate in hertz.

    >>> Clip(np.zeros(8000, np.float32), 4000).between(0.5, 9.0).duration_s
    1.5
    """

    samples: Samples
    rate: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    def between(self, start_s: float, end_s: float) -> "Clip":
        """The part of the clip that lies between two times."""
        start, end = (max(round(time_s * self.rate), 0) for time_s in (start_s, end_s))
        return Clip(self.samples[start:end], self.rate)

    def resampled(self, rate: int) -> "Clip":
        if rate == self.rate:
            return self
        return Clip(soxr.resample(self.samples, self.rate, rate), rate)
