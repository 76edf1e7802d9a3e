"""A detector's precision at each threshold, from a sample that took a like number of boxes from unlike bands."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis.agreement import wilson_interval


class Band(NamedTuple):
    size: int
    judged: int
    right: int


class Share(NamedTuple):
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: float, trials: float) -> "Share":
        return cls(hits / trials, *wilson_interval(hits, trials))


def precision(bands: Sequence[Band]) -> Share | None:
    """The precision of all these bands' boxes together. None until every band that has boxes has one judged.

    Each band counts by its size. The interval is Wilson's at the effective size of the sample (Korn and Graubard,
    1998). That size is worked out with half a box added to either answer, so that no band seems certain by luck.

    >>> round(precision([Band(900, 10, 1), Band(100, 10, 10)]).value, 2)
    0.19
    """
    filled = [band for band in bands if band.size]
    if not filled or not all(band.judged for band in filled):
        return None
    total = sum(band.size for band in filled)
    value = sum(band.size * band.right / band.judged for band in filled) / total
    mean = variance = 0.0
    for size, judged, right in filled:
        share = (right + 0.5) / (judged + 1)
        mean += size / total * share
        variance += (size / total) ** 2 * share * (1 - share) / judged * (size - judged) / max(size - 1, 1)
    if not variance:
        return Share(value, value, value)
    effective = mean * (1 - mean) / variance
    return Share(value, *wilson_interval(value * effective, effective))
