"""Flatten the background and weaken clicks, so that neither a boat nor a sonar train decides the pulse rate."""

import numpy as np
import scipy  # It loads scipy.signal on first use, which spares a scanning worker that memory.
from scipy import ndimage

from analysis.clip import Samples
from analysis.pitch.periodicity import RATE

WINDOW = 1024
NOISE_PERCENTILE = 25
# The noise is smoothed over about 700 Hz, so that a steady harmonic is not mistaken for it.
NOISE_BINS = 31
DYNAMIC_RANGE_DB = 35
# Loud harmonics are held back a little, so that one of them cannot pass for the pulse rate.
COMPRESSION = 0.2


def whitened(samples: Samples) -> Samples:
    padded = np.pad(samples - samples.mean(), (0, max(WINDOW - len(samples), 0)))
    spectra = scipy.signal.stft(padded, RATE, nperseg=WINDOW, noverlap=3 * WINDOW // 4)[2]
    power = ndimage.uniform_filter(np.abs(spectra) ** 2, (1, 3))
    noise = ndimage.median_filter(np.percentile(power, NOISE_PERCENTILE, axis=1), NOISE_BINS)
    noise = 2 * noise[:, None] + np.percentile(power[12:], 99.9) * 10 ** (-DYNAMIC_RANGE_DB / 10) + 1e-20
    level = np.maximum(power, 0) / noise
    # A click raises a whole stretch of the spectrum, and a harmonic only a few bins of it.
    broadband = np.maximum(ndimage.percentile_filter(level[::4], 40, (15, 1)), 1).repeat(4, axis=0)[: len(level)]
    gain = level / (level + 3 * broadband) / np.sqrt(noise) / (1 + level) ** COMPRESSION
    cleaned = scipy.signal.istft(spectra * gain, RATE, nperseg=WINDOW, noverlap=3 * WINDOW // 4)[1]
    return np.asarray(cleaned[: len(samples)], np.float32)
