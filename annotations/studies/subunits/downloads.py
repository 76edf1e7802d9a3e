"""A study's figures as files, drawn as the page draws them."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from annotations.core.figures import JournalFigure, printable
from annotations.studies.subunits.plots import BOTTOM, LEFT, RIGHT, TOP, Figure, Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Drawing

PIXELS_PER_INCH = 120
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
INK = "#14232e"


def journal_figure(figure: Figure, name: str, site: str, *, simulated: bool) -> JournalFigure:
    """`site` is the address before the links by which traces open their calls."""
    inches = figure.size[0] / PIXELS_PER_INCH, figure.size[1] / PIXELS_PER_INCH
    return JournalFigure(name, figure.title, partial(_draw, figure, site), partial(_rows, figure), inches, simulated)


def _rows(figure: Figure) -> Iterator[list[Any]]:
    yield ["panel", "mark", "name", figure.panels[0].x.title, figure.panels[0].y.title]
    for panel in figure.panels:
        for number, mark in enumerate(panel.marks, 1):
            yield from ([panel.title, number, mark.title, *point] for point in mark.points)


def _draw(figure: Figure, site: str, drawing: "Drawing") -> None:
    """All panels lie in one set of axes, in pixels, since laying out dozens of axes takes many seconds."""
    axes = drawing.subplots()
    axes.set(xlim=(0, figure.size[0]), ylim=(figure.size[1], 0))
    axes.set_axis_off()
    for left, top, panel in figure.grid:
        _draw_panel(axes, panel, np.array([left, top]), site)


def _draw_panel(axes: "Axes", panel: Panel, corner: Any, site: str) -> None:
    from matplotlib.collections import LineCollection

    def text(x: float, y: float, words: str, **style: Any) -> None:
        style.setdefault("color", INK)
        axes.text(corner[0] + x, corner[1] + y, printable(words), size=10 * POINTS_PER_PIXEL, in_layout=False, **style)

    text(10, 17, panel.heading, fontweight="bold")
    text((LEFT + RIGHT) / 2, BOTTOM + 29, panel.x.title, ha="center")
    text(9, (TOP + BOTTOM) / 2, panel.y.title, ha="center", va="center", rotation=90)
    text(10, 209, panel.note)
    frame: list[list[tuple[float, float]]] = [[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]]
    for words, x in panel.x.ticks:
        text(x, BOTTOM + 16, words, ha="center")
        frame.append([(x, BOTTOM), (x, BOTTOM + 4)])
    for words, y in panel.y.ticks:
        text(LEFT - 6, y + 4, words, ha="right")
        frame.append([(LEFT, y), (LEFT - 4, y)])
    for x, y, name, colour in panel.key_entries:
        text(x, y, "■", color=colour)
        text(x + 11, y, name)
    axes.add_collection(LineCollection([corner + line for line in frame], colors=INK, linewidths=0.5), autolim=False)
    for mark in panel.marks:
        points, colour = (corner + panel.placed(mark)).T, INK if mark.colour == "currentColor" else mark.colour
        if mark.width:
            style: Any = {"linewidth": mark.width * POINTS_PER_PIXEL, "alpha": mark.opacity, "in_layout": False}
            axes.plot(*points, color=colour, url=site + mark.link if mark.link else None, **style)
        else:
            axes.fill(*points, facecolor=colour)
