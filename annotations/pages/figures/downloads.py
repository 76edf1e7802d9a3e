"""The statistics page's charts, as figures for a paper."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponseBase

from annotations.core.figures import DARK, JournalFigure, printable, tick_whole_numbers, tick_years
from annotations.pages.browsing.filters import Filters, all_labels, group_name
from annotations.pages.figures.statistics import by_year, time_unit
from annotations.pages.figures.totals import ArchiveTotals, by_type, scope_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PALE = "#a6c6d6"
FEWEST_YEARS, MOST_TYPES = 5, 60
YEAR_COLUMNS = {"recordings": "recordings", "held_s": "held_s", "annotated_s": "annotated_s"}
YEAR_COLUMNS |= {"annotations": "total", "verified": "verified"}


def download(request: HttpRequest, name: str, suffix: str) -> HttpResponseBase:
    scope = scope_of(Filters(request).collections)
    held, years, simulated = scope.collection_years, by_year(scope.collection_years), scope.simulated
    where = f" in {scope.collections[0]}" if len(scope.collections) == 1 else ""
    if name == "types":
        figure = _types(by_type(held, all_labels(request.user)), list(years), f"Calls by type{where}", simulated)
    else:
        figure = _years(name, years, where, simulated)
    return figure.response(request, suffix)


def _years(name: str, years: dict[int | None, ArchiveTotals], where: str, simulated: bool) -> JournalFigure:
    dated = {year: totals for year, totals in years.items() if year}
    unit, unit_s = time_unit(dated.values())
    if name == "sound":
        what = f"{unit} of sound"
        bars = {"Held": [x.held_s / unit_s for x in dated.values()]}
        bars["Fully annotated"] = [x.annotated_s / unit_s for x in dated.values()]
    else:
        what = "Annotations"
        bars = {"All": [x.total for x in dated.values()], "Verified": [x.verified for x in dated.values()]}

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for (label, heights), colour in zip(bars.items(), (PALE, DARK), strict=True):
            axes.bar(list(dated), heights, color=colour, label=label)
        first, last = min(dated, default=0), max(dated, default=0)
        margin = max((FEWEST_YEARS - (last - first)) / 2, 1)
        axes.set(xlabel="Year", ylabel=what, xlim=(first - margin, last + margin), ylim=(0, max(axes.get_ylim()[1], 1)))
        tick_years(axes.xaxis)
        if last - first < FEWEST_YEARS:
            axes.set_xticks(range(first, last + 1) if dated else [])
        if name != "sound":
            tick_whole_numbers(axes.yaxis)
        if dated:
            figure.legend(loc="outside lower center", ncols=2)

    def rows() -> Iterator[list[Any]]:
        yield ["year", *YEAR_COLUMNS, "simulated"]
        for year, totals in years.items():
            yield [year, *(getattr(totals, field) for field in YEAR_COLUMNS.values()), simulated]

    undated = " Recordings of no known year are left out." * (None in years)
    return JournalFigure(f"{name}-by-year", f"{what} by year{where}.{undated}", draw, rows, (6, 3.4), simulated)


def _types(types: Sequence[tuple[Any, Any]], years: list[int | None], title: str, simulated: bool) -> JournalFigure:
    """`types` are as `by_type` gives them."""
    shown = sorted(types, key=lambda each: -each[1].total)[:MOST_TYPES]
    namesakes = Counter(str(label) for label, _ in shown)

    def name_of(label: Any) -> str:
        name = str(label or "unlabelled")
        return printable(f"{name} ({group_name(label)})" if namesakes[str(label)] > 1 else name)[:50]

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.barh(range(len(shown)), [sums.total for _, sums in shown], color=PALE, label="All")
        axes.barh(range(len(shown)), [sums.verified for _, sums in shown], color=DARK, label="Verified")
        axes.set_yticks(range(len(shown)), [name_of(label) for label, _ in shown])
        axes.set(xlabel="Calls", xlim=(0, max(axes.get_xlim()[1], 1)), ylim=(max(len(shown), 1) - 0.4, -0.6))
        tick_whole_numbers(axes.xaxis)
        if shown:
            figure.legend(loc="outside lower center", ncols=2)

    def rows() -> Iterator[list[Any]]:
        yield ["group", "type", "calls", "verified", *(year or "undated" for year in years), "simulated"]
        for label, sums in types:
            counts = [sums.total, sums.verified, *(sums.by_year[year] for year in years)]
            yield [group_name(label), str(label or "unlabelled"), *counts, simulated]

    title += f": the {MOST_TYPES} commonest" * (len(types) > MOST_TYPES)
    return JournalFigure("calls-by-type", title, draw, rows, (6, 1.2 + 0.17 * len(shown)), simulated)
