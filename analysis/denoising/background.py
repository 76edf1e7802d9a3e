"""The power of the background in every cell: sea, boat tones and hum, at the recorder's gain of the moment."""

import numpy as np
from scipy import ndimage

from analysis.denoising.frames import BIN_HZ, Grid, bins, hops

STEP_S = 0.09
"""The step over which power is averaged, to steady it."""
LONGEST_SOUND_S = 2.0
"""The longest broadband rise that is a sound, and not a change in the background."""
LONGEST_AT_EDGE_S = 0.7
"""The same for a rise that runs off an end of the clip."""
ONE_CALL_S = 3.0
"""The length under which a clip may hold little but one call."""
DEEPEST_DUCKING = 4
QUIET_SHARE = 0.2
QUIET_BIAS = 1.45
"""In Gaussian noise, the mean power over that quantile of the steps' power."""
LEVEL_BAND_HZ = 700
DIP_BIAS = 1.2
"""The mean level over that of its dips, which an opening follows."""
STEEPEST_FALL, ROLL_OFF_HZ = 8, 4000
"""The background's steepest fall, as a power of the frequency (24 dB an octave), and where that limit starts.

Near a lossy codec's cut-off, bands switch on and off, and against the emptiness there they would look like whistles.
"""
DYNAMIC_RANGE = 1e-9
"""The least background, as a share of the loudest cell, so that clean audio has one too."""


def background_power(power: Grid) -> Grid:
    step = min(hops(STEP_S), len(power))
    steps = power[: len(power) // step * step].reshape(-1, step, power.shape[1]).mean(axis=1)
    least = max(DYNAMIC_RANGE * float(steps.max()), 1e-20)
    spectrum = _steady_spectrum(steps)
    if len(steps) * STEP_S < ONE_CALL_S:
        # The call may never pause. Then the background is what lies between its harmonics, and lines that never stop.
        spectrum = np.minimum(spectrum, np.maximum(2 * _valleys(power), 3 * steps.min(axis=0)))
    spectrum = np.maximum(_rolled_off(spectrum), least)
    level = _level(steps / spectrum)
    return np.asarray(level[np.minimum(np.arange(len(power)) // step, len(steps) - 1)] * spectrum, np.float32)


def _steady_spectrum(steps: Grid) -> Grid:
    """Each bin's mean power over the steps in which nothing else sounds there."""
    recorded = steps[steps.any(axis=1)]
    if len(recorded) * STEP_S > LONGEST_SOUND_S:  # Digital silence in a dropout says nothing of the sea.
        steps = recorded
    rough = QUIET_BIAS * np.quantile(steps, QUIET_SHARE, axis=0)
    quiet = steps <= 2 * rough
    return np.asarray((steps * quiet).sum(axis=0) / quiet.sum(axis=0), np.float32)


def _valleys(power: Grid) -> Grid:
    """The mean power of a noise whose weakest tenth of cells is as weak as this one's."""
    return np.asarray(_without_lines(np.quantile(power, 0.1, axis=0)) / -np.log(0.9), np.float32)


def _without_lines(spectrum: Grid) -> Grid:
    return np.asarray(ndimage.median_filter(spectrum, bins(600), mode="mirror"))


def _rolled_off(spectrum: Grid) -> Grid:
    smooth = _without_lines(spectrum)
    high = slice(round(ROLL_OFF_HZ / BIN_HZ), None)
    tilt = np.arange(len(smooth), dtype=np.float64)[high] ** STEEPEST_FALL
    smooth[high] = np.maximum.accumulate(smooth[high] * tilt) / tilt
    # A dip is chance, and would turn plain noise into a ridge.
    return np.maximum(spectrum, smooth)


def _level(steps: Grid) -> Grid:
    """How far the background has risen, in broad bands. An opening keeps a gain step sharp and removes every call."""
    width = min(bins(LEVEL_BAND_HZ), steps.shape[1])
    count = steps.shape[1] // width
    bands = np.median(steps[:, : count * width].reshape(len(steps), count, width), axis=2)
    reach = round(LONGEST_SOUND_S / STEP_S) | 1
    edge = round(LONGEST_AT_EDGE_S / STEP_S) if len(steps) > reach else len(steps)
    padded = np.pad(bands, ((reach, reach), (0, 0)), "minimum", stat_length=edge)
    lasting = ndimage.grey_opening(padded, size=(reach, 1))[reach:-reach]
    if len(steps) * STEP_S < ONE_CALL_S:
        # Automatic gain ducks the background under a loud call. What lies at both ends of the clip is the true level.
        ends = np.minimum(bands[:2].mean(axis=0), bands[-2:].mean(axis=0))
        lasting = np.maximum(lasting, np.minimum(ends / DIP_BIAS, DEEPEST_DUCKING))
    # The moment of a gain step is given to its louder side.
    lasting = ndimage.maximum_filter1d(np.maximum(DIP_BIAS * lasting, 1), 3, axis=0)
    per_bin = lasting[:, np.minimum(np.arange(steps.shape[1]) // width, count - 1)]
    return np.asarray(ndimage.uniform_filter1d(per_bin, width, axis=1))
