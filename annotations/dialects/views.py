"""The comparison on a type's page, the repertoires and sequences on a catalog's, and their files."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.text import slugify

from annotations.calls import visibility
from annotations.calls.choices import Status
from annotations.calls.models import Call
from annotations.core.errors import Unavailable
from annotations.core.figures import JournalFigure
from annotations.core.streams import attachment, table
from annotations.dialects.answers import answer
from annotations.dialects.api import question_in
from annotations.dialects.figures.comparison import comparison_figures, statistics_rows
from annotations.dialects.figures.matrices import repertoire_figures, sequence_figures
from annotations.dialects.findings import Findings
from annotations.dialects.questions import GROUPINGS, Question, Topic, TypedBy
from annotations.jobs.models import Job
from annotations.people.models import Visitor
from annotations.recordings.models import Collection, Station
from annotations.vocabulary.models import Catalog, Label

FIGURES = {
    Topic.COMPARISON: comparison_figures,
    Topic.REPERTOIRES: repertoire_figures,
    Topic.SEQUENCES: sequence_figures,
}
GAPS_S = (2, 5, 10, 30, 60)


def _figures(question: Question, found: Findings) -> dict[str, JournalFigure]:
    figures = FIGURES[Topic(question.topic)](found)
    simulated = bool(figures) and question.calls.filter(recording__collection__simulated=True).exists()
    return {name: replace(each, name=slugify(each.name), simulated=simulated) for name, each in figures.items()}


def _selects(request: HttpRequest, question: Question) -> list[dict[str, Any]]:
    """The lists to choose from above some findings."""
    collections = Collection.objects.visible_to(request.user).in_archive().order_by("name").values_list("pk", "name")
    stations = Station.objects.visible_to(request.user).order_by("name").values_list("name", "name")
    pods = visibility.pods(request.user).values_list("name", "name")
    offered: list[tuple[str, str, list[Any]]] = []
    if question.topic == Topic.SEQUENCES:
        offered.append(("within_s", "Longest gap", [("", "Any"), *((gap_s, f"{gap_s} s") for gap_s in GAPS_S)]))
    else:
        offered.append(("by", "Compare by", GROUPINGS[Topic(question.topic)]))
    if question.topic != Topic.COMPARISON:
        offered.append(("types", "Whose types", TypedBy.choices))
        offered.append(("status", "Calls", [("", "Any"), (Status.VERIFIED.value, "Only verified")]))
    among = {"collection": collections, "station": stations, "pod": pods}
    offered += [(name, name.title(), [("", "Any"), *choices]) for name, choices in among.items()]
    return [
        {"name": name, "label": label, "choices": choices, "chosen": request.GET.get(name, "")}
        for name, label, choices in offered
    ]


def _context(request: HttpRequest, topic: Topic, pk: int) -> dict[str, Any]:
    question = question_in(request.GET, request.user, topic, pk)
    asked = {name: value for name, value in request.GET.items() if value and name not in ("first", "next")}
    context: dict[str, Any] = {"topic": topic, "selects": _selects(request, question), "query": urlencode(asked)}
    try:
        found = answer(question)
    except Unavailable as error:
        return context | {"trouble": str(error)}
    if isinstance(found, Job):
        return context | {"job": found}
    figures = {
        name.replace("-", "_"): {
            "address": reverse(f"{topic}-file", args=[pk, name, "csv"]).removesuffix(".csv"),
            "figure": figure,
            "pixels": [round(100 * inches) for inches in figure.inches],
        }
        for name, figure in _figures(question, found).items()
    }
    return context | {"found": found, "figures": figures, "pk": pk}


def comparison_context(request: HttpRequest, label: Label, subtypes: list[Label]) -> dict[str, Any]:
    """What `dialects/comparison.html` shows on a type's page."""
    chosen = next((each for each in subtypes if str(each.pk) == request.GET.get("subtype")), label)
    context = _context(request, Topic.COMPARISON, chosen.pk)
    if subtypes:
        choices = [("", "Any"), *((each.pk, each.name) for each in subtypes)]
        context["selects"].append({"name": "subtype", "label": "Subtype", "choices": choices, "chosen": str(chosen.pk)})
    return context


def repertoires(request: HttpRequest, pk: int) -> HttpResponse:
    catalog = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    context = {"catalog": catalog, **_context(request, Topic.REPERTOIRES, pk)}
    return render(request, "dialects/repertoires.html", context)


def sequences(request: HttpRequest, pk: int) -> HttpResponse:
    catalog = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    context = {"catalog": catalog, **_context(request, Topic.SEQUENCES, pk)}
    if found := context.get("found"):
        cells = {(cell["first"], cell["next"]): cell for cell in found["cells"]}
        context["matrix"] = [(a, [cells.get((a, b)) for b in found["types"]]) for a in found["types"]]
        if chosen := cells.get((request.GET.get("first"), request.GET.get("next"))):
            context |= {"chosen": chosen, "examples": _examples(chosen, request.user)}
    return render(request, "dialects/sequences.html", context)


def _examples(cell: Findings, visitor: Visitor) -> list[dict[str, Any]]:
    leads = [example[which] for example in cell["examples"] for which in ("first", "next")]
    shown = Call.objects.visible_to(visitor).filter(boxes__uuid__in=leads).for_display()
    calls = {str(call.lead_id): call for call in shown}
    return [
        {"first": calls[example["first"]], "next": calls[example["next"]], "gap_s": example["gap_s"]}
        for example in cell["examples"]
        if example["first"] in calls and example["next"] in calls
    ]


def figure_file(request: HttpRequest, topic: Topic, pk: str, name: str, suffix: str) -> HttpResponseBase:
    question = question_in(request.GET, request.user, topic, int(pk))
    if isinstance(found := answer(question), Job):
        raise Unavailable("A worker is still working these figures out. Try again in a moment.")
    if (topic, name, suffix) == (Topic.COMPARISON, "statistics", "csv"):
        return attachment(f"{slugify(found['type'])}-statistics.csv", table(statistics_rows(found)))
    if figure := _figures(question, found).get(name):
        return figure.response(request, suffix)
    raise Http404
