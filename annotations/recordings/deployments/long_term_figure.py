"""A deployment's long-term spectrogram as a figure for a paper, in physical units."""

import math
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.text import slugify
from numpy.typing import NDArray

from analysis.spectrogram.long_term import ROWS, Columns
from annotations.core.dates import date_ticks
from annotations.core.figures import GREY, JournalFigure
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.media import long_term
from annotations.recordings.models import Deployment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = 720
FEWEST_DAYS_DATED = 3
"""A shorter view ticks on times of day."""


def long_term_figure(deployment: Deployment, start: float, end: float) -> JournalFigure:
    """The view between two times, in seconds since 1970."""
    if end - start > long_term.DAY_S:
        # A stored column that the view's edge cut would lose some of its sound.
        stored_s = long_term.DAY_S / long_term.DAY_COLUMNS
        start, end = stored_s * math.floor(start / stored_s), stored_s * math.ceil(end / stored_s)
    columns = long_term.view(deployment, start, end, COLUMNS)
    levels_db = columns.densities_db() - long_term.noise_lift_db(deployment) + (deployment.sensitivity_db or 0)
    unit = "dBFS/Hz" if deployment.sensitivity_db is None else "dB re 1 µPa²/Hz"
    edges = [moment(time, deployment.zone) for time in np.linspace(start, end, COLUMNS + 1)]
    return JournalFigure(
        f"{slugify(deployment.station.name)}-long-term-spectrogram",
        f"Long-term spectrogram at {deployment.station.name}: means of the loudest moment in each quarter second, "
        "scaled so that steady noise reads true. Grey is where no sound has been measured.",
        partial(_draw, edges, columns.high_hz, levels_db, unit),
        partial(_rows, edges, columns, levels_db, unit),
        (7.5, 3.2),
        deployment.collection.simulated,
    )


def _draw(edges: list[datetime], high_hz: float, levels_db: NDArray[np.float64], unit: str, figure: "Figure") -> None:
    from matplotlib import dates

    first, last, axes = edges[0], edges[-1], figure.subplots()
    known = levels_db[np.isfinite(levels_db)]
    quiet_db, loud_db = np.quantile(known, [0.02, 0.999]) if len(known) else (0, 1)
    extent = (*dates.date2num([first, last]), 0, high_hz / 1000)  # type: ignore[no-untyped-call]
    options: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest", "origin": "lower", "extent": extent}
    image = axes.imshow(levels_db.T, "magma", vmin=quiet_db, vmax=max(loud_db, quiet_db + 10), **options)
    axes.xaxis_date(first.tzinfo)
    if (last - first).days < FEWEST_DAYS_DATED:
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator(), first.tzinfo))  # type: ignore[no-untyped-call]
    else:
        ticks = date_ticks(first.date(), last.date(), 8)
        midnights = [datetime(day.year, day.month, day.day, tzinfo=first.tzinfo) for day in ticks]
        axes.set_xticks(dates.date2num(midnights), list(ticks.values()))  # type: ignore[no-untyped-call]
    axes.set(xlim=extent[:2], xlabel=f"Time ({first.tzinfo})", ylabel="Frequency (kHz)", facecolor=GREY)
    if len(known):
        figure.colorbar(image, label=f"Power spectral density ({unit})", extend="both", pad=0.02)


def _rows(edges: list[datetime], columns: Columns, levels_db: NDArray[np.float64], unit: str) -> Iterator[list[Any]]:
    """A row for each column with sound, and the level in the band round each frequency."""
    yield [
        "start",
        "end",
        "recorded_s",
        "unit",
        *(f"{(row + 0.5) * columns.high_hz / ROWS:.1f}" for row in range(ROWS)),
    ]
    for at in np.flatnonzero(columns.recorded_s > 0):
        times = (each.isoformat(timespec="milliseconds") for each in edges[at : at + 2])
        cells = [None if np.isnan(level) else level for level in levels_db[at].round(1).tolist()]
        yield [*times, round(float(columns.recorded_s[at]), 3), unit, *cells]
