"""Cutting a stream of evidence into calls."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from analysis.clip import Band
from analysis.detection.evidence import HZ, Evidence
from analysis.detection.whitening import FRAME_S, frames

FAINTEST = 0.08
"""The evidence in a frame that counts as part of a call."""
LONGEST_PAUSE_S = 0.25
SHORTEST_S = 0.09
LONGEST_S = 4.0
"""The longest box. Whales that call over each other for longer get several."""
SHORTEST_PART_S = 0.45
PARTING_DIPS = ((1.5, 2.5, LONGEST_S), (0.1, 0.25, 0.6))
"""Lengths of a sound in seconds, and the dip that parts one of each length, as a share of the peaks on both sides."""
ONE_CALL_S, LESSER_PART = 2.2, 0.2
"""The length of one call, and the share of its evidence under which a part is that call's opening or close."""
TAIL = 0.004
"""The share of a call's evidence that is left off each end, which is mostly echo."""
CLEAR = 0.3
"""The evidence that shows that a sound is a call.

Less only shows how far one reaches: a passing boat's noise is striped by its own reflections, and makes many faint
ridges.
"""
BLOW_FRAMES = 2
"""How many of the strongest frames are left out, since one blow could fill them."""
EVEN_ODDS = 0.13
"""The clear evidence, summed over seconds, whose salience is a half."""
BAND_SHARE = (0.005, 0.995)
BAND_MARGIN_HZ = 200


def find_calls(evidence: Evidence) -> Iterator[slice]:
    """The frames of each call."""
    strength = evidence.cells.sum(axis=1)
    smooth = ndimage.uniform_filter1d(strength, 5)
    sounding = np.flatnonzero(strength > FAINTEST)
    for run in np.split(sounding, np.flatnonzero(np.diff(sounding) > frames(LONGEST_PAUSE_S)) + 1):
        if len(run) >= frames(SHORTEST_S):
            for start, end in _parts(smooth, run[0], run[-1] + 1):
                part = strength[start:end]
                share = np.cumsum(part) / (part.sum() + 1e-9)
                kept = start + np.flatnonzero((part > FAINTEST) & (share > TAIL) & (share < 1 - TAIL))
                if len(kept) >= frames(SHORTEST_S):
                    yield slice(int(kept[0]), int(kept[-1]) + 1)


def _parts(smooth: NDArray[np.float32], start: int, end: int) -> Iterator[tuple[int, int]]:
    if cut := _cut(smooth[start:end]):
        yield from _parts(smooth, start, start + cut)
        yield from _parts(smooth, start + cut, end)
    else:
        yield start, end


def _cut(run: NDArray[np.float32]) -> int | None:
    """The frame at which one call ends and another begins, if one does."""
    least, duration_s = frames(SHORTEST_PART_S), len(run) * FRAME_S
    if len(run) <= 2 * least:
        return None
    peaks = np.minimum(np.maximum.accumulate(run), np.maximum.accumulate(run[::-1])[::-1])
    depths = ((run + FAINTEST) / (peaks + FAINTEST))[least:-least]
    cut = least + int(depths.argmin())
    one_call = duration_s < ONE_CALL_S and min(run[:cut].sum(), run[cut:].sum()) < LESSER_PART * run.sum()
    parted = depths.min() < np.interp(duration_s, *PARTING_DIPS) and not one_call
    return cut if parted or duration_s > LONGEST_S else None


def salience(evidence: Evidence, call: slice) -> float:
    clear = np.sort(np.maximum(evidence.cells[call] - CLEAR, 0).sum(axis=1))[:-BLOW_FRAMES]
    odds = (float(clear.sum()) * FRAME_S / EVEN_ODDS) ** 0.5
    return float(odds / (1 + odds))


def band(evidence: Evidence, call: slice, source_rate: int) -> Band:
    share = np.cumsum(evidence.cells[call].sum(axis=0))
    low_hz, high_hz = HZ[np.searchsorted(share, share[-1] * np.array(BAND_SHARE, np.float32))]
    return round(low_hz - BAND_MARGIN_HZ), min(round(high_hz + BAND_MARGIN_HZ), source_rate // 2)
