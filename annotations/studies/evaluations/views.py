"""The pages that evaluate the matcher on the site's verified calls."""

from collections import Counter
from functools import partial
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotations.core import streams
from annotations.core.figures import JournalFigure
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Recording
from annotations.studies.evaluations.figures import draw_confusion
from annotations.studies.evaluations.tables import Table, evaluation_tables
from annotations.studies.models import Evaluation, reported_calls
from annotations.studies.subunits.forms import ReportForm
from annotations.vocabulary.spelling import label_key


class EvaluationForm(ReportForm):
    class Meta:
        model = Evaluation
        fields = ["catalog", "collections", "all_methods"]
        widgets = {"collections": forms.CheckboxSelectMultiple}
        labels = {"collections": "Verified calls from", "all_methods": "Also score the 27 contour methods (slower)"}


@requires(Level.EXPERT)
def evaluations(request: HttpRequest) -> HttpResponse:
    form = EvaluationForm(person(request), request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            started = form.save()
            started.job = enqueue("studies.evaluate", Priority.LONG, owner=started.author, evaluation=started.pk)
            started.save()
        return redirect(started)
    earlier = Evaluation.objects.visible_to(request.user).select_related("catalog", "author").defer("result")
    page = Paginator(earlier.order_by("-pk"), 20).get_page(request.GET.get("page"))
    return render(request, "studies/evaluations.html", {"form": form, "page": page})


@requires(Level.EXPERT)
def evaluation(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(Evaluation.objects.visible_to(request.user), pk=pk)
    if report.result is None:
        return render(request, "studies/waiting.html", {"report": report})
    scored = [call for call in report.result["calls"] if call["scored"]]
    if "label" in request.GET:
        cell = (request.GET["label"], request.GET.get("predicted", ""))
        ids = [call["id"] for call in scored if (call["label"], call["predicted"]) == cell]
        calls = reported_calls(request.user, ids).for_display().order_by("pk")
        return render(request, "studies/evaluation_cell.html", {"report": report, "cell": cell, "calls": calls})
    context = {"report": report, "scored": len(scored), "tables": list(evaluation_tables(report.result["methods"]))}
    unreadable = report.result.get("unreadable", [])
    away = Recording.objects.visible_to(request.user).filter(boxes__in=unreadable).distinct().order_by("name")
    context |= {"unreadable": len(unreadable), "away": away, "taken": len(report.result["calls"]) + len(unreadable)}
    return render(request, "studies/evaluation.html", context | _confusion(scored))


@requires(Level.EXPERT)
def evaluation_report(request: HttpRequest, pk: int) -> HttpResponseBase:
    """The page's tables, one under another, each with its title."""
    report = get_object_or_404(Evaluation.objects.visible_to(request.user), pk=pk, result__isnull=False)
    result = report.result or {}
    matrix = _confusion_table(result)
    tables = (*evaluation_tables(result["methods"]), matrix)
    rows = [row for table in tables for row in ([table.title], table.headings, *table.rows, [])]
    return streams.attachment(f"evaluation-{pk}.csv", streams.table(rows))


@requires(Level.EXPERT)
def confusion_figure(request: HttpRequest, pk: str, suffix: str) -> HttpResponseBase:
    report = get_object_or_404(Evaluation.objects.visible_to(request.user), pk=pk, result__isnull=False)
    table = _confusion_table(report.result or {})
    side = min(2.5 + 0.22 * len(table.headings), 16)
    return JournalFigure(
        f"evaluation-{pk}-confusion",
        f"{report}: {report.catalog.name}. The numbers are calls.",
        partial(draw_confusion, table=table),
        lambda: [table.headings, *table.rows],
        (side + 0.8, side),
        report.catalog.simulated,
    ).response(request, suffix)


def _confusion_table(result: dict[str, Any]) -> Table:
    confusion = _confusion([call for call in result["calls"] if call["scored"]])
    return Table(
        "Confusion matrix",
        ["expert's type", *(name or "none" for name in confusion["columns"])],
        [(label, *(count for _, count, _ in cells)) for label, cells in confusion["matrix"]],
    )


def _confusion(calls: list[dict[str, Any]]) -> dict[str, Any]:
    """Each true type's row of counts, shaded in four steps by their share of the row."""
    counts = Counter((call["label"], call["predicted"]) for call in calls)
    totals = Counter(call["label"] for call in calls)
    columns = sorted({name for cell in counts for name in cell}, key=lambda name: (not name, label_key(name)))
    matrix = {
        label: [(name, counts[label, name], -(-4 * counts[label, name] // totals[label])) for name in columns]
        for label in columns
        if totals[label]
    }
    return {"columns": columns, "matrix": list(matrix.items())}
