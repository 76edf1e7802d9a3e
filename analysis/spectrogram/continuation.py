"""Telling by their overviews whether one file is another, written further."""

from pathlib import Path

import numpy as np

from analysis.spectrogram.overview import BACKGROUND_STEP, DB_PER_STEP, OFFSET_ROWS, Geometry, Summary, map_tiers

_COLUMNS_AT_ONCE = 1024
# Where the writer stopped, and the columns whose windows reach there.
_UNFINISHED_COLUMNS = 2
# The same sound differs only by rounding. Other noise of the same level differs by more in over half of its cells.
_ROUNDING_DB, _MOST_UNLIKE = 1.5 * DB_PER_STEP, 0.1


def is_continuation(later: tuple[Path, Summary], earlier: tuple[Path, Summary]) -> bool:
    """Whether a file begins with all the sound of an earlier one, of the same rate and channels, and has more.

    Each is given as its overview and its summary. Silence at the earlier one's end is taken for room not yet filled.
    """
    geometry = Geometry(later[1].rate)
    tiers = [map_tiers(path, geometry, summary)[0][..., OFFSET_ROWS:] for path, summary in (later, earlier)]
    floors_db = [
        geometry.zero_db(summary.backgrounds)[:, OFFSET_ROWS:] - BACKGROUND_STEP * DB_PER_STEP
        for _, summary in (later, earlier)
    ]
    sounding = len(np.trim_zeros(tiers[1].max(axis=(1, 2)), "b"))
    if later[1].frames <= earlier[1].frames and sounding >= len(tiers[1]) - 1:
        return False
    common_floor_db, end = np.maximum(*floors_db), sounding - _UNFINISHED_COLUMNS
    for first in range(0, end, _COLUMNS_AT_ONCE):
        new, old = (
            np.maximum(steps[first : min(first + _COLUMNS_AT_ONCE, end)] * DB_PER_STEP + floor_db, common_floor_db)
            for steps, floor_db in zip(tiers, floors_db, strict=True)
        )
        if (np.abs(new - old) > _ROUNDING_DB).mean(axis=(1, 2)).max() > _MOST_UNLIKE:
            return False
    return True
