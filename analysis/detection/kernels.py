"""The detector's inner loops, compiled. They are imported where they are called, to keep numba out of the web process.

Indexes are unsigned, or slices are taken first, since a possibly negative index keeps a loop out of vector lanes.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.detection.whitening import Cells, Grid

CELLS_AT_ONCE = 4096
"""How many cells are worked on together: few enough to stay in the processor's first cache."""


@numba.njit(cache=True)
def above_ground(units: NDArray[np.int16], near: int, far: int, above: NDArray[np.int16], top: int, left: int) -> None:
    """Write each cell less the mean of the higher flank, over three frames, into `above` from a corner on."""
    frames, width = units.shape
    three, flanks = np.empty(width + 2 * far, np.int16), np.empty(width + far + near, np.int16)
    middle, lower, upper = three[far:], flanks[1:], flanks[far + near :]
    share = np.float32(1 / (3 * (far - near)))
    for frame in range(frames):
        before, now, after = units[max(frame - 1, 0)], units[frame], units[min(frame + 1, frames - 1)]
        for column in range(width):
            middle[column] = before[column] + now[column] + after[column]
        for column in range(far):
            three[far - 1 - column], middle[width + column] = middle[column], middle[width - 1 - column]
        flanks[:] = 0
        for shift in range(far - near):
            shifted = three[shift:]
            for column in range(len(flanks)):
                flanks[column] += shifted[column]
        row = above[top + frame, left:]
        for column in range(width):
            # Exactly the floor of the quotient, without an integer division.
            ground = (np.float32(max(lower[column], upper[column])) + np.float32(0.5)) * share
            row[column] = now[column] - np.int32(ground)


@numba.njit(cache=True)
def best_strokes(cells: NDArray[np.int16], strokes: tuple[tuple[int, ...], ...], best: NDArray[np.int16]) -> None:
    """Raise each of `best` to the greatest sum of the cells that lie a stroke's shifts further on."""
    for start in range(0, len(best), CELLS_AT_ONCE):
        part, ahead = best[start : start + CELLS_AT_ONCE], cells[start:]
        for stroke in strokes:
            for cell in range(len(part)):
                total = np.int16(0)
                for point in range(len(stroke)):
                    total = np.int16(total + ahead[np.uint64(stroke[point]) + np.uint64(cell)])
                part[cell] = max(part[cell], total)


@numba.njit(cache=True)
def run_lengths(sounding: Cells, longest: int, gap_cost: int) -> NDArray[np.int8]:
    """For how many steps a line that moves a bin a step at most has sounded on reaching each cell."""
    steps, width = sounding.shape
    lengths = np.zeros((steps + 1, width + 2), np.int8)
    for step in range(steps):
        last, now, heard = lengths[step], lengths[step + 1], sounding[step]
        for column in range(width):
            reached = max(last[column], last[column + 1], last[column + 2]) + (1 if heard[column] else -gap_cost)
            now[column + 1] = min(max(reached, 0), longest)
    return lengths[1:, 1:-1]


@numba.njit(cache=True, fastmath=True)
def ranked_in_windows(steps: Grid, length: int, rank: int) -> Grid:
    """Each column's value of that rank, from 0 for the least, in every second window of so many rows."""
    ranked = np.empty(((len(steps) - length) // 2 + 1, steps.shape[1]), np.float32)
    least = np.empty((rank + 1, steps.shape[1]), np.float32)
    for window in range(len(ranked)):
        least[:] = np.finfo(np.float32).max
        for row in range(length):
            passed = steps[2 * window + row].copy()
            for place in range(min(row, rank) + 1):
                kept = least[place]
                for column in range(len(kept)):
                    kept[column], passed[column] = min(kept[column], passed[column]), max(kept[column], passed[column])
        ranked[window] = least[rank]
    return ranked


@numba.njit(cache=True, error_model="numpy")
def whiten(relative: Grid, steady: Grid, step: int, tones: Cells, tone_step: int, power: Grid, fall: float) -> None:
    """Divide by the steady part, and level what stands out on a tone or has lost all but `fall` in two frames."""
    one, ringing_fall = np.float32(1), np.float32(fall)
    for frame in range(len(relative)):
        row, lasting = relative[frame], steady[min(frame // step, len(steady) - 1)]
        on_tone = tones[min(frame // tone_step, len(tones) - 1)]
        now, last, earlier = power[frame], power[max(frame - 1, 0)], power[max(frame - 2, 0)]
        for column in range(len(row)):
            level = row[column] / lasting[column]
            ringing = (frame >= 2) & (now[column] < ringing_fall * max(last[column], earlier[column]))
            row[column] = level - (level - one) if (on_tone[column] | ringing) & (level > one) else level
