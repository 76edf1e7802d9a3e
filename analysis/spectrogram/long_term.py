"""Long-term spectrograms: mean power over long columns, at levels that compare between files."""

import numpy as np
from numpy.typing import NDArray

ROWS = 128
FILE_COLUMN_S = 15
# A byte spans the power per hertz from far under a 24-bit recorder's floor to a full-scale tone.
_LOWEST_DB, _DB_PER_LEVEL = -180.0, 0.7
POWER = (10 ** ((np.arange(256) * _DB_PER_LEVEL + _LOWEST_DB) / 10)).astype(np.float32)
"""The power that each stored level stands for."""

GAP, WAITING, BAR, FIRST_COLOUR = range(4)
BAR_ROWS = 6
_QUIET_QUANTILE, _BLACK_DB, _BRIGHTEST_DB = 0.2, -2, (8, 42)


def to_levels(power: NDArray[np.float32]) -> NDArray[np.uint8]:
    levels = (10 * np.log10(np.maximum(power, POWER[0])) - _LOWEST_DB) / _DB_PER_LEVEL
    return np.asarray(levels.round().clip(0, 255), np.uint8)


def column_count(duration_s: float) -> int:
    """How many columns are stored for a file, or for a segment of one."""
    return max(round(duration_s / FILE_COLUMN_S), 1)


class Columns:
    """A span of time in even columns, into which pieces of sound are pooled. Rows run evenly from 0 to `high_hz`."""

    def __init__(self, start: float, end: float, count: int, high_hz: float) -> None:
        self.start, self.count, self.high_hz, self.column_s = start, count, high_hz, (end - start) / count
        self.recorded_s = np.zeros(count)
        self._measured_s = np.zeros(count)
        self._energy = np.zeros((count, ROWS), np.float32)

    def add(
        self,
        edges: NDArray[np.float64],
        power: NDArray[np.float32] | None,
        high_hz: float,
        share: NDArray[np.float64] | None = None,
    ) -> None:
        """Pool cells between `edges` in time, of which `share` was recorded.

        Without `power`, note only that they were.
        """
        places = ((edges - self.start) / self.column_s).clip(0, self.count)
        first, last = int(places[0]), int(np.ceil(places[-1]))
        # Each part between two cuts lies in one cell and one column.
        cuts = np.union1d(places, np.arange(first + 1, last))
        if len(cuts) < 2:
            return
        cells, columns = np.searchsorted(places, cuts[:-1], "right") - 1, cuts[:-1].astype(np.int64)
        seconds = np.diff(cuts) * self.column_s * (1 if share is None else share[cells])
        firsts = np.searchsorted(columns, np.arange(first, last))
        totals = np.add.reduceat(seconds, firsts)
        self.recorded_s[first:last] += totals
        if power is not None:
            energy = np.add.reduceat(power[cells] * seconds[:, None].astype(np.float32), firsts)
            if high_hz != self.high_hz:
                rows = ((np.arange(ROWS) + 0.5) * self.high_hz / high_hz).astype(np.int64)
                energy = energy[:, rows.clip(max=ROWS - 1)] * (rows < ROWS)
            self._energy[first:last] += energy
            self._measured_s[first:last] += totals

    def levels(self) -> NDArray[np.uint8]:
        """The levels by column and row. A column with nothing measured is all zero."""
        return to_levels((self._energy / np.maximum(self._measured_s, 1e-9)[:, None]).astype(np.float32))

    def densities_db(self) -> NDArray[np.float64]:
        """The mean power per hertz by column and row, in dB of full scale. It is NaN where nothing was measured."""
        power = self._energy / np.maximum(self._measured_s, 1e-9)[:, None]
        return np.asarray(10 * np.log10(np.where(power > POWER[1], power, np.nan)))

    def picture(self) -> NDArray[np.uint8]:
        """Palette indexes: each frequency above its own quiet level in this span, over a bar of the share recorded."""
        picture = np.full((ROWS + BAR_ROWS, self.count), GAP, np.uint8)
        share = self.recorded_s / self.column_s
        recorded = share > 1e-6
        picture[:ROWS, recorded] = WAITING
        if (measured := recorded & (self._measured_s > 0)).any():
            level_db = 10 * np.log10(np.maximum(self._energy[measured] / self._measured_s[measured, None], POWER[0]))
            # Rows above a slower file's band hold nothing, and must not pass for the quiet level.
            held = np.where((level_db > _LOWEST_DB + 1) | (level_db.max(axis=0) <= _LOWEST_DB + 1), level_db, np.nan)
            above_db = level_db - np.nanquantile(held, _QUIET_QUANTILE, axis=0)
            brightest_db = np.clip(np.quantile(above_db, 0.999), *_BRIGHTEST_DB)
            brightness = ((above_db - _BLACK_DB) / (brightest_db - _BLACK_DB)).clip(0, 1)
            picture[:ROWS, measured] = (FIRST_COLOUR + brightness.T[::-1] * (255 - FIRST_COLOUR)).astype(np.uint8)
        heights = np.maximum((share.clip(max=1) * (BAR_ROWS - 1)).round(), recorded)
        picture[ROWS + 1 :][np.arange(BAR_ROWS - 1, 0, -1)[:, None] <= heights] = BAR
        return picture
