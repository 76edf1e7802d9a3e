"""The best smooth path through a grid of evidence, by dynamic programming."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.voices.ridges import Grid

SILENT = -1


@dataclass(frozen=True)
class PathCosts:
    glide: float
    """The cost of each row that the path moves between two frames."""
    jump: float
    """The most that any move costs."""
    switch: float
    """The cost of starting or stopping."""


def best_path(evidence: Grid, costs: PathCosts) -> NDArray[np.intp]:
    """Each frame's row of `evidence` [row, frame], or SILENT, which earns nothing."""
    rows, frames = evidence.shape
    ramp = costs.glide * np.arange(rows)
    totals = np.array(evidence.T, np.float64, order="C")
    silences = [0.0] * frames
    totals[0] -= costs.switch
    for frame in range(1, frames):
        before = totals[frame - 1]
        best, silence = float(before.max()), silences[frame - 1]
        # A cost that grows in step with the distance needs only a running maximum from each end.
        upward = np.maximum.accumulate(before + ramp) - ramp
        either = np.maximum.accumulate((upward - ramp)[::-1])[::-1] + ramp
        totals[frame] += np.maximum(either, max(best - costs.jump, silence - costs.switch))
        silences[frame] = max(silence, best - costs.switch)

    moves = np.minimum(costs.glide * np.abs(np.arange(-rows, rows)), costs.jump)
    path, row = np.empty(frames, np.intp), SILENT
    for frame in range(frames - 1, -1, -1):
        if row == SILENT:
            options, silence = totals[frame] - costs.switch, silences[frame]
        else:
            options, silence = totals[frame] - moves[rows - row : 2 * rows - row], silences[frame] - costs.switch
        row = int(options.argmax())
        path[frame] = row = row if options[row] > silence else SILENT
    return path
