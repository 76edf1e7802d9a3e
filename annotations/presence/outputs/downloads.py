"""The presence page's figures and tables, as files."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.utils.text import slugify

from annotations.core.figures import JournalFigure
from annotations.core.streams import attachment, table, zipped
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.presence.forms import PresenceChoice
from annotations.presence.hours.places import detected_by
from annotations.presence.hours.series import Rate
from annotations.presence.models import in_utc
from annotations.presence.noise.levels import BROADBAND, LEVEL_KEYS, THIRD_OCTAVES
from annotations.presence.outputs import makara
from annotations.presence.outputs.figures import draw_grid, draw_rates, grid_inches
from annotations.presence.outputs.noise_figures import (
    PERCENTILES,
    StationNoise,
    draw_spectrum,
    draw_stations,
    say_unmeasured,
    spectrum_percentiles,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATE_COLUMNS = {
    **{"hours_recorded": "recorded", "hours_examined": "examined", "hours_with_calls": "with_calls"},
    **{"hours_confirmed": "confirmed", "share_with_calls": "share", "share_confirmed": "confirmed_share"},
    **{"calls": "calls", "examined_s": "examined_s", "hours_unusable": "unusable"},
}


def download(request: HttpRequest, by: str, suffix: str) -> HttpResponseBase:
    choice = PresenceChoice(request.user, request.GET)
    name = slugify(f"presence {choice.chosen_station} {choice.subject.name} {by}", allow_unicode=True)
    make = {"grid": _grid, "noise": _stations, "level": _by_level, "spectrum": _spectrum}.get(by, partial(_by_time, by))
    return replace(make(choice, name), simulated=choice.places[0].collection.simulated).response(request, suffix)


def _title(choice: PresenceChoice) -> str:
    return f"{choice.caption}\nDetected by {choice.detectors}."


def _grid(choice: PresenceChoice, name: str) -> JournalFigure:
    draw = partial(draw_grid, series=choice.series, position=choice.chosen_station.position_for(choice.visitor))
    return JournalFigure(name, _title(choice), draw, partial(_hours, choice), grid_inches(choice.series))


def _by_time(by: str, choice: PresenceChoice, name: str) -> JournalFigure:
    rates = choice.series.rates()[by]
    slots = {(f"{key:%Y-%m}" if by == "month" else key,): rate for key, rate in rates.items()}
    draw = partial(draw_rates, by=by, rates=rates)
    return JournalFigure(name, _title(choice), draw, partial(_rates, choice, [by], slots))


def _by_level(choice: PresenceChoice, name: str) -> JournalFigure:
    noise = StationNoise.of(choice)
    rates, band, unit = noise.rates_by_level, noise.band_in_words, noise.comparable.unit
    slots = {(*bounds, unit, band): rate for bounds, rate in rates.items()}

    def draw(figure: "Figure") -> None:
        if rates:
            draw_rates(figure, "level", rates, f"The hour's noise ({unit}). {band}")
        else:
            say_unmeasured(figure.subplots(subplot_kw={"xticks": []}))

    rows = partial(_rates, choice, ["from_db", "below_db", "level_unit", "band"], slots)
    return JournalFigure(name, f"{_title(choice)} {noise.left_out}", draw, rows)


def _stations(choice: PresenceChoice, name: str) -> JournalFigure:
    stations = [StationNoise.of(choice, places) for places in choice.compared]
    places = [place for each in choice.compared for place in each]
    detectors = detected_by((place, place.channels_between(*choice.span)) for place in places)

    def rows() -> Iterator[list[Any]]:
        about = ["of", "time_zone", "simulated", "still_counting"]
        yield ["station", "day", *RATE_COLUMNS, "level_db", "level_unit", "band", *about]
        for each in stations:
            unit, band, series = each.comparable.unit, each.band_in_words, each.series
            said = [choice.subject.name, str(series.zone), places[0].collection.simulated, series.is_counting]
            for (day, rate), level in zip(series.rates()["day"].items(), each.daily_db, strict=True):
                yield [each.name, day, *_cells(rate), level, None if level is None else unit, band, *said]

    counting = " Some hours are still being counted." * any(each.series.is_counting for each in stations)
    title = f"{choice.subject.name} and noise, {choice.days[0]} to {choice.days[1]}, on each station's clock.{counting}"
    draw = partial(draw_stations, stations=stations)
    return JournalFigure(name, f"{title}\nDetected by {detectors}.", draw, rows, (7.5, 1.3 + 2 * len(stations)))


def _spectrum(choice: PresenceChoice, name: str) -> JournalFigure:
    station = replace(StationNoise.of(choice), band=BROADBAND)
    noise, (first, last) = station.comparable, choice.days

    def rows() -> Iterator[list[Any]]:
        yield ["band_hz", *(f"p{each}_db" for each in PERCENTILES), "level_unit", "hours", "station", "simulated"]
        about = [noise.unit, len(noise), station.name, choice.places[0].collection.simulated]
        yield from ([band, *levels, *about] for band, levels in spectrum_percentiles(noise).items())

    title = f"Noise at {station.name}, {first} to {last}, in {len(noise):,} hour{pluralize(len(noise))}."
    return JournalFigure(name, f"{title} {station.left_out}", partial(draw_spectrum, noise=noise), rows)


def _about(choice: PresenceChoice) -> dict[str, Any]:
    simulated = choice.places[0].collection.simulated
    about = {"station": choice.chosen_station.name, "of": choice.subject.name, "simulated": simulated}
    return about | {"detected_by": choice.detectors}


def _hours(choice: PresenceChoice) -> Iterator[list[Any]]:
    about, noise = _about(choice), choice.noise
    bands = {name: x for name, x in THIRD_OCTAVES.items() if np.isfinite(noise.levels_db[:, x.column]).any()}
    first = ["start", "local_start", "recorded_s", "examined_s", "calls", "verified", "state"]
    yield [*first, *about, "usable_s", "still_counting", *LEVEL_KEYS, *(f"db_{name}_hz" for name in bands)]
    levels, unmeasured = noise.by_hour(list(bands.values())), [None] * (len(LEVEL_KEYS) + len(bands))
    for hour, local, here in choice.series.every_hour():
        found = [float(here.recorded_s), float(here.examined_s), here.calls, here.verified, here.state]
        rest = [*about.values(), float(here.usable_s), here.counting, *levels.get(hour, unmeasured)]
        yield [in_utc(hour), local.isoformat(), *found, *rest]


def _rates(choice: PresenceChoice, headings: list[str], rates: Mapping[Any, Rate]) -> Iterator[list[Any]]:
    """`rates` are by the cells that go under `headings`."""
    about = _about(choice) | {"time_zone": str(choice.zone), "still_counting": choice.series.is_counting}
    yield [*headings, *RATE_COLUMNS, *about]
    yield from ([*slot, *_cells(rate), *about.values()] for slot, rate in rates.items())


def _cells(rate: Rate) -> list[Any]:
    return [getattr(rate, name) for name in RATE_COLUMNS.values()]


@requires(Level.ACCOUNT)
def makara_tables(request: HttpRequest, suffix: str = "") -> HttpResponseBase:
    """The form and, once that is filled in, the tables."""
    choice = PresenceChoice(request.user, request.GET)
    if not choice.places:
        raise Http404
    form = makara.MakaraForm(request.GET if suffix else None, choice)
    obstacle = makara.obstacle(choice)
    if form.is_valid() and not obstacle:
        tables = makara.tables(choice, form.cleaned_data)
        # R, in which NOAA checks them, takes a byte-order mark for part of the first heading.
        return attachment(
            "makara.zip", zipped((f"{name}.csv", table(rows, marked=False)) for name, rows in tables.items())
        )
    kept = [(name, choice.data[name]) for name in choice.fields if choice.data.get(name)]
    return render(request, "presence/makara.html", {"choice": choice, "form": form, "obstacle": obstacle, "kept": kept})
