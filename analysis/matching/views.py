"""Six ways of looking at each instant of a call. Each fails on different calls, so they are used together.

All take levels as `[hop, bin]` and return `[hop, value]`.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.matching.levels import BIN_HZ, RATE, USEFUL, WINDOW, Frames

PITCH_BANDS = 100
RIDGE_HZ = np.geomspace(300, 10_500, PITCH_BANDS)
SPACING_HZ = np.geomspace(70, 5000, PITCH_BANDS)
# In bins per hop, where 1 is about 1,900 Hz a second.
LINE_SLOPES = (-5, -2, -0.6, 0, 0.6, 2, 5)
# In bins: the close harmonics of a low pulse rate, and the lone ones of a high.
LINE_WIDTHS = (0.7, 2)
GLIDE_HOPS = 2
# Changes in log frequency over GLIDE_HOPS, closest together near level, where most of a call is spent.
GLIDES = 0.15 * np.sinh(np.linspace(-2.5, 2.5, 15)) / np.sinh(2.5)


def _bands(source_hz: NDArray[np.float64], centres_hz: NDArray[np.float64], width: float) -> Frames:
    """Columns that average values at `source_hz` into Gaussian bands on a log axis."""
    distance = np.log(np.maximum(source_hz, 1)[:, None] / centres_hz) / width
    # The floor keeps denormal numbers, which are very slow, out of the products.
    weights = np.exp(-0.5 * distance**2) + 1e-12
    return np.asarray(weights / weights.sum(axis=0), np.float32)


_RIDGE_BANDS = _bands(BIN_HZ, RIDGE_HZ, 0.025)
_SPACING_BANDS = _bands(2 * RATE / np.maximum(np.arange(WINDOW + 1), 0.4), SPACING_HZ, 0.03)
_ORIENTATION_BANDS = _bands(BIN_HZ, np.geomspace(400, 9000, 16), 0.12)
_LINE_BANDS = _bands(BIN_HZ[:-1], np.geomspace(700, 8000, 5), 0.4)
_GLIDE_BANDS = _bands(BIN_HZ, np.array([1500.0, 6000.0]), 0.7) * USEFUL[:, None]
_TEXTURE_BANDS = _bands(BIN_HZ, np.geomspace(1000, 8000, 4), 0.4)


def _contrast(values: Frames, width: int) -> Frames:
    return np.asarray(values - ndimage.uniform_filter1d(values, width, axis=1))


def _against_other_directions(strength: Frames, share: float = 1.0) -> Frames:
    return np.asarray(strength - share * strength.mean(axis=2, keepdims=True)).reshape(len(strength), -1)


def peaks(levels: Frames) -> Frames:
    """What stands out from its neighbours in frequency for more than an instant: tones, and not clicks."""
    padded = np.pad(levels, ((1, 1), (0, 0)), "edge")
    before, after = padded[:-2], padded[2:]
    median = np.clip(levels, np.minimum(before, after), np.maximum(before, after))
    return np.maximum(_contrast(median, 41), 0) * USEFUL


def ridges(levels: Frames) -> Frames:
    """Where the tones lie. It works when only one or two harmonics reach the hydrophone."""
    return _contrast(np.sqrt(peaks(levels) ** 2 @ _RIDGE_BANDS), 21)


def spacing(levels: Frames) -> Frames:
    """The cepstrum: which pulse rates have harmonics where the tones are, whichever harmonics are loudest."""
    cepstrum = fft.rfft(_contrast(levels, 81) * USEFUL, 2 * WINDOW).real
    return _contrast(np.maximum(cepstrum, 0) @ _SPACING_BANDS, 21)


def orientation(levels: Frames) -> Frames:
    """Which way the picture's grain runs in each of 16 bands, from its structure tensor."""
    smooth = ndimage.gaussian_filter(np.maximum(levels - 1, 0), (1.5, 1), truncate=3)
    by_time, by_frequency = 1.5 * np.gradient(smooth, axis=0), np.gradient(smooth, axis=1)
    products = np.stack([by_frequency**2, by_time**2, by_frequency * by_time]) @ _ORIENTATION_BANDS
    angles = np.arange(6, dtype=np.float32) * np.pi / 6
    steering = np.array([np.cos(angles) ** 2, np.sin(angles) ** 2, np.sin(2 * angles)])
    energy = ndimage.gaussian_filter1d(products, 1, axis=1).transpose(1, 2, 0) @ steering
    return _against_other_directions(np.maximum(energy, 0) ** 0.35, 0.8)


def lines(levels: Frames) -> Frames:
    """The response to thin and thick lines of several slopes. Summing along a line finds a sweep under the noise."""
    hops = len(levels)
    size = 32 * (hops // 32 + 2)
    spectrum = fft.rfft2(np.maximum(levels[:, :-1] - 2, 0), (size, WINDOW // 2))
    energy = [np.maximum(fft.irfft2(spectrum * line)[:hops], 0) ** 2 @ _LINE_BANDS for line in _line_filters(size)]
    return _against_other_directions(np.sqrt(ndimage.gaussian_filter1d(np.stack(energy, axis=2), 1, axis=0)))


@lru_cache(maxsize=8)
def _line_filters(hops: int) -> Frames:
    per_hop, per_bin = 2 * np.pi * fft.fftfreq(hops)[:, None], 2 * np.pi * fft.rfftfreq(WINDOW // 2)
    filters = []
    for width in LINE_WIDTHS:
        for slope in LINE_SLOPES:
            # The window blurs a hop about as much as it does two bins.
            length = np.hypot(1, slope / 2)
            along, across = (per_hop + slope * per_bin) / length, (per_bin - slope / 4 * per_hop) / length
            profile = np.exp(-0.5 * (width * across) ** 2) - np.exp(-0.5 * (2.5 * width * across) ** 2)
            filters.append(np.exp(-0.5 * (2.2 * along) ** 2) * profile)
    return np.array(filters).round(6).astype(np.float32)


def glide(levels: Frames) -> Frames:
    """By what factor all the harmonics move together: the contour's slope, whatever its pitch."""
    tones = _contrast(np.maximum(_contrast(ndimage.gaussian_filter1d(levels, 0.7, axis=1), 21) - 1, 0), 21)
    padded = np.pad(tones.T, ((0, 0), (GLIDE_HOPS, GLIDE_HOPS)))
    padded, here = np.ascontiguousarray(padded), np.ascontiguousarray(tones.T)
    stretched = [_stretched(padded, np.exp(change)) for change in GLIDES]
    agreement = [
        (here * (earlier[:, : -2 * GLIDE_HOPS] + later[:, 2 * GLIDE_HOPS :])).T @ _GLIDE_BANDS
        for earlier, later in zip(stretched[::-1], stretched, strict=True)
    ]
    return _against_other_directions(np.sqrt(np.maximum(np.stack(agreement, axis=2), 0)))


def _stretched(by_bin: Frames, factor: float) -> Frames:
    source = np.minimum(np.arange(len(by_bin)) * factor, len(by_bin) - 1.001)
    below, fraction = source.astype(int), (source % 1).astype(np.float32)[:, None]
    return np.asarray(by_bin[below] * (1 - fraction) + by_bin[below + 1] * fraction)


def texture(levels: Frames) -> Frames:
    """Loudness and how coarse the spectrum's ripple is, which is all that a buzz has to show."""
    measures, finer = [0.5 * levels @ _TEXTURE_BANDS], levels
    for width in (3, 9, 31):
        coarser = ndimage.uniform_filter1d(finer, width, axis=1)
        measures.append(np.sqrt((finer - coarser) ** 2 @ _TEXTURE_BANDS))
        finer = coarser
    return np.asarray(ndimage.gaussian_filter1d(np.hstack(measures), 1.5, axis=0))
