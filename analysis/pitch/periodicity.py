"""How periodic each frame of a sound is at each lag, by three methods.

Each method takes samples at `RATE` and returns `[frame, lag]` values that reach about 1 at a perfect period.
Frame `i` is centred on sample `i * HOP`, and lag `k` is `k / LAG_RATE` seconds.
"""

from typing import TypeAlias

import numpy as np
import scipy  # It loads scipy.signal on first use, which spares a scanning worker that memory.
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from analysis.clip import Samples

Curves: TypeAlias = NDArray[np.float32]

RATE = 24_000
HOP = 120
# A 2,400 Hz period is only ten samples, and its peak, made of harmonics up to 10 kHz, is about one sample wide.
OVERSAMPLING = 4
LAG_RATE = RATE * OVERSAMPLING
# Boersma's rule: a window holds three of the longest periods.
PERIODS_PER_WINDOW = 3
SACF_SPLIT_HZ = 1000
SACF_ENVELOPE_HZ = 3000
# Tolonen and Karjalainen's magnitude exponent, in place of the plain autocorrelation's 2.
SACF_EXPONENT = 1.0
# Taking the whole away, as they do, would erase the true period of a call whose even harmonics are the loudest.
SACF_ENHANCEMENT = 0.15


def frames_of(samples: Samples, length: int, hop: int = HOP) -> Curves:
    padded = np.pad(samples, (length // 2, length - length // 2))
    return sliding_window_view(padded, length)[::hop]


def praat(samples: Samples, longest_period_s: float) -> Curves:
    """Boersma (1993): the autocorrelation of a windowed frame, divided by that of the window."""
    window = _window(longest_period_s)
    return _normalised_autocorrelation(_magnitudes(samples, window) ** 2, window, longest_period_s)


def yin(samples: Samples, longest_period_s: float) -> Curves:
    """De Cheveigné and Kawahara (2002): one minus the cumulative-mean-normalised difference function."""
    lags = _lag_count(longest_period_s)
    width = (PERIODS_PER_WINDOW - 1) * lags
    # Moved so that the compared stretch, which opens its frame, is what is centred on the frame's time.
    fine = np.pad(soxr.resample(samples, RATE, LAG_RATE), (0, lags // 2))[lags // 2 :]
    frames = frames_of(fine, width + lags, HOP * OVERSAMPLING)
    size = fft.next_fast_len(width + lags, real=True)
    products = fft.irfft(fft.rfft(frames, size) * fft.rfft(frames[:, :width], size).conj(), size)[:, :lags]
    energy = np.cumsum(np.pad(frames**2, ((0, 0), (1, 0))), axis=1)
    difference = np.maximum(energy[:, width, None] + energy[:, width:-1] - energy[:, :lags] - 2 * products, 0)
    running_mean = np.cumsum(difference, axis=1) / np.maximum(np.arange(lags, dtype=np.float32), 1)
    return np.asarray(1 - (difference + 1e-12) / (running_mean + 1e-12))


def sacf(samples: Samples, longest_period_s: float) -> Curves:
    """Tolonen and Karjalainen (2000): summed, compressed autocorrelations of a low band and a high band's envelope."""
    low = scipy.signal.sosfilt(scipy.signal.butter(2, SACF_SPLIT_HZ, "lowpass", fs=RATE, output="sos"), samples)
    high = scipy.signal.sosfilt(scipy.signal.butter(2, SACF_SPLIT_HZ, "highpass", fs=RATE, output="sos"), samples)
    # Rectifying makes overtones, which would fold back at the working rate as tones of no harmonic series.
    rectified = np.maximum(soxr.resample(high.astype(np.float32), RATE, LAG_RATE), 0)
    smoothing = scipy.signal.butter(2, (0.8 / longest_period_s, SACF_ENVELOPE_HZ), "bandpass", fs=RATE, output="sos")
    envelope = scipy.signal.sosfilt(smoothing, soxr.resample(rectified, LAG_RATE, RATE))
    window = _window(longest_period_s)
    summary = sum(_magnitudes(channel.astype(np.float32), window) ** SACF_EXPONENT for channel in (low, envelope))
    return _enhanced(_normalised_autocorrelation(np.asarray(summary), window, longest_period_s))


def _enhanced(curves: Curves) -> Curves:
    """Lower the peaks at two and three times a period, by taking away copies of the curve stretched as much."""
    peaks = np.maximum(curves, 0) * np.maximum.accumulate(curves < 0, axis=1)
    lags = np.arange(curves.shape[1])
    return np.asarray(curves - SACF_ENHANCEMENT * np.maximum(peaks[:, lags // 2], peaks[:, lags // 3]))


def _lag_count(longest_period_s: float) -> int:
    return round(longest_period_s * LAG_RATE) + 2


def _window(longest_period_s: float) -> Samples:
    return np.hanning(round(PERIODS_PER_WINDOW * longest_period_s * RATE)).astype(np.float32)


def _magnitudes(samples: Samples, window: Samples) -> Curves:
    size = 2 * fft.next_fast_len(round(0.7 * len(window)), real=True)
    return np.asarray(np.abs(fft.rfft(frames_of(samples, len(window)) * window, size)))


def _normalised_autocorrelation(spectra: Curves, window: Samples, longest_period_s: float) -> Curves:
    size, lags = 2 * (spectra.shape[1] - 1), _lag_count(longest_period_s)
    curves = fft.irfft(spectra, size * OVERSAMPLING)[:, :lags]
    taper = fft.irfft(np.abs(fft.rfft(window, size)) ** 2, size * OVERSAMPLING)[:lags]
    return np.asarray(curves / (curves[:, :1] + 1e-20) * (taper[0] / taper))
