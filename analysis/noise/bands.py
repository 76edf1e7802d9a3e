"""Third-octave bands, and the compact form in which a recording's levels in them are stored.

A recording is measured in slices of ten seconds. Levels are RMS in dBFS: a full-scale sine is at -3 dB.
"""

import numpy as np
from numpy.typing import NDArray

SLICE_S = 10
CENTRES_HZ = 10 ** (np.arange(13, 51) / 10)
"""The base-ten bands of IEC 61260, from 20 Hz to 100 kHz."""
EDGES_HZ = 10 ** (np.arange(12.5, 51) / 10)
NAMES_HZ: list[float] = [
    name * 10**decade / 10 for decade in range(5) for name in (100, 125, 160, 200, 250, 315, 400, 500, 630, 800)
][3 : 3 + len(CENTRES_HZ)]
"""What each band is called."""

_STEPS_PER_DB = 100
_UNKNOWN = np.iinfo(np.int16).min


def band_count(rate: float) -> int:
    """How many bands lie wholly below half of a sample rate.

    >>> [NAMES_HZ[band_count(rate) - 1] for rate in (2000, 44100, 48000, 500_000)]
    [800.0, 16000.0, 20000.0, 100000.0]
    """
    return int(np.searchsorted(EDGES_HZ[1:], rate / 2, "right"))


def slice_count(duration_s: float) -> int:
    """How many slices a recording has. The last takes in a remainder of under half a slice.

    >>> [slice_count(seconds) for seconds in (0.5, 10.01, 15, 60)]
    [1, 1, 2, 6]
    """
    return max(int(duration_s / SLICE_S + 0.5), 1)


def pack(levels_db: NDArray[np.floating]) -> bytes:
    """Levels in two bytes each. NaN and minus infinity are stored as unknown."""
    steps = np.clip(levels_db * _STEPS_PER_DB, _UNKNOWN + 1, -_UNKNOWN - 1).round()
    return np.where(np.isfinite(levels_db), steps, _UNKNOWN).astype("<i2").tobytes()


def unpack(stored: bytes, *shape: int) -> NDArray[np.float32]:
    """Packed levels, with NaN for the unknown. A recording's have the shape channels, slices, bands."""
    steps = np.frombuffer(stored, "<i2").reshape(shape)
    return np.where(steps == _UNKNOWN, np.nan, steps / _STEPS_PER_DB).astype(np.float32)
