"""From periodicity curves to one smooth track: Boersma's path through each frame's best candidates."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.pitch.periodicity import LAG_RATE, Curves

CANDIDATES = 12


@dataclass(frozen=True)
class Costs:
    """What the path weighs against a frame's periodicity."""

    voicing_threshold: float
    octave: float
    """The cost per octave down: a sound that repeats after one period also repeats after two."""
    jump: float
    """The cost per octave between neighbouring frames."""
    switch: float
    """The cost of starting or stopping."""


def candidates(
    curves: Curves, min_hz: float, max_hz: float, octave_cost: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The frequencies and heights of each frame's best peaks, interpolated between lags."""
    before, here, after = curves[:, :-2], curves[:, 1:-1], curves[:, 2:]
    lags = np.arange(1, curves.shape[1] - 1)
    in_range = (lags >= LAG_RATE / max_hz - 0.5) & (lags <= LAG_RATE / min_hz + 0.5)
    heights = np.where((here > before) & (here >= after) & in_range, here, -1)
    merit = heights - (octave_cost * np.log2(lags)).astype(np.float32)
    best = np.argsort(-merit, axis=1)[:, :CANDIDATES]
    left, top, right = (np.take_along_axis(side, best, 1).astype(np.float64) for side in (before, here, after))
    offset = np.clip(0.5 * (left - right) / np.minimum(left - 2 * top + right, -1e-9), -0.5, 0.5)
    return LAG_RATE / (lags[best] + offset), np.take_along_axis(heights, best, 1).astype(np.float64)


@numba.njit(cache=True)
def best_path(
    octaves: NDArray[np.float64], merit: NDArray[np.float64], silence: NDArray[np.float64], jump: float, switch: float
) -> NDArray[np.int64]:
    """For each frame the chosen candidate, or the number of candidates where the frame is unvoiced."""
    frames, unvoiced = merit.shape
    total = np.zeros((frames + 1, unvoiced + 1))
    total[0, :unvoiced] = -switch
    came_from = np.zeros((frames, unvoiced + 1), np.int64)
    for frame in range(frames):
        for state in range(unvoiced + 1):
            best = -np.inf
            for previous in range(unvoiced + 1):
                if state == unvoiced or previous == unvoiced:
                    cost = 0.0 if state == previous else switch
                else:
                    cost = jump * abs(octaves[frame, state] - octaves[max(frame - 1, 0), previous])
                if total[frame, previous] - cost > best:
                    best, came_from[frame, state] = total[frame, previous] - cost, previous
            total[frame + 1, state] = best + (silence[frame] if state == unvoiced else merit[frame, state])
    path = np.empty(frames, np.int64)
    state = int(np.argmax(total[frames]))
    for frame in range(frames - 1, -1, -1):
        path[frame] = state
        state = came_from[frame, state]
    return path
