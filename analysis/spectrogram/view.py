"""What a picture shows, and the scale of its levels."""

from dataclasses import dataclass

VERSION = 1
"""The version of pictures and overviews. Raise it when they change, so that stored ones are rebuilt."""

BACKGROUND_LEVEL = 64
DB_PER_LEVEL = 0.25

# Killer whales' two voices lie below this, but nobody records above the second rate except for ultrasound.
_TOP_OF_CALLS_HZ = 12_000
_ULTRASONIC_RATE = 200_000


@dataclass(frozen=True)
class View:
    """A window of time and frequency, whose bounds are the outer edges of the picture's pixels."""

    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    width: int
    height: int
    window_s: float
    channel: int = 1
    flatten: bool = True

    @property
    def column_s(self) -> float:
        return (self.end_s - self.start_s) / self.width

    @property
    def row_hz(self) -> float:
        return (self.high_hz - self.low_hz) / self.height


def default_high_hz(rate: int) -> float:
    """The top of the default view at a sample rate.

    >>> [default_high_hz(rate) for rate in (2000, 48000, 500000)]
    [1000.0, 12000.0, 250000.0]
    """
    return rate / 2 if rate > _ULTRASONIC_RATE else float(min(rate / 2, _TOP_OF_CALLS_HZ))


def default_window_s(rate: int) -> float:
    """The default window's length: long enough to part harmonics 100 Hz apart, and short enough to follow a sweep.

    >>> [default_window_s(rate) for rate in (2000, 48000, 500000)]
    [0.064, 0.023, 0.023]
    """
    return max(0.023, 128 / rate)
