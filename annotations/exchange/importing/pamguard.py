"""The sample rate of a PAMGuard table, which gives durations in samples and states no rate."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

WRAP = 2**32
"""The count at which `startSample` wraps, after 12.4 hours at 48 kHz. It is 32 bits (PamDetectionLogging.java)."""
USUAL_RATES = (
    *(48_000, 96_000, 192_000, 384_000, 576_000, 288_000, 144_000, 72_000, 36_000, 24_000, 12_000, 44_100, 22_050),
    *(500_000, 250_000, 256_000, 128_000, 64_000, 32_000, 16_000, 8_000, 4_000, 2_000, 1_000),
)
ROUNDING_S = 0.01


class SampleStart(NamedTuple):
    sample: float
    seconds: float

    def fits(self, rate: float) -> bool:
        missed = (rate * self.seconds - self.sample + WRAP / 2) % WRAP - WRAP / 2
        return abs(missed) <= rate * ROUNDING_S + 1


def sample_rate(starts: Sequence[SampleStart]) -> float:
    """The rate at which most rows' two starts agree, however often the count has wrapped, or 0 if there is none.

    >>> sample_rate([SampleStart(25_272_704, 90_005)]), sample_rate([SampleStart(130_559, 1.74078666666667)])
    (48000, 75000)
    """
    timed = sorted({start for start in starts if start.seconds > 0}, key=lambda start: start.seconds)
    steps = [(b.sample - a.sample, b.seconds - a.seconds) for a, b in pairwise(timed) if b.seconds > a.seconds]
    shown = [round(samples % WRAP / seconds) for samples, seconds in [*timed, *steps]]
    agreeing = {rate: sum(start.fits(rate) for start in timed) for rate in (*USUAL_RATES, *shown) if rate}
    best = max(agreeing, key=agreeing.__getitem__)
    return best if 2 * agreeing[best] > len(timed) else 0
