"""The page on which admins add, stop and remove the lab's own models."""

from pathlib import Path
from typing import Any
from uuid import uuid4

from django import forms
from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.onnx_models.runner import is_runtime_installed
from annotations.core.errors import Refused
from annotations.detection.lab_models import requests
from annotations.detection.lab_models.adding import LARGEST_MODEL, TOO_LARGE, DescriptionForm
from annotations.detection.lab_models.labels import meanings_in_words
from annotations.detection.models import LabModel, ModelState
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person, requires

FAILURES_SHOWN = 5
ACTIONS = {"start": requests.start, "stop": requests.stop, "remove": requests.request_removal}


class ModelUploadForm(DescriptionForm):
    file = forms.FileField(help_text="From float32 [windows, samples] in ±1 to [windows, labels] from 0 to 1.")
    field_order = ["file"]

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > LARGEST_MODEL:
            raise forms.ValidationError(f"{TOO_LARGE[0].upper()}{TOO_LARGE[1:]}.")
        return self.cleaned_data["file"]


@requires(Level.ADMIN)
def lab_models(request: HttpRequest) -> HttpResponse:
    form = ModelUploadForm(request.POST or None, request.FILES or None, label_suffix="")
    if form.is_valid():
        description = dict(form.cleaned_data)
        held = FileSystemStorage(Path(settings.ORCHIVE_HOME, "incoming")).save(
            f"model-{uuid4()}", description.pop("file")
        )
        enqueue(requests.ADD, Priority.SHORT, owner=person(request), held=held, description=description)
        return redirect("lab-models")
    rows = [_row(model) for model in LabModel.objects.select_related("run").order_by("run__name")]
    adding = Job.objects.of(requests.ADD).filter(owner=person(request)).order_by("pk").last()
    is_busy = bool(adding and adding.is_unfinished) or any(row["busy"] for row in rows)
    context = {"form": form, "rows": rows, "adding": adding, "busy": is_busy, "installed": is_runtime_installed()}
    return render(request, "detection/lab_models.html", context)


def _row(model: LabModel) -> dict[str, Any]:
    passes = requests.current_passes(model).filter(recording__deleted=False)
    waiting, failed = requests.waiting_for(model).count(), passes.exclude(error="")
    return {
        "model": model,
        "labels": meanings_in_words(model.labels),
        "done": passes.filter(finished=True).count(),
        "waiting": waiting,
        "failed": failed.count(),
        "failures": failed.select_related("recording").order_by("pk")[:FAILURES_SHOWN],
        "busy": model.state == ModelState.REMOVING or (model.state == ModelState.RUNNING and waiting > 0),
    }


@require_POST
@requires(Level.ADMIN)
def change_model(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_object_or_404(LabModel, pk=pk)
    if (action := ACTIONS.get(request.POST.get("action", ""))) is None:
        raise Refused("A model can be started, stopped or removed.")
    action(model)  # type: ignore[operator]
    return redirect("lab-models")
