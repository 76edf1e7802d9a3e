"""Finding the sound in which no orca could have been heard.

Silence and clipping show in the samples of each column of the overview, a quarter of a second long. Hum and a
recorder's own noise show in the levels of ten seconds of columns. Faintness alone is never a fault.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.clip import Samples

LOWEST_USABLE_RATE = 4000

# Of samples that equal the one before. The faintest live input moves its last bit more often than this allows.
_MOSTLY_STUCK = 0.9
# A stream that loses packets holds one value for some milliseconds at a time: for one of so many parts of a column.
_COLUMN_PARTS = 32
# RMS over peak. A sine has 0.71, and noise reaches this when a third of its samples are cut off.
_CLIPPED_RMS = 0.76
# A drifting offset has as high an RMS, but does not dwell at both rails.
_NEAR_RAIL, _SHARE_AT_EACH_RAIL = 0.9, 0.15
# A filter after the clipping, as in resampling, makes the rails ring. Most samples still lie this near to them.
_RINGING_RMS, _RINGING, _SHARE_AT_EACH_RINGING_RAIL = 0.5, 0.15, 0.25
# An idle input that flips between two values also looks like a square wave.
_LOWEST_RAIL = 0.01
# Sound between two faults must last as long as a call to be of use.
_SHORTEST_USABLE_S = 1.0

_WINDOW_S = 10
_FEWEST_COLUMNS = 16
# In dBFS/Hz: about -67 dBFS over the audible band, which is the most that a sound card gives with nothing plugged in.
_LOUDEST_SELF_NOISE_DB = -110
# Electronics' noise is white over the calls' three octaves, where the sea's falls by about 15 dB.
_FLAT_DB = 3
# The quartiles of a row of noise lie 1.6 dB apart. Those of a steady tone lie under half as far.
_STEADY_DB = 0.8
# Hum's share of all power: over a floor that is no more than self-noise, and over any floor.
_HUM_OVER_SELF_NOISE, _HUM_OVER_ANYTHING = 0.5, 0.95
# By the width of a band in rows, a rise that noise alone does not make. Hum crackles, so there it takes twice as much.
_EVENT_DB = {2: 6.5, 16: 3.0}
# A hydrophone that heard something so many windows away, over the same floor, was working in between.
_WITNESS_WINDOWS = 3
_SAME_FLOOR_DB = 3

Levels: TypeAlias = NDArray[np.float32]
"""Levels in dBFS/Hz, by column and row."""


class Fault(StrEnum):
    SILENCE = "silence"
    CLIPPING = "clipping"
    HUM = "hum"
    SELF_NOISE = "self-noise"
    LOW_RATE = "low rate"


@dataclass(frozen=True)
class FaultySpan:
    channel: int
    start_s: float
    end_s: float
    fault: Fault


@dataclass(frozen=True, eq=False)
class Grid:
    """The times and frequencies of a recording's columns and rows."""

    rate: int
    duration_s: float
    column_s: float
    row_hz: NDArray[np.floating]
    """The lower edge of each row."""


def sample_faults(columns: Samples) -> list[Fault | None]:
    """For each row of samples, whether it is digital silence or is mostly clipped, at full scale or below it."""
    low, high = columns.min(axis=1), columns.max(axis=1)
    faults: list[Fault | None] = []
    for samples, middle, peak in zip(columns, (high + low) / 2, (high - low) / 2, strict=True):
        if peak > _LOWEST_RAIL and _is_clipped(samples - middle, peak):
            faults.append(Fault.CLIPPING)
        elif _is_silent(samples):
            faults.append(Fault.SILENCE)
        else:
            faults.append(None)
    return faults


def _is_silent(samples: Samples) -> bool:
    """Whether nearly every sample repeats the one before, or dropouts take over half of the time."""
    stuck = samples[1:] == samples[:-1]
    if 2 * (count := np.count_nonzero(stuck)) <= len(stuck):
        return False
    dropped = sum(part.all() for part in np.array_split(stuck, _COLUMN_PARTS))
    return bool(count > _MOSTLY_STUCK * len(stuck) or 2 * dropped > _COLUMN_PARTS)


def _is_clipped(centred: Samples, peak: float) -> bool:
    # A lossy codec overshoots full scale, where its input was clipped. Floats far beyond it are on another scale.
    rail, count = min(peak, 1) if peak < 2 else peak, len(centred)
    rms = np.sqrt(np.einsum("i,i->", centred, centred) / count)
    if rms < _RINGING_RMS * rail:
        return False
    # An offset drives the sound against one rail alone.
    if 2 * (np.count_nonzero(centred == centred.max()) + np.count_nonzero(centred == centred.min())) > count:
        return True
    at_rails = np.count_nonzero(centred > _NEAR_RAIL * rail), np.count_nonzero(centred < -_NEAR_RAIL * rail)
    if rms >= _CLIPPED_RMS * rail and min(at_rails) > _SHARE_AT_EACH_RAIL * count:
        return True
    level = np.median(np.abs(centred))
    ringing = (np.count_nonzero(np.abs(centred - side) < _RINGING * level) for side in (level, -level))
    return bool(min(ringing) > _SHARE_AT_EACH_RINGING_RAIL * count)


def find_faults(
    channel: int, grid: Grid, levels: Callable[[int, int], Levels], in_samples: list[Fault | None]
) -> list[FaultySpan]:
    """One channel's unusable spans, in order.

    `levels(first, end)` gives a range of its columns, and `in_samples` has what `sample_faults` found in each.
    """
    if grid.rate < LOWEST_USABLE_RATE:
        return [FaultySpan(channel, 0, grid.duration_s, Fault.LOW_RATE)]
    count, faults = len(in_samples), list(in_samples)
    sounding = np.array([fault is None for fault in faults])
    # The outermost columns hold the click of the file's own edges.
    sounding[[0, -1]] = False
    edges = np.linspace(0, count, max(round(grid.duration_s / _WINDOW_S), 1) + 1).astype(int).tolist()
    windows = [_judge(levels(first, end)[sounding[first:end]], grid) for first, end in pairwise(edges)]
    for at, (first, end) in enumerate(pairwise(edges)):
        if windows[at].fault and not _has_sound_nearby(windows, at):
            faults[first:end] = [fault or windows[at].fault for fault in faults[first:end]]
    return _spans(channel, faults, grid)


@dataclass(frozen=True)
class _Window:
    floor_db: float = np.nan
    eventful: bool = False
    fault: Fault | None = None


def _judge(levels: Levels, grid: Grid) -> _Window:
    """What ten seconds of columns hold, taken by themselves."""
    if (count := len(levels)) < _FEWEST_COLUMNS:
        return _Window()
    lower, usual, upper = np.sort(levels, axis=0)[[count // 4, count // 2, 3 * count // 4]]
    hz, top_hz = grid.row_hz, 0.4 * grid.rate
    bands = np.searchsorted(hz, min(8000, top_hz) * np.geomspace(1 / 8, 1, 5))
    floors = [float(np.median(usual[first:end])) for first, end in pairwise(bands)]
    floor_db = float(np.mean(floors))
    power = 10 ** (usual.astype(np.float64) / 10) * np.diff(hz, append=grid.rate / 2 + hz[1])
    hum_share = power[upper - lower < _STEADY_DB].sum() / power.sum()
    rise = _greatest_rise((levels - usual)[:, (hz >= 300) & (hz < min(12_000, top_hz))])

    faint = floor_db < _LOUDEST_SELF_NOISE_DB
    if hum_share > (_HUM_OVER_SELF_NOISE if faint else _HUM_OVER_ANYTHING) and rise < 2:
        return _Window(floor_db, fault=Fault.HUM)
    if faint and max(floors) - min(floors) < _FLAT_DB and rise < 1:
        return _Window(floor_db, fault=Fault.SELF_NOISE)
    return _Window(floor_db, eventful=rise >= 1)


def _greatest_rise(above_usual: Levels) -> float:
    """How far any narrow or wide band ever stands above its usual level, where 1 is the least that is an event."""
    count, rows = above_usual.shape
    return max(
        float(above_usual[:, : rows // width * width].reshape(count, -1, width).mean(axis=2).max()) / event_db
        for width, event_db in _EVENT_DB.items()
    )


def _has_sound_nearby(windows: list[_Window], at: int) -> bool:
    """Whether something was heard nearby over the same floor. The step by which a hydrophone fails does not count."""
    return any(
        windows[near].eventful
        and all(
            abs(each.floor_db - windows[at].floor_db) < _SAME_FLOOR_DB for each in windows[max(near - 1, 0) : near + 2]
        )
        for near in range(max(at - _WITNESS_WINDOWS, 0), min(at + _WITNESS_WINDOWS + 1, len(windows)))
    )


def _spans(channel: int, faults: list[Fault | None], grid: Grid) -> list[FaultySpan]:
    spans: list[FaultySpan] = []
    for column, fault in enumerate(faults):
        if fault is None:
            continue
        start_s, end_s = column * grid.column_s, min((column + 1) * grid.column_s, grid.duration_s)
        if spans and start_s - spans[-1].end_s < _SHORTEST_USABLE_S:
            start_s = spans.pop().start_s if spans[-1].fault == fault else spans[-1].end_s
        spans.append(FaultySpan(channel, start_s, end_s, fault))
    return spans
