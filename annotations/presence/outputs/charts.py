"""The geometry of the page's charts, in percentages: a chart fits any width while its text keeps its size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from annotations.core.dates import date_ticks, month_ticks
from annotations.presence.hours.series import Rate

TITLES = {"day": "By day", "month": "By month", "hour": "By hour of day", "level": "By noise level"}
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


class LevelChart(NamedTuple):
    slots: int
    path: str
    """A step for each day with a level, in a box 100 high."""
    ticks: list[tuple[str, int]]
    labels: list[tuple[str, str]]


def slot_name(by: str, key: Any) -> str:
    if by == "level":
        return f"{key[0]} to {key[1]}".replace("-", "−")
    return f"{key:02}:00" if by == "hour" else f"{key:%b %Y}" if by == "month" else f"{key.day} {key:%b}"


def axis_ticks(by: str, keys: Sequence[Any], most: int) -> dict[float, str]:
    """Up to `most` labels for columns that are one unit wide and begin at 0, by their place."""
    if by == "day":
        return {(day - keys[0]).days + 0.5: words for day, words in date_ticks(keys[0], keys[-1], most).items()}
    if by == "month":
        ticks = month_ticks(keys[0], keys[-1], most)
        return {keys.index(month) + 0.5: words for month, words in ticks.items()}
    if by == "hour":
        return {hour: f"{hour:02}:00" for hour in range(0, 25, 3 if most > 6 else 6)}
    edges = [keys[0][0], *(high for _, high in keys)]
    return {x: str(edges[x]).replace("-", "−") for x in range(0, len(edges), math.ceil(len(edges) / (2 * most)))}


def _labels(by: str, keys: Sequence[Any]) -> list[tuple[str, str]]:
    return [(words, f"{100 * x / len(keys):.1f}") for x, words in axis_ticks(by, keys, MOST_LABELS).items()]


def level_chart(days: Sequence[date], levels_db: Sequence[float | None]) -> LevelChart:
    known = [level for level in levels_db if level is not None]
    low = 5 * math.floor(min(known) / 5)
    height = 10 * math.ceil((max(known) - low + 0.1) / 10)
    path = "".join(
        f"{'M' if before is None else 'L'}{x} {100 - 100 * (level - low) / height:.1f}h1"
        for x, (before, level) in enumerate(pairwise([None, *levels_db]))
        if level is not None
    )
    ticks = [(f"{low + height * share:g}".replace("-", "−"), round(100 - 100 * share)) for share in (0, 0.5, 1)]
    return LevelChart(len(days), path, ticks, _labels("day", days))


def top_share(rates: Iterable[Rate]) -> float:
    """A round top for an axis of these rates' shares."""
    highest = max((rate.share or 0 for rate in rates), default=0)
    return next(top for top in TOPS if highest <= top)


def column_chart(by: str, rates: Mapping[Any, Rate]) -> ColumnChart:
    top = top_share(rates.values())

    def columns(shares: Iterable[float | None]) -> str:
        return "".join(f"M{x}.5 100v-{max(100 * share / top, 1):.1f}" for x, share in enumerate(shares) if share)

    keys, each = list(rates), rates.values()
    paths = (
        columns(rate.share for rate in each),
        columns(rate.confirmed_share for rate in each),
        columns(top * (not rate.examined) for rate in each),
    )
    ticks = [(f"{top * share:.0%}", round(100 - 100 * share)) for share in (0, 0.5, 1)]
    rows = [] if by == "day" else [(slot_name(by, key), rate) for key, rate in rates.items()]
    return ColumnChart(by, TITLES[by], len(keys), *paths, ticks, _labels(by, keys), rows)
