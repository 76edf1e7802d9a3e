"""What is heard round a box. Whales repeat a call loosely, and machinery repeats itself exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from analysis.detection.evidence import HZ, Evidence
from analysis.detection.whitening import FRAME_S, Grid, frames, pooled

REACH_S = 5.0
REPEATS = 3
POOLED_BINS = (2, 12)
"""The widths of columns. An exact repeat matches in narrow ones, and one at a slightly different pitch in wide."""
BAND_STARTS = np.searchsorted(HZ, (0, 800, 1500, 3000, 5500))
LOW_STARTS = np.searchsorted(HZ, (100, 250, 450, 700))
NOTE_HEIGHT = 3.0


@dataclass(frozen=True)
class Repeat:
    frame: int
    likeness: float
    """Its cosine with the box."""


def traits(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    first = max(call.start - frames(REACH_S), 0)
    around = evidence.cells[first : call.stop + frames(REACH_S)]
    own = slice(call.start - first, call.stop - first)
    likenesses = [
        each.likeness for bins in POOLED_BINS for each in best_repeats(np.sqrt(pooled(around, bins)), own, REPEATS)
    ]
    others = around[: own.start].sum(axis=0) + around[own.stop :].sum(axis=0)
    bands = np.add.reduceat(others, BAND_STARTS) * FRAME_S
    lows = np.log(low_notes(evidence.whitened[first : first + len(around)]) / frames(REACH_S) + 0.01)
    return np.hstack([likenesses, np.sqrt(bands / (bands.sum() + 0.2)), lows])


def low_notes(whitened: Grid) -> NDArray[np.float64]:
    """How much is sung or said, in all, in each of three bands of pitches that draw no box."""
    lows = whitened[:, : LOW_STARTS[-1]]
    held = np.minimum(np.minimum(lows[2:], lows[:-2]), lows[1:-1])
    notes = np.log(np.maximum(held / NOTE_HEIGHT, 1)).sum(axis=0)
    return np.asarray(np.add.reduceat(notes, LOW_STARTS[:-1]), np.float64)


def best_repeats(around: Grid, own: slice, count: int) -> list[Repeat]:
    """The stretches most like the box, best first, none of which overlaps it or another."""
    length = own.stop - own.start
    products = around @ around[own].T
    down, across = products.strides
    sums = as_strided(products, (len(around) - length + 1, length), (down, down + across)).sum(axis=1)
    energies = np.convolve(np.einsum("ij,ij->i", around, around), np.ones(length), "valid") + 1e-3
    cosines = sums / np.sqrt(energies * energies[own.start])
    best, place = [], own.start
    for _ in range(count):
        cosines[max(place - length + 1, 0) : place + length] = 0
        place = int(cosines.argmax())
        best.append(Repeat(place, float(cosines[place])))
    return best
