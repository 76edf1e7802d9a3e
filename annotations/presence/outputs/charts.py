"""The geometry of the page's charts, in percentages: a chart fits any width while its text keeps its size."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from annotations.presence.hours.series import Rate

TITLES = {"day": "By day", "month": "By month", "hour": "By hour of day"}
TOPS = (0.04, 0.1, 0.2, 0.5, 1)
MOST_LABELS = 4


class ColumnChart(NamedTuple):
    by: str
    title: str
    slots: int
    with_calls: str
    confirmed: str
    no_effort: str
    """Each is an SVG path of columns one unit apart, in a box 100 high."""
    ticks: list[tuple[str, int]]
    labels: list[tuple[str, str]]
    rows: list[tuple[str, Rate]]
    """None by day, of which a page would hold too many."""


def slot_name(by: str, key: Any) -> str:
    return f"{key:02}:00" if by == "hour" else f"{key:%b %Y}" if by == "month" else f"{key.day} {key:%b}"


def labelled_slots(count: int, most: int = MOST_LABELS) -> range:
    return range(0, count, math.ceil(count / most))


def column_chart(by: str, rates: Mapping[Any, Rate]) -> ColumnChart:
    top = next(top for top in TOPS if all((rate.share or 0) <= top for rate in rates.values()))

    def columns(shares: Iterable[float | None]) -> str:
        return "".join(f"M{x}.5 100v-{max(100 * share / top, 1):.1f}" for x, share in enumerate(shares) if share)

    keys, each = list(rates), rates.values()
    paths = (
        columns(rate.share for rate in each),
        columns(rate.confirmed_share for rate in each),
        columns(top * (not rate.examined) for rate in each),
    )
    ticks = [(f"{top * share:.0%}", round(100 - 100 * share)) for share in (0, 0.5, 1)]
    labels = [(slot_name(by, keys[x]), f"{100 * (x + 0.5) / len(keys):.1f}") for x in labelled_slots(len(keys))]
    rows = [] if by == "day" else [(slot_name(by, key), rate) for key, rate in rates.items()]
    return ColumnChart(by, TITLES[by], len(keys), *paths, ticks, labels, rows)
