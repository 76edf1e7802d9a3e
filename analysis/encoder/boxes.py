"""Run the encoder on a box in a clip."""

import numpy as np

from analysis.clip import Band, Clip, Span
from analysis.encoder.levels import HOP_S, RATE, background_of, decibels_above, short_time_spectra
from analysis.encoder.network import FRAME_S, Encoding, encode

BACKGROUND_CONTEXT_S = 1.5
SHORTEST_BOX_S = 0.05
MARGIN_FRAMES = 6
"""The network also hears this much on each side of a box."""


def encode_box(clip: Clip, box: Span | None = None, band: Band | None = None) -> Encoding | None:
    """Encode what lies in `box` and `band`, or give None for a box that is silent or too short.

    Frame `n` is centred `n * FRAME_S` after the box's start. What else `clip` holds is used to measure the background.
    """
    start_s, end_s = np.clip(box or (0, np.inf), 0, clip.duration_s).tolist()
    if end_s - start_s < SHORTEST_BOX_S or np.ptp(clip.between(start_s, end_s).samples) == 0:
        return None
    lead_frames, box_frames = int(min(start_s, BACKGROUND_CONTEXT_S) / FRAME_S), round((end_s - start_s) / FRAME_S)
    around = clip.between(start_s - lead_frames * FRAME_S, end_s + BACKGROUND_CONTEXT_S)
    finite = np.nan_to_num(around.samples, posinf=0, neginf=0)
    centred = finite - finite.mean()
    samples = Clip(centred / max(np.abs(centred).max(), 1e-30), clip.rate).resampled(RATE).samples
    power = np.abs(short_time_spectra(samples)) ** 2

    margin = min(lead_frames, MARGIN_FRAMES)
    heard = power[2 * (lead_frames - margin) : 2 * (lead_frames + box_frames + MARGIN_FRAMES)]
    hops = slice(2 * margin, 2 * margin + round((end_s - start_s) / HOP_S))
    return encode(decibels_above(heard, background_of(power), band, hops))[margin : margin + box_frames]
