"""A call's spectrogram in decibels above its own background, which is what all matching starts from."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.clip import Band, Clip, Span

Frames: TypeAlias = NDArray[np.float32]
"""One row for each instant."""

RATE = 22_050
WINDOW = 1024
HOP = 256
HOP_S = HOP / RATE
BIN_HZ = np.arange(WINDOW // 2 + 1) * RATE / WINDOW
# Below lie boats and flow noise; above, the edges of resampling filters.
USEFUL = (BIN_HZ >= 300) & (BIN_HZ <= 10_300)

NOISE_CONTEXT_S = 1.5
MARGIN_S = 0.3
NOISE_PERCENTILE = 30
# About 700 Hz, so that a harmonic which lasts the whole clip is not taken for background.
NOISE_BINS = 31
NOISE_HEADROOM = 2
DYNAMIC_RANGE_DB = 40
# Sound lingers in a rocky channel for about a tenth of a second, and smears one part of a call over the next.
ECHO_DELAY_HOPS, ECHO_DECAY_PER_HOP, ECHO_SHARE, ECHO_FLOOR = 4, 0.9, 0.6, 0.3
# People box the loud harmonics and leave out faint ones, so what lies outside a box's band is weakened, not dropped.
OUT_OF_BAND_WEIGHT, BAND_EDGE_OCTAVES = 0.3, 0.5


@dataclass(frozen=True, eq=False)
class Levels:
    decibels: Frames
    """The levels by `[hop, bin]`, with a little of what surrounds the box."""
    box: slice
    """The hops inside the box."""


def levels_above_noise(clip: Clip, box: Span, band: Band | None) -> Levels:
    first_s = max(box[0] - NOISE_CONTEXT_S, 0)
    power = _power(clip.between(first_s, box[1] + NOISE_CONTEXT_S))
    start, end = (min(round((time_s - first_s) / HOP_S), len(power)) for time_s in box)
    weights = _band_weights(band)
    loudest = np.percentile(power[start:end, USEFUL] * weights[USEFUL] ** 4, 99.7)
    noise = np.maximum(NOISE_HEADROOM * _noise(power), loudest * 10 ** (-DYNAMIC_RANGE_DB / 10) + 1e-20)

    margin = 2 * min(round(MARGIN_S / HOP_S / 2), start // 2)
    power = power[start - margin : end + round(MARGIN_S / HOP_S)]
    echo = np.zeros(power.shape)
    echo[ECHO_DELAY_HOPS:] = np.float64(1 - ECHO_DECAY_PER_HOP) * power[:-ECHO_DELAY_HOPS]
    for last, now in pairwise(echo):
        now += ECHO_DECAY_PER_HOP * last
    direct = np.maximum(power - ECHO_SHARE * echo, ECHO_FLOOR * power)
    decibels = 10 * np.log10((1 + direct / noise).astype(np.float32)) * weights
    return Levels(decibels, slice(margin, margin + end - start))


def _power(clip: Clip) -> Frames:
    centred = clip.samples - clip.samples.mean()
    samples = Clip(centred / max(np.abs(centred).max(), 1e-30), clip.rate).resampled(RATE).samples
    frames = sliding_window_view(np.pad(samples, WINDOW // 2, "reflect"), WINDOW)[::HOP]
    power = np.abs(fft.rfft(frames * np.hanning(WINDOW).astype(np.float32))) ** 2
    return np.asarray((power + np.vstack([power[:1], power[:-1]])) / 2, np.float32)


def _noise(power: Frames) -> Frames:
    # Digital silence, from an edit or a dropout, says nothing about the sea.
    loudness = power[:, USEFUL].sum(axis=1)
    sounding = power[loudness >= 1e-9 * loudness.max()]
    quiet = np.percentile(ndimage.uniform_filter(sounding, (5, 3))[::2], NOISE_PERCENTILE, axis=0)
    return np.asarray(ndimage.median_filter(quiet, NOISE_BINS))


def _band_weights(band: Band | None) -> Frames:
    low_hz, high_hz = np.maximum(band or (0, RATE), 1)
    hz = np.maximum(BIN_HZ, 1)
    octaves_outside = np.log2(np.maximum(low_hz / hz, hz / high_hz))
    return np.asarray(np.interp(octaves_outside, (0, BAND_EDGE_OCTAVES), (1, OUT_OF_BAND_WEIGHT)), np.float32)
