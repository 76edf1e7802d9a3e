"""Telling a tone that electronics made, such as a recorder's calibration, from a sound that came through water."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.detection.evidence import Evidence
from analysis.detection.whitening import BIN_HZ, BINS

HELD_FRAMES = 4
HELD_HZ, HELD_DB = 2.0, 1.2
"""A voice wavers, and its echoes beat with it, by more than this within a tenth of a second."""
ELECTRONIC_SHARE = 0.55
"""Of a box's evidence. Among 512 boxes round real orca calls the most was 0.31."""


def is_electronic(evidence: Evidence, call: slice) -> bool:
    """Whether a box is mostly tones that hold both their pitch and their level exactly."""
    cells, power = evidence.cells[call], evidence.power[call]
    if len(cells) < HELD_FRAMES:
        return False
    peaks = np.where(cells > 0, power, 0).argmax(axis=1).clip(1, BINS - 2)
    below, at, above = 10 * np.log10(np.take_along_axis(power, peaks[:, None] + [-1, 0, 1], axis=1)).T
    # The top of the parabola through each frame's loudest ridge.
    offsets = np.clip((below - above) / (2 * np.minimum(below - 2 * at + above, -1e-6)), -1, 1)
    hertz, decibels = (peaks + offsets) * BIN_HZ, at - (below - above) * offsets / 4
    pitch_swing, level_swing = (np.ptp(sliding_window_view(each, HELD_FRAMES), axis=1) for each in (hertz, decibels))
    held = np.convolve((pitch_swing < HELD_HZ) & (level_swing < HELD_DB), np.ones(HELD_FRAMES)) > 0
    return bool(cells[held].sum() > ELECTRONIC_SHARE * cells.sum())
