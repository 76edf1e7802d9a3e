"""Presence and encounters as figures for a paper."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np

from annotations.presence.encounters.tracks import Track
from annotations.presence.hours.series import Bin, HourState, Rate, Series
from annotations.presence.outputs.charts import labelled_slots, slot_name
from annotations.presence.outputs.night import is_night
from annotations.recordings.deployments.timeline import moment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DARK, LIGHT, GREY = "#08415c", "#f0a030", "#c9ced2"
COLOURS = dict(zip(HourState, (DARK, LIGHT, "#d9ecf2", "#9aa3a9", "#8c3b46", "#ffffff"), strict=True))
"""They differ in lightness too, for print in grey."""
AXES = {"day": "Day", "month": "Month", "hour": "Hour of day"}
FEWEST_SLOTS, MOST_PARTED = 5, 62
"""So that one month is a bar and no wall, and equal days stay apart while there is room."""


def draw_grid(figure: "Figure", series: Series, position: tuple[float, float] | None, caption: str) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    days = series.grid(series.first, series.last)
    states, night = np.full((2, 24, len(days)), np.nan)
    for x, cells in enumerate(days.values()):
        for y, hours in cells.items():
            whole = Bin()
            for here in hours.values():
                whole.add(here)
            states[y, x], night[y, x] = HourState.values.index(whole.state), is_night(position, min(hours))
    axes = figure.subplots()
    place: Any = {
        "aspect": "auto",
        "origin": "lower",
        "extent": (-0.5, len(days) - 0.5, 0, 24),
        "interpolation": "none",
    }
    axes.imshow(states, cmap=ListedColormap(list(COLOURS.values())), vmin=0, vmax=len(COLOURS) - 1, **place)
    handles = [
        Patch(facecolor=COLOURS[state], edgecolor="0.4", linewidth=0.5, label=state.label) for state in HourState
    ]
    if position:
        # Hatching, since a tint would turn one state's colour into another's.
        shade: Any = {"facecolor": "none", "edgecolor": "0.35", "linewidth": 0, "hatch": "///"}
        for y, row in enumerate(night == 1):
            edges = np.flatnonzero(np.diff([0, *row.astype(int), 0])).reshape(-1, 2)
            axes.broken_barh([(start - 0.5, end - start) for start, end in edges], (y, 1), **shade)
        handles.append(Patch(**shade, label="Night"))
    ticks, names = labelled_slots(len(days), 7), list(days)
    axes.set_xticks(ticks, [str(names[x]) for x in ticks])
    axes.set(yticks=range(0, 25, 6), ylabel=AXES["hour"], xlabel=AXES["day"])
    axes.set_title(caption, loc="left", fontsize=9)
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)


def draw_rates(figure: "Figure", by: str, rates: Mapping[Any, Rate], caption: str) -> None:
    axes, effort = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    edges, each = np.arange(len(rates) + 1) - 0.5, rates.values()
    for label, colour, shares in (
        (HourState.DETECTED.label, LIGHT, [rate.share for rate in each]),
        (HourState.CONFIRMED.label, DARK, [rate.confirmed_share for rate in each]),
    ):
        axes.stairs([100 * (share or 0) for share in shares], edges, fill=True, color=colour, label=label)
    unknown: Any = {"facecolor": "none", "edgecolor": GREY, "hatch": "xxx", "linewidth": 0, "label": "No hour examined"}
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.stairs([axes.get_ylim()[1] * (not rate.examined) for rate in each], edges, fill=True, **unknown)
    axes.set_ylabel("Hours with calls,\n% of hours examined")
    axes.set_title(caption, loc="left", fontsize=9)
    effort.stairs([rate.examined for rate in each], edges, fill=True, color=GREY)
    for panel in (axes, effort) if len(rates) <= MOST_PARTED else ():
        panel.vlines(
            edges,
            0,
            1,
            transform=panel.get_xaxis_transform(),
            color="white",
            linewidth=40 / max(len(rates), FEWEST_SLOTS),
        )
    margin = max(FEWEST_SLOTS - len(rates), 0) / 2
    ticks, keys = labelled_slots(len(rates), 8), list(rates)
    effort.set_xticks(ticks, [str(keys[x]) if by == "day" else slot_name(by, keys[x]) for x in ticks])
    effort.set(ylabel="Hours\nexamined", xlabel=AXES[by], xlim=(edges[0] - margin, edges[-1] + margin))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)


def draw_tracks(figure: "Figure", tracks: Sequence[Track], zone: ZoneInfo | None, caption: str) -> None:
    """With no zone, the marks' times are seconds in a file."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axes = figure.subplots()
    for verified, colour, label in ((False, LIGHT, "Not verified"), (True, DARK, "Verified")):
        marks = [
            (at, y) for y, track in enumerate(tracks) for at, is_verified in track.marks if is_verified == verified
        ]
        times: Any = [moment(at, zone) if zone else at / 60 for at, _ in marks]
        axes.plot(times, [y for _, y in marks], "|", color=colour, markersize=9, markeredgewidth=1.5, label=label)
    axes.set_yticks(range(len(tracks)), [f"{track.share.name} ({track.share.calls:,})" for track in tracks])
    axes.set(ylim=(max(len(tracks), 1) - 0.5, -0.5), ylabel="Call type (calls)")
    axes.set_xlabel(f"Time in {zone}" if zone else "Minutes from the start of the file")
    if zone:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(zone))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    axes.set_title(caption, loc="left", fontsize=9)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
