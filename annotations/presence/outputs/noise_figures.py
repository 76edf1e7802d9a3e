"""Noise beside presence, as figures for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from analysis.noise.bands import NAMES_HZ
from annotations.core.figures import DARK, wrapped
from annotations.presence.forms import PresenceChoice
from annotations.presence.hours.places import HOUR_S, StationInCollection
from annotations.presence.hours.series import Rate, Series
from annotations.presence.noise.levels import THIRD_OCTAVES, Band, Noise
from annotations.presence.outputs.charts import top_share
from annotations.presence.outputs.figures import draw_shares, set_slots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PERCENTILES = (5, 25, 50, 75, 95)
MOST_DAYS_BY_HOUR = 62
"""In a longer period, a figure has the days' medians and not every hour."""
LEVEL_COLOUR = "#8c3b46"


@dataclass(frozen=True, eq=False)
class StationNoise:
    """One station's presence and its noise in one band."""

    name: str
    series: Series
    noise: Noise
    band: Band

    @classmethod
    def of(cls, choice: PresenceChoice, places: list[StationInCollection] | None = None) -> Self:
        """At the chosen station, or at one that is compared with it."""
        if places is None or places == choice.places:
            return cls(choice.chosen_station.name, choice.series, choice.noise, choice.noise_band)
        series = choice.series_at(places)
        return cls(places[0].station.name, series, Noise.stored(places, series.hours), choice.noise_band)

    @cached_property
    def comparable(self) -> Noise:
        return self.noise.comparable(self.band)

    @property
    def band_in_words(self) -> str:
        return self.comparable.band_in_words(self.band) if self.comparable else self.band.name

    @property
    def left_out(self) -> str:
        """A sentence on the hours whose levels cannot be shown with the others, if there are any."""
        count = len(self.noise) - len(self.comparable)
        hours = (
            "1 hour with another calibration or sample rate is"
            if count == 1
            else f"{count:,} hours with another calibration or sample rate are"
        )
        return f"{hours} left out." if count and self.comparable else ""

    @cached_property
    def daily_db(self) -> list[float | None]:
        return self.comparable.medians(self.band, self.series.midnights)

    @cached_property
    def rates_by_level(self) -> dict[tuple[int, int], Rate]:
        return self.comparable.rates_by_level(self.band, self.series.hours) if self.comparable else {}


def draw_stations(figure: "Figure", stations: Sequence[StationNoise]) -> None:
    """Each station's presence by day, over its noise. Calibrated levels of the same band share their axis."""
    panels = figure.subplots(2 * len(stations), sharex=True, height_ratios=[3, 2] * len(stations)).reshape(-1, 2)
    alike: dict[str, Axes] = {}
    rates = [station.series.rates()["day"].values() for station in stations]
    top = max(map(top_share, rates))
    for station, days, (presence, noise) in zip(stations, rates, panels, strict=True):
        draw_shares(presence, days, top)
        presence.set_ylabel("Hours with\ncalls (%)")
        heading = f"{station.name}. Noise: {station.band_in_words}. {station.left_out}"
        presence.set_title("\n".join(wrapped(heading, figure.get_figwidth() - 1.2)), loc="left")
        _draw_levels(noise, station)
        is_calibrated = station.comparable and not station.comparable.gains.any()
        if is_calibrated and (first := alike.setdefault(station.band_in_words, noise)) is not noise:
            noise.sharey(first)
            noise.autoscale(axis="y")
    set_slots(panels[-1, 1], "day", stations[0].series.days)
    keys = {name: key for axes in panels.flat for key, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.align_ylabels()
    figure.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=3)


def _draw_levels(axes: "Axes", station: StationNoise) -> None:
    noise, series = station.comparable, station.series
    if not noise:
        say_unmeasured(axes)
        return
    if len(series.days) <= MOST_DAYS_BY_HOUR:
        days = np.interp(noise.hours + HOUR_S / 2, series.midnights, range(len(series.midnights)))
        axes.plot(
            days, noise.levels_db[:, station.band.column], ".", color="0.6", markersize=2, label="Noise: each hour"
        )
    daily = np.array(station.daily_db, float)
    edges = np.repeat(np.arange(len(daily) + 1), 2)[1:-1]
    axes.plot(edges, np.repeat(daily, 2), color=LEVEL_COLOUR, linewidth=1, label="Noise: the day's median")
    lone = np.flatnonzero(np.isfinite(daily) & np.isnan(np.roll(daily, 1)) & np.isnan(np.roll(daily, -1)))
    axes.plot(lone + 0.5, daily[lone], ".", color=LEVEL_COLOUR, markersize=3)
    # The axis spans 10 dB at least, so that a steady sea does not look like a changing one.
    axes.update_datalim([(0, np.nanmedian(daily) + side) for side in (-5, 5)])
    axes.autoscale(axis="y")
    axes.set_ylabel(f"Level\n({noise.unit})")


def say_unmeasured(axes: "Axes") -> None:
    axes.text(0.5, 0.5, "No noise level was measured in this band", ha="center", va="center", transform=axes.transAxes)
    axes.set_yticks([])


def spectrum_percentiles(noise: Noise) -> dict[str, list[float]]:
    """For each measured third-octave, the `PERCENTILES` of the hours' levels."""
    columns = {name: noise.levels_db[:, band.column] for name, band in THIRD_OCTAVES.items()}
    known = {name: levels[np.isfinite(levels)].astype(float) for name, levels in columns.items()}
    return {name: np.percentile(x, PERCENTILES).round(1).tolist() for name, x in known.items() if len(x)}


def draw_spectrum(figure: "Figure", noise: Noise) -> None:
    axes, bands = figure.subplots(), spectrum_percentiles(noise)
    axes.set(
        xscale="log",
        xlabel="Third-octave band (Hz)",
        xlim=(NAMES_HZ[0] / 1.2, 1.2 * max(map(float, bands), default=20_000)),
    )
    ticks = [hz for hz in NAMES_HZ[2::3] if hz < axes.get_xlim()[1]]
    axes.set_xticks(ticks, [f"{hz:,g}" for hz in ticks])
    axes.minorticks_off()
    if not bands:
        say_unmeasured(axes)
        return
    hz, (lowest, low, median, high, highest) = list(map(float, bands)), np.transpose(list(bands.values()))
    axes.fill_between(hz, lowest, highest, color=DARK, alpha=0.15, linewidth=0, label="5 to 95% of hours")
    axes.fill_between(hz, low, high, color=DARK, alpha=0.3, linewidth=0, label="25 to 75%")
    axes.plot(hz, median, ".-", color=DARK, label="Median")
    axes.set_ylabel(f"Level ({noise.unit})")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3)
