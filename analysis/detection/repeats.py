"""What is heard round a box. Whales repeat a call loosely, and machinery repeats itself exactly."""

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


def traits(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    first = max(call.start - frames(REACH_S), 0)
    around = evidence.cells[first : call.stop + frames(REACH_S)]
    own = slice(call.start - first, call.stop - first)
    likenesses = [_best_repeats(np.sqrt(pooled(around, bins)), own) for bins in POOLED_BINS]
    others = around[: own.start].sum(axis=0) + around[own.stop :].sum(axis=0)
    bands = np.add.reduceat(others, BAND_STARTS) * FRAME_S
    lows = _low_notes(evidence.whitened[first : first + len(around), : LOW_STARTS[-1]])
    return np.hstack([*likenesses, np.sqrt(bands / (bands.sum() + 0.2)), lows])


def _low_notes(whitened: Grid) -> NDArray[np.float64]:
    """How much is sung or said nearby at pitches that draw no box."""
    held = np.minimum(np.minimum(whitened[2:], whitened[:-2]), whitened[1:-1])
    notes = np.log(np.maximum(held / NOTE_HEIGHT, 1)).sum(axis=0) / frames(REACH_S)
    return np.asarray(np.log(np.add.reduceat(notes, LOW_STARTS[:-1]) + 0.01), np.float64)


def _best_repeats(around: Grid, own: slice) -> list[float]:
    """The cosines between the box and the stretches most like it, none of which overlaps it or another."""
    length = own.stop - own.start
    products = around @ around[own].T
    down, across = products.strides
    sums = as_strided(products, (len(around) - length + 1, length), (down, down + across)).sum(axis=1)
    energies = np.convolve(np.einsum("ij,ij->i", around, around), np.ones(length), "valid") + 1e-3
    cosines = sums / np.sqrt(energies * energies[own.start])
    best, place = [], own.start
    for _ in range(REPEATS):
        cosines[max(place - length + 1, 0) : place + length] = 0
        place = int(cosines.argmax())
        best.append(float(cosines[place]))
    return best
