"""Telling a tone that electronics made, such as a recorder's calibration, from a sound that came through water."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.detection.evidence import Evidence
from analysis.detection.whitening import BIN_HZ, BINS


class Steadiness(NamedTuple):
    """The most that a tone's pitch and level may swing over so many frames."""

    frames: int
    hertz: float
    decibels: float


HELD = (Steadiness(3, 2.0, 2.0), Steadiness(8, 5.0, 4.0))
"""The limits within which a tone is electronic.

A voice wavers, and its echoes beat with it, by more. Noise shakes a faint tone, which shows by lasting longer.
"""
ELECTRONIC_SHARE = 0.5
"""The share of a box's evidence that makes it electronic. Among 518 boxes round real orca calls the most was 0.31."""


def is_electronic(evidence: Evidence, call: slice) -> bool:
    """Whether a box is mostly tones that hold both their pitch and their level exactly."""
    cells, power = evidence.cells[call], evidence.power[call]
    peaks = np.where(cells > 0, power, 0).argmax(axis=1).clip(1, BINS - 2)
    below, at, above = 10 * np.log10(np.take_along_axis(power, peaks[:, None] + [-1, 0, 1], axis=1)).T
    # The top of the parabola through each frame's loudest ridge.
    offsets = np.clip((below - above) / (2 * np.minimum(below - 2 * at + above, -1e-6)), -1, 1)
    hertz, decibels = (peaks + offsets) * BIN_HZ, at - (below - above) * offsets / 4
    held = np.zeros(len(cells), bool)
    for limit in (limit for limit in HELD if limit.frames <= len(cells)):
        pitch_swing, level_swing = (np.ptp(sliding_window_view(x, limit.frames), axis=1) for x in (hertz, decibels))
        held |= np.convolve((pitch_swing < limit.hertz) & (level_swing < limit.decibels), np.ones(limit.frames)) > 0
    return bool(cells[held].sum() > ELECTRONIC_SHARE * cells.sum())
