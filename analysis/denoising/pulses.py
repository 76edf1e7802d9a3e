"""The parts of a call that have no resolved peaks: buzzes, click trains, and sweeps too fast for the window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, signal

from analysis.clip import Clip
from analysis.denoising.frames import Grid, bins, hops

PATCH_HZ = 700
PATCH_S = 0.075
"""A lone click fills under half of this, and clicks that follow at 20 a second fill more than half."""
CLIPPED_SNR = 6
"""A ridge counts only up to here in deciding whether a whole patch is raised."""

ENVELOPE_RATE = 2000
PULSE_RATES_HZ = (15, 300)
PERIODICITY_WINDOW_S = 0.15
PERIODIC = 0.4


def lasting_snr(snr: Grid) -> Grid:
    """The power over the background's in a patch round each cell, with lone clicks left out."""
    stride = bins(PATCH_HZ) // 4
    bands = ndimage.uniform_filter1d(np.minimum(snr, CLIPPED_SNR), bins(PATCH_HZ), axis=1)[:, stride // 2 :: stride]
    reach = hops(PATCH_S) // 2
    patches = sliding_window_view(np.pad(bands, ((reach, reach), (0, 0)), mode="reflect"), 2 * reach + 1, axis=0)
    medians = np.sort(patches, axis=2)[:, :, reach]
    return np.asarray(medians[:, np.minimum(np.arange(snr.shape[1]) // stride, medians.shape[1] - 1)])


def is_pulse_train(clip: Clip) -> bool:
    """Whether the sound's envelope repeats somewhere in it, as a buzz's does and a splash's or a knock's does not."""
    power = Clip(np.abs(signal.hilbert(clip.samples)).astype(np.float32), clip.rate)
    envelope = power.resampled(ENVELOPE_RATE).samples
    size = round(PERIODICITY_WINDOW_S * ENVELOPE_RATE)
    if len(envelope) < size:
        return False
    trend = ndimage.uniform_filter1d(envelope, size // 3)
    ripple = envelope / (trend + 0.1 * trend.max() + 1e-20)
    ripple -= ndimage.uniform_filter1d(ripple, size // 5)
    windows = sliding_window_view(ripple, size)[:: size // 4]
    correlation = fft.irfft(np.abs(fft.rfft(windows, 2 * size)) ** 2)
    longest, shortest = (round(ENVELOPE_RATE / hz) for hz in PULSE_RATES_HZ)
    # A repeat comes after the correlation has first fallen away.
    repeats = correlation * (np.minimum.accumulate(correlation, axis=1) < 0)
    return bool((repeats[:, shortest:longest].max(axis=1) > PERIODIC * correlation[:, 0]).any())
