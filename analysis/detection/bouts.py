"""The bout that a box lies in. A singer repeats its units at a steady pace, with short pauses; orcas call unevenly."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.detection.boxes import FAINTEST
from analysis.detection.evidence import Evidence
from analysis.detection.repeats import best_repeats, low_notes
from analysis.detection.whitening import FRAME_S, Grid, frames, pooled

COUNT = 13
REACH_S = 20.0
POOLED_BINS, REPEATS = 6, 6
PACES_S = (0.4, 1.2, 3.0, 8.0)
"""The edges of the ranges in which a steady pace is looked for: whoops and barks, then units, then short phrases."""
SHORTEST_BOUT_S = 4.0
"""Added to the length heard, so that a clip which is all one call does not pass for song."""


def traits(evidence: Evidence, call: slice) -> NDArray[np.float64]:
    """The box's `COUNT` traits, from what is heard within `REACH_S` of it."""
    heard = slice(max(call.start - frames(REACH_S), 0), call.stop + frames(REACH_S))
    cells = pooled(evidence.cells[heard], POOLED_BINS)
    own = slice(call.start - heard.start, call.stop - heard.start)
    strength, length = POOLED_BINS * cells.sum(axis=1), len(cells) + frames(SHORTEST_BOUT_S)
    sounding = strength > FAINTEST
    duty = (sounding.sum() - sounding[own].sum()) / length
    repeats = best_repeats(np.sqrt(cells), own, REPEATS)
    likenesses = [repeat.likeness for repeat in repeats]
    parts = (
        [np.sqrt(duty)],
        _paces(strength),
        likenesses[:2] + likenesses[3::2],
        _evenness(own.start, [repeat.frame for repeat in repeats[:3]], likenesses[2]),
        np.log(low_notes(evidence.whitened[heard]) / length + 0.01),
    )
    return np.hstack(parts, dtype=np.float64)


def _paces(strength: Grid) -> list[float]:
    """How far the envelope's autocorrelation rises again after it has fallen, in each range of `PACES_S`."""
    envelope = ndimage.uniform_filter1d(np.sqrt(strength), 5)
    size = fft.next_fast_len(len(envelope) + frames(PACES_S[-1]), real=True)
    products = fft.irfft(np.abs(fft.rfft(envelope - envelope.mean(), size)) ** 2, size)[: frames(PACES_S[-1])]
    rises = (products - np.minimum.accumulate(products).clip(0)).clip(0) / (products[0] + 1e-6)
    return list(np.maximum.reduceat(rises, [frames(pace_s) for pace_s in PACES_S[:-1]]))


def _evenness(start: int, repeats: list[int], likeness: float) -> list[float]:
    """How evenly, and how closely, the box and its best repeats follow each other. Both are 0 if it has none."""
    gaps_s = np.diff(np.sort([start, *repeats])) * FRAME_S + FRAME_S
    return [likeness * gaps_s.min() / np.median(gaps_s), likeness / np.sqrt(1 + np.median(gaps_s))]
