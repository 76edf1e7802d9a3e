"""The pages on which experts curate a catalog."""

from collections import defaultdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import ProtectedError, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.review.catalogs import merges
from annotations.review.catalogs.forms import LabelForm, MergeForm
from annotations.review.desk.queue import QueueFilter, has_waiting
from annotations.vocabulary.models import Catalog, Label

CANDIDATES_PER_PAGE = 24


def _catalog_labels(request: HttpRequest) -> QuerySet[Label]:
    return Label.objects.visible_to(request.user).filter(catalog__isnull=False).select_related("catalog", "parent")


@requires(Level.EXPERT)
def curate_catalog(request: HttpRequest, pk: int) -> HttpResponse:
    catalog = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    form = LabelForm(request.POST or None, catalog)
    if form.is_valid():
        label = form.save()
        messages.success(request, f"{label} was added. Verify a call of it, and it will be suggested.")
        return redirect("curate-label", label.pk)
    labels = _catalog_labels(request).filter(catalog=catalog).prefetch_related("aliases", "pods").in_bulk()
    exemplars = defaultdict(list)
    for call in Call.objects.visible_to(request.user).exemplars(Catalog.objects.filter(pk=pk)).for_display():
        for label_id in {call.label_id, call.verified_type_id}:
            exemplars[label_id].append(call)
    unfinished = [
        (job, labels[job.arguments["source"]], labels[job.arguments["target"]])
        for job in Job.objects.of(merges.TASK).not_done()
        if set(job.arguments.values()) <= set(labels)
    ]
    rows = [(label, exemplars[label.pk]) for label in labels.values()]
    return render(
        request, "review/catalog.html", {"catalog": catalog, "rows": rows, "form": form, "merges": unfinished}
    )


@requires(Level.EXPERT)
def curate_label(request: HttpRequest, pk: int) -> HttpResponse:
    label = get_object_or_404(_catalog_labels(request), pk=pk)
    form = LabelForm(request.POST or None, get_object_or_404(Catalog, labels=label), label)
    if form.is_valid():
        messages.success(request, f"{form.save()} was saved.")
        return redirect("curate-label", pk)
    calls = Call.objects.visible_to(request.user).labelled(label)
    references = calls.references().for_display().order_by("pk")
    call_type = label.parent or label
    chosen = list(calls.on_show().for_display().order_by("pk"))
    context = {
        "label": label,
        "form": form,
        "is_used": calls.exists(),
        "can_review": has_waiting(person(request), QueueFilter(type=call_type)),
        "has_verified": Call.objects.visible_to(request.user).verified().labelled(call_type).exists(),
        "merge_form": MergeForm(None, label),
        "exemplars": chosen,
        "page": Paginator(references.exclude(pk__in=[call.pk for call in chosen]), CANDIDATES_PER_PAGE).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "review/label.html", context)


@require_POST
@requires(Level.EXPERT)
def merge_label(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(_catalog_labels(request), pk=pk)
    form = MergeForm(request.POST, source)
    if not form.is_valid():
        raise Refused(f"Choose another type of this catalog for {source} to be merged into, and confirm the merge.")
    target = form.cleaned_data["target"]
    if merges.start_merge(source, target, person(request)) is None:
        messages.success(request, f"{source} was merged into {target}, and is now one of its aliases.")
    return redirect("curate-catalog", source.catalog_id)


@require_POST
@requires(Level.EXPERT)
def delete_label(request: HttpRequest, pk: int) -> HttpResponse:
    if (label := _catalog_labels(request).filter(pk=pk).first()) is None:
        return redirect("catalogs")
    family = {pk, *label.subtypes.values_list("pk", flat=True)}
    if any(family & set(job.arguments.values()) for job in merges.unfinished_merges()):
        raise Refused(f"{label} is part of a merge that has not finished.")
    try:
        label.delete()
    except ProtectedError as error:
        raise Refused(f"Calls have or once had {label}, and their history needs it. Merge it instead.") from error
    messages.success(request, f"{label} was deleted.")
    return redirect("curate-catalog", label.catalog_id)
