"""Ridges: the narrow lines, level or sloping, that a call's harmonics draw in a spectrogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.detection.whitening import Cells, Grid, frames, in_steps, per_frame, pooled

LOUDEST_CELL = 3.0
"""A cell counts no more than this, so that a ridge has to last, and a ringing knock cannot stand in for one."""
UNITS = 256
"""Strokes are summed as 16-bit integers, which is twice as quick."""
CELLS_AT_ONCE = 200_000
"""Few enough to stay in the processor's cache."""

TONE_STEP = 5
TONE_HEIGHT = 1.25
LONGEST_NOTE_S = 4.0
"""No whale holds one note for this long."""
GAP_COST = 8


@dataclass(frozen=True)
class Shape:
    """A kind of ridge, in frames and in columns of `bins` bins each."""

    bins: int
    length: int
    slopes: tuple[float, ...]
    flank: tuple[int, int]
    """How far to each side the ground that a ridge must rise above begins and ends, a power of 2 apart."""
    chance: float
    """The height that noise seldom reaches."""


SHAPES = (
    Shape(1, 11, (-1.1, -0.85, -0.6, -0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.85, 1.1), (2, 10), 0.75),
    Shape(3, 5, (-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3), (2, 6), 0.85),
    Shape(5, 5, (-4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4), (2, 6), 0.76),
)
"""A faint held note, a sweep of up to 8 kHz a second, and a blurred or steeper one."""


def loudness(relative: Grid, bins: int = 1) -> Grid:
    """Nearly power for what is faint, and nearly decibels for what is loud, in columns of several bins."""
    loud = 1 + (relative if bins == 1 else pooled(relative, bins))
    return np.log(loud, out=loud).clip(0, LOUDEST_CELL, out=loud)


def ridge_heights(loud: Grid, shape: Shape) -> Grid:
    """How far the best straight stroke through each cell stands above the higher of its two flanks."""
    reach = shape.length // 2
    side = round(reach * max(shape.slopes))
    above = np.pad(_above_ground(loud, shape), ((reach, reach), (side, side)))
    # With the rows laid end to end, each point of a stroke is one shift of the whole.
    width, cells = above.shape[1], above.ravel()
    strokes = [
        [(reach + lag) * width + side + round(slope * lag) for lag in range(-reach, reach + 1)]
        for slope in shape.slopes
    ]
    best = np.zeros(len(loud) * width, np.int16)
    inner = best[side : len(best) - side]
    for start in range(0, len(inner), CELLS_AT_ONCE):
        part = inner[start : start + CELLS_AT_ONCE]
        for first, *rest in strokes:
            total = cells[start + first : start + first + len(part)].copy()
            for shift in rest:
                total += cells[start + shift : start + shift + len(part)]
            np.maximum(part, total, out=part)
    return np.asarray(best.reshape(-1, width)[:, side:-side] / np.float32(UNITS * shape.length), np.float32)


def _above_ground(loud: Grid, shape: Shape) -> NDArray[np.int16]:
    near, far = shape.flank
    width, units = loud.shape[1], (loud * UNITS).astype(np.int16)
    sums = np.pad(units, ((1, 1), (far, far)), "symmetric")
    sums = sums[:-2] + sums[1:-1] + sums[2:]
    for doubling in range(int(np.log2(far - near))):
        sums = sums[:, 2**doubling :] + sums[:, : -(2**doubling)]
    lower, upper = sums[:, 1 : 1 + width], sums[:, far + near : far + near + width]
    return np.asarray(units - np.maximum(lower, upper) // (3 * (far - near)))


def tone_cells(relative: Grid) -> Cells:
    """The cells on and beside lines that go on for longer than a call, however they drift or fade."""
    sounding = in_steps(loudness(relative), TONE_STEP) > TONE_HEIGHT
    longest = frames(LONGEST_NOTE_S) // TONE_STEP
    forwards, backwards = np.hsplit(_run_lengths(np.hstack([sounding, sounding[::-1]]), longest), 2)
    tones = ndimage.maximum_filter(sounding & (forwards + backwards[::-1] > longest), (3, 5))
    return per_frame(tones, len(relative), TONE_STEP)


def _run_lengths(sounding: Cells, longest: int) -> NDArray[np.int8]:
    """For how many steps a line that moves a bin a step at most has sounded on reaching each cell."""
    gains = np.where(sounding, np.int8(1), np.int8(-GAP_COST))
    lengths = np.zeros((len(sounding) + 1, sounding.shape[1] + 2), np.int8)
    least, most = np.zeros_like(gains[0]), np.full_like(gains[0], longest)
    for last, gain, now in zip(lengths[:-1], gains, lengths[1:, 1:-1], strict=True):
        reached = np.maximum(np.maximum(last[:-2], last[2:]), last[1:-1]) + gain
        np.minimum(np.maximum(reached, least), most, out=now)
    return lengths[1:, 1:-1]
