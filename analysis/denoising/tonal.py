"""Spectral peaks and the probability that each is tonal (Ness, Lerch and Tzanetakis, section III-E).

All of it works on `snr`, the power over the background's, so that neither the sea's slope nor a boat's tones count.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.denoising.frames import OVERLAP, Cells, Grid, Spectra, bins, hops, widened
from analysis.denoising.masking import masking_threshold

UNDER_MAXIMUM = 1e-6
UNDER_ENERGY = 1e-5
OVER_SMOOTHED = 1.5
SMOOTHING_HZ = 700

FREQUENCY_TOLERANCE_BINS = 0.8
BACKGROUND_SPL = 1e3
"""The power at which the ear model hears the background: 30 dB in each bin."""
FULLY_AUDIBLE_DB = 12
STEADY_S = 0.08
SLOPES = (0, 0.2, 0.45, 0.75, 1.1, 1.5, 2, 2.6)
"""The slopes along which peaks are smoothed, in bins per frame, up or down. 1 is 7 kHz a second."""
SPORADIC, STEADY = 1.1, 2.1
"""The smoothed peak spectrogram's amplitude at a typical peak of noise, and at one that noise hardly ever makes."""

LIKELY = 0.72
"""The probability from which a peak is likely to be tonal. One candidate in a hundred reaches it in plain noise."""
LEAST_RIDGE = 1.0
"""The summed probability over `LIKELY` that linked peaks need: 25 ms of a clear tone, or more of a faint one."""


def tonal_probability(spectra: Spectra, snr: Grid, bin_hz: Grid, in_range: Cells) -> Grid:
    """The probability that each candidate peak is tonal, and 0 elsewhere."""
    smoothed = _smoothed(snr)
    frames, peaks = np.nonzero(_candidates(snr, smoothed) & in_range)
    threshold = masking_threshold(snr * BACKGROUND_SPL, bin_hz)[frames, peaks] / BACKGROUND_SPL
    audibility = np.clip(10 * np.log10(snr[frames, peaks] / threshold) / FULLY_AUDIBLE_DB, 0, 1)
    steadiness = np.clip((_steadiness(snr / smoothed)[frames, peaks] - SPORADIC) / (STEADY - SPORADIC), 0, 1)
    probability = np.zeros_like(snr)
    probability[frames, peaks] = (_frequency_agreement(spectra, frames, peaks) + audibility + steadiness) / 3
    return probability


def likely_peaks(probability: Grid) -> Grid:
    """The probability over `LIKELY` of each peak that links up with others into a ridge, and 0 elsewhere."""
    margin = np.maximum(probability - LIKELY, 0)
    ridges, _ = ndimage.label(widened(margin > 0, 1, 1))
    peaks = np.nonzero(margin)
    margin[peaks] *= (np.bincount(ridges[peaks], margin[peaks]) >= LEAST_RIDGE)[ridges[peaks]]
    return np.asarray(margin)


def _smoothed(snr: Grid) -> Grid:
    """The spectrum between the harmonics. A geometric mean hardly feels them; in noise it is 0.56 of the mean."""
    mean_log = ndimage.uniform_filter1d(np.log(snr + 1e-3), bins(SMOOTHING_HZ), axis=1)
    return np.asarray(np.maximum(np.exp(mean_log) / 0.56, 1))


def _candidates(snr: Grid, smoothed: Grid) -> Cells:
    """The largest of every three neighbouring bins, where it passes the paper's three thresholds."""
    least = np.maximum(UNDER_MAXIMUM * snr.max(axis=1), UNDER_ENERGY * snr.sum(axis=1))
    candidates = snr > np.maximum(OVER_SMOOTHED * smoothed, least[:, None])
    candidates[:, 1:-1] &= (snr[:, 1:-1] > snr[:, :-2]) & (snr[:, 1:-1] >= snr[:, 2:])
    candidates[:, [0, -1]] = False
    return np.asarray(candidates)


def _frequency_agreement(spectra: Spectra, frames: NDArray[np.intp], peaks: NDArray[np.intp]) -> Grid:
    """A Gaussian of the distance from the bin to the instantaneous frequency: the phase's advance from hop to hop."""
    before, here, after = (spectra[np.clip(frames + step, 0, len(spectra) - 1), peaks] for step in (-1, 0, 1))
    advance = here * before.conj() + after * here.conj()
    bin_advance = np.exp(2j * np.pi * peaks / OVERLAP)
    distance_bins = np.angle(advance / bin_advance) * OVERLAP / (2 * np.pi)
    return np.asarray(np.exp(-0.5 * (distance_bins / FREQUENCY_TOLERANCE_BINS) ** 2), np.float32)


def _steadiness(prominence: Grid) -> Grid:
    """The peak spectrogram smoothed over time, along whichever slope gives most: harmonics sweep."""
    amplitude = np.sqrt(np.minimum(prominence, 9))  # Capped, so one loud frame cannot pass for a ridge.
    reach = hops(STEADY_S) // 2
    rise = round(max(SLOPES) * reach)
    padded = np.pad(amplitude, ((reach, reach), (rise, rise)), constant_values=0.9)
    n_frames, n_bins = amplitude.shape
    offsets = range(-reach, reach + 1, 2)  # Neighbouring frames overlap too much to add anything.
    best = np.zeros_like(amplitude)
    for slope in {sign * slope for slope in SLOPES for sign in (1, -1)}:
        total = np.zeros_like(amplitude)
        for offset in offsets:
            total += padded[reach + offset :, rise + round(slope * offset) :][:n_frames, :n_bins]
        np.maximum(best, total, out=best)
    return np.asarray(best / len(offsets), np.float32)
