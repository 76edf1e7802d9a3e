"""Any view of a recording as 8-bit levels, from its audio or from its overview.

Every pixel depends only on its own place in the recording, so that views which adjoin have no seam.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from analysis.clip import Samples
from analysis.spectrogram.overview import BACKGROUND_STEP, DB_PER_STEP, TIER_FACTOR, Geometry, Summary
from analysis.spectrogram.spectra import AVERAGED_FRAMES, Analyser, decibels, noise_db
from analysis.spectrogram.view import BACKGROUND_LEVEL, DB_PER_LEVEL, View, default_window_s

Levels: TypeAlias = NDArray[np.uint8]
ReadFrames: TypeAlias = Callable[[int, int], Samples]

# About a second of work. A view that would take more is drawn from the overview.
_MOST_SAMPLES = 80_000_000
_BATCH_SAMPLES = 1 << 18
# Cubic interpolation looks two cells to either side.
_MARGIN = 3


@dataclass(frozen=True, eq=False)
class _Grid:
    """Levels by time and frequency. The first cell begins at `start_s`, and is centred on `first_bin`."""

    levels: Levels
    start_s: float
    step_s: float
    first_bin: int
    bin_hz: float


def draw(view: View, summary: Summary, read: ReadFrames, tiers: Callable[[Geometry], list[Levels]]) -> Levels:
    """A view's levels, rows by columns, highest frequency first.

    What lies past the end, or above half the rate, is 0.
    """
    picture = np.zeros((view.height, view.width), np.uint8)
    # The tolerance keeps rounding from adding a pixel where the audio ends exactly on an edge.
    width = min(math.ceil((summary.frames / summary.rate - view.start_s) / view.column_s - 1e-6), view.width)
    height = min(math.ceil((summary.rate / 2 - view.low_hz) / view.row_hz - 1e-6), view.height)
    if width <= 0 or height <= 0:
        return picture
    end_s, high_hz = view.start_s + width * view.column_s, view.low_hz + height * view.row_hz
    inside = replace(view, end_s=end_s, high_hz=high_hz, width=width, height=height)

    geometry, frames = Geometry(summary.rate), _Frames(inside, summary)
    finer_than_overview = view.window_s > 2 * default_window_s(summary.rate)
    overview_will_do = view.column_s >= geometry.column_s / 2 and not finer_than_overview
    if overview_will_do or frames.cost > _MOST_SAMPLES:
        grid = _from_overview(inside, summary, geometry, tiers(geometry))
    else:
        grid = _from_audio(inside, summary, frames, read)
    picture[-height:, :width] = _resample(grid, inside)
    return picture


class _Frames:
    """The frames from which a view is drawn: for each step of time, the largest of several means of several frames."""

    def __init__(self, view: View, summary: Summary) -> None:
        self.analyser = analyser = Analyser(summary.rate, view.window_s, finest_bin_hz=2.5 * view.row_hz)
        # A spectrum changes little within a fraction of its window, so closer columns are interpolated.
        finest_s = analyser.length / summary.rate / (8 if analyser.length <= 8192 else 4)
        self.start_s, self.step_s, self.steps = _steps(view, finest_s)
        hops = self.step_s * summary.rate / analyser.hop - 1e-6
        self.pooled = math.ceil(hops / AVERAGED_FRAMES)
        self.averaged = math.ceil(hops / self.pooled)
        self.independent = max(hops / self.pooled, 1)
        transformed = self.steps * self.pooled * self.averaged * analyser.size
        self.cost = transformed + self.steps * self.step_s * summary.rate * len(summary.offsets) / 4

    def starts(self, steps: range, rate: int) -> NDArray[np.int64]:
        per_step = self.pooled * self.averaged
        middles = (np.arange(steps.start * per_step, steps.stop * per_step) + 0.5) * (self.step_s / per_step)
        # The nudge makes a middle that falls exactly on a sample round the same way in every view.
        samples = np.floor((self.start_s + middles) * rate + 1e-3).astype(np.int64)
        return (samples - self.analyser.hop).reshape(-1, self.averaged)


def _steps(view: View, finest_s: float) -> tuple[float, float, int]:
    """The start, length and count of a grid's steps: the view's own columns, or coarser ones counted from time 0."""
    if view.column_s >= finest_s * (1 - 1e-6):
        return view.start_s, view.column_s, view.width
    first = math.floor(view.start_s / finest_s) - _MARGIN
    return first * finest_s, finest_s, math.ceil(view.end_s / finest_s) + _MARGIN - first


def _bins(view: View, analyser: Analyser) -> slice:
    first = max(math.floor(view.low_hz / analyser.bin_hz) - _MARGIN, 0)
    return slice(first, min(math.ceil(view.high_hz / analyser.bin_hz) + _MARGIN + 1, analyser.bins))


def _background_db(view: View, summary: Summary, analyser: Analyser, *, flatten: bool) -> NDArray[np.float32]:
    fractions = np.linspace(0, 1, analyser.bins)[_bins(view, analyser)]
    return summary.backgrounds[view.channel - 1].at(fractions, flatten=flatten)


def _independent_bins_per_row(view: View, analyser: Analyser) -> float:
    return max(view.row_hz / analyser.bin_hz * analyser.length / analyser.size / 1.5, 1)


def _levels(above_background_db: NDArray[np.float32]) -> Levels:
    above_background_db *= 1 / DB_PER_LEVEL
    above_background_db += BACKGROUND_LEVEL + 0.5
    return above_background_db.clip(0, 255, out=above_background_db).astype(np.uint8)


def _from_audio(view: View, summary: Summary, frames: _Frames, read: ReadFrames) -> _Grid:
    analyser = frames.analyser
    bins = _bins(view, analyser)
    zero_db = _background_db(view, summary, analyser, flatten=view.flatten)
    zero_db += noise_db(frames.independent, frames.pooled * _independent_bins_per_row(view, analyser))
    levels = np.empty((frames.steps, len(zero_db)), np.uint8)
    batch = max(int(max(_BATCH_SAMPLES, 4 * analyser.length) / (frames.step_s * summary.rate)), 1)
    for step in range(0, frames.steps, batch):
        starts = frames.starts(range(step, min(step + batch, frames.steps)), summary.rate)
        first = int(starts[0, 0])
        samples = read(first, int(starts[-1, -1]) + analyser.length)
        samples -= summary.offsets[view.channel - 1]
        power = analyser.power(samples, starts - first, bins)
        if frames.pooled > 1:
            power = power.reshape(-1, frames.pooled, len(zero_db)).max(axis=1)
        levels[step : step + batch] = _levels(decibels(power) - zero_db)
    return _Grid(levels, frames.start_s, frames.step_s, bins.start, analyser.bin_hz)


def _from_overview(view: View, summary: Summary, geometry: Geometry, tiers: list[Levels]) -> _Grid:
    analyser = geometry.analyser
    start_s, step_s, steps = _steps(view, geometry.column_s)
    tier = int(np.clip(math.log(step_s / geometry.column_s / 2, TIER_FACTOR), 0, len(tiers) - 1))
    columns, column_s = tiers[tier][:, view.channel - 1], geometry.column_s * TIER_FACTOR**tier

    edges = (start_s + np.arange(steps + 1) * step_s) / column_s
    if (edges[-1] * column_s + 1e-6) * summary.rate >= summary.frames:
        # The last stored column may be so short that its middle lies past the end.
        edges[-1] = len(columns)
    loudest = _loudest_between(columns, edges)

    bins = _bins(view, analyser)
    rows = np.repeat(np.arange(len(geometry.first_bins)), geometry.bins_per_row)[bins]
    above_db = (loudest[:, rows].astype(np.float32) - BACKGROUND_STEP) * np.float32(DB_PER_STEP)
    if not view.flatten:
        above_db += _background_db(view, summary, analyser, flatten=True)
        above_db -= summary.backgrounds[view.channel - 1].typical_db
    pooled = geometry.groups_per_column * min(step_s / geometry.column_s, len(tiers[0]))
    above_db -= noise_db(AVERAGED_FRAMES, pooled * _independent_bins_per_row(view, analyser))
    return _Grid(_levels(above_db), start_s, step_s, bins.start, analyser.bin_hz)


def _resample(grid: _Grid, view: View) -> Levels:
    """Interpolate where a cell covers several pixels, and take the loudest where a pixel covers several bins."""
    edges = np.linspace(view.low_hz, view.high_hz, view.height + 1) / grid.bin_hz - grid.first_bin + 0.5
    levels = np.ascontiguousarray(grid.levels.T)
    if view.row_hz > grid.bin_hz:
        levels, bottom, top = _loudest_between(levels, edges), 0, view.height
    else:
        # The top row may reach a little above half the rate.
        levels, bottom, top = np.concatenate([levels, levels[-1:]]), edges[0], edges[-1]
    left, right = ((time_s - grid.start_s) / grid.step_s for time_s in (view.start_s, view.end_s))
    box = (left, bottom, min(right, levels.shape[1]), top)
    return np.asarray(Image.fromarray(levels).resize((view.width, view.height), Image.Resampling.BICUBIC, box))[::-1]


def _loudest_between(cells: Levels, edges: NDArray[np.float64]) -> Levels:
    """For each pair of edges, the largest of the cells whose middles lie between them."""
    bounds = np.floor(edges + 0.5 + 1e-6).astype(np.int64)
    firsts = bounds[:-1].clip(0, len(cells) - 1)
    lasts = (bounds[1:] - 1).clip(firsts, len(cells) - 1)
    widest = int((lasts - firsts).max()) + 1
    if widest > len(firsts):
        return np.stack([cells[first : last + 1].max(axis=0) for first, last in zip(firsts, lasts, strict=True)])
    loudest: Levels = cells[firsts]
    for offset in range(1, widest):
        np.maximum(loudest, cells[np.minimum(firsts + offset, lasts)], out=loudest)
    return loudest
