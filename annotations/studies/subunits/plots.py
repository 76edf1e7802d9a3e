"""Small plots as the coordinates that the page and the downloads draw."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

WIDTH, HEIGHT = 260, 226
LEFT, RIGHT, TOP, BOTTOM = 46, 248, 30, 160
"""The frame that templates/studies/panel.svg draws."""
KEY_COLUMNS = 4
LONGEST_KEY_NAME, LONGEST_TITLE = 7, 38
FIGURE_COLUMNS = 4


class Axis:
    """Round ticks that enclose some values.

    >>> [text for text, _ in Axis("s", [0.1, 0.83], 0, 100).ticks]
    ['0', '0.5', '1']
    """

    def __init__(
        self, title: str, values: Iterable[float], first_px: float, last_px: float, least_step: float = 0
    ) -> None:
        low, *_, high = sorted([*values] * 2)
        rough = max((high - low or abs(high) or 1) / 3.5, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        self.title, self._low = title, first * step
        self._first_px, self._px_per_unit = first_px, (last_px - first_px) / ((last - first) * step)
        self.ticks = [(f"{number * step:g}", self.at(number * step)) for number in range(first, last + 1)]

    def at(self, value: float) -> float:
        return round(self._first_px + (value - self._low) * self._px_per_unit, 1)


class PlotMark(NamedTuple):
    """A line or a shape, in its panel's units. One with a `link` opens a call."""

    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 0
    """The width of the line. With none, the path is filled."""
    opacity: float = 1
    title: str = ""
    link: str = ""


@dataclass
class Panel:
    title: str
    x: Axis
    y: Axis
    marks: list[PlotMark] = field(default_factory=list)
    key: dict[str, str] = field(default_factory=dict)
    """Colours by name. There is room for eight."""
    note: str = ""
    unit: str = ""

    @classmethod
    def around(
        cls, title: str, names: tuple[str, str], points: Sequence[Sequence[float]], *, counts: bool = False
    ) -> "Panel":
        """With `counts`, its y axis ticks on whole numbers."""
        xs, ys = zip(*points, strict=True)
        return cls(title, Axis(names[0], xs, LEFT, RIGHT), Axis(names[1], ys, BOTTOM, TOP, counts))

    def placed(self, mark: PlotMark) -> list[tuple[float, float]]:
        """A mark's points in the panel's pixels."""
        return [(self.x.at(x), self.y.at(y)) for x, y in mark.points]

    @property
    def paths(self) -> list[tuple[PlotMark, str]]:
        """Each mark with its SVG path."""
        return [(mark, "M" + " ".join(f"{x:g},{y:g}" for x, y in self.placed(mark))) for mark in self.marks]

    @property
    def key_entries(self) -> list[tuple[int, int, str, str]]:
        """Where each name goes, with its colour."""
        return [
            (10 + 62 * (at % KEY_COLUMNS), 205 + 14 * (at // KEY_COLUMNS), _shortened(name, LONGEST_KEY_NAME), colour)
            for at, (name, colour) in enumerate(self.key.items())
        ]

    @property
    def heading(self) -> str:
        return _shortened(self.title, LONGEST_TITLE)


@dataclass(frozen=True)
class Figure:
    """On the page its panels flow with the width, and in a file they make a grid."""

    title: str
    caption: str
    panels: list[Panel]

    @property
    def size(self) -> tuple[int, int]:
        return WIDTH * min(len(self.panels), FIGURE_COLUMNS), HEIGHT * math.ceil(len(self.panels) / FIGURE_COLUMNS)

    @property
    def grid(self) -> list[tuple[int, int, Panel]]:
        return [
            (WIDTH * (at % FIGURE_COLUMNS), HEIGHT * (at // FIGURE_COLUMNS), panel)
            for at, panel in enumerate(self.panels)
        ]


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
