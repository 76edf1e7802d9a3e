"""A call type's page: how it looks and sounds, how much it varies, and what it is mistaken for."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.calls.assignment.box_comparison import ANY_CALL
from annotations.calls.choices import Basis
from annotations.calls.models import Box, Call, Opinion
from annotations.dialects.views import comparison_context
from annotations.matching.contours import Points, contours_of
from annotations.matching.models import Prediction
from annotations.matching.requests import request_traces
from annotations.pages.browsing.catalogs import exemplars_for, one_of_each_type
from annotations.people.models import Visitor
from annotations.vocabulary.models import Label

MOST_COUNTED = 1000
MOST_CONTOURS = 60
MOST_POINTS = 100
MOST_EXEMPLARS = 24
MOST_MISTAKES = 6
GIVEN = (Basis.TYPED, Basis.SUGGESTION, Basis.IMPORT)
GAP_S = 0.05
"""The longest silence across which a voice's line is drawn."""
SIDE = 1000
"""The side of the square that contours are drawn in, which the page stretches."""


def call_type(request: HttpRequest, pk: int) -> HttpResponse:
    labels = Label.objects.visible_to(request.user).exclude(catalog=None).select_related("catalog")
    label = get_object_or_404(labels, pk=pk)
    if label.parent_id:
        return redirect("call-type", label.parent_id)
    family = list(labels.filter(pk__in=label.with_subtypes()).prefetch_related("pods"))
    exemplars = list(exemplars_for(request.user).filter(label__in=family).for_display()[:MOST_EXEMPLARS])
    verified = Call.objects.visible_to(request.user).references().filter(label__in=family)
    ids = list(verified.order_by("-pk").values_list("pk", flat=True)[:MOST_COUNTED])
    drawn = verified.analysable().filter(pk__in=ids[:: math.ceil(len(ids) / MOST_CONTOURS) or 1])
    calls = list(drawn.select_related("recording__collection").order_by("pk"))
    pods = {pod.name for each in family for pod in each.pods.all()}
    context = {
        "label": label,
        "subtypes": [each for each in family if each.parent_id],
        "pods": sorted(pods.union(*(call.lead.pod_names for call in exemplars))),
        "exemplars": [{"call": call, **_picture_axes(call)} for call in exemplars],
        "counted": len(ids),
        "spread": _spread(calls),
        "mistakes": _mistakes(label, ids, request.user),
        "sources": {
            call.recording.collection for call in (*calls, *exemplars) if not call.recording.collection.clips_of_id
        },
    }
    context |= comparison_context(request, label, [each for each in family if each.parent_id])
    return render(request, "pages/call_type.html", context)


def _ticks(top: float, *, downwards: bool = False) -> list[dict[str, str]]:
    """An axis's round values from 0 to `top`, each with its place as a percentage.

    >>> [tick["text"] for tick in _ticks(11)], _ticks(0.8)[1]
    (['0', '2', '4', '6', '8', '10'], {'text': '0.2', 'at': '25.0%'})
    """
    power = 10 ** math.floor(math.log10(top / 5.6))
    step = next(each * power for each in (1, 2, 5, 10) if top / (each * power) <= 5.6)
    values = [n * step for n in range(int(top / step + 1e-9) + 1)]
    return [{"text": f"{value:g}", "at": f"{1 - value / top if downwards else value / top:.1%}"} for value in values]


def _axes(length_s: float, top_hz: float) -> dict[str, Any]:
    return {"times": _ticks(max(length_s, 0.001)), "frequencies": _ticks(top_hz / 1000, downwards=True)}


def _picture_axes(call: Call) -> dict[str, Any]:
    view = {name: float(value) for name, value in parse_qsl(urlsplit(call.picture_url).query)}
    return _axes((view["end"] - view["start"]) * call.unbroken.speed, view["high_hz"] / call.unbroken.speed)


def _spread(calls: list[Call]) -> dict[str, Any]:
    """The calls' contours as SVG paths, each from the start of its first voice.

    Calls that nobody has opened have none yet, and are queued for tracing.
    """
    contours = contours_of(calls)
    with transaction.atomic():
        request_traces(untraced := [call.pk for call in calls if call.pk not in contours])
    voiced = [each.corrected() for each in contours.values() if each.low or each.high]
    lines = [
        (name, [[time_s - start_s, hz] for time_s, hz in points])
        for each in voiced
        for start_s in [min(voice[0][0] for voice in (each.low, each.high) if voice)]
        for name, points in (("low", each.low), ("high", each.high))
        if points
    ]
    length_s = 1.03 * max([0.1, *(points[-1][0] for _, points in lines)])
    top_hz = 1.08 * max([500, *(hz for _, points in lines for _, hz in points)])
    paths = [{"voice": name, "path": _path(points, length_s, top_hz)} for name, points in lines]
    return {"calls": len(voiced), "untraced": len(untraced), "paths": paths, **_axes(length_s, top_hz)}


def _path(points: Points, length_s: float, top_hz: float) -> str:
    runs: list[Points] = []
    for point in points:
        if not runs or point[0] - runs[-1][-1][0] > GAP_S:
            runs.append([])
        runs[-1].append(point)
    step = math.ceil(len(points) / MOST_POINTS)
    places = ([*run[::step], run[-1]] for run in runs)
    return "".join(
        "M" + " ".join(f"{SIDE * time_s / length_s:.0f},{SIDE * (1 - hz / top_hz):.0f}" for time_s, hz in run)
        for run in places
    )


def _mistakes(label: Label, ids: list[int], visitor: Visitor) -> list[dict[str, Any]]:
    """The other labels that people, or the matcher, gave these verified calls. Each counts a call once."""
    others = Label.objects.visible_to(visitor).exclude(catalog=None, name=ANY_CALL).in_bulk()

    def by_type(pairs: Iterable[tuple[int, int | None]]) -> dict[int, set[int]]:
        calls = defaultdict(set)
        for call, other in pairs:
            if other and other in others and others[other].call_type_id != label.pk:
                calls[others[other].call_type_id].add(call)
        return calls

    said = Opinion.objects.visible_to(visitor).filter(withdrawn=False)
    said = said.filter(box__in=Box.objects.visible_to(visitor).present().filter(call__in=ids))
    people = by_type(said.filter(source__in=GIVEN).values_list("box__call", "label"))
    matcher = by_type(Prediction.objects.filter(call__in=ids, key=F("call__key")).values_list("call", "call_type"))
    most = sorted({*people, *matcher}, key=lambda pk: (-len(people[pk]) - len(matcher[pk]), pk))[:MOST_MISTAKES]
    alike = [pk for pk, other in others.items() if other.call_type_id in most]
    exemplars = one_of_each_type(exemplars_for(visitor).filter(label__in=alike).for_display())
    examples = {call.verified_type_id: {"call": call, **_picture_axes(call)} for call in exemplars}
    return [
        {"label": others[pk], "people": len(people[pk]), "matcher": len(matcher[pk]), "example": examples.get(pk)}
        for pk in most
    ]
