"""The encoder's opinion of each voice's pitch, on the tracker's finer grid."""

import numpy as np
from numpy.typing import NDArray

from analysis.encoder.levels import Frames
from analysis.encoder.network import FRAME_S
from analysis.voices.ridges import HOP_S, Grid

FOR_ITS_PITCH, AGAINST_OTHERS = 1.0, 0.6
"""The evidence where the encoder is sure of a voice: for its pitch, and against others."""
AGAINST_ANY = (0.3, 1.0)
"""The evidence against a voice where the encoder hears none: in a box where it never does, and where it surely does.

It knows calls, and not every sound that has a pitch, so clear ridges overrule it in a box where it finds nothing.
"""
FAMILIAR_FRAMES = 30


def pitch_chances(voice: Frames, grid_hz: NDArray[np.float64], scale_hz: NDArray[np.float64], frames: int) -> Grid:
    """By `[pitch, frame]`, the chance that a voice sounds, times each pitch's share of the likeliest's chance.

    `voice` is one of an `Encoding`, whose pitches are `grid_hz`.
    """
    chances = np.exp(voice[:, 1:]) * ((grid_hz >= scale_hz[0]) & (grid_hz <= scale_hz[-1]))
    chances = _interpolated(chances, np.arange(frames) * HOP_S / FRAME_S)
    chances = chances.sum(axis=1, keepdims=True) * np.sqrt(chances / (chances.max(axis=1, keepdims=True) + 1e-12))
    return _interpolated(chances.T, np.interp(np.log(scale_hz), np.log(grid_hz), np.arange(len(grid_hz))))


def evidence_of(chances: Grid) -> Grid:
    """What `pitch_chances` add to the evidence of the ridges."""
    sounding = chances.max(axis=0)
    against_any = np.interp(np.sort(sounding)[-FAMILIAR_FRAMES:].mean(), (0.5, 0.95), AGAINST_ANY)
    return np.asarray(FOR_ITS_PITCH * chances - AGAINST_OTHERS * (sounding - chances) - against_any * (1 - sounding))


def _interpolated(rows: Frames, places: NDArray[np.floating]) -> Frames:
    below = np.minimum(places.astype(int), len(rows) - 1)
    over = (places - below).astype(np.float32)[:, None]
    return np.asarray(rows[below] * (1 - over) + rows[np.minimum(below + 1, len(rows) - 1)] * over)
