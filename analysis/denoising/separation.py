"""Resynthesis of a call's peaks and pulses, block by block so that memory stays bounded."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from analysis.clip import Band, Clip, Samples
from analysis.denoising.activity import ACTIVITY, Activity, find_parts, measure_activity
from analysis.denoising.background import background_power
from analysis.denoising.frames import Framing, hops

BLOCK_S = 16
MARGIN_S = 2
"""How much of its neighbours each block is analysed with, so that a call that straddles two is whole in both."""
OWN_SHARE = 0.3
"""The share of a cell's SNR that is its own. The rest is its neighbourhood's, which keeps the gain from twinkling."""


def separate(clip: Clip, band: Band) -> tuple[Samples, Activity]:
    """What in the clip could be a call, and each frame's activity."""
    framing = Framing(clip.rate)
    hop, margin = framing.hop, hops(MARGIN_S)
    sound = np.empty_like(clip.samples)
    activity = np.empty(-(-len(sound) // hop), ACTIVITY)
    n_blocks = -(-len(activity) // hops(BLOCK_S))
    for first, last in pairwise(np.linspace(0, len(activity), n_blocks + 1).astype(int)):
        lead = min(margin, first)
        block = clip.samples[(first - lead) * hop : (last + margin) * hop]
        block_sound, block_activity = _separate_block(block, framing, band)
        sound[first * hop : last * hop] = block_sound[lead * hop :][: (last - first) * hop]
        activity[first:last] = block_activity[lead:][: last - first]
    return sound, activity


def _separate_block(samples: Samples, framing: Framing, band: Band) -> tuple[Samples, Activity]:
    spectra = framing.analyse(samples - samples.mean())
    power = spectra.real**2 + spectra.imag**2
    background = background_power(power)
    snr = power / background
    local_snr = ndimage.uniform_filter(snr, 3)
    parts = find_parts(spectra * background**-0.5, snr, framing, band)
    # The Wiener gain removes the noise that lies under what is kept.
    wiener = 1 - 1 / np.maximum(OWN_SHARE * snr + (1 - OWN_SHARE) * local_snr, 1)
    sound = framing.resynthesise(spectra * (parts.presence() * wiener), len(samples))
    return sound, measure_activity(parts, local_snr, framing.bin_hz)
