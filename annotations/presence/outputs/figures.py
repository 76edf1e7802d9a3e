"""Presence and encounters as figures for a paper."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotations.core.figures import DARK, GREY, LIGHT, printable, tick_whole_numbers
from annotations.presence.encounters.tracks import Track
from annotations.presence.hours.series import UNRECORDED, HourState, Rate, Series
from annotations.presence.outputs.charts import axis_ticks, top_share
from annotations.presence.outputs.night import nights
from annotations.recordings.deployments.timeline import moment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

COLOURS = dict(zip(HourState, (DARK, LIGHT, "#cfe6ee", "#a9b1b6", "#8c3b46", "#ffffff"), strict=True))
"""As in presence.css. They differ in lightness too, and the two that may be mistaken in grey have `MARKS`."""
MARKS = {HourState.UNEXAMINED: (".", "#14232e"), HourState.UNUSABLE: ("x", "#ffffff")}
NIGHT: Any = {"facecolor": "none", "edgecolor": "0.45", "linewidth": 0, "hatch": "////"}
"""Hatching, since a tint would turn one state's colour into another's."""
AXES = {"day": "Day", "month": "Month", "hour": "Hour of day"}
FEWEST_SLOTS, MOST_PARTED = 5, 62
"""So that one month is a bar and no wall, and equal days stay apart while there is room."""
HAIRLINE = 1 / 400
"""The least share of an axis that a day with sound is drawn across, so that it shows among years without."""


def grid_inches(series: Series) -> tuple[float, float]:
    return 7.5, min(1.2 + 0.17 * len(series.days), 7)


def draw_grid(figure: "Figure", series: Series, position: tuple[float, float] | None) -> None:
    """Days down and hours across, as on the page."""
    from matplotlib.colors import ListedColormap
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch, PathPatch
    from matplotlib.path import Path

    count, numbers = len(series.days), {state: number for number, state in enumerate(HourState.values)}
    states = np.full((count, 24), numbers[UNRECORDED])
    for day, clock, here in series.cells():
        states[day, clock] = min(states[day, clock], numbers[here.state])
    rows = _thickened(states, numbers[UNRECORDED])
    axes = figure.subplots()
    place: Any = {"aspect": "auto", "extent": (0, 24, count, 0), "interpolation": "none"}
    axes.imshow(rows, cmap=ListedColormap(list(COLOURS.values())), vmin=0, vmax=len(COLOURS) - 1, **place)
    keys: dict[str, Any] = {x.label: Patch(facecolor=COLOURS[x], edgecolor="0.4", linewidth=0.5) for x in HourState}
    if position:
        edges = np.argwhere(np.diff(nights(position, series.days, series.zone).T, prepend=False, append=False))
        runs = [(hour, top, bottom) for (hour, top), (_, bottom) in edges.reshape(-1, 2, 2)]
        corners = [[(x, top), (x + 1, top), (x + 1, bottom), (x, bottom)] for x, top, bottom in runs]
        axes.add_artist(PathPatch(Path.make_compound_path_from_polys(np.reshape(corners, (-1, 4, 2))), **NIGHT))
        keys["Night"] = Patch(**NIGHT)
    if count <= MOST_PARTED:
        axes.hlines(range(1, count), 0, 24, color="white", linewidth=1)
        axes.vlines(range(1, 24), 0, count, color="white", linewidth=1)
        for state, (marker, colour) in MARKS.items():
            style: Any = {"marker": marker, "color": colour, "markersize": 4, "linestyle": "none"}
            axes.plot(*(np.argwhere(states == numbers[state])[:, ::-1] + 0.5).T, **style)
            keys[state.label] = (keys[state.label], Line2D([], [], **style))
    _tick(axes.xaxis, axis_ticks("hour", (), 8))
    _tick(axes.yaxis, axis_ticks("day", series.days, 31 if count <= 31 else 13))
    axes.set(xlim=(0, 24), ylim=(count, 0), xlabel=AXES["hour"])
    figure.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=4)


def _thickened(states: NDArray[np.intp], unrecorded: int) -> NDArray[np.intp]:
    """A grid of a few hours among years without sound, with each drawn over the unrecorded days beside it, to be seen.

    No hour with sound is covered. A fuller grid is left as it is, since its gaps would vanish.

    >>> states = np.full((1000, 1), 5)
    >>> states[2:4, 0] = 0, 2
    >>> _thickened(states, 5)[:6, 0].tolist()
    [5, 0, 0, 2, 2, 5]
    """
    reach, rows = math.ceil(len(states) * HAIRLINE) // 2, states.copy()
    if np.count_nonzero(states != unrecorded) * (2 * reach + 1) < states.size / 20:
        for _ in range(reach):
            padded = np.pad(rows, ((1, 1), (0, 0)), constant_values=unrecorded)
            rows = np.where(rows == unrecorded, np.minimum(padded[:-2], padded[2:]), rows)
    return rows


def _tick(axis: "Axis", ticks: dict[float, str]) -> None:
    axis.set_ticks(list(ticks), list(ticks.values()))


def _columns(axes: "Axes", heights: Sequence[float], *, widen: bool = True, **style: Any) -> None:
    """Columns one unit wide from 0 on, as one shape, which is far quicker to draw than a bar each."""
    reach = int(len(heights) * HAIRLINE / 2)
    values = np.asarray(heights, float)
    widened = sliding_window_view(np.pad(values, reach), 2 * reach + 1).max(axis=1)
    # Only a lone column is widened. Among others that would give a day without calls those of its neighbour.
    values = widened if widen and np.count_nonzero(values) * (2 * reach + 1) < len(values) / 20 else values
    axes.fill_between(np.arange(len(values) + 1), np.append(values, 0), step="post", linewidth=0, **style)


def draw_shares(axes: "Axes", rates: Collection[Rate], top: float) -> None:
    """The hours with calls as a share of those examined, over a hatch where none was examined."""
    unknown: Any = {"facecolor": "none", "edgecolor": GREY, "hatch": "xxx", "label": "No hour examined"}
    _columns(axes, [100 * top * (not rate.examined) for rate in rates], widen=False, **unknown)
    _columns(axes, [100 * (x.share or 0) for x in rates], facecolor=LIGHT, label=HourState.DETECTED.label)
    _columns(axes, [100 * (x.confirmed_share or 0) for x in rates], facecolor=DARK, label=HourState.CONFIRMED.label)
    axes.set(ylim=(0, 100 * top), ylabel="Hours with calls,\n% of hours examined")
    _part_columns(axes, len(rates))


def _part_columns(axes: "Axes", count: int) -> None:
    if count <= MOST_PARTED:
        width = 40 / max(count, FEWEST_SLOTS)
        axes.vlines(range(count + 1), 0, 1, transform=axes.get_xaxis_transform(), color="white", linewidth=width)


def set_slots(axes: "Axes", by: str, keys: Sequence[Any]) -> None:
    """Give an x axis the ticks and the limits of some columns."""
    margin = max((FEWEST_SLOTS - len(keys)) / 2, len(keys) * HAIRLINE * 2 * (len(keys) > MOST_PARTED))
    _tick(axes.xaxis, axis_ticks(by, keys, 8))
    axes.set_xlim(-margin, len(keys) + margin)


def draw_rates(figure: "Figure", by: str, rates: Mapping[Any, Rate], axis_name: str = "") -> None:
    axes, effort = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    draw_shares(axes, rates.values(), top_share(rates.values()))
    _columns(effort, [rate.examined for rate in rates.values()], facecolor=GREY)
    _part_columns(effort, len(rates))
    set_slots(effort, by, list(rates))
    effort.set(ylabel="Hours\nexamined", xlabel=axis_name or AXES[by], ylim=(0, max(effort.get_ylim()[1], 1)))
    tick_whole_numbers(effort.yaxis)
    figure.align_ylabels()
    figure.legend(loc="outside lower center", ncols=3)


def draw_tracks(figure: "Figure", tracks: Sequence[Track], zone: ZoneInfo | None) -> None:
    """With no zone, the marks' times are seconds in a file."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axes = figure.subplots()
    for verified, colour, label in ((False, LIGHT, "Not verified"), (True, DARK, "Verified")):
        marks = [
            (at, y) for y, track in enumerate(tracks) for at, is_verified in track.marks if is_verified == verified
        ]
        times: Any = [moment(at, zone) if zone else at / 60 for at, _ in marks]
        axes.plot(times, [y for _, y in marks], "|", color=colour, markersize=9, markeredgewidth=1.5, label=label)
    axes.set_yticks(range(len(tracks)), [f"{printable(track.share.name)} ({track.share.calls:,})" for track in tracks])
    axes.set(ylim=(max(len(tracks), 1) - 0.5, -0.5), ylabel="Call type (calls)")
    axes.set_xlabel(f"Time in {zone}" if zone else "Minutes from the start of the file")
    if zone:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(zone))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    figure.legend(loc="outside lower center", ncols=2)
