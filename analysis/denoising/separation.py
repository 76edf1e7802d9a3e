"""Resynthesis of a call's peaks and pulses, with a record of what each frame held."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.clip import Band, Clip, Samples
from analysis.denoising.background import background_power
from analysis.denoising.frames import HOP_S, Cells, Framing, Grid, hops, widened
from analysis.denoising.pulses import lasting_snr
from analysis.denoising.tonal import likely_peaks, tonal_probability

ACTIVITY = np.dtype([(field, np.float32) for field in ("tonal", "level", "direct", "low_hz", "high_hz")])
Activity: TypeAlias = NDArray[np.void]
"""For each frame: its likely peaks' summed probability; the power of its peaks and pulses over the background's, with
and without what could be an echo; and the frequencies that they reach."""

BLOCK_S = 12
MARGIN_S = 2
"""Long audio is worked through in blocks, each with this much of its neighbours, so memory stays bounded."""

RAISED, PULSED = 1.2, 2.0
"""Patches begin to be kept at the first lasting SNR. The second is beyond chance."""
ECHO_SHARE = 0.1
ECHO_S = 0.6
"""A cell could be an echo if its bin was ten times as strong within this time before."""
BAND_RANGE = 1e-3
"""A call's band holds the cells within 30 dB of their frame's clearest."""


def separate(clip: Clip, band: Band) -> tuple[Samples, Activity]:
    """What in the clip could be a call, and each frame's activity."""
    framing = Framing(clip.rate)
    hop, length = framing.hop, len(clip.samples)
    block, margin = round(BLOCK_S / HOP_S), round(MARGIN_S / HOP_S)
    sound = np.empty(length, np.float32)
    activity = np.empty(-(-length // hop), ACTIVITY)
    bounds = np.linspace(0, len(activity), -(-len(activity) // block) + 1).astype(int)
    for first, last in zip(bounds, bounds[1:], strict=False):
        lead = min(margin, first)
        block_sound, block_activity = _separate_block(
            clip.samples[(first - lead) * hop : (last + margin) * hop], framing, band
        )
        sound[first * hop : last * hop] = block_sound[lead * hop :][: (last - first) * hop]
        activity[first:last] = block_activity[lead:][: last - first]
    return sound, activity


def _separate_block(samples: Samples, framing: Framing, band: Band) -> tuple[Samples, Activity]:
    spectra = framing.analyse(samples)
    power = spectra.real**2 + spectra.imag**2
    snr = power / background_power(power)
    in_band = (framing.bin_hz >= band[0]) & (framing.bin_hz <= band[1])

    peaks = likely_peaks(tonal_probability(spectra, snr, framing.bin_hz, in_band))
    lasting = lasting_snr(snr)
    local = ndimage.uniform_filter(snr, 3)

    # A peak is resynthesised from its whole main lobe. The Wiener gain then removes the noise that lies under it.
    presence = np.maximum(widened(peaks > 0, 2, 2), np.clip((lasting - RAISED) / (PULSED - RAISED), 0, 1))
    gain = presence * np.maximum(1 - 1 / (0.7 * local + 0.3 * snr + 1e-6), 0) * in_band

    heard = (widened(peaks > 0, 0, 1) | (lasting > PULSED)) & in_band
    return framing.resynthesise(spectra * gain, len(samples)), _activity(peaks, heard, local, framing.bin_hz)


def _activity(peaks: Grid, heard: Cells, snr: Grid, bin_hz: Grid) -> Activity:
    excess = np.maximum(snr - 1, 0) * heard
    reach = hops(ECHO_S)
    before = ndimage.maximum_filter1d(excess, reach, axis=0, origin=reach // 2, mode="constant")
    clear = excess > np.maximum(BAND_RANGE * excess.max(axis=1, keepdims=True), 2)

    activity = np.empty(len(peaks), ACTIVITY)
    activity["tonal"] = peaks.sum(axis=1)
    activity["level"] = excess.sum(axis=1)
    activity["direct"] = (excess * (excess > ECHO_SHARE * before)).sum(axis=1)
    activity["low_hz"] = np.where(clear, bin_hz, np.inf).min(axis=1)
    activity["high_hz"] = (clear * bin_hz).max(axis=1)
    return activity
