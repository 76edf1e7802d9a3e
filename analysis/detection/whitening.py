"""A spectrogram with everything taken out that is broad, like a click or a gain step, or lasting, like a boat."""

from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from analysis.clip import Samples

Grid: TypeAlias = NDArray[np.float32]
"""One row for each frame, and one column for each frequency."""
Cells: TypeAlias = NDArray[np.bool_]

RATE = 22_050
WINDOW, HOP = 1024, 512
FRAME_S, BIN_HZ = HOP / RATE, RATE / WINDOW
BINS = 480
"""The bins that are used: up to 10.3 kHz, where the resampler's filter begins."""
GROUP = 8
"""How many bins share a broad level."""
BROAD_GROUPS = 7
LOG_BIAS = 1.78
"""The mean of a noise's power over its geometric mean."""
DYNAMIC_RANGE = 1e-6
"""The share of a frame's loudest bin under which all is the window's leakage."""
ROUNDING = 1e-10
"""The share of a dropout's constant under which all is rounding."""
STEEPEST_FALL, ROLL_OFF_HZ = 8, 3000
"""The level's steepest fall, as a power of the frequency, and where that limit starts.

Near a lossy codec's cut-off, bands switch on and off, and against the emptiness there they would look like whistles.
"""

STEP = 11
"""The frames, a quarter of a second, over which power is averaged in looking for what lasts."""
STEADY_STEPS = 20
"""The steps, five seconds, before or after a moment. What fills half of them is background at that moment."""
ONE_CALL_STEPS = 11
"""The length under which a file may hold little but one call."""
FAINTEST_LINE = 1.5
"""The usual height from which a line is taken at its loudest, since it swells and fades as its boat moves."""
RINGING_FALL = 0.15
"""The share of its power under which a dying sound is taken for a knock that rings on."""
SWELL = (0.25, 0.6)
"""The rise that begins to count as a swell, 1 dB, and the one that counts fully, 2.6 dB."""
SWELL_GROUPS, SWELL_REACH = 5, 3

_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_SPREADING = ndimage.uniform_filter1d(np.eye(BINS // GROUP, dtype=np.float32).repeat(GROUP, 1), GROUP, mode="nearest")


def frames(seconds: float) -> int:
    return round(seconds / FRAME_S)


def power_spectrogram(samples: Samples, recorded_bins: int) -> Grid:
    """Power by frame and bin. Row i is centred between frames i and i + 1. Unrecorded bins mirror recorded ones."""
    padded = np.pad(samples, (WINDOW - HOP) // 2, "reflect")
    padded -= samples.mean()
    windows = sliding_window_view(padded, WINDOW)[::HOP]
    power = np.empty((len(windows), BINS), np.float32)
    for start in range(0, len(windows), 128):
        np.abs(fft.rfft(windows[start : start + 128] * _HANN)[:, :BINS], out=power[start : start + 128])
    np.square(power, out=power)
    power += DYNAMIC_RANGE * power[:, 2:].max(axis=1, keepdims=True) + ROUNDING * power[:, :1] + np.float32(1e-24)
    power[:, recorded_bins:] = power[:, np.pad(np.arange(recorded_bins), (0, BINS), "symmetric")[recorded_bins:BINS]]
    return power


def broad_levels(power: Grid) -> Grid:
    """The logarithm of the power in groups of bins, which a ridge hardly moves."""
    return pooled(np.log(power), GROUP)


def pooled(grid: Grid, bins: int) -> Grid:
    return np.asarray(grid.reshape(-1, bins) @ np.full(bins, 1 / bins, np.float32)).reshape(len(grid), -1)


def over_broad_level(power: Grid, groups: Grid) -> Grid:
    """Each cell's power over the level of the 1,200 Hz round it at that instant."""
    high = slice(round(ROLL_OFF_HZ / BIN_HZ / GROUP), None)
    tilt = STEEPEST_FALL * np.log(np.arange(groups.shape[1], dtype=np.float32)[high])
    level = ndimage.uniform_filter1d(groups, BROAD_GROUPS, mode="nearest")
    level[:, high] = np.maximum.accumulate(level[:, high] + tilt, axis=1) - tilt
    relative: Grid = np.exp(-level) / LOG_BIAS @ _SPREADING
    relative *= power
    return relative


def swelling(groups: Grid) -> Grid:
    """From 0 to 1 for each group of bins: whether it is louder than before and after, for longer than a click."""
    level = ndimage.uniform_filter1d(groups, SWELL_GROUPS, mode="nearest")
    rise = np.pad(level - per_frame(_lasting(in_steps(level)), len(level)), ((SWELL_REACH, SWELL_REACH), (0, 0)))
    risen = np.clip((rise - SWELL[0]) / (SWELL[1] - SWELL[0]), 0, 1)
    share = sum(risen[lag : lag + len(level)] for lag in range(2 * SWELL_REACH + 1)) / np.float32(2 * SWELL_REACH + 1)
    return np.asarray(np.clip(3 * share - 1, 0, 1))


def in_steps(grid: Grid, step: int = STEP) -> Grid:
    step = min(step, len(grid))
    return np.asarray(grid[: len(grid) // step * step].reshape(-1, step, grid.shape[1]).mean(axis=1))


def per_frame(steps: Grid, length: int) -> Grid:
    return steps.take(np.arange(length) // STEP, axis=0, mode="clip")


def steady_part(relative: Grid) -> Grid:
    """The lines and ripples that last, for each `STEP`."""
    steps = in_steps(relative)
    lasting = np.maximum(_lasting(steps), 1)
    if len(steps) > STEADY_STEPS:
        usual, loudest = np.sort(steps, axis=0)[[len(steps) // 2, len(steps) * 9 // 10]]
        lasting = np.maximum(lasting, loudest * (usual > FAINTEST_LINE))
    return np.ascontiguousarray(lasting)


def _lasting(steps: Grid) -> Grid:
    """The greater of the medians before and after each step, so that a new tone is background from its very start."""
    from analysis.detection.kernels import ranked_in_windows

    reach = min(STEADY_STEPS, len(steps))
    rank = reach // 2 if reach >= ONE_CALL_STEPS else reach // 5
    medians = ranked_in_windows(np.ascontiguousarray(steps), reach, rank)
    now = np.arange(len(steps))
    before, after = (medians[np.clip(first // 2, 0, len(medians) - 1)] for first in (now - reach + 2, now))
    return np.asarray(np.maximum(before, after))
