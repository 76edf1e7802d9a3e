"""The presence page's figures and tables, as files."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.text import slugify

from annotations.core.figures import figure_response
from annotations.core.streams import attachment, table, zipped
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.presence.forms import PresenceChoice
from annotations.presence.models import in_utc
from annotations.presence.outputs import makara
from annotations.presence.outputs.figures import draw_grid, draw_rates

RATE_COLUMNS = {
    **{"hours_recorded": "recorded", "hours_examined": "examined", "hours_with_calls": "with_calls"},
    **{"hours_confirmed": "confirmed", "share_with_calls": "share", "share_confirmed": "confirmed_share"},
    **{"calls": "calls", "examined_s": "examined_s", "hours_unusable": "unusable"},
}


def download(request: HttpRequest, by: str, suffix: str) -> HttpResponseBase:
    choice = PresenceChoice(request.user, request.GET)
    position = choice.chosen_station.position_for(request.user)
    name = slugify(f"presence {choice.chosen_station} {choice.subject.name} {by}", allow_unicode=True)
    series, caption = choice.series, f"{choice.caption}\nDetected by {choice.detectors}."
    if suffix == "csv":
        return attachment(f"{name}.csv", table(_hours(choice) if by == "grid" else _rates(choice, by)))
    if by == "grid":
        return figure_response(
            partial(draw_grid, series=series, position=position, caption=caption), name, suffix, (7.5, 4.2)
        )
    return figure_response(
        partial(draw_rates, by=by, rates=series.rates()[by], caption=caption), name, suffix, (7.5, 4)
    )


def _about(choice: PresenceChoice) -> dict[str, Any]:
    simulated = choice.places[0].collection.simulated
    about = {"station": choice.chosen_station.name, "of": choice.subject.name, "simulated": simulated}
    return about | {"detected_by": choice.detectors}


def _hours(choice: PresenceChoice) -> Iterator[list[Any]]:
    about = _about(choice)
    yield [
        "start",
        "local_start",
        "recorded_s",
        "examined_s",
        "calls",
        "verified",
        "state",
        *about,
        "usable_s",
        "still_counting",
    ]
    for hour, local, here in choice.series.every_hour():
        effort = [float(here.recorded_s), float(here.examined_s)]
        found = [here.calls, here.verified, here.state]
        yield [in_utc(hour), local.isoformat(), *effort, *found, *about.values(), float(here.usable_s), here.counting]


def _rates(choice: PresenceChoice, by: str) -> Iterator[list[Any]]:
    about = _about(choice) | {"time_zone": str(choice.zone), "still_counting": choice.series.is_counting}
    yield [by, *RATE_COLUMNS, *about]
    for key, rate in choice.series.rates()[by].items():
        slot = f"{key:%Y-%m}" if by == "month" else key
        yield [slot, *(getattr(rate, name) for name in RATE_COLUMNS.values()), *about.values()]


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
