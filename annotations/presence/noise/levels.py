"""A station's hourly noise as it is shown: calibrated where it can be, and never on two scales at once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from analysis.noise.bands import EDGES_HZ, NAMES_HZ, unpack
from analysis.noise.summaries import CALL_BANDS, median_db
from annotations.presence.hours.places import StationInCollection
from annotations.presence.hours.series import UNUSABLE, Bin, Rate
from annotations.presence.models import NoiseHour
from annotations.presence.noise.hours import all_noise_hours
from annotations.recordings.models import Deployment

CALIBRATED, UNCALIBRATED = "dB re 1 µPa", "dBFS"
MOST_CLASSES = 12
LEVEL_KEYS = ("level_db", "broadband_db", "level_unit", "level_high_hz")


class Band(NamedTuple):
    """What a level is of."""

    name: str
    column: int
    """Its place in `NoiseHour.levels`."""
    first: int
    end: int
    """The third-octaves that it takes in."""


CALLS = Band("Calls' band", 0, CALL_BANDS.start, CALL_BANDS.stop)
BROADBAND = Band("Broadband", 1, 0, len(NAMES_HZ))
THIRD_OCTAVES = {f"{hz:g}": Band(f"{hz:,g} Hz third-octave", 2 + n, n, n + 1) for n, hz in enumerate(NAMES_HZ)}
BANDS = {"": CALLS, "broadband": BROADBAND, **THIRD_OCTAVES}
"""By their value in a page's `band=`."""


class StoredHour(NamedTuple):
    hour: int
    deployment_id: int | None
    measured_s: float
    levels: bytes


@dataclass(frozen=True, eq=False)
class Noise:
    """Some hours' levels, in order of time."""

    hours: NDArray[np.int64]
    levels_db: NDArray[np.floating]
    """By hour and `Band.column`, with NaN for what was not measured."""
    gains: NDArray[np.int64]
    """Zero where it is calibrated. Otherwise a number for its deployment, as each has a gain of its own."""

    @classmethod
    def stored(cls, places: Sequence[StationInCollection], bins: Mapping[int, Bin]) -> Self:
        """The levels of a station's `bins`, as the workers have pooled them."""
        where = {"station": places[0].station, "collection__in": [place.collection for place in places]}
        rows = NoiseHour.objects.filter(**where, hour__range=(min(bins, default=0), max(bins, default=0)))
        return cls._of(map(StoredHour._make, rows.values_list(*StoredHour._fields)), bins)

    @classmethod
    def pooled(cls, places: Sequence[StationInCollection], bins: Mapping[int, Bin]) -> Self:
        """The same, from the recordings' own levels, so that no worker has to be running."""
        rows = (row for place in places for row in all_noise_hours(place))
        return cls._of((StoredHour(x.hour, x.deployment_id, x.measured_s, bytes(x.levels)) for x in rows), bins)

    @classmethod
    def _of(cls, rows: Iterable[StoredHour], bins: Mapping[int, Bin]) -> Self:
        """An unusable hour has no level. One that two collections heard has that of the one with more sound."""
        usable = (x for x in rows if (here := bins.get(x.hour)) and here.usable_s and here.state != UNUSABLE)
        kept = {x.hour: x for x in sorted(usable, key=lambda x: (x.hour, x.measured_s, x.deployment_id or 0))}.values()
        calibrated = Deployment.objects.filter(pk__in={x.deployment_id for x in kept}).exclude(sensitivity_db=None)
        sensitivities = dict(calibrated.values_list("pk", "sensitivity_db"))
        offsets_db = np.array([sensitivities.get(x.deployment_id or 0) or 0 for x in kept], np.float32)
        return cls(
            np.array([x.hour for x in kept], np.int64),
            unpack(b"".join(x.levels for x in kept), len(kept), len(BANDS)) + offsets_db[:, None],
            np.array([0 if x.deployment_id in sensitivities else x.deployment_id or -1 for x in kept], np.int64),
        )

    def __len__(self) -> int:
        return len(self.hours)

    def _part(self, which: Any) -> "Noise":
        return Noise(self.hours[which], self.levels_db[which], self.gains[which])

    def between(self, start: int, end: int) -> "Noise":
        return self._part(slice(*np.searchsorted(self.hours, [start, end])))

    @cached_property
    def _reach(self) -> NDArray[np.int64]:
        """For each hour, how many third-octaves up it was measured."""
        return np.asarray((np.isfinite(self.levels_db[:, 2:]) * np.arange(1, len(NAMES_HZ) + 1)).max(axis=1))

    def comparable(self, band: Band) -> "Noise":
        """The most hours that have a level in a band on one scale: with one gain, and up to one frequency."""
        known = self._part(np.isfinite(self.levels_db[:, band.column]))
        if len(known) < 2:
            return known
        scales = known.gains * (len(NAMES_HZ) + 1) + np.minimum(known._reach, band.end)
        values, counts = np.unique(scales, return_counts=True)
        return known._part(scales == values[counts.argmax()])

    def in_words(self, band: Band) -> dict[int, str]:
        """Each hour's level in a band, with its unit."""
        found = zip(self.hours.tolist(), self.levels_db[:, band.column].tolist(), self.gains.tolist(), strict=True)
        return {x: f"{db:.0f} {UNCALIBRATED if gain else CALIBRATED}" for x, db, gain in found if not math.isnan(db)}

    def by_hour(self, bands: Sequence[Band]) -> dict[int, list[Any]]:
        """Each hour's values of `LEVEL_KEYS`, and then its levels in some bands."""
        levels = self.levels_db[:, [band.column for band in (CALLS, BROADBAND, *bands)]].astype(float).round(1)
        cells = levels.astype(object)
        cells[np.isnan(levels)] = None
        about = zip(self.gains.tolist(), EDGES_HZ[self._reach].round().astype(int).tolist(), strict=True)
        return {
            hour: [*row[:2], UNCALIBRATED if gain else CALIBRATED, high_hz, *row[2:]]
            for hour, row, (gain, high_hz) in zip(self.hours.tolist(), cells.tolist(), about, strict=True)
        }

    # What follows is of hours that are on one scale.

    @property
    def unit(self) -> str:
        return UNCALIBRATED if self.gains.any() else CALIBRATED

    def range_hz(self, band: Band) -> tuple[int, int]:
        """What a band's level covers, which is less than the whole band where the sample rate is low."""
        return round(EDGES_HZ[band.first]), round(EDGES_HZ[min(self._reach.min(), band.end)])

    def band_in_words(self, band: Band) -> str:
        low_hz, high_hz = self.range_hz(band)
        return band.name if band.end - band.first == 1 else f"{band.name}, {low_hz:,} to {high_hz:,} Hz"

    def medians(self, band: Band, edges: Sequence[int]) -> list[float | None]:
        """The median of the hours between each two times."""
        parts = np.split(self.levels_db[:, band.column], np.searchsorted(self.hours, edges))[1:-1]
        ordered = (sorted(part.tolist()) for part in parts)
        return [round((x[len(x) // 2] + x[(len(x) - 1) // 2]) / 2, 1) if x else None for x in ordered]

    def rates_by_level(self, band: Band, bins: Mapping[int, Bin]) -> dict[tuple[int, int], Rate]:
        """The hours by their state, in even classes of level. Each class has its lower bound and not its upper."""
        levels = self.levels_db[:, band.column].astype(float).round(1)
        step = next((x for x in (1, 2, 3, 5, 10) if np.ptp(levels) < x * (MOST_CLASSES - 1)), 20)
        lows = (levels // step * step).astype(int)
        members: dict[int, list[Bin]] = {low: [] for low in range(lows.min(), lows.max() + 1, step)}
        for hour, low in zip(self.hours.tolist(), lows.tolist(), strict=True):
            members[low].append(bins[hour])
        return {(low, low + step): Rate.of(*hours) for low, hours in members.items()}

    def cells(self, *, with_bands: bool = False) -> dict[str, Any]:
        """The median levels of the hours on the commonest scale, as a row of `presence` has them."""
        hours = self.comparable(BROADBAND if np.isfinite(self.levels_db[:, BROADBAND.column]).any() else CALLS)
        if not hours:
            return dict.fromkeys([*LEVEL_KEYS, *["third_octaves_db"] * with_bands])
        median = Noise(hours.hours[:1], median_db(hours.levels_db)[None], hours.gains[:1]) if len(hours) > 1 else hours
        (values,) = median.by_hour(list(THIRD_OCTAVES.values()) if with_bands else []).values()
        cells: dict[str, Any] = dict(zip(LEVEL_KEYS, values, strict=False))
        if with_bands:
            bands = zip(THIRD_OCTAVES, values[len(LEVEL_KEYS) :], strict=True)
            cells["third_octaves_db"] = {name: level for name, level in bands if level is not None}
        return cells
