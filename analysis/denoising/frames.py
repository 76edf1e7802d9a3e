"""The short-time Fourier transform that the denoiser works in. Grids are indexed [frame, bin]."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from analysis.clip import Samples

Grid: TypeAlias = NDArray[np.float32]
Cells: TypeAlias = NDArray[np.bool_]
Spectra: TypeAlias = NDArray[np.complex64]

HOP_S = 0.006
OVERLAP = 4
"""Hops in a window. A 24 ms window resolves pulse rates down to about 130 Hz and still follows a sweep."""
BIN_HZ = 1 / (OVERLAP * HOP_S)


def hops(duration_s: float) -> int:
    """The odd number of frames nearest to a duration, as a centred filter needs."""
    return int(duration_s / HOP_S) // 2 * 2 + 1


def bins(width_hz: float) -> int:
    """The odd number of bins nearest to a bandwidth."""
    return int(width_hz / BIN_HZ) // 2 * 2 + 1


def widened(cells: Cells, by_frames: int, by_bins: int) -> Cells:
    """The cells and their neighbours. Shifting is many times quicker than scipy's dilation."""
    cells = cells.copy()
    for view, steps in ((cells, by_frames), (cells.T, by_bins)):
        for _ in range(steps):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return cells


def runs(frames: NDArray[np.intp], longest_gap: float) -> list[NDArray[np.intp]]:
    """Ascending frame numbers, split wherever two lie further apart than `longest_gap`."""
    return np.split(frames, np.flatnonzero(np.diff(frames) > longest_gap) + 1) if len(frames) else []


@dataclass(frozen=True)
class Framing:
    """Hann windows, with frame n centred on sample n * hop. Every rate gets nearly the same seconds and hertz."""

    rate: int

    @cached_property
    def hop(self) -> int:
        return int(fft.next_fast_len(round(HOP_S * self.rate), real=True))

    @property
    def size(self) -> int:
        return OVERLAP * self.hop

    @property
    def hop_s(self) -> float:
        return self.hop / self.rate

    @cached_property
    def bin_hz(self) -> Grid:
        return np.arange(self.size // 2 + 1, dtype=np.float32) * np.float32(self.rate / self.size)

    @cached_property
    def window(self) -> Samples:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    def analyse(self, samples: Samples) -> Spectra:
        # Mirrored ends add no step, which would look like a click.
        padded = np.pad(samples, (self.size // 2, self.size // 2 + self.hop), mode="reflect")
        return np.asarray(fft.rfft(sliding_window_view(padded, self.size)[:: self.hop] * self.window))

    def resynthesise(self, spectra: Spectra, length: int) -> Samples:
        parts = (fft.irfft(spectra, self.size) * self.window).reshape(len(spectra), OVERLAP, self.hop)
        sound = np.zeros((len(spectra) + OVERLAP - 1, self.hop), np.float32)
        weight = np.zeros_like(sound)
        for part, window in enumerate(self.window.reshape(OVERLAP, self.hop)):
            sound[part : part + len(spectra)] += parts[:, part]
            weight[part : part + len(spectra)] += window**2
        inside = slice(self.size // 2, self.size // 2 + length)
        return sound.ravel()[inside] / weight.ravel()[inside]
