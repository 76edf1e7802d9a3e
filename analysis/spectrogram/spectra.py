"""Short-time power spectra, and what pooling them does to noise."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, special

from analysis.clip import Samples

AVERAGED_FRAMES = 4
"""Frames that are averaged before the loudest is taken: a lone noise peak fades, and a call does not."""
SILENCE_DB = -300.0

# A batch of frames this large stays in the processor's cache.
_BATCH_SAMPLES = 1 << 16


class Analyser:
    """Spectra as power per hertz, so that noise has one level whatever the window's length."""

    def __init__(self, rate: int, window_s: float, finest_bin_hz: float = np.inf) -> None:
        self.length = max(2 * round(window_s * rate / 2), 8)
        self.hop = self.length // 2
        self.size = 1 << (self.length - 1).bit_length()
        if self.size > 1.2 * self.length:
            self.size = 2 * fft.next_fast_len(self.hop, real=True)
        # Padding shows the true shape of a peak where bins would otherwise be stretched over many rows.
        while self.size < min(4 * self.length, 4096) and rate / self.size > finest_bin_hz:
            self.size *= 2
        self.bins = self.size // 2 + 1
        self.bin_hz = rate / self.size
        window = np.hanning(self.length + 1)[:-1]
        self._window = (window * np.sqrt(2 / rate / np.sum(window**2))).astype(np.float32)

    def power(self, samples: Samples, starts: NDArray[np.int64], bins: slice = slice(None)) -> NDArray[np.float32]:
        """The mean spectrum of each row of frames, which are given by their first samples."""
        frames = sliding_window_view(samples, self.length)
        rows, averaged = starts.shape
        power = np.empty((rows, len(range(self.bins)[bins])), np.float32)
        step = max(_BATCH_SAMPLES // (self.size * averaged), 1)
        padded = np.zeros((averaged, min(step, rows), self.size), np.float32)
        for row in range(0, rows, step):
            batch = starts[row : row + step].T
            windowed = padded[:, : batch.shape[1]]
            np.multiply(frames[batch], self._window, out=windowed[..., : self.length])
            parts = fft.rfft(windowed)[..., bins].view(np.float32)
            squares = np.einsum("ijk,ijk->jk", parts, parts)
            np.add(squares[:, ::2], squares[:, 1::2], out=power[row : row + step])
        power *= 1 / averaged
        return power


def decibels(power: NDArray[np.float32]) -> NDArray[np.float32]:
    levels: NDArray[np.float32] = power + np.float32(10 ** (SILENCE_DB / 10))
    np.log(levels, out=levels)
    levels *= np.float32(10 / np.log(10))
    return levels


def noise_db(averaged: float, pooled: float, quantile: float = 0.5) -> float:
    """Where noise lies, relative to its mean power, after averaging some spectra and taking the largest of several.

    Subtracting this keeps the background at one level in every zoom.

    >>> round(noise_db(1, 1), 1), round(noise_db(4, 100), 1)
    (-1.6, 4.2)
    """
    return float(10 * np.log10(special.gammaincinv(averaged, quantile ** (1 / pooled)) / averaged))
