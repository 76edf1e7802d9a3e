"""The geometry of the statistics page's charts. Lengths are percentages, so a chart fits any width while its text
keeps its size."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_YEAR_LABELS = 6
WIDEST_COLUMN = 9
FILLED = 0.76
"""The share of a year's slot that its column fills."""


class Column(NamedTuple):
    year: int
    whole: float
    part: float
    x: float
    centre: float
    width: float
    whole_height: float
    part_height: float
    labelled: bool


class AxisTick(NamedTuple):
    value: float
    y: float


class Chart(NamedTuple):
    columns: list[Column]
    ticks: list[AxisTick]


def tick_values(largest: float, *, least_step: float = 0) -> list[float]:
    """Round values from zero to at least `largest`.

    >>> tick_values(730), tick_values(1, least_step=1)
    ([0, 200, 400, 600, 800], [0, 1])
    """
    rough = max(largest / 4, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * n for n in range(max(math.ceil(largest / step), 1) + 1)]


def year_chart(values: Mapping[int, tuple[float, float]], *, least_step: float) -> Chart:
    """A column for each year's whole, with its part inside. Years with nothing keep their place on the axis."""
    years = range(min(values), max(values) + 1)
    ticks = tick_values(max(whole for whole, _ in values.values()), least_step=least_step)
    scale, slot = 100 / ticks[-1], 100 / len(years)
    width = min(slot * FILLED, WIDEST_COLUMN)
    every = next((n for n in (1, 2, 5, 10, 20) if len(years) <= n * MOST_YEAR_LABELS), 50)
    columns = []
    for place, year in enumerate(years):
        whole, part = values.get(year, (0, 0))
        centre = (place + 0.5) * slot
        lengths = (round(x, 2) for x in (centre - width / 2, centre, width, whole * scale, part * scale))
        x, centre, width, whole_height, part_height = lengths
        columns.append(Column(year, whole, part, x, centre, width, whole_height, part_height, year % every == 0))
    return Chart(columns, [AxisTick(value, round(100 - value * scale, 2)) for value in ticks])


def sparkline(values: Sequence[int]) -> str:
    """An SVG path of columns one unit apart, of which the tallest is 100 high.

    >>> sparkline([1, 0, 4])
    'M0.5 100v-25M2.5 100v-100'
    """
    most = max(values, default=0)
    return "".join(f"M{x}.5 100v-{math.ceil(100 * value / most)}" for x, value in enumerate(values) if value)
