"""The pages of subunit studies. Experts start them, and whoever can see all of a study's collections can read it."""

from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.voices.voices import VOICES
from annotations.calls.models import Box
from annotations.core import streams
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.studies.models import Study, reported_calls
from annotations.studies.subunits.downloads import journal_figure
from annotations.studies.subunits.figures import study_figures
from annotations.studies.subunits.forms import StudyForm, start_repeat, start_study
from annotations.studies.subunits.plots import Figure
from annotations.studies.subunits.tables import Findings, held_out_text, spellings, split_errors, study_tables

CALLS_PER_PAGE = 60


@requires(Level.EXPERT)
def studies(request: HttpRequest) -> HttpResponse:
    form = StudyForm(person(request), request.POST or None)
    if form.is_valid():
        return redirect(start_study(form))
    earlier = _visible(request).defer("result", "passed_over")
    page = Paginator(earlier.order_by("-pk"), 20).get_page(request.GET.get("page"))
    return render(request, "studies/studies.html", {"form": form, "page": page})


def study(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(_visible(request), pk=pk)
    if (found := report.result) is None:
        return render(request, "studies/waiting.html", {"report": report})
    context = {
        "report": report,
        "figures": {name.replace("-", "_"): (name, each) for name, each in _figures(request, found).items()},
        "tables": {name.replace("-", "_"): (name, each) for name, each in study_tables(found).items()},
        "errors": {each["model"]: each for each in found["models"]},
        "held_out": held_out_text(found),
        "spellings": spellings(found),
        "shared": {unit["name"] for unit in found["inventory"] if unit["is_shared"]},
    }
    return render(request, "studies/study.html", context)


def study_calls(request: HttpRequest, pk: int) -> HttpResponse:
    """The calls that hold one unit, or that were left out for one reason."""
    report, found = _finished(request, pk)
    if "unit" in request.GET:
        sets = [(unit["name"], [member["key"] for member in unit["members"]]) for unit in found["inventory"]]
        name, heading = request.GET["unit"], "Calls with subunit {}"
    else:
        sets = [(each["reason"], each["keys"]) for each in found["left_out"]]
        name, heading = request.GET.get("reason", ""), "Left out for {}"
    if (keys := dict(sets).get(name)) is None:
        raise Http404
    calls = reported_calls(request.user, keys).for_display()
    page = Paginator(calls.order_by("label__key", "pk"), CALLS_PER_PAGE).get_page(request.GET.get("page"))
    return render(
        request, "studies/study_calls.html", {"report": report, "heading": heading.format(name), "page": page}
    )


def study_figure(request: HttpRequest, pk: int, name: str, suffix: str = "svg") -> HttpResponseBase:
    report, found = _finished(request, pk)
    if not (figure := _figures(request, found).get(name)):
        raise Http404
    site, file = request.build_absolute_uri("/").rstrip("/"), f"study-{report.pk}-{name}"
    return journal_figure(figure, file, site, simulated=report.catalog.simulated).response(request, suffix)


def study_table(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    report, found = _finished(request, pk)
    if name == "contours":
        rows = _contour_rows(report)
    elif name == "subunits":
        rows = _subunit_rows(report, found)
    elif table := (study_tables(found) | {"splits": split_errors(found)}).get(name):
        rows = iter([table.headings, *table.rows])
    else:
        return study_figure(request, pk, name, "csv")
    return streams.attachment(f"study-{report.pk}-{name}.csv", streams.table(rows))


@requires(Level.EXPERT)
@require_POST
def repeat_study(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(start_repeat(_finished(request, pk)[0], person(request)))


def _visible(request: HttpRequest) -> QuerySet[Study]:
    return Study.objects.visible_to(request.user).select_related("catalog", "author").defer("model")


def _finished(request: HttpRequest, pk: int) -> tuple[Study, Findings]:
    report = get_object_or_404(_visible(request), pk=pk)
    if report.result is None:
        raise Http404
    return report, report.result


def _figures(request: HttpRequest, found: Findings) -> dict[str, Figure]:
    keys = {trace["key"] for unit in found["inventory"] for trace in unit["traces"]}
    keys |= {match["trace"]["key"] for others in found["others"] for match in others["best_matches"]}
    calls = Box.objects.visible_to(request.user).filter(pk__in=keys).only("recording", "uuid", "kind")
    return study_figures(found, {call.pk: call.get_absolute_url() for call in calls})


def _contour_rows(report: Study) -> Iterator[Any]:
    """The catalog's calls as the study took them, in the table that the `subunits` command reads."""
    yield "call", "label", "voice", "time_s", "frequency_hz", "day"
    inputs = report.original.inputs.filter(is_other=False).order_by("label", "box")
    for uuid, label, day, *voices in inputs.values_list("box__uuid", "label", "day", *VOICES).iterator(100):
        for voice, points in zip(VOICES, voices, strict=True):
            yield from ((uuid, label, voice, *point, day) for point in points)


def _subunit_rows(report: Study, found: Findings) -> Iterator[Any]:
    yield "unit", "voice", "shared", "call", "label", "start_s", "end_s"
    uuids = dict(report.original.inputs.values_list("box", "box__uuid"))
    for unit in found["inventory"]:
        for each in unit["members"]:
            where = uuids.get(each["key"]), each["label"], each["start_s"], each["end_s"]
            yield unit["name"], unit["voice"], unit["is_shared"], *where
