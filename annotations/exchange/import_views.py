"""The pages that take an annotation file or a logbook from its upload, through a preview, to its import."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.files.storage import FileSystemStorage
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotations.calls import visibility
from annotations.core.errors import Refused
from annotations.core.streams import table
from annotations.core.tables import LARGEST_TABLE
from annotations.detection.models import Run
from annotations.exchange.importing.batches import plan_of
from annotations.exchange.importing.layout import ROLES
from annotations.exchange.importing.logbook.layout import LOG_ROLES
from annotations.exchange.importing.plan import Choices
from annotations.exchange.models import Batch
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level, Visitor
from annotations.people.rights import person, requires
from annotations.recordings.changes import FEW_RECORDINGS
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label

QUICK_BYTES = 100_000
"""The size up to which a file about a few recordings is done in a moment, and need not wait behind bulk work."""


class UploadForm(forms.Form):
    file = forms.FileField(help_text="A Raven selection table, Audacity labels, a Praat TextGrid, CSV, TSV or .xlsx.")

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > LARGEST_TABLE:
            raise forms.ValidationError(f"A table can be up to {LARGEST_TABLE // 2**20} MB.")
        return self.cleaned_data["file"]


def _start(batch: Batch, task: str, **arguments: Any) -> HttpResponse:
    is_small = batch.file.exists() and batch.file.stat().st_size < QUICK_BYTES
    is_quick = is_small and len((batch.preview or {}).get("files", [])) <= FEW_RECORDINGS
    with transaction.atomic():
        batch.save()
        priority = Priority.WAITING if is_quick else Priority.NEW if task == "exchange.undo" else Priority.LONG
        batch.job = enqueue(task, priority, batch=batch.pk, **arguments)
        batch.save()
    return redirect(batch)


def _own(request: HttpRequest, pk: int) -> Batch:
    return get_object_or_404(Batch.objects.open_to(person(request)).select_related("job"), pk=pk)


def _is_busy(batch: Batch) -> bool:
    return batch.job is not None and batch.job.is_unfinished


@requires(Level.ANNOTATOR)
def imports(request: HttpRequest, is_logbook: bool = False) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, label_suffix="")
    if is_logbook:
        form.fields["file"].help_text = "CSV, TSV or .xlsx, with a row for each time that a tape was started."
    if form.is_valid():
        batch = Batch(name=form.cleaned_data["file"].name, author=person(request), is_logbook=is_logbook)
        batch.choices = {"collection": _id(request.GET.get("collection", ""))}
        FileSystemStorage(batch.file.parent).save(batch.file.name, form.cleaned_data["file"])
        return _start(batch, "exchange.preview")
    earlier = Batch.objects.open_to(person(request)).select_related("author").defer("preview").order_by("-pk")
    page = Paginator(earlier.filter(is_logbook=is_logbook), 20).get_page(request.GET.get("page"))
    return render(request, "exchange/imports.html", {"form": form, "page": page, "is_logbook": is_logbook})


@requires(Level.EXPERT)
def logbook_imports(request: HttpRequest) -> HttpResponse:
    return imports(request, is_logbook=True)


def _roles(batch: Batch) -> dict[str, str]:
    return LOG_ROLES if batch.is_logbook else ROLES


@requires(Level.ANNOTATOR)
def one_import(request: HttpRequest, pk: int) -> HttpResponse:
    batch, user = _own(request, pk), person(request)
    is_open = not batch.imported_at and not _is_busy(batch)
    if is_open and batch.preview_may_leak_to(user):
        batch.preview = None
        return _start(batch, "exchange.preview")
    if is_open and request.method == "POST":
        chosen = asdict(_read_choices(request.POST, batch))
        # An import is of what the preview showed, so a change is shown first.
        unchanged, batch.choices = chosen == asdict(Choices(**batch.choices)), chosen
        if "import" in request.POST and unchanged:
            return _start(batch, "exchange.import", good_rows_only=request.POST["import"] == "good")
        _start(batch, "exchange.preview")
        # In the address, since the page that waits for the preview would use a message up.
        return redirect(batch.get_absolute_url() + "?changed=1" * ("import" in request.POST))
    context: dict[str, Any] = {"batch": batch, "preview": batch.preview, "busy": _is_busy(batch)}
    if is_open:
        return render(request, "exchange/import_preview.html", context | _options(request, batch))
    if not context["busy"]:
        context |= {"files": batch.files_for(user), "undo_refusal": batch.undo_refusal(user)}
        context["more_to_undo"] = _has_more_to_undo(batch)
    return render(request, "exchange/import_outcome.html", context)


def _has_more_to_undo(batch: Batch) -> bool:
    """A log's tapes that were kept for a later change can be undone once that is."""
    return not batch.undone_at or (batch.is_logbook and batch.segment_changes().exists())


def _options(request: HttpRequest, batch: Batch) -> dict[str, Any]:
    choices, preview = Choices(**batch.choices), batch.preview or {}
    roles = [(role, role.replace("_", " "), preview.get("columns", {}).get(role, "")) for role in _roles(batch)]
    return {
        "choices": choices,
        "found_roles": [(role, title, heading) for role, title, heading in roles if heading],
        "other_roles": [(role, title, heading) for role, title, heading in roles if not heading],
        "files": [(file, choices.recordings.get(file["name"], "")) for file in preview.get("files", [])],
        "typed": [(label, choices.labels.get(label["typed"], "")) for label in preview.get("labels", [])],
        "collections": Collection.objects.visible_to(request.user).in_archive(),
        "stations": visibility.stations(request.user) if "clock" in preview.get("columns", {}) else [],
        "runs": Run.objects.visible_to(request.user),
        "label_options": (options := _label_options(batch, request.user)),
        "holds_options": [(int(value), text) for value, text in options if value.isdecimal()],
    }


def _label_options(batch: Batch, visitor: Visitor) -> list[tuple[str, str]]:
    options = [("none", "no label"), ("skip", "no call: leave it out")]
    if batch.author and batch.author.level >= Level.EXPERT:
        options += [(f"new:{catalog}", f"a new type of {catalog}") for catalog in Catalog.objects.visible_to(visitor)]
    labels = (
        Label.objects.visible_to(visitor).select_related("catalog").order_by(F("catalog").asc(nulls_first=True), "key")
    )
    return options + [
        (str(label.pk), f"{label} ({label.catalog})" if label.catalog else label.name) for label in labels
    ]


def _read_choices(form: QueryDict, batch: Batch) -> Choices:
    """The choices that the preview's form sent.

    Its fields are numbered as the stored preview lists files and labels.
    """
    preview, choices = batch.preview or {}, Choices(**batch.choices)
    if form.get("sheet", "") != preview.get("sheet", ""):
        return Choices(sheet=form.get("sheet", ""), collection=choices.collection)
    for role in _roles(batch):
        if (heading := form.get(f"column-{role}")) is not None and heading != preview.get("columns", {}).get(role, ""):
            choices.columns = {**choices.columns, role: heading}
    files = {file["name"]: _id(form.get(f"file-{n}", "")) for n, file in enumerate(preview.get("files", []))}
    labels = {label["typed"]: form.get(f"label-{n}", "")[:120] for n, label in enumerate(preview.get("labels", []))}
    choices.recordings = {name: pk for name, pk in {**choices.recordings, **files}.items() if pk}
    choices.labels = {typed: choice for typed, choice in {**choices.labels, **labels}.items() if choice}
    choices.collection = _id(form.get("collection", ""))
    choices.holds = _id(form.get("holds", "")) if preview.get("unstated") else choices.holds
    choices.station = form.get("station", "")[:200]
    if (detector := form.get("detector")) is not None and detector.strip() != preview.get("detector", ""):
        choices.detector = detector.strip()[:200]
    choices.verified = "verified" in form and (batch.author is None or batch.author.level >= Level.EXPERT)
    return choices


def _id(text: str) -> int | None:
    """An id, also from the address of a recording's page."""
    digits = text.partition("?")[0].strip(" /").rpartition("/")[2]
    if digits and not (digits.isdecimal() and len(digits) < 18):
        raise Refused(f"“{text}” is neither a recording's ID nor its address. Go back and correct it.")
    return int(digits) if digits else None


@require_POST
@requires(Level.ANNOTATOR)
def undo_import(request: HttpRequest, pk: int) -> HttpResponse:
    batch = _own(request, pk)
    if refusal := batch.undo_refusal(person(request)):
        raise PermissionDenied(refusal)
    if batch.imported_at and _has_more_to_undo(batch) and not _is_busy(batch):
        return _start(batch, "exchange.undo", editor=person(request).pk)
    return redirect(batch)


@require_POST
@requires(Level.EXPERT)
def remove_run(request: HttpRequest, pk: int) -> HttpResponse:
    run, user = get_object_or_404(Run.objects.visible_to(request.user), pk=pk), person(request)
    if run.is_of_a_model:
        raise PermissionDenied("This run goes with its model, which an admin can remove.")
    if run.coverage.filter(recording__collection__in=Collection.objects.hidden_from(user)).exists():
        raise PermissionDenied(
            "Part of this run is in a collection that you cannot see, so only an admin can remove it."
        )
    enqueue("exchange.remove_run", Priority.NEW, key=f"run {pk}", run=pk, editor=user.pk)
    messages.success(request, f"{run} is being removed. What people have made of its boxes stays.")
    return redirect("detection")


@requires(Level.ANNOTATOR)
def problem_rows(request: HttpRequest, pk: int) -> HttpResponseBase:
    """The rows that cannot be imported, as they were, to mend and import again."""
    batch = _own(request, pk)
    plan = plan_of(batch)
    headers = {"Content-Disposition": content_disposition_header(True, f"{batch.name}.problems.csv")}
    return StreamingHttpResponse(table(plan.problem_rows()), content_type="text/csv", headers=headers)
