"""A study's findings as Figures 4, 5 and 6 of Shapiro, Tyack and Seneff."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

from analysis.subunits.splits import TEST_SHARE
from annotations.studies.subunits.plots import Figure, Panel, PlotMark
from annotations.studies.subunits.tables import Findings
from annotations.vocabulary.spelling import label_key

COLOURS = ("#2a86c4", "#d9640f", "#1a9e73", "#c75fa2", "#b8920b", "#8668d6", "#d8434f")
"""Mid-tones, which show on white and on the dark theme."""
GREY = "#8796a1"
CONTOUR_AXES = ("time (s)", "frequency (kHz)")
MOST_BINS = 20

Links: TypeAlias = Mapping[int, str]
"""Where each call opens, by its key."""
Found: TypeAlias = Mapping[str, Any]


def study_figures(findings: Findings, links: Links) -> dict[str, Figure]:
    """A study's figures, by the name of the file that each downloads as. One with no panels is left out."""
    units = {unit["name"]: unit for unit in findings["inventory"]}
    figures = {
        "figure-4": Figure(
            "Figure 4: error in each split",
            "The share of held-out calls that were given the wrong type. The line is the mean.",
            _histograms(findings),
        ),
        "figure-6": Figure(
            "Figure 6: subunits that call types share",
            "Up to 30 traces of each, coloured by call type, under their mean. A trace opens its call.",
            [_unit(unit, links) for unit in units.values() if unit["is_shared"]],
        ),
        "own-subunits": Figure(
            "Subunits of one call type only",
            "Drawn as in Figure 6.",
            [_unit(unit, links) for unit in units.values() if not unit["is_shared"]],
        ),
        "figure-5": Figure(
            "Figure 5: the other calls that match best",
            "A subunit of another call, in colour, over the traces of the unit that it is most like.",
            [
                _match(match, units[match["unit"]], links)
                for others in findings["others"]
                for match in others["best_matches"]
                if match["unit"] in units
            ],
        ),
    }
    return {name: figure for name, figure in figures.items() if figure.panels}


def _histograms(findings: Findings) -> list[Panel]:
    """The splits' errors as histograms on one scale.

    A split scores about a tenth of the calls, and a bin holds a whole number of their mistakes.
    """
    models = findings["models"]
    tested = max(round(TEST_SHARE * findings["calls"]), 1)
    mistakes = [[round(error * tested) for error in model["errors"]] for model in models]
    per_bin = max(map(max, mistakes)) // MOST_BINS + 1
    counts = [Counter(wrong // per_bin for wrong in splits) for splits in mistakes]

    def edge(number: int) -> float:
        return min(max((number * per_bin - 0.5) / tested, 0), 1)

    tallest = max(max(bins.values()) for bins in counts)
    extent = [(0, 0), (edge(max(map(max, counts)) + 1), tallest)]
    panels = []
    for model, bins in zip(models, counts, strict=True):
        title = f"{model['model']}: {model['error']:.3f} ± {model['standard_error']:.3f}"
        panel = Panel.around(title, ("error", "splits"), extent, counts=True)
        for number, count in sorted(bins.items()):
            left, right = edge(number), edge(number + 1)
            panel.marks.append(
                PlotMark([(left, 0), (left, count), (right, count), (right, 0)], COLOURS[0], title="bin")
            )
        panel.marks.append(
            PlotMark([(model["error"], 0), (model["error"], tallest)], "currentColor", 1.5, title="mean")
        )
        panel.note = f"{model['units']} units"
        panels.append(panel)
    return panels


def _unit(unit: Found, links: Links) -> Panel:
    points = [point for trace in unit["traces"] for point in _in_khz(trace["points"])]
    panel = Panel.around(f"{unit['name']}: {unit['voice']} voice, n = {len(unit['members'])}", CONTOUR_AXES, points)
    panel.unit = unit["name"]
    commonest = [label for label, _ in Counter(each["label"] for each in unit["members"]).most_common(len(COLOURS))]
    colours = dict(zip(sorted(commonest, key=label_key), COLOURS, strict=False))
    rest = len(unit["labels"]) - len(colours)
    panel.key = colours | ({f"{rest} more": GREY} if rest else {})
    panel.marks = [_trace(trace, colours.get(trace["label"], GREY), links) for trace in unit["traces"]]
    panel.marks.append(PlotMark(_in_khz(unit["mean_points"]), "currentColor", 2.2, title="mean"))
    return panel


def _match(match: Found, unit: Found, links: Links) -> Panel:
    other = match["trace"]
    points = [point for trace in [other, *unit["traces"]] for point in _in_khz(trace["points"])]
    panel = Panel.around(f"{unit['name']}: {other['label']}", CONTOUR_AXES, points)
    panel.marks = [_trace(trace, GREY, links) for trace in unit["traces"]]
    panel.marks.append(_trace(other, COLOURS[1], links)._replace(width=3, opacity=1))
    panel.note = f"Fits better than {match['percentile']:.0f}% of correct matches"
    return panel


def _trace(trace: Found, colour: str, links: Links) -> PlotMark:
    title = f"{trace['label']} at {trace['start_s']:.2f} s"
    return PlotMark(_in_khz(trace["points"]), colour, 1.6, 0.7, title, links.get(trace["key"], ""))


def _in_khz(points: list[list[float]]) -> list[tuple[float, float]]:
    return [(time_s, hz / 1000) for time_s, hz in points]
