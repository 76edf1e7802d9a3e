"""What the archive holds and how much of it has been annotated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotations.pages.browsing.filters import Filters, all_labels, group_name
from annotations.pages.figures.charts import sparkline, year_chart
from annotations.pages.figures.totals import ArchiveTotals, CollectionYear, by_author, by_type, scope_of
from annotations.people.models import User
from annotations.vocabulary.models import Label

MOST_CONTRIBUTORS = 30


def statistics(request: HttpRequest) -> HttpResponse:
    filters = Filters(request)
    scope = scope_of(filters.collections)
    years = by_year(scope.collection_years)
    dated = {year: totals for year, totals in years.items() if year}
    span = range(min(dated), max(dated) + 1) if dated else range(0)
    context = {
        "filters": filters,
        "scope": scope,
        "totals": ArchiveTotals.of(scope.collection_years),
        "years": years,
        "undated": years.get(None),
        "span": span,
        "gallery": f"{reverse('calls')}?{filters.query_prefix()}",
        "types": _types(scope.collection_years, all_labels(request.user), span, list(years)),
        **_contributors(scope.collection_years),
        **(_charts(dated) if dated else {}),
    }
    return render(request, "pages/statistics.html", context)


def by_year(collection_years: Sequence[CollectionYear]) -> dict[int | None, ArchiveTotals]:
    years = defaultdict(list)
    for held in sorted(collection_years, key=lambda held: (held.year is None, held.year)):
        years[held.year].append(held)
    return {year: ArchiveTotals.of(found) for year, found in years.items()}


def time_unit(years: Iterable[ArchiveTotals]) -> tuple[str, int]:
    """The name and the seconds of the unit that suits some years' sound."""
    return ("Hours", 3600) if any(each.held_s >= 7200 for each in years) else ("Minutes", 60)


def _charts(years: dict[int, ArchiveTotals]) -> dict[str, Any]:
    unit, unit_s = time_unit(years.values())
    times = {year: (each.held_s / unit_s, each.annotated_s / unit_s) for year, each in years.items()}
    counts = {year: (each.total, each.verified) for year, each in years.items()}
    return {
        "unit": unit,
        "time_chart": year_chart(times, least_step=0.1),
        "count_chart": year_chart(counts, least_step=1),
    }


def _types(
    collection_years: Sequence[CollectionYear], labels: list[Label], span: range, years: Sequence[int | None]
) -> list[dict[str, Any]]:
    types = by_type(collection_years, labels)
    most = max((sums.total for _, sums in types), default=0)
    return [
        {
            "label": label,
            "group": group_name(label),
            "sums": sums,
            "whole_width": round(100 * sums.total / most, 2),
            "part_width": round(100 * sums.verified / most, 2),
            "sparkline": sparkline([sums.by_year[year] for year in span]),
            "by_year": [f"{sums.by_year[year]:,}" for year in years],
        }
        for label, sums in types
    ]


def _contributors(collection_years: Sequence[CollectionYear]) -> dict[str, Any]:
    authors = by_author(collection_years)
    busiest = authors[:MOST_CONTRIBUTORS]
    names = dict(User.objects.filter(pk__in=[pk for pk, _, _ in busiest]).values_list("pk", "username"))
    return {
        "contributor_count": len(authors),
        "contributors": [(names[pk], total, verified) for pk, total, verified in busiest],
    }
