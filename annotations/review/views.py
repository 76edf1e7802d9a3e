"""The experts' pages: the queue, the grid and the agreement figures."""

from functools import partial
from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations.calls import visibility
from annotations.calls.models import LONGEST_NOTE
from annotations.core.dates import PERIOD
from annotations.core.errors import UnusableFilter
from annotations.core.refusals import ignoring_unusable_filters
from annotations.people.models import Level, User
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection, Recording
from annotations.review.desk.queue import MOST_COUNTED, SOURCES, QueueFilter, has_waiting, review_queue
from annotations.review.desk.serializers import QueueQuery
from annotations.review.figures.report import report_for
from annotations.vocabulary.models import Label

MORE_FILTERS = ("campaign", "disputed", "collection", "station", "first", "last", "least_score", "most_score")


def _filters(request: HttpRequest) -> dict[str, Any]:
    types = Label.objects.visible_to(request.user).filter(parent=None).select_related("catalog")
    return {
        "types": types.order_by(F("catalog").asc(nulls_last=True), "key"),
        "chosen": {name: value for name, value in request.GET.items() if value},
    }


def _recording_choices(request: HttpRequest) -> QuerySet[Recording]:
    """The recordings that the filter offers: the chosen one, and those at the head of the queue. All are too many."""
    waiting = review_queue(person(request)).order_by("-doubt", "pk")
    ids = set(waiting.values_list("recording", flat=True)[:MOST_COUNTED])
    query = QueueQuery(data={"recording": request.GET.get("recording")})
    if query.is_valid():
        ids.add(query.validated_data["recording"])
    return Recording.objects.visible_to(request.user).filter(pk__in=ids).only("name").order_by("name")


@ensure_csrf_cookie
@requires(Level.EXPERT)
@ignoring_unusable_filters
def queue(request: HttpRequest) -> HttpResponse:
    period = QueueQuery(data={name: day for name in PERIOD if (day := request.GET.get(name))})
    if not period.is_valid():
        raise UnusableFilter("Give dates from 1900 to 2199.", PERIOD)
    context = {
        "recordings": _recording_choices(request),
        "people": User.objects.filter(groups__isnull=False)
        .order_by("username")
        .values_list("username", flat=True)
        .distinct(),
        "sources": SOURCES,
        "collections": (collections := Collection.objects.visible_to(request.user).in_archive()),
        "campaigns": collections.filter(campaigns__cancelled=False)
        .values_list("campaigns", "campaigns__name")
        .order_by("-campaigns"),
        "stations": visibility.stations(request.user),
        "narrowed": sum(bool(request.GET.get(name)) for name in MORE_FILTERS),
        "longest_comment": LONGEST_NOTE,
        "most_counted": MOST_COUNTED,
    }
    return render(request, "review/queue.html", {**_filters(request), **context})


@ensure_csrf_cookie
@requires(Level.EXPERT)
def grid(request: HttpRequest) -> HttpResponse:
    return render(request, "review/grid.html", _filters(request))


@requires(Level.EXPERT)
def agreement(request: HttpRequest) -> HttpResponse:
    figures, counted_at = report_for(person(request))
    context = {"counting": figures is None, "counted_at": counted_at, **(figures or {})}
    context["can_review"] = partial(has_waiting, person(request), QueueFilter())
    return render(request, "review/agreement.html", context)
