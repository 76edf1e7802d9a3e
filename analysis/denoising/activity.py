"""Which cells hold a call, and the summary of each frame that trimming works from."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.clip import Band
from analysis.denoising.frames import Cells, Framing, Grid, Spectra, bins, hops, widened
from analysis.denoising.pulses import (
    LONGEST_CLICK_INTERVAL_S,
    PATCH_HZ,
    PATCH_S,
    buzz_cells,
    click_train_frames,
    lasting_snr,
)
from analysis.denoising.tonal import likely_peaks, tonal_probability

ACTIVITY = np.dtype([(field, np.float32) for field in ("evidence", "level", "direct", "low_hz", "high_hz")])
Activity: TypeAlias = NDArray[np.void]
"""For each frame: the evidence that it is part of a call; the power of its peaks and pulses over the background's, with
and without what could be an echo; and the frequencies that they reach."""

VOICES_HZ = (500, 12_000)
"""The band in which every call sounds.

Waves and knocks come and go below, and echolocation above, so sound outside is kept only along with sound inside.
"""
CLEAR_PEAK = 0.25
"""The evidence that one clear peak gives. Loud pulses give the same if they are regular, and half if they are not."""
RAISED, PULSED, LOUD = 1.2, 2.0, 3.0
"""Lasting SNRs: where a patch begins to be kept, where it is beyond chance, and where it is beyond the sea's swells."""
ECHO_SHARE = 0.1
ECHO_S = 1.2
"""How far back an echo's source is sought. A cell could be an echo if its bin was ten times as strong then."""
BAND_RANGE = 1e-3
"""The faintest cell in a call's band, as a share of its frame's clearest: 30 dB under it."""


@dataclass(frozen=True, eq=False)
class Parts:
    """The cells of a call's peaks and buzzes, each cell's lasting SNR, and the frames of its click trains."""

    peaks: Cells
    buzz: Cells
    lasting: Grid
    in_train: Cells
    evidence: Grid
    in_band: Cells
    in_voices: Cells

    def heard(self) -> Cells:
        """The cells that surely belong to the sound."""
        return np.asarray((widened(self.peaks, 0, 1) | self.buzz | (self.lasting > PULSED)) & self.in_band)

    def presence(self) -> Grid:
        """How far each cell is kept, from 0 to 1. A peak is kept with its window's whole main lobe."""
        patches = np.clip((self.lasting - RAISED) / (PULSED - RAISED), 0, 1)
        voiced = ndimage.maximum_filter1d((self.heard() & self.in_voices).any(axis=1), 5)[:, None]
        allowed = np.where(voiced, self.in_band, self.in_voices)
        return np.asarray(np.maximum(widened(self.peaks, 2, 2) | self.buzz, patches) * allowed)


def find_parts(whitened: Spectra, snr: Grid, framing: Framing, band: Band) -> Parts:
    hz = framing.bin_hz
    in_band = (hz >= band[0]) & (hz <= band[1])
    # A box drawn round a very low or very high sound takes the limits with it.
    over_rumble = in_band & (hz > min(VOICES_HZ[0], band[1] / 4))
    in_voices = over_rumble & (hz < max(VOICES_HZ[1], 2 * band[0]))

    peaks = likely_peaks(tonal_probability(whitened, snr, hz, in_band))
    tonal = (peaks * in_voices).sum(axis=1)

    lasting = lasting_snr(np.where(over_rumble, snr, 1))
    loud = ((lasting > LOUD) & in_voices).sum(axis=1) > bins(PATCH_HZ)
    # Between resolved harmonics there is only noise, however regular the pulses are.
    buzz = buzz_cells(whitened * in_voices, lasting, framing) & (tonal < 2 * CLEAR_PEAK)[:, None]
    in_train = click_train_frames(snr * in_voices, hz, loud | (tonal > CLEAR_PEAK))
    lasting[in_train] = np.maximum(lasting[in_train], ndimage.uniform_filter1d(snr[in_train], bins(PATCH_HZ)))

    pulsed = np.where((loud & buzz.any(axis=1)) | in_train, CLEAR_PEAK, CLEAR_PEAK / 2 * _enclosed(loud))
    return Parts(peaks > 0, buzz, lasting, in_train, tonal + pulsed, in_band, in_voices)


def measure_activity(parts: Parts, snr: Grid, bin_hz: Grid) -> Activity:
    excess = np.maximum(snr - 1, 0) * parts.heard()
    voices = excess[:, parts.in_voices]
    before = ndimage.maximum_filter1d(voices, hops(ECHO_S), axis=0, origin=hops(ECHO_S) // 2, mode="constant")
    clear = excess > np.maximum(BAND_RANGE * excess.max(axis=1, keepdims=True), 2)

    activity = np.zeros(len(snr), ACTIVITY)
    activity["evidence"] = parts.evidence
    for field, power in (("level", voices), ("direct", voices * (voices > ECHO_SHARE * before))):
        level = power.sum(axis=1)
        # The pauses between a train's clicks are as much a part of it as the clicks.
        activity[field] = np.where(
            parts.in_train, ndimage.maximum_filter1d(level, hops(LONGEST_CLICK_INTERVAL_S)), level
        )
    activity["low_hz"] = np.where(clear, bin_hz, np.inf).min(axis=1)
    activity["high_hz"] = (clear * bin_hz).max(axis=1)
    return activity


def _enclosed(loud: Cells) -> Cells:
    """The loud frames with quiet on both sides. A rise that runs off an end of the clip may be a step in the gain."""
    joined = ndimage.maximum_filter1d(loud, 2 * hops(PATCH_S))
    return np.asarray(loud & ~np.logical_and.accumulate(joined) & ~np.logical_and.accumulate(joined[::-1])[::-1])
