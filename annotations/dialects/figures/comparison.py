"""A comparison's figures: contours side by side, each measure's distribution, and drift."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from annotations.core.figures import GREY, SERIES_COLOURS, JournalFigure, printable, tick_years, wrapped
from annotations.dialects.findings import Findings
from annotations.dialects.wording import p_clause, sample_size, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, COLUMNS = 7.5, 4
MARKERS = "os^Dv<>P"
MOST_NAMED = 6
"""With more groups than this, a panel names only some, and medians are not overlaid."""

Rows = Iterator[list[Any]]


def comparison_figures(found: Findings) -> dict[str, JournalFigure]:
    """The figures that there is something to draw in, by the name in their address."""
    source = ", from the catalog's clips" * found["catalog_clips"]
    subject, figures = f"{found['type']} by {found['by']}{source}", {}
    if groups := found["groups"]:
        title = f"Contours of {subject}. Thick lines are medians by encounter, and high voices are dashed."
        inches = _inches(len(groups) + (1 < len(groups) <= MOST_NAMED), 2.1)
        figures["contours"] = JournalFigure(
            f"{found['type']}-contours", title, partial(_draw_contours, groups), partial(_contour_rows, groups), inches
        )
    for prefix, of_subunit in (("", False), ("subunit-", True)):
        measures = [each for each in found["measures"] if each["of_subunit"] == of_subunit]
        if measures and groups:
            figures[f"{prefix}measures"] = JournalFigure(
                f"{found['type']}-{prefix}measures",
                f"Measures of {subject}. Boxes are the calls' quartiles with their 5th to 95th percentiles, dots are "
                "encounters' medians, and bars the mean of those with its 95% interval. Each p is corrected.",
                partial(_draw_measures, found, measures),
                partial(_encounter_rows, found["encounters"], ["group"], measures),
                _inches(len(measures), 1.75),
            )
        if measures and len({row["year"] for row in found["years"]}) > 1:
            figures[f"{prefix}drift"] = JournalFigure(
                f"{found['type']}-{prefix}drift",
                f"{found['type']} over the years. Dots are encounters' medians. Lines are the change within pods, "
                "given for ten years with its 95% interval. Each p is corrected.",
                partial(_draw_drift, found["years"], measures),
                partial(_encounter_rows, found["years"], ["year", "pods"], measures),
                _inches(len(measures), 1.9),
            )
    return figures


def _inches(panels: int, row_height: float) -> tuple[float, float]:
    return WIDTH, 0.5 + row_height * math.ceil(panels / COLUMNS)


def _panels(figure: "Figure", count: int, **sharing: bool) -> list["Axes"]:
    grid = figure.subplots(math.ceil(count / COLUMNS), min(count, COLUMNS), squeeze=False, **sharing)  # type: ignore[call-overload]
    panels = list(grid.flat)
    for spare in panels[count:]:
        spare.remove()
    for axes in panels[:count]:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=7, labelbottom=True)
    return panels[:count]


def _colour(number: int) -> str:
    return SERIES_COLOURS[number % len(SERIES_COLOURS)]


def _draw_lines(axes: "Axes", lines: Findings, label: str = "", **style: Any) -> None:
    for number, (voice, points) in enumerate(lines.items()):
        times_s, hz = np.array(points, float).T
        name = printable(label) if label and not number else None
        axes.plot(times_s, np.where(hz, hz / 1000, np.nan), "--" if voice == "high" else "-", label=name, **style)


def _draw_contours(groups: Sequence[Findings], figure: "Figure") -> None:
    is_overlaid = 1 < len(groups) <= MOST_NAMED
    panels = _panels(figure, len(groups) + is_overlaid, sharex=True, sharey=True)
    for number, (group, axes) in enumerate(zip(groups, panels, strict=False)):
        for lines in group["contours"]:
            _draw_lines(axes, lines, color=_colour(number), linewidth=0.6, alpha=0.45)
        _draw_lines(axes, group["median"], color="black", linewidth=1.6)
        axes.set_title("\n".join([*wrapped(group["name"], 1.5, 8)[:2], sample_size(group)]), fontsize=8)
        if is_overlaid:
            marks = {"marker": MARKERS[number], "markevery": (3 * number, 15), "markersize": 3}
            _draw_lines(panels[-1], group["median"], group["name"][:20], color=_colour(number), linewidth=1.2, **marks)
    if is_overlaid:
        panels[-1].set_title("Medians", fontsize=8)
        panels[-1].legend(fontsize=7)
    panels[0].set(xlim=0, ylim=0)
    figure.supxlabel("Time (s)", fontsize=9)
    figure.supylabel("Frequency (kHz)", fontsize=9)


def _contour_rows(groups: Sequence[Findings]) -> Rows:
    yield ["group", "contour", "voice", "time_s", "frequency_hz"]
    for group in groups:
        for name, lines in [("median", group["median"]), *enumerate(group["contours"], 1)]:
            for voice, points in lines.items():
                yield from ([group["name"], name, voice, time_s, hz] for time_s, hz in points if hz)


def _title(axes: "Axes", measure: Findings, *more: str) -> None:
    axes.set_title("\n".join([f"{measure['title']} ({measure['unit']})", *more]), fontsize=7)
    axes.ticklabel_format(axis="y", useOffset=False)


def _draw_measures(found: Findings, measures: Sequence[Findings], figure: "Figure") -> None:
    names = [group["name"] for group in found["groups"]]
    for measure, axes in zip(measures, _panels(figure, len(measures)), strict=True):
        for place, name in enumerate(names):
            if name not in measure["percentiles"]:
                continue
            low, first, _, third, high = measure["percentiles"][name]
            axes.vlines(place, low, high, GREY, linewidth=0.8)
            axes.add_patch(_box(place, first, third))
            medians = [row["medians"][measure["name"]] for row in found["encounters"] if row["group"] == name]
            # The golden ratio spreads any number of dots evenly.
            beside = (np.arange(len(medians)) * 0.618 + 0.5) % 1 * 0.36 - 0.18
            axes.plot(place + beside, np.array(medians, float), "o", color=_colour(place), markersize=2.5)
            axes.plot(place + 0.32, measure["means"][name], "_", color="black", markersize=5)
            if measure["p"] is not None:
                axes.plot([place + 0.32] * 2, np.array(measure["intervals"][name], float), "k", linewidth=0.9)
        step = math.ceil(len(names) / MOST_NAMED)
        is_long = sum(map(len, names[::step])) > 16
        slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
        axes.set_xticks(range(0, len(names), step), [printable(name)[:16] for name in names[::step]], **slant)
        axes.set_xlim(-0.5, len(names) - 0.4)
        _title(axes, measure, p_clause(measure["p"]))


def _box(place: int, low: float, high: float) -> Any:
    from matplotlib.patches import Rectangle

    return Rectangle((place - 0.22, low), 0.44, high - low, facecolor=GREY, alpha=0.6, linewidth=0)


def _draw_drift(rows: Sequence[Findings], measures: Sequence[Findings], figure: "Figure") -> None:
    pods, panels = sorted({row["pods"] for row in rows}), _panels(figure, len(measures), sharex=True)
    for measure, axes in zip(measures, panels, strict=True):
        drift = measure["drift"]
        for number, pod in enumerate(pods):
            points = np.array([[x["year"], x["medians"][measure["name"]]] for x in rows if x["pods"] == pod], float)
            years, values = points[np.isfinite(points[:, 1])].T
            marker, name = MARKERS[number % len(MARKERS)], printable(pod) or "No pod named"
            axes.plot(years, values, marker, color=_colour(number), markersize=2.5, label=name)
            if drift and len(years):
                ends = np.array([years.min(), years.max()])
                line = values.mean() + (ends - years.mean()) * drift["per_decade"]["value"] / 10
                axes.plot(ends, line, color=_colour(number), linewidth=0.9)
        tick_years(axes.xaxis)
        axes.locator_params("x", nbins=3)
        change = [with_interval(drift["per_decade"], measure["unit"])] if drift else []
        _title(axes, measure, *change, p_clause(drift and drift["p"]))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, fontsize=8)


def _encounter_rows(rows: Sequence[Findings], own: Sequence[str], measures: Sequence[Findings]) -> Rows:
    about, names = [*own, "encounter", "when", "calls"], [measure["name"] for measure in measures]
    yield [*about, *names]
    yield from ([*(row[key] for key in about), *(row["medians"][name] for name in names)] for row in rows)


def statistics_rows(found: Findings) -> Rows:
    """The table of tests: a row for each measure and pair of groups, and one for its drift."""
    yield ["measure", "test", "first", "second", "estimate", "low", "high", "g", "g_low", "g_high", "corrected_p"]
    for measure in found["measures"]:
        for pair in measure["differences"]:
            sizes = [*pair["difference"].values(), *(pair["hedges_g"] or dict.fromkeys(pair["difference"])).values()]
            yield [measure["name"], f"by {found['by']}", pair["first"], pair["second"], *sizes, measure["p"]]
        if drift := measure["drift"]:
            yield [measure["name"], "drift per decade", "", "", *drift["per_decade"].values(), "", "", "", drift["p"]]
