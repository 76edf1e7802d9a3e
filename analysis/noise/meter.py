"""Measuring third-octave levels as a recording's sound passes by.

The high bands are added up from the survey's own spectra. Those are too coarse for the low bands, which are measured
in windows of one second on a decimated copy of the sound.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Samples
from analysis.noise.bands import EDGES_HZ, SLICE_S, band_count, pack, slice_count
from analysis.spectrogram.spectra import AVERAGED_FRAMES, Analyser
from analysis.spectrogram.view import default_window_s
from analysis.usable import Fault, FaultySpan

FEWEST_BINS = 4
"""The width of a Hann window's main lobe. A narrower band would lose much of a tone to its neighbours."""
LOW_WINDOW_S = 1.0
# With these, whatever folds into a low band has been lowered by 60 dB.
_OVERSAMPLING, _PHASES, _KAISER_BETA = 4, 8, 6.0


class _Plan:
    """The filter and the band weights for one sample rate."""

    def __init__(self, rate: int) -> None:
        coarse = Analyser(rate, default_window_s(rate))
        edges = EDGES_HZ[: band_count(rate) + 1]
        self.low_bands = int(np.sum(np.diff(edges) < FEWEST_BINS * rate / coarse.length))
        self.high_weights = _band_weights(coarse, edges[self.low_bands :])
        self.spectrum_frames = AVERAGED_FRAMES * coarse.hop
        self.factor = max(int(rate / (_OVERSAMPLING * edges[self.low_bands])), 1)
        self.fine = Analyser(max(round(rate / self.factor), 1), LOW_WINDOW_S)
        self.low_weights = _band_weights(self.fine, edges[: self.low_bands + 1])
        taps = self.factor * _PHASES
        low_pass = np.sinc((np.arange(taps) - (taps - 1) / 2) / self.factor) * np.kaiser(taps, _KAISER_BETA)
        self.phases = (low_pass / low_pass.sum()).astype(np.float32).reshape(_PHASES, self.factor)


_plan_for = cache(_Plan)


def _band_weights(analyser: Analyser, edges_hz: NDArray[np.floating]) -> NDArray[np.float32]:
    """By bin and band, the hertz that they share. Bins above the last band are left off."""
    bins = min(int(edges_hz[-1] / analyser.bin_hz) + 2, analyser.bins)
    centres = np.arange(bins)[:, None] * analyser.bin_hz
    lows, highs = centres - analyser.bin_hz / 2, centres + analyser.bin_hz / 2
    return np.asarray((np.minimum(highs, edges_hz[1:]) - np.maximum(lows, edges_hz[:-1])).clip(0), np.float32)


class _Seconds:
    """Band powers, added up by the second."""

    def __init__(self, weights: NDArray[np.float32]) -> None:
        self.weights = weights
        self._seconds = [np.zeros(0, np.int64)]
        self._counts = [np.zeros(0, np.int64)]
        self._sums = [np.zeros((0, weights.shape[1]), np.float32)]

    def add(self, spectra: NDArray[np.float32], times_s: NDArray[np.floating]) -> None:
        seconds, counts = np.unique(times_s.astype(np.int64), return_counts=True)
        in_second = (times_s.astype(np.int64) == seconds[:, None]).astype(np.float32)
        self._seconds.append(seconds)
        self._counts.append(counts)
        self._sums.append(in_second @ spectra[:, : len(self.weights)] @ self.weights)

    def mean_by_slice(self, slices: int, faulty: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The mean power of each slice's good seconds or, where it has none, of all. NaN where it has no sound."""
        seconds, counts, sums = np.concatenate(self._seconds), np.concatenate(self._counts), np.concatenate(self._sums)
        places, good = np.minimum(seconds // SLICE_S, slices - 1), ~faulty[np.minimum(seconds, len(faulty) - 1)]
        used = good | (np.bincount(places, good, slices) == 0)[places]
        totals = np.zeros((slices, sums.shape[1]))
        np.add.at(totals, places[used], sums[used])
        spectra = np.bincount(places[used], counts[used], slices)
        return totals / np.where(spectra, spectra, np.nan)[:, None]


class NoiseMeter:
    """Measures one channel."""

    def __init__(self, rate: int) -> None:
        self._rate, self._plan = rate, _plan_for(rate)
        self._low, self._high = _Seconds(self._plan.low_weights), _Seconds(self._plan.high_weights)
        self._frames = self._windows = 0
        self._unfiltered: Samples = np.zeros(0, np.float32)
        self._decimated: Samples = np.zeros(0, np.float32)

    def add(self, samples: Samples, spectra: NDArray[np.float32]) -> None:
        """Take the next samples, and the survey's spectra of them. Any spectra of padding after them are ignored."""
        step = self._plan.spectrum_frames
        real = spectra[: max(len(samples) // step, not self._frames)]
        self._high.add(real, (self._frames + (np.arange(len(real)) + 0.5) * step) / self._rate)
        self._add_low(self._decimate(samples))
        self._frames += len(samples)

    def _decimate(self, samples: Samples) -> Samples:
        factor = self._plan.factor
        if factor == 1:
            return samples
        held = np.concatenate([self._unfiltered, samples]) if len(self._unfiltered) else samples
        count = max(len(held) // factor - _PHASES + 1, 0)
        self._unfiltered = held[count * factor :].copy()
        # One matrix product applies each phase of the filter to each run of samples.
        by_phase = self._plan.phases @ held[: len(held) // factor * factor].reshape(-1, factor).T
        return np.asarray(sum(by_phase[phase, phase : phase + count] for phase in range(_PHASES)), np.float32)

    def _add_low(self, decimated: Samples) -> None:
        fine, held = self._plan.fine, np.concatenate([self._decimated, decimated])
        count = max(len(held) // fine.hop - 1, 0)
        if count:
            windows = np.arange(count)
            spectra = fine.power(held - held.mean(), windows[:, None] * fine.hop, slice(len(self._low.weights)))
            self._low.add(spectra, (self._windows + windows + 1) * fine.hop * self._plan.factor / self._rate)
        self._decimated, self._windows = held[count * fine.hop :], self._windows + count

    def levels_db(self, faults: Iterable[FaultySpan] = ()) -> NDArray[np.float64]:
        """The levels by slice and band, without the seconds in or beside a fault. NaN where it is too short to tell."""
        duration_s = self._frames / self._rate
        faulty = np.zeros(int(duration_s) + 1, bool)
        for span in faults:
            faulty[max(int(span.start_s - LOW_WINDOW_S / 2), 0) : int(span.end_s + LOW_WINDOW_S / 2) + 1] = True
        power = np.hstack([each.mean_by_slice(slice_count(duration_s), faulty) for each in (self._low, self._high)])
        with np.errstate(divide="ignore"):
            return 10 * np.log10(power)


def packed_levels(meters: list[NoiseMeter], faults: list[FaultySpan]) -> bytes:
    """A recording's levels as they are stored, from a meter for each channel."""
    spoiling = [span for span in faults if span.fault != Fault.LOW_RATE]
    return b"".join(
        pack(meter.levels_db(span for span in spoiling if span.channel == channel))
        for channel, meter in enumerate(meters, 1)
    )
