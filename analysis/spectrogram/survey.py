"""One pass through a recording, in constant memory, that yields its overview, summary, faults and noise levels."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from analysis.audio.loudness import loudness
from analysis.clip import Samples
from analysis.noise.meter import NoiseMeter, packed_levels
from analysis.spectrogram.background import Background, estimate_background
from analysis.spectrogram.long_term import ROWS, column_count, to_levels
from analysis.spectrogram.overview import BACKGROUND_STEP, DB_PER_STEP, TIER_FACTOR, Geometry, Summary, even_rows
from analysis.spectrogram.spectra import AVERAGED_FRAMES, decibels
from analysis.spectrogram.view import default_high_hz
from analysis.usable import Fault, FaultySpan, Levels, find_faults, sample_faults

_MOST_KEPT_SPECTRA = 2048
_MOST_KEPT_VALUES = 1 << 22
_BATCH_VALUES = 1 << 20
_geometry_at = lru_cache(16)(Geometry)


def survey(blocks: Iterable[Samples], rate: int, channels: int, overview: Path | None) -> Summary:
    """Measure some audio, given as arrays of frames by channels, and write its overview.

    With no `overview` the audio must be short, and the summary has no backgrounds.
    """
    geometry = _geometry_at(rate)
    # Levels are stored relative to the background, which is known only at the end.
    with tempfile.TemporaryFile(dir=overview.parent) if overview else BytesIO() as columns_db:
        surveyor = _Surveyor(geometry, channels, columns_db, with_background=bool(overview))
        for stretch, frames in _stretches(blocks, geometry):
            surveyor.add(stretch, frames)
        summary = surveyor.summary(rate)
        if overview:
            with overview.open("w+b") as tiers:
                _write_finest_tier(columns_db, tiers, geometry, summary.backgrounds)
                _append_coarser_tiers(tiers, geometry.tier_lengths(summary.frames), channels * len(geometry.first_bins))
    return summary


def _stretches(blocks: Iterable[Samples], geometry: Geometry) -> Iterator[tuple[Samples, int]]:
    """Whole columns, as channels by frames, with the margins that their windows need; and the count of real frames."""
    hop, column = geometry.analyser.hop, geometry.column_frames
    pending: list[Samples] = []
    held = 0
    for block in blocks:
        if not pending:
            pending, held = [np.repeat(block[:1].T, hop // 2, axis=1)], hop // 2
        pending.append(block.T)
        held += len(block)
        if whole := max(held - hop, 0) // column * column:
            joined = np.concatenate(pending, axis=1, out=np.empty((block.shape[1], held), np.float32))
            yield joined[:, : whole + hop], whole
            pending, held = [joined[:, whole:]], held - whole
    if (frames := held - hop // 2) > 0:
        padding = -(-frames // column) * column + hop - held
        yield np.pad(np.concatenate(pending, axis=1), ((0, 0), (0, padding)), mode="edge"), frames


class _Surveyor:
    def __init__(self, geometry: Geometry, channels: int, columns_db: IO[bytes], *, with_background: bool) -> None:
        self._geometry, self._with_background = geometry, with_background
        self._columns_db = columns_db
        self._frames = 0
        self._sums = np.zeros(channels)
        self._moment_rms = [array("f") for _ in range(channels)]
        self._sample_faults: list[list[Fault | None]] = [[] for _ in range(channels)]
        self._noise = [NoiseMeter(geometry.rate) for _ in range(channels)]
        # Every so many spectra are kept for the background. The stride doubles whenever they grow too many.
        self._kept: list[NDArray[np.float32]] = []
        self._most_kept = np.clip(_MOST_KEPT_VALUES // (channels * geometry.analyser.bins), 32, _MOST_KEPT_SPECTRA)
        self._stride, self._seen = 1, 0

    def add(self, stretch: Samples, frames: int) -> None:
        geometry, hop = self._geometry, self._geometry.analyser.hop
        starts = np.arange(0, stretch.shape[1] - hop, hop).reshape(-1, AVERAGED_FRAMES)
        spectra = []
        for channel, samples in enumerate(stretch):
            mean = samples[hop // 2 : hop // 2 + frames].mean()
            self._sums[channel] += float(mean) * frames
            self._check_samples(channel, samples[hop // 2 : hop // 2 + frames])
            centred = samples - mean
            moments = centred[:-hop].reshape(-1, geometry.column_frames)
            self._moment_rms[channel].extend(np.sqrt(np.einsum("ij,ij->i", moments, moments) / moments.shape[1]))
            spectra.append(geometry.analyser.power(centred, starts))
            self._noise[channel].add(samples[hop // 2 : hop // 2 + frames], spectra[-1])
        power = np.stack(spectra, axis=1)
        columns = power.reshape(-1, geometry.groups_per_column, *power.shape[1:]).max(axis=1)
        rows = np.maximum.reduceat(columns, geometry.first_bins, axis=2)
        self._columns_db.write(decibels(rows).astype(np.float16).tobytes())
        if self._with_background:
            self._keep(power[: max(frames // (AVERAGED_FRAMES * hop), 1)])
        self._frames += frames

    def _check_samples(self, channel: int, samples: Samples) -> None:
        """Note a channel's faults by column.

        The last is judged without its padding, or like the one before if short.
        """
        faults, size = self._sample_faults[channel], self._geometry.column_frames
        whole, rest = divmod(len(samples), size)
        faults += sample_faults(samples[: whole * size].reshape(whole, size))
        if rest:
            faults += faults[-1:] if faults and rest < size / 4 else sample_faults(samples[None, -rest:])

    def _levels(self, channel: int, first: int, end: int) -> Levels:
        shape = (end - first, len(self._sums), len(self._geometry.first_bins))
        column_bytes = 2 * shape[1] * shape[2]
        self._columns_db.seek(first * column_bytes)
        stored = np.frombuffer(self._columns_db.read(shape[0] * column_bytes), np.float16).reshape(shape)
        return np.asarray(stored[:, channel] - self._geometry.pooling_db, np.float32)

    def _faults(self) -> list[FaultySpan]:
        grid = self._geometry.grid(self._frames)
        return [
            span
            for channel, in_samples in enumerate(self._sample_faults)
            for span in find_faults(channel + 1, grid, partial(self._levels, channel), in_samples)
        ]

    def _keep(self, spectra: NDArray[np.float32]) -> None:
        self._kept += [spectrum.copy() for spectrum in spectra[-self._seen % self._stride :: self._stride]]
        self._seen += len(spectra)
        while len(self._kept) > self._most_kept:
            self._kept, self._stride = self._kept[::2], 2 * self._stride

    def _long_term(self, channel: int) -> bytes:
        """A channel's columns for a long-term spectrogram. Even silence is above 0, which stands for unmeasured."""
        geometry = self._geometry
        parts = column_count(self._frames / geometry.rate)
        edges = np.linspace(0, geometry.tier_lengths(self._frames)[0], parts + 1).round().astype(int).tolist()
        means = [(10 ** (self._levels(channel, *part) / 10)).mean(axis=0) for part in pairwise(edges)]
        power = np.array(means) * 10 ** (geometry.pooling_db[0] / 10)
        return to_levels(even_rows(power, geometry, default_high_hz(geometry.rate), ROWS)).clip(1).tobytes()

    def summary(self, rate: int) -> Summary:
        shown_bins = int(default_high_hz(rate) / self._geometry.analyser.bin_hz) + 1
        channels = decibels(np.stack(self._kept, axis=1)) if self._kept else ()
        faults = self._faults()
        return Summary(
            rate,
            self._frames,
            [estimate_background(spectra, shown_bins, self._frames / rate) for spectra in channels],
            (self._sums / self._frames).tolist(),
            [loudness(moments) for moments in self._moment_rms],
            faults,
            packed_levels(self._noise, faults),
            [self._long_term(channel) for channel in range(len(self._sums))],
        )


def _write_finest_tier(
    columns_db: IO[bytes], tiers: IO[bytes], geometry: Geometry, backgrounds: list[Background]
) -> None:
    zero_db = geometry.zero_db(backgrounds)
    columns_db.seek(0)
    while data := columns_db.read(2 * zero_db.size * max(_BATCH_VALUES // zero_db.size, 1)):
        steps = (np.frombuffer(data, np.float16).reshape(-1, *zero_db.shape) - zero_db) / DB_PER_STEP
        tiers.write((steps + BACKGROUND_STEP + 0.5).clip(0, 255).astype(np.uint8).tobytes())


def _append_coarser_tiers(tiers: IO[bytes], lengths: list[int], column_bytes: int) -> None:
    first = 0
    for length in lengths[:-1]:
        for column in range(0, length, TIER_FACTOR):
            tiers.seek((first + column) * column_bytes)
            pooled = np.frombuffer(tiers.read(min(TIER_FACTOR, length - column) * column_bytes), np.uint8)
            tiers.seek((first + length + column // TIER_FACTOR) * column_bytes)
            tiers.write(pooled.reshape(-1, column_bytes).max(axis=0).tobytes())
        first += length
