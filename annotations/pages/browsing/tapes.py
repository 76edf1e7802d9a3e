"""The archive as its shelves are: by year, tape and side, with each part's date, and what is still to be dated."""

from django.core.paginator import Paginator
from django.db.models import Count, F
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.pages.browsing.recordings import UNDATED, RecordingFilters
from annotations.recordings.models import Recording

PAGE_SIZE = 60
PARTS_SHOWN = 12
NOT_OFFERED = ("label", "pod", "sort", "view", "month", "day")
# The shorter number first, so that tape 9 comes before tape 10.
SHELF_ORDER = (F("year").asc(nulls_last=True), "collection", Length("tape"), "tape", "side", "place", "pk")


def tapes(request: HttpRequest) -> HttpResponse:
    filters = RecordingFilters(request)
    for name in NOT_OFFERED:
        del filters.fields[name]
    found, chosen = filters.of_any_date(), filters.chosen
    years = found.values_list("year").annotate(Count("pk")).order_by(SHELF_ORDER[0])
    if chosen.keys() & {"year", "undated"}:
        found = found.filter(year=chosen.get("year"))
    page = Paginator(found.order_by(*SHELF_ORDER).values_list("pk", flat=True), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    context = {
        "filters": filters,
        "narrowed": chosen.keys(),
        "page": page,
        "recordings": Recording.objects.filter(pk__in=list(page))
        .select_related("collection")
        .with_segments()
        .order_by(*SHELF_ORDER),
        "years": list(years),
        "any_date": filters.query_prefix(without=("year", "undated")),
        "to_date": found.filter(UNDATED).count(),
        "parts_shown": PARTS_SHOWN,
    }
    return render(request, "pages/tapes.html", context)
