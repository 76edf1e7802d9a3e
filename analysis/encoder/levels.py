"""A spectrogram in decibels above its own background, which is what the encoder is given."""

from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.clip import Band, Samples

Frames: TypeAlias = NDArray[np.float32]
"""One row for each instant."""
Spectra: TypeAlias = NDArray[np.complex64]

RATE = 22_050
WINDOW = 1024
HOP = 256
HOP_S = HOP / RATE
BIN_HZ = np.arange(WINDOW // 2 + 1) * RATE / WINDOW
# From 300 Hz to 10.3 kHz. Below lie boats and flow noise; above, the edges of resampling filters.
USEFUL = slice(14, 480)
TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)

QUIET_SHARE = 0.3
# About 700 Hz, so that a harmonic which lasts the whole clip is not taken for background.
NOISE_BINS = 31
NOISE_HEADROOM = 2
DYNAMIC_RANGE_DB = 40
# A line is hum if it is there in three quarters of the sound, and for longer than nearly any note of a call.
HUM_QUIET_SHARE, LONGEST_NOTE_S, HUM_HOPS, HUM_OVER_NOISE = 0.25, 2.3, 16, 1.3
# People box the loud harmonics and leave out faint ones, so what lies outside a box's band is weakened, not dropped.
OUT_OF_BAND_WEIGHT, BAND_EDGE_OCTAVES = 0.3, 0.5


def short_time_spectra(samples: Samples) -> Spectra:
    """Spectra by `[hop, bin]` of samples at `RATE`. Hop `n` is centred on sample `n * HOP`."""
    windows = sliding_window_view(np.pad(samples, WINDOW // 2, "reflect"), WINDOW)[::HOP]
    return np.asarray(fft.rfft(windows * TAPER))


def background_of(power: Frames) -> Frames:
    """The power of the sea and of any steady hum in each bin, from a spectrogram that also holds calls."""
    # Digital silence, from an edit or a dropout, says nothing about the sea.
    loudness = power[:, USEFUL].sum(axis=1)
    power = power[loudness >= 1e-9 * loudness.max()]
    smooth = ndimage.uniform_filter1d(_block_means(power, 5), 3, axis=1)
    sea = ndimage.median_filter(_quantile(smooth, QUIET_SHARE), NOISE_BINS, mode="nearest")
    spare = 1 - LONGEST_NOTE_S / (len(power) * HOP_S)
    if spare < 0.1:
        return np.asarray(sea)
    lines = _quantile(_block_means(power, HUM_HOPS), min(spare, HUM_QUIET_SHARE))
    lines *= np.median(sea / (ndimage.median_filter(lines, NOISE_BINS, mode="nearest") + 1e-30))
    return np.where(lines > HUM_OVER_NOISE * sea, lines, sea)


def decibels_above(power: Frames, background: Frames, band: Band | None = None, box: slice = slice(None)) -> Frames:
    """Levels by `[hop, bin]` over the background, or over `DYNAMIC_RANGE_DB` under the loudest of the hops in `box`."""
    weights = _band_weights(band)
    loudest = _quantile((power[box, USEFUL] * weights[USEFUL] ** 4).ravel()[::3], 0.997)
    floor = np.maximum(NOISE_HEADROOM * background, loudest * 10 ** (-DYNAMIC_RANGE_DB / 10) + 1e-20)
    return np.asarray(np.log10(1 + power / floor) * (10 * weights), np.float32)


def tonal_loudness(decibels: Frames) -> Frames:
    """How far each hop's narrow peaks stand over their flanks, as a root mean square, beyond what noise gives."""
    smooth = ndimage.uniform_filter1d(decibels[:, USEFUL], 3, axis=0)
    peaks = np.maximum(smooth - ndimage.uniform_filter1d(smooth, 15, axis=1), 0)
    energy = ndimage.median_filter(np.square(peaks).mean(axis=1), 5)
    return np.asarray(np.sqrt(ndimage.uniform_filter1d(energy - _quantile(energy, 0.25), 5).clip(0)))


def _block_means(power: Frames, hops: int) -> Frames:
    hops = min(hops, len(power))
    return np.asarray(power[: len(power) // hops * hops].reshape(-1, hops, power.shape[1]).mean(axis=1))


def _quantile(values: Frames, share: float) -> Frames:
    return np.asarray(np.sort(values, axis=0)[int(share * (len(values) - 1))])


def _band_weights(band: Band | None) -> Frames:
    low_hz, high_hz = np.maximum(band or (0, RATE), 1)
    hz = np.maximum(BIN_HZ, 1)
    octaves_outside = np.log2(np.maximum(low_hz / hz, hz / high_hz))
    return np.asarray(np.interp(octaves_outside, (0, BAND_EDGE_OCTAVES), (1, OUT_OF_BAND_WEIGHT)), np.float32)
