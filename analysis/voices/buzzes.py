"""Slow pulses, found by the rhythm of the sound's envelope. Their harmonics lie too close to show as ridges."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.voices.ridges import HOP, RATE, Grid, RidgeWindow, power_spectra

PULSE_WINDOW, PULSE_HOP = 64, 8
ENVELOPE_RATE = RATE // PULSE_HOP
WINDOW = round(0.06 * ENVELOPE_RATE)
SHORTEST_LAG = round(0.002 * ENVELOPE_RATE)
"""The shortest lag that is tried. Any envelope resembles itself over less."""
LOWEST_HZ = 800
"""The bottom of the envelope's band. Under it, engines throb at a buzz's rate."""
AUDIBLE = (1.7, 2.4)
"""The power over its median at which a buzz begins to count, and counts fully.

Noise has 1.44, and mains buzz, which is as rhythmic as a whale's, is never louder.
"""
CHANCE = 0.25
WEIGHT = 3.0
"""Puts a correlation on the scale of a comb's salience."""


def buzz_salience(sound: RidgeWindow, rates_hz: NDArray[np.float64]) -> Grid:
    """How well the envelope repeats at each pulse rate, and at no faster one: [rate, frame]."""
    envelope = _envelope(sound)
    loudness = ndimage.uniform_filter1d(envelope**2, WINDOW // 2)[WINDOW // 2 :: HOP // PULSE_HOP][: len(sound.times_s)]
    envelope -= ndimage.uniform_filter1d(envelope, round(ENVELOPE_RATE / rates_hz[0]))
    taper = np.hanning(WINDOW).astype(np.float32)
    windows = sliding_window_view(envelope, WINDOW)[:: HOP // PULSE_HOP][: len(sound.times_s)]
    correlation, own = (_autocorrelation(part) for part in (windows * taper, taper[None]))
    correlation = correlation / (correlation[0] + 1e-3) * (own[0] / own)
    lags = ENVELOPE_RATE / rates_hz
    whole, part = lags.astype(int), (lags % 1).astype(np.float32)[:, None]
    repeats = (1 - part) * correlation[whole] + part * correlation[whole + 1]
    sooner = np.maximum.accumulate(correlation[SHORTEST_LAG:], axis=0)[(0.7 * lags).astype(int) - SHORTEST_LAG]
    return np.asarray(
        WEIGHT * np.interp(loudness, AUDIBLE, (0, 1)) * (repeats - np.maximum(sooner, CHANCE)), np.float32
    )


def _envelope(sound: RidgeWindow) -> Grid:
    """The loudness over the noise, from half a window before the box to half a window after it."""
    margin = (WINDOW * PULSE_HOP + PULSE_WINDOW) // 2
    samples = np.pad(sound.samples, (margin, margin + 2 * HOP))[sound.first :][: len(sound.times_s) * HOP + 2 * margin]
    power = power_spectra(sliding_window_view(samples, PULSE_WINDOW)[::PULSE_HOP], PULSE_WINDOW)
    hz = fft.rfftfreq(PULSE_WINDOW, 1 / RATE)
    heard = (hz >= max(sound.band[0], LOWEST_HZ)) & (hz <= sound.band[1])
    around = power_spectra(sliding_window_view(sound.samples, PULSE_WINDOW)[:: HOP - 1], PULSE_WINDOW)
    noise = np.median(around[heard], axis=1, keepdims=True) + 1e-4 * power[heard].max(initial=0) + 1e-12
    return np.asarray(np.sqrt((power[heard] / noise).sum(axis=0) / max(heard.sum(), 1)), np.float32)


def _autocorrelation(windows: Grid) -> Grid:
    """Each window's autocorrelation by [lag, frame], up to a third of the window."""
    size = WINDOW + WINDOW // 3
    return np.asarray(fft.irfft(np.abs(fft.rfft(windows, size)) ** 2, size)[:, : WINDOW // 3].T)
