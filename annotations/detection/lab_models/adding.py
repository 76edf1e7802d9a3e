"""Adding a model: checking what is said of it, trying it out, and storing it."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

from django import forms
from django.db import IntegrityError, transaction

from analysis.onnx_models.runner import NEEDS_EXTRA, ModelFault, ModelRunner, Signature, is_runtime_installed
from annotations.calls.choices import LONGEST_RUN_NAME
from annotations.core.errors import Refused
from annotations.detection.lab_models.labels import meanings_in_words
from annotations.detection.lab_models.requests import start
from annotations.detection.models import LabModel, ModelFile, ModelState, Run, run_name, run_named
from annotations.people.models import User
from annotations.vocabulary.models import LONGEST_LABEL_NAME

LARGEST_MODEL = 128 * 2**20
TOO_LARGE = f"it is too large: a model can be up to {LARGEST_MODEL // 2**20} MB"
MOST_LABELS = 1000
MOST_SAMPLES = 2_000_000


class DescriptionForm(forms.Form):
    """What the page and the command are told of a model."""

    name = forms.CharField(max_length=LONGEST_RUN_NAME, help_text="Its boxes are a run of this name.")
    rate = forms.IntegerField(min_value=100, max_value=500_000, help_text="In hertz. Sound is resampled to it.")
    window = forms.FloatField(min_value=0.05, max_value=30, help_text="The seconds of sound that it scores at once.")
    labels = forms.CharField(help_text="Its outputs in order, with commas between them, such as: background, orca")

    def clean_labels(self) -> list[str]:
        labels = [" ".join(label.split()) for label in self.cleaned_data["labels"].split(",")]
        if not all(labels) or len(labels) > MOST_LABELS or max(map(len, labels)) > LONGEST_LABEL_NAME:
            raise forms.ValidationError(f"Give up to {MOST_LABELS:,} names, each of 1 to {LONGEST_LABEL_NAME} letters.")
        return labels

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("rate", 0) * self.cleaned_data.get("window", 0) > MOST_SAMPLES:
            self.add_error("window", f"A window holds up to {MOST_SAMPLES:,} samples.")
        return self.cleaned_data


def add_model(
    path: Path, author: User | None, name: str, rate: int, window: float, labels: list[str]
) -> dict[str, Any]:
    """Try a model out, store it and start it. Adding the very same again only starts it, if it had stopped."""
    if not is_runtime_installed():
        raise Refused(NEEDS_EXTRA)
    name = run_name(name)
    with path.open("rb") as file:
        content = file.read(LARGEST_MODEL + 1)
    if len(content) > LARGEST_MODEL:
        raise Refused(TOO_LARGE)
    fields = {"sha256": hashlib.sha256(content).hexdigest(), "rate": rate, "window_s": window, "labels": labels}
    if not (model := _added_before(name, fields)):
        _try_out(content, Signature(rate, window, len(labels)))
        try:
            with transaction.atomic():
                (run := run_named(name, author)).save()
                model = LabModel.objects.create(run=run, **fields)
                ModelFile.objects.create(model=model, content=content)
        except IntegrityError as error:
            raise Refused(f"somebody has just added a model named {name}") from error
    return {"name": model.run.name, "waiting": start(model), "labels": meanings_in_words(labels)}


def _added_before(name: str, fields: dict[str, Any]) -> LabModel | None:
    """The model that this one is a repeat of, if any. One whose name or whose work is another's is refused."""
    for model in LabModel.objects.select_related("run"):
        is_namesake = model.run.name.casefold() == name.casefold()
        is_same = all(getattr(model, field) == value for field, value in fields.items())
        if is_namesake and model.state == ModelState.REMOVING:
            raise Refused(f"the model {model} is still being removed; add this one afterwards")
        if is_namesake and not is_same:
            raise Refused(f"there is another model named {model} already; remove that one, or choose another name")
        if is_same and not is_namesake and model.state != ModelState.REMOVING:
            raise Refused(f"it has been added already, as {model}")
        if is_namesake:
            return model
    if Run.objects.filter(name__iexact=name, coverage__isnull=False).exists():
        raise Refused(f"an imported run is named {name} already; choose another name")
    return None


def _try_out(content: bytes, signature: Signature) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(content)
        try:
            with ModelRunner(path, signature) as runner:
                runner.try_out()
        except ModelFault as fault:
            raise Refused(str(fault)) from fault
