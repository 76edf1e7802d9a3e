"""A recording's stored overview: its loudest moments four times a second, and coarser tiers of the same.

Close zooms are drawn from the audio on request, since a full pyramid would outweigh the audio itself.
"""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.spectrogram.background import Background
from analysis.spectrogram.spectra import AVERAGED_FRAMES, Analyser, noise_db
from analysis.spectrogram.view import default_window_s
from analysis.usable import LOWEST_USABLE_RATE, Fault, FaultySpan, Grid, Levels, find_faults

# One byte per row and column, so these keep an hour of a channel under 8 MB.
_SHORTEST_COLUMN_S = 0.25
_MOST_ROWS = 480
_FULL_RESOLUTION_ROWS = 300
TIER_FACTOR = 16
DB_PER_STEP = 0.5
BACKGROUND_STEP = 32
# In RMS. A recording whose loud moments stay below this is taken not to be clipped.
_UNCLIPPED_LOUDNESS = 0.25
OFFSET_ROWS = 4
"""The lowest rows, which a DC offset fills even in silence."""


class Geometry:
    """How the overview of audio at some rate divides time and frequency."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.analyser = Analyser(rate, default_window_s(rate))
        group_frames = AVERAGED_FRAMES * self.analyser.hop
        self.groups_per_column = int(np.ceil(_SHORTEST_COLUMN_S * rate / group_frames))
        self.column_frames = self.groups_per_column * group_frames
        self.column_s = self.column_frames / rate
        # One row per bin where calls are, and ever wider rows above.
        wide = np.geomspace(_FULL_RESOLUTION_ROWS, self.analyser.bins, _MOST_ROWS - _FULL_RESOLUTION_ROWS, False)
        first_bins = np.union1d(np.arange(_FULL_RESOLUTION_ROWS), wide.astype(np.int64))
        self.first_bins = first_bins[first_bins < self.analyser.bins]
        self.bins_per_row = np.diff(self.first_bins, append=self.analyser.bins)

    @cached_property
    def pooling_db(self) -> NDArray[np.float32]:
        """For each row, how far taking the loudest of its moments and bins lifts noise above its mean power."""
        lifts = [noise_db(AVERAGED_FRAMES, self.groups_per_column * bins) for bins in self.bins_per_row]
        return np.array(lifts, np.float32)

    def zero_db(self, backgrounds: list[Background]) -> NDArray[np.float32]:
        """The level that `BACKGROUND_STEP` stands for, by channel and row."""
        spectra = np.array([background.spectrum_db for background in backgrounds])
        return np.asarray(np.maximum.reduceat(spectra, self.first_bins, axis=1) + self.pooling_db - self.pooling_db[0])

    def grid(self, frames: int) -> Grid:
        return Grid(self.rate, frames / self.rate, self.column_s, self.first_bins * self.analyser.bin_hz)

    def tier_lengths(self, frames: int) -> list[int]:
        lengths = [-(-frames // self.column_frames)]
        while lengths[-1] > 64 * TIER_FACTOR:
            lengths.append(-(-lengths[-1] // TIER_FACTOR))
        return lengths


@dataclass(frozen=True, eq=False)
class Summary:
    """What one pass through a recording found. Each list has an entry per channel."""

    rate: int
    frames: int
    backgrounds: list[Background]
    offsets: list[float]
    """The mean of the samples."""
    loudness: list[float]
    """The RMS of the loud moments."""
    faults: list[FaultySpan] | None
    """The unusable spans of all channels. None in a summary that an earlier release stored."""
    noise: bytes = b""
    """The packed noise levels. They are kept in the database, and not in the summary's file."""
    long_term: Sequence[bytes] = ()
    """Each channel's columns for a long-term spectrogram, which are kept there too."""

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(
                file,
                size=[self.rate, self.frames],
                spectra=[background.spectrum_db for background in self.backgrounds],
                levels=[(background.typical_db, background.loud_db) for background in self.backgrounds],
                sound=[self.offsets, self.loudness],
                faults=json.dumps(self.faults and [astuple(span) for span in self.faults]),
            )

    @classmethod
    def load(cls, path: Path) -> "Summary":
        with path.open("rb") as file, np.load(file) as arrays:
            backgrounds = list(map(Background, arrays["spectra"], *arrays["levels"].T.tolist()))
            (rate, frames), (offsets, loudness) = arrays["size"].tolist(), arrays["sound"].tolist()
            stored = json.loads(str(arrays.get("faults", "null")))
        faults = stored and [FaultySpan(channel, start, end, Fault(fault)) for channel, start, end, fault in stored]
        return cls(rate, frames, backgrounds, offsets, loudness, faults)


def map_tiers(path: Path, geometry: Geometry, summary: Summary) -> list[NDArray[np.uint8]]:
    """Steps above the background, by column, channel and row; the finest tier first."""
    lengths = geometry.tier_lengths(summary.frames)
    shape = (sum(lengths), len(summary.backgrounds), len(geometry.first_bins))
    return np.split(np.asarray(np.memmap(path, np.uint8, "r", shape=shape)), np.cumsum(lengths)[:-1])


def faults_in_overview(path: Path, summary: Summary) -> list[FaultySpan] | None:
    """The unusable spans that an overview shows, or None where it takes the samples to tell.

    It cannot tell clipping from loud sound, nor silence from whatever lies far below the background.
    """
    geometry = Geometry(summary.rate)
    steps, zero_db = map_tiers(path, geometry, summary)[0], geometry.zero_db(summary.backgrounds)
    if summary.rate >= LOWEST_USABLE_RATE:
        # A column of zeros at the very end may be only padding.
        off_the_scale = steps[: max(len(steps) - 1, 1), :, OFFSET_ROWS:].max(axis=2) < BACKGROUND_STEP // 2
        if max(summary.loudness) > _UNCLIPPED_LOUDNESS or off_the_scale.any():
            return None

    def levels(channel: int, first: int, end: int) -> Levels:
        above_db = (steps[first:end, channel].astype(np.float32) - BACKGROUND_STEP) * DB_PER_STEP
        return np.asarray(above_db + zero_db[channel] - geometry.pooling_db, np.float32)

    grid = geometry.grid(summary.frames)
    return [
        span
        for channel in range(len(zero_db))
        for span in find_faults(channel + 1, grid, partial(levels, channel), [None] * len(steps))
    ]


def column_power(steps: NDArray[np.uint8], geometry: Geometry, background: Background) -> NDArray[np.float32]:
    """One channel's columns as power per hertz, with the background put back."""
    zero_db = np.maximum.reduceat(background.spectrum_db, geometry.first_bins)
    gains = (10 ** ((np.arange(256) - BACKGROUND_STEP) * DB_PER_STEP / 10)).astype(np.float32)
    return np.asarray(gains.take(steps) * 10 ** (zero_db / 10), np.float32)


def even_rows(power: NDArray[np.float32], geometry: Geometry, high_hz: float, rows: int) -> NDArray[np.float32]:
    """Columns of power, in even rows from 0 to `high_hz`."""
    bins = np.linspace(0, high_hz / geometry.analyser.bin_hz, rows + 1).round()
    edges = np.searchsorted(geometry.first_bins, bins, "right") - 1
    used = int(max(edges[-1], edges[-2] + 1))
    weights = (bins[:-1] < geometry.analyser.bins) / np.diff(edges).clip(1)
    return np.asarray(np.add.reduceat(power[:, :used], edges[:-1], axis=1) * weights, np.float32)
