"""How much each cell of a stretch of sound speaks for a call."""

from dataclasses import dataclass

import numpy as np

from analysis.clip import Samples
from analysis.detection import ridges, whitening
from analysis.detection.whitening import BIN_HZ, BINS, Grid

KNOCKS_HZ = (350, 800)
"""Where a mooring's knocks and the rumble of flow begin to fade, and where they are gone."""
USABLE_SHARE = 0.94
"""The share of a sample rate's frequencies that is used. A recorder's filter shapes the rest."""
SWELL_CREDIT = 0.25
"""How much higher a ridge counts where the sound also swells. That finds buzzes, whose harmonics blur together."""

HZ = np.arange(BINS) * BIN_HZ


@dataclass(frozen=True, eq=False)
class Evidence:
    samples: Samples
    power: Grid
    whitened: Grid
    """The power over what is broad or lasting, in the bins that were recorded."""
    cells: Grid
    """How far the best ridge through a cell passes what noise would reach, as a share of that."""
    by_shape: Grid
    """The same, summed over each frame, with a column for each shape of ridge."""


def evidence_of(samples: Samples, source_rate: int) -> Evidence:
    """The evidence for a call in `samples`, which are at the detector's rate and were recorded at `source_rate`."""
    from analysis.detection.kernels import whiten

    recorded = USABLE_SHARE * source_rate / 2 > HZ
    power = whitening.power_spectrogram(samples, int(recorded.sum()))
    levels = whitening.broad_levels(power)
    relative = whitening.over_broad_level(power, levels)
    weights = np.interp(HZ, KNOCKS_HZ, (0, 1)) * recorded
    steady, tones = whitening.steady_part(relative), ridges.tone_cells(relative)
    whiten(relative, steady, whitening.STEP, tones, ridges.TONE_STEP, power, whitening.RINGING_FALL)
    credit = 1 + SWELL_CREDIT * whitening.swelling(levels)
    cells, by_shape = np.zeros(power.shape, np.float32), np.zeros((len(power), len(ridges.SHAPES)), np.float32)
    for column, shape in enumerate(ridges.SHAPES):
        times, places, heights = ridges.ridge_heights(relative, shape, 1 / (1 + SWELL_CREDIT))
        excess = np.maximum(heights * credit[times, places * shape.bins // whitening.GROUP] - 1, 0)
        for bins in places * shape.bins + np.arange(shape.bins)[:, None]:
            counts = excess * weights[bins]
            cells[times, bins] = np.maximum(cells[times, bins], counts)
            by_shape[:, column] += np.bincount(times, counts, len(power))
    return Evidence(samples, power, relative[:, : recorded.sum()], cells, by_shape)
