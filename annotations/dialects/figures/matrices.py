"""The figures of repertoires and of sequences."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from annotations.core.figures import DARK, LIGHT, JournalFigure, printable
from annotations.dialects.findings import Findings
from annotations.dialects.wording import TYPED_BY, counted, is_significant, p_clause

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 7.5
MOST_GROUPS = 30
MOST_GAPS = 25

Rows = Iterator[list[Any]]


def _height(rows: int) -> tuple[float, float]:
    return WIDTH, 1.5 + 0.22 * max(rows, 4)


def _draw_matrix(
    figure: "Figure",
    shades: NDArray[np.float64],
    texts: Sequence[Sequence[str]],
    names: tuple[Sequence[str], Sequence[str]],
    key: str,
    limits: tuple[float, float] = (0, 100),
) -> None:
    """A shaded table, with `names` for its rows and its columns. Where `limits` lie round 0, it has two colours."""
    axes, is_signed = figure.subplots(), limits[0] < 0
    mesh = axes.pcolormesh(
        np.ma.masked_invalid(shades), cmap="RdBu" if is_signed else "Blues", vmin=limits[0], vmax=limits[1]
    )
    points = min(8, 190 / max(len(names[1]), 1))
    for (row, column), shade in np.ndenumerate(shades):
        if text := texts[row][column]:
            ink = "white" if abs(shade) > 0.6 * limits[1] else "black"
            mark = axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, fontsize=points)
            mark.set_in_layout(False)
    upright = sum(len(name) + 2 for name in names[1]) > 70
    axes.set_xticks(np.arange(len(names[1])) + 0.5, map(printable, names[1]), rotation=90 * upright, fontsize=points)
    axes.set_yticks(np.arange(len(names[0])) + 0.5, map(printable, names[0]), fontsize=8)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    figure.colorbar(mesh, label=key, fraction=0.04, pad=0.02)


def repertoire_figures(found: Findings) -> dict[str, JournalFigure]:
    """The figures that there is something to draw in, by the name in their address."""
    by, figures = found["by"], {}
    largest = {group["name"] for group in sorted(found["groups"], key=lambda group: -group["calls"])[:MOST_GROUPS]}
    groups = [group for group in found["groups"] if group["name"] in largest]
    some = f" These are the {MOST_GROUPS} with the most calls." * (len(groups) < len(found["groups"]))
    if groups:
        test = f" That they differ: {p_clause(found['p'])}." * (by != "encounter")
        figures["use"] = JournalFigure(
            f"repertoires-by-{by}",
            f"Use of each call type by {by}, as the mean of its encounters' shares. {TYPED_BY[found['typed_by']]}"
            f"{test}{some} Brackets hold calls and encounters.",
            partial(_draw_use, groups, found["types"]),
            partial(_use_rows, found["groups"]),
            _height(len(groups)),
        )
    if found["likeness"]:
        figures["likeness"] = JournalFigure(
            f"likeness-by-{by}",
            f"Likeness of repertoires by {by}. Above the diagonal is their use in common (1 − Bray–Curtis), and below "
            f"it their types in common (Dice). {TYPED_BY[found['typed_by']]}{some}",
            partial(_draw_likeness, [group["name"] for group in groups], found["likeness"]),
            lambda: [["first", "second", "use", "types"], *(pair.values() for pair in found["likeness"])],
            _height(len(groups) + 3),
        )
    return figures


def _percentages(shades: NDArray[np.float64]) -> list[list[str]]:
    return [["" if math.isnan(x) else "<1" if 0 < x < 0.5 else f"{x:.0f}" for x in row] for row in shades]


def _draw_use(groups: Sequence[Findings], types: Sequence[str], figure: "Figure") -> None:
    shares = 100 * np.array([[x["types"].get(name, {}).get("share") for name in types] for x in groups], float)
    names = [f"{group['name'][:30]} ({group['calls']:,}; {group['encounters']:,})" for group in groups]
    _draw_matrix(figure, shares, _percentages(shares), (names, types), "Calls (%)", (0, float(np.nanmax(shares))))


def _use_rows(groups: Sequence[Findings]) -> Rows:
    yield ["group", "group_calls", "group_encounters", "type", "calls", "encounters", "share", "low", "high"]
    for group in groups:
        for name, use in group["types"].items():
            whole = [group["name"], group["calls"], group["encounters"]]
            yield [*whole, name, use["calls"], use["encounters"], use["share"], *use["interval"]]


def _draw_likeness(names: list[str], pairs: Sequence[Findings], figure: "Figure") -> None:
    shades = np.full((len(names), len(names)), np.nan)
    for pair in pairs:
        first, second = names.index(pair["first"]), names.index(pair["second"])
        shades[first, second], shades[second, first] = 100 * pair["use"], 100 * pair["types"]
    short = [name[:30] for name in names]
    _draw_matrix(figure, shades, _percentages(shades), (short, short), "In common (%)")


def sequence_figures(found: Findings) -> dict[str, JournalFigure]:
    """The figures that there is something to draw in, by the name in their address."""
    if not found["cells"]:
        return {}
    cells, bouts = found["cells"], found["bouts"]
    basis = f"{counted(found['pairs'], 'pair')} in {counted(found['encounters'], 'encounter')}."
    basis += f" {TYPED_BY[found['typed_by']]}"
    commonest = sorted((cell for cell in cells if cell["count"]), key=lambda cell: -cell["count"])[:MOST_GAPS]
    return {
        "matrix": JournalFigure(
            "sequences",
            f"How often each type (row) is followed by each (column). A star marks a corrected p under 0.05. {basis}",
            partial(_draw_transitions, found["types"], cells),
            partial(_cell_rows, cells),
            _height(len(found["types"])),
        ),
        "gaps": JournalFigure(
            "gaps",
            f"From one call's end to the next one's start: median and quartiles of the commonest pairs. {basis}",
            partial(_draw_gaps, commonest),
            partial(_cell_rows, commonest),
            _height(len(commonest)),
        ),
        "bouts": JournalFigure(
            "bouts",
            f"Bouts of one type, with their number in brackets. {basis}",
            partial(_draw_bouts, bouts),
            lambda: [list(bouts[0]), *(row.values() for row in bouts)],
            _height(len(bouts)),
        ),
    }


def _draw_transitions(types: list[str], cells: Sequence[Findings], figure: "Figure") -> None:
    shades, texts = np.full((len(types), len(types)), np.nan), [[""] * len(types) for _ in types]
    for cell in cells:
        row, column = types.index(cell["first"]), types.index(cell["next"])
        shades[row, column] = math.log2((cell["count"] + 1) / (cell["expected"] + 1))
        if cell["count"] or cell["expected"] >= 1 or is_significant(cell["p"]):
            texts[row][column] = f"{cell['count']}{'*' * is_significant(cell['p'])}"
    most = max(float(np.nanmax(np.abs(shades))), 2)
    _draw_matrix(figure, shades, texts, (types, types), "log₂ (count + 1) / (chance + 1)", (-most, most))
    figure.axes[0].set(xlabel="Next call", ylabel="First call")


def _cell_rows(cells: Sequence[Findings]) -> Rows:
    keys = ["first", "next", "count", "expected", "p", "uncorrected_p", "encounters", "overlapping", "median_gap_s"]
    yield [*keys, "lower_quartile_s", "upper_quartile_s"]
    yield from ([*(cell[key] for key in keys), *cell["gap_quartiles_s"]] for cell in cells)


def _draw_gaps(cells: Sequence[Findings], figure: "Figure") -> None:
    axes, places = figure.subplots(), range(len(cells))
    low_s, high_s = np.reshape([cell["gap_quartiles_s"] for cell in cells], (-1, 2)).T
    axes.hlines(places, low_s, high_s, DARK, linewidth=1)
    axes.plot([cell["median_gap_s"] for cell in cells], places, "o", color=DARK, markersize=4)
    axes.set_yticks(places, [printable(f"{x['first']} → {x['next']} ({x['count']:,})") for x in cells])
    axes.set(xlabel="Gap (s)", xlim=min(axes.get_xlim()[0], 0), ylim=(len(cells) - 0.5, -0.6))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_bouts(bouts: Sequence[Findings], figure: "Figure") -> None:
    axes, places = figure.subplots(), range(len(bouts))
    axes.plot([row["mean_calls"] for row in bouts], places, "o", color=DARK, markersize=4, label="Heard")
    axes.plot([row["expected_mean_calls"] for row in bouts], places, "x", color=LIGHT, label="By chance")
    axes.set_yticks(places, [printable(f"{row['type']} ({row['bouts']:,})") for row in bouts])
    axes.set(xlabel="Mean number of calls in a bout", xlim=0, ylim=(len(bouts) - 0.5, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2)
