"""Ridges: the narrow lines, level or sloping, that a call's harmonics draw in a spectrogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.detection.whitening import Cells, Grid, frames, in_steps, pooled

LOUDEST_CELL = 3.0
"""The most that a cell counts, so that a ridge has to last, and a ringing knock cannot stand in for one."""
UNITS = 256
"""The scale at which strokes are summed as 16-bit integers, which is twice as quick."""

TONE_STEP = 5
TONE_HEIGHT = 1.25
LONGEST_NOTE_S = 4.0
"""The length from which a line is a tone. No whale holds one note for this long."""
GAP_COST = 8


@dataclass(frozen=True)
class RidgeShape:
    """A kind of ridge, in frames and in columns of `bins` bins each."""

    bins: int
    length: int
    slopes: tuple[float, ...]
    flank: tuple[int, int]
    """How far to each side the ground that a ridge must rise above begins and ends."""
    chance: float
    """The height that noise seldom reaches."""


SHAPES = (
    RidgeShape(1, 11, (-1.1, -0.85, -0.6, -0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.85, 1.1), (2, 10), 0.75),
    RidgeShape(3, 5, (-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3), (2, 6), 0.85),
    RidgeShape(5, 5, (-4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4), (2, 6), 0.76),
)
"""A faint held note, a sweep of up to 8 kHz a second, and a blurred or steeper one."""


def loudness(relative: Grid, bins: int = 1) -> Grid:
    """Loudness in columns of several bins: nearly power for what is faint, and nearly decibels for what is loud."""
    loud = 1 + (relative if bins == 1 else pooled(relative, bins))
    return np.log(loud, out=loud).clip(0, LOUDEST_CELL, out=loud)


def ridge_heights(
    relative: Grid, shape: RidgeShape, lowest: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]:
    """How far the best straight stroke through a cell stands above the higher of its two flanks, as a share of chance.

    Gives the frames, columns and heights of the few cells that pass `lowest`.
    """
    from analysis.detection import kernels

    units = np.empty((len(relative), relative.shape[1] // shape.bins), np.int16)
    np.multiply(loudness(relative, shape.bins), UNITS, out=units, casting="unsafe")
    reach = shape.length // 2
    side = round(reach * max(shape.slopes))
    width = units.shape[1] + 2 * side
    above = np.zeros((len(units) + 2 * reach, width), np.int16)
    kernels.above_ground(units, *shape.flank, above, reach, side)
    # With the rows laid end to end, each point of a stroke is one shift of the whole.
    strokes = tuple(
        tuple((reach + lag) * width + side + round(slope * lag) for lag in range(-reach, reach + 1))
        for slope in shape.slopes
    )
    best = np.zeros(len(units) * width, np.int16)
    kernels.best_strokes(above.ravel(), strokes, best[side:-side])
    full = UNITS * shape.length
    cells = np.flatnonzero(best >= int(lowest * shape.chance * full))
    times, places = np.divmod(cells - side, width)
    heights = best[cells] / np.float32(full) / shape.chance
    kept = (heights > lowest) & (places < units.shape[1])
    return times[kept], places[kept], heights[kept]


def tone_cells(relative: Grid) -> Cells:
    """For each `TONE_STEP`, the cells on and beside lines that outlast a call, however they drift or fade."""
    from analysis.detection.kernels import run_lengths

    sounding = in_steps(loudness(relative), TONE_STEP) > TONE_HEIGHT
    longest = frames(LONGEST_NOTE_S) // TONE_STEP
    forwards, backwards = (run_lengths(each, longest, GAP_COST) for each in (sounding, sounding[::-1].copy()))
    return np.asarray(ndimage.maximum_filter(sounding & (forwards + backwards[::-1] > longest), (3, 5)))
