"""Where the background changes from one moment to the next and stays changed, as when a recorder was stopped."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from analysis.spectrogram.overview import DB_PER_STEP, OFFSET_ROWS, Geometry

BANDS, LOWEST_HZ, HIGHEST_HZ = 12, 150, 10_000
COMPARED_S = 15
"""The background is compared over this long on each side, which outlasts a run of calls."""
NEAR_S = 3
LEAST_CHANGE_DB = 3.0
_QUIET_PERCENT = 20
_ABRUPT_SHARE = 0.65
_COLUMNS_AT_ONCE = 1 << 14

Levels = NDArray[np.float32]


def band_levels(steps: NDArray[np.uint8], geometry: Geometry) -> Levels:
    """One channel's overview, by column and row, as decibels by column and band. A band's median ignores harmonics."""
    row_hz = geometry.first_bins * geometry.analyser.bin_hz
    edges = np.searchsorted(row_hz, np.geomspace(LOWEST_HZ, min(HIGHEST_HZ, 0.45 * geometry.rate), BANDS + 1))
    edges = np.unique(edges.clip(OFFSET_ROWS, len(row_hz)))
    blocks = (steps[first : first + _COLUMNS_AT_ONCE] for first in range(0, len(steps), _COLUMNS_AT_ONCE))
    medians = [[np.median(band, axis=1) for band in np.split(block, edges, axis=1)[1:-1]] for block in blocks]
    return np.asarray(np.concatenate(medians, axis=1).T * DB_PER_STEP, np.float32)


def find_breaks(levels_db: Levels, column_s: float) -> list[float]:
    """The times at which the background breaks, given `band_levels`. A boat that comes or goes is too gradual."""
    span, near = round(COMPARED_S / column_s), round(NEAR_S / column_s)
    if levels_db.ndim < 2 or len(levels_db) < 2 * span:
        return []
    quiet = np.transpose([ndimage.percentile_filter(band, _QUIET_PERCENT, span) for band in levels_db.T])
    change_db = np.sqrt(np.mean(np.square(quiet[span:] - quiet[:-span]), axis=1))
    peaks, _ = signal.find_peaks(change_db, height=LEAST_CHANGE_DB, distance=span)
    columns: list[int] = []
    for peak in peaks.tolist():
        before, after = quiet[peak], quiet[peak + span]
        first = max(peak - span // 2, 0)
        column = first + _best_split(levels_db[first : peak + span + span // 2], before, after)
        apart = column - (columns[-1] if columns else 0) >= span // 2 and column <= len(levels_db) - span // 2
        if apart and _is_abrupt(levels_db, column, span, near):
            columns.append(column)
    return [column * column_s for column in columns]


def _best_split(levels_db: Levels, before: Levels, after: Levels) -> int:
    """The first column that belongs to the background after, and not to the one before."""

    def misfit(background: Levels) -> Levels:
        # Any sound can lift a band above its background, but nothing takes it below.
        off = levels_db - background
        return np.asarray(np.where(off < 0, -3 * off, np.minimum(off, 6)).sum(axis=1))

    return int(np.cumsum(misfit(before) - misfit(after)).argmin()) + 1


def _is_abrupt(levels_db: Levels, column: int, span: int, near: int) -> bool:
    """Whether the change at a column is large and broad, and most of it happens at once."""

    def change(length: int) -> Levels:
        sides = levels_db[max(column - length, 0) : column], levels_db[column : column + length]
        before, after = (np.percentile(side, _QUIET_PERCENT, axis=0) for side in sides)
        return np.asarray(after - before)

    lasting, sudden = change(span), change(near)
    size = float(lasting @ lasting)
    is_large, is_sudden = size >= LEAST_CHANGE_DB**2 * len(lasting), float(sudden @ lasting) >= _ABRUPT_SHARE * size
    # A fish's or a minke's pulses fill a band or two for minutes.
    return is_large and is_sudden and bool(np.mean(np.abs(lasting) >= LEAST_CHANGE_DB / 2) > 1 / 2)
