"""The page on which experts follow the scans, train models and choose between them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotations.core.streams import attachment, table
from annotations.detection import requests
from annotations.detection.learning.reports import report_rows
from annotations.detection.models import BUILT_IN, Scan, Stage, TrainedModel
from annotations.detection.scanning.backlog import backlog, scanned_s
from annotations.detection.validation.views import runs_by_collection
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.models import Collection

FAILURES_SHOWN = 10
MODELS_PER_PAGE = 5


class TrainingForm(forms.Form):
    def __init__(self, visible: QuerySet[Collection], data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.fields["collections"] = forms.ModelMultipleChoiceField(
            visible,
            label="Learn from",
            widget=forms.CheckboxSelectMultiple,
            initial=list(visible.filter(simulated=False) or visible),
            error_messages={"required": "Choose at least one collection."},
        )


class ChoiceForm(forms.Form):
    def __init__(self, trained: QuerySet[TrainedModel], data: Any) -> None:
        super().__init__(data)
        self.fields["model"] = forms.ModelChoiceField(trained, required=False)


def _collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.visible_to(request.user).in_archive()


@requires(Level.EXPERT)
def overview(request: HttpRequest) -> HttpResponse:
    collections = _collections(request)
    form = TrainingForm(collections, request.POST or None)
    if form.is_valid():
        requests.request_training(form.cleaned_data["collections"], person(request))
        return redirect(f"{request.path}#models")
    rows = _with_scans(collections)
    failures = Scan.objects.filter(stage=Stage.FAILED, recording__collection__in=collections, recording__deleted=False)
    trained = TrainedModel.objects.visible_to(request.user).select_related("job", "trained_by").order_by("-pk")
    training = Job.objects.unfinished().filter(pk__in=trained.values("job"))
    context = {
        "form": form,
        "collections": rows,
        "runs": runs_by_collection(collections),
        "backlog": backlog(collections),
        "failures": failures.select_related("recording").order_by("pk")[:FAILURES_SHOWN],
        "page": Paginator(trained.prefetch_related("collections"), MODELS_PER_PAGE).get_page(request.GET.get("page")),
        "in_use": TrainedModel.objects.in_use(),
        "busy": training.exists() or any(row.finding or row.typing for row in rows),
    }
    return render(request, "detection/overview.html", context)


def _with_scans(collections: QuerySet[Collection]) -> list[Any]:
    present = Q(recordings__deleted=False)
    at = {stage.value: present & Q(recordings__scan__stage=stage) for stage in Stage}
    duration_s = F("recordings__duration_s")
    totals = collections.annotate(
        count=Count("recordings", filter=present),
        duration_s=Sum(duration_s, filter=present, default=0),
        scanned_s=Sum(scanned_s("recordings__scan__", "recordings__"), filter=present, default=0),
        calls=Sum("recordings__scan__calls", filter=present, default=0),
        outdated=Count("recordings", filter=present & Q(recordings__scan__in=requests.outdated_scans())),
        unscanned=Count("recordings", filter=present & Q(recordings__scan=None)),
        **{stage: Count("recordings", filter=there) for stage, there in at.items()},
    )
    return list(totals.order_by("name"))


@requires(Level.EXPERT)
def report(request: HttpRequest, pk: int) -> HttpResponseBase:
    model = get_object_or_404(TrainedModel.objects.visible_to(request.user), pk=pk, report__isnull=False)
    return attachment(f"model-{pk}-report.csv", table(report_rows(model)))


@requires(Level.ADMIN)
@require_POST
def scan(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(_collections(request), pk=pk)
    count = requests.scan_collection(collection, again="again" in request.POST)
    messages.success(request, f"{count:,} recording{pluralize(count)} of {collection} will be scanned.")
    return redirect("detection")


@requires(Level.EXPERT)
@require_POST
def use_model(request: HttpRequest) -> HttpResponse:
    form = ChoiceForm(TrainedModel.objects.visible_to(request.user).filter(report__isnull=False), request.POST)
    if not form.is_valid():
        raise Http404
    model = form.cleaned_data["model"]
    with transaction.atomic():
        # The locks make two experts who choose at once take turns.
        list(TrainedModel.objects.select_for_update().order_by("pk").values_list("pk"))
        TrainedModel.objects.update(chosen=False)
        if model:
            TrainedModel.objects.filter(pk=model.pk).update(chosen=True)
    messages.success(request, f"Now in use: {model or BUILT_IN}. Earlier proposals keep their scores until a rescan.")
    return redirect("detection")
