"""A call type's page: how it looks and sounds, how much it varies, and what it is mistaken for."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.db.models import F
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotations.calls.assignment.box_comparison import ANY_CALL
from annotations.calls.choices import Basis
from annotations.calls.models import Box, Call, Opinion
from annotations.dialects.views import comparison_context
from annotations.matching.models import Prediction
from annotations.pages.browsing.catalogs import exemplars_for, one_of_each_type
from annotations.pages.browsing.contour_spread import ContourSpread
from annotations.people.models import Visitor
from annotations.vocabulary.models import Label

MOST_EXEMPLARS = 24
MOST_MISTAKES = 6
GIVEN = (Basis.TYPED, Basis.SUGGESTION, Basis.IMPORT)


def call_type(request: HttpRequest, pk: int) -> HttpResponse:
    labels = Label.objects.visible_to(request.user).exclude(catalog=None).select_related("catalog")
    label = get_object_or_404(labels, pk=pk)
    if label.parent_id:
        return redirect("call-type", label.parent_id)
    family = list(labels.filter(pk__in=label.with_subtypes()).prefetch_related("pods"))
    exemplars = list(exemplars_for(request.user).filter(label__in=family).for_display()[:MOST_EXEMPLARS])
    spread = ContourSpread.of(label, request.user)
    ids, calls = spread.verified, spread.calls
    pods = {pod.name for each in family for pod in each.pods.all()}
    context = {
        "label": label,
        "subtypes": [each for each in family if each.parent_id],
        "pods": sorted(pods.union(*(call.lead.pod_names for call in exemplars))),
        "exemplars": [{"call": call, **_picture_axes(call)} for call in exemplars],
        "counted": len(ids),
        "spread": _plotted(spread),
        "mistakes": _mistakes(label, ids, request.user),
        "sources": {
            call.recording.collection for call in (*calls, *exemplars) if not call.recording.collection.clips_of_id
        },
    }
    context |= comparison_context(request, label, [each for each in family if each.parent_id])
    return render(request, "pages/call_type.html", context)


def contours_file(request: HttpRequest, pk: str, suffix: str) -> HttpResponseBase:
    label = get_object_or_404(Label.objects.visible_to(request.user).exclude(catalog=None), pk=pk)
    return ContourSpread.of(label, request.user).figure().response(request, suffix)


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


def _plotted(spread: ContourSpread) -> dict[str, Any]:
    size = spread.length_s, spread.top_hz
    paths = [{"voice": line.voice, "path": line.path(*size)} for line in spread.lines]
    return {"calls": spread.voiced, "untraced": spread.untraced, "paths": paths, **_axes(*size)}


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
