"""The evidence for every frequency that a voice may have, frame by frame."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.voices.ridges import Grid, Ridges

STEPS_PER_OCTAVE = 96


def _scale(lowest_hz: float, highest_hz: float) -> NDArray[np.float64]:
    steps = np.arange(np.log2(highest_hz / lowest_hz) * STEPS_PER_OCTAVE + 1)
    return np.asarray(lowest_hz * 2 ** (steps / STEPS_PER_OCTAVE), np.float64)


# Shapiro, Tyack and Seneff's ranges, 80 to 2,400 Hz and 2 to 12 kHz, with a little to spare.
# The low voice goes further, for click trains and chirps, but there only the encoder can follow it.
LOW_HZ = _scale(60, 5000)
HIGH_HZ = _scale(2000, 12_300)
HARMONICS = 20
FUNDAMENTAL = 0.75
ALONE, MOST_ALONE = 0.25, 0.3
"""What a harmonic counts for when its neighbours are missing, and what all such can reach with no other support."""
RIDGE_WIDTH_HZ = 50
DENSE_HZ = 350
"""The pulse rate under which upper harmonics lie too close for their places to be known."""
SIDELOBES, SIDELOBE_LEVEL = np.array([-7, -5, 5, 7])[:, None], 0.004
"""How many bins from a loud crest the window puts false ones, and the most that they have of its power."""


def compressed(ridges: Ridges) -> Ridges:
    """Heights that level off, so that several faint harmonics outweigh one loud line."""
    return replace(ridges, heights_db=np.log1p(ridges.heights_db / 4))


def comb_salience(ridges: Ridges, rates_hz: NDArray[np.float64]) -> Grid:
    """How well harmonics of each pulse rate, with valleys between them, fit the ridges.

    Neighbouring harmonics count most. Half the true rate has no two in a row, and nor has a fraction of a whistle.
    """
    salience = np.zeros((len(rates_hz), ridges.heights_db.shape[1]), np.float32)
    lone = np.zeros_like(salience)
    top_hz = ridges.bin_hz * np.flatnonzero(ridges.heights_db.any(axis=1)).max(initial=0)
    below, previous = ridges.at(0.5 * rates_hz), lone
    for harmonic in range(1, HARMONICS + 1):
        rates_hz = rates_hz[rates_hz * harmonic <= top_hz]
        count = len(rates_hz)
        above = ridges.at((harmonic + 0.5) * rates_hz)
        tooth = ridges.at(harmonic * rates_hz) - 0.5 * (below[:count] + above)
        if harmonic == 1:
            salience[:count] += FUNDAMENTAL * tooth
        else:
            salience[:count] += np.minimum(tooth, previous[:count]) * harmonic**-0.4
            lone[:count] += ALONE * harmonic**-0.4 * tooth
        below, previous = above, tooth
    return np.asarray(salience + np.minimum(lone, MOST_ALONE + 2 * np.maximum(salience, 0)))


def on_harmonic(hz: NDArray[np.floating], low_hz: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether frequencies [..., frame] lie on a harmonic of the low voice, which is NaN where silent."""
    rate_hz = low_hz.astype(np.float32)
    glide = np.nan_to_num(np.minimum(np.abs(np.diff(np.log(rate_hz), prepend=rate_hz[0] * np.nan)), 0.02))
    width_hz = np.minimum(RIDGE_WIDTH_HZ + hz * (0.008 + glide), 0.3 * rate_hz)
    return np.asarray(np.abs(hz - np.rint(hz / rate_hz) * rate_hz) < width_hz)


def whistle_salience(ridges: Ridges, low_hz: NDArray[np.float64]) -> tuple[Grid, NDArray[np.bool_]]:
    """The height of crests that the low voice does not explain, and the cells that its harmonics hide."""
    heights_db, hz = ridges.heights_db, HIGH_HZ.astype(np.float32)[:, None]
    # Only crests count, for the flank of a loud harmonic is as high as a whistle.
    is_crest = (ridges.power[1:-1] >= ridges.power[:-2]) & (ridges.power[1:-1] >= ridges.power[2:])
    bins, frames = np.nonzero(is_crest & (heights_db[1:-1] > 0))
    crest_hz = (bins + 1) * ridges.bin_hz
    rows = np.rint(np.log2(crest_hz / HIGH_HZ[0]) * STEPS_PER_OCTAVE).astype(int)
    inside = (rows >= 0) & (rows < len(HIGH_HZ))
    beside = ridges.power[ridges.bins(crest_hz + SIDELOBES * ridges.bin_hz), frames].max(axis=0)
    inside &= ridges.power[bins + 1, frames] > SIDELOBE_LEVEL * beside
    rows, frames, crest_hz = rows[inside], frames[inside], crest_hz[inside]

    def height_db(at_hz: NDArray[np.floating]) -> Grid:
        return np.asarray(heights_db[ridges.bins(np.nan_to_num(at_hz)), frames])

    hidden = on_harmonic(hz, low_hz)
    # A ridge one pulse rate away from another is part of the same comb: an echo, or a harmonic that strays.
    below, above = height_db(crest_hz - low_hz[frames]), height_db(crest_hz + low_hz[frames])
    own = height_db(crest_hz) - np.where(low_hz[frames] < DENSE_HZ, 0.55, 0.3) * (below + above)
    overtone = 0.3 * np.minimum(height_db(2 * crest_hz), own)
    undertones_hz = np.array([1 / 2, 2 / 3])[:, None] * crest_hz
    unexplained = ~(np.abs(undertones_hz / low_hz[frames] - np.rint(undertones_hz / low_hz[frames])) < 0.1)
    undertone = 0.7 * (height_db(undertones_hz) * unexplained).max(axis=0)
    salience = np.zeros(hidden.shape, np.float32)
    salience[rows, frames] = np.maximum(own + overtone - undertone, 0)
    return salience, hidden
