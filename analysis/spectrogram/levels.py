"""Sound levels in dBFS, where a sample of 1 is 0 dB. Adding a recorder's sensitivity makes them dB re 1 µPa."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from analysis.clip import Band, Clip, Samples
from analysis.spectrogram.spectra import SILENCE_DB, Analyser

# About half a second of work.
_MOST_TRANSFORMED = 40_000_000
_BATCH_SAMPLES = 1 << 20
_MOST_ROWS = 2048


def band_levels(clip: Clip, band: Band | None = None) -> tuple[float, float]:
    """The RMS level and the zero-to-peak level of the sound within a band, without its DC offset.

    >>> [round(db) for db in band_levels(Clip(np.sin(np.arange(8000, dtype=np.float32)) / 10, 8000))]
    [-23, -20]
    """
    samples = np.nan_to_num(clip.samples, posinf=0, neginf=0)
    samples = samples - samples.mean()
    if band and (band[0] > 0 or band[1] < clip.rate / 2):
        size = fft.next_fast_len(len(samples), real=True)
        hz = fft.rfftfreq(size, 1 / clip.rate)
        samples = fft.irfft(fft.rfft(samples, size) * ((hz >= band[0]) & (hz <= band[1])), size)[: len(samples)]
    powers = np.mean(np.square(samples), dtype=np.float64), float(np.abs(samples).max()) ** 2
    rms_db, peak_db = (10 * math.log10(power + 10 ** (SILENCE_DB / 10)) for power in powers)
    return rms_db, peak_db


@dataclass(frozen=True, eq=False)
class Densities:
    power: NDArray[np.float32]
    """Mean power per hertz, by column of time and row of frequency."""
    first_hz: float
    """The middle of the first row."""
    row_hz: float
    analyser: Analyser
    share: float
    """The share of the sound that was analysed. Past a bound on the work, only the middle of each column is."""


def densities(
    read: Callable[[int, int], Samples], rate: int, frames: tuple[int, int], band: Band, window_s: float, columns: int
) -> Densities:
    """The power spectral density between two frames, in up to so many columns, with no flattening."""
    analyser, length = Analyser(rate, window_s), frames[1] - frames[0]
    columns = max(min(columns, 4 * length // analyser.hop, _MOST_TRANSFORMED // analyser.size), 1)
    wanted = math.ceil(length / columns / analyser.hop)
    count = max(min(wanted, _MOST_TRANSFORMED // (columns * analyser.size), _BATCH_SAMPLES // analyser.hop), 1)
    step = length / columns / max(wanted, 1)
    starts = np.rint(np.arange(count) * step).astype(np.int64)
    reach = int(starts[-1]) + analyser.length
    first = min(math.floor(band[0] / analyser.bin_hz), analyser.bins - 1)
    bins = slice(first, min(math.ceil(band[1] / analyser.bin_hz) + 1, analyser.bins))
    pooled = math.ceil((bins.stop - first) / _MOST_ROWS)
    rows = (bins.stop - first) // pooled
    power = np.empty((columns, rows), np.float32)
    for column in range(columns):
        start = round(frames[0] + (column + 0.5) * length / columns - reach / 2)
        samples = read(start, start + reach)
        spectrum = analyser.power(samples - samples.mean(), starts[None], bins)[0]
        power[column] = spectrum[: rows * pooled].reshape(rows, pooled).mean(axis=1)
    first_hz = (first + (pooled - 1) / 2) * analyser.bin_hz
    return Densities(power, first_hz, pooled * analyser.bin_hz, analyser, count / max(wanted, 1))
