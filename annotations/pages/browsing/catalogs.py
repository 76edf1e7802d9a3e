"""The catalogs of call types, for everybody to look at and listen to."""

from collections import defaultdict
from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotations.calls.models import Call, CallQuerySet, ids_on_show, load_pod_names
from annotations.core.prepared import prepared
from annotations.exchange.hidden_exemplars import hidden_exemplars
from annotations.people.models import Level, Visitor, level_of
from annotations.recordings.media.unbroken import load_segments
from annotations.vocabulary.models import Catalog, Label, labels_of
from annotations.vocabulary.pods import pod_to_find

PREVIEWED = 6


def exemplars_for(visitor: Visitor) -> CallQuerySet:
    return Call.objects.visible_to(visitor).exemplars(Catalog.objects.visible_to(visitor))


def all_exemplars(visitor: Visitor) -> list[Call]:
    """The calls of `exemplars_for`, with their labels, recordings and collections."""
    return _exemplars_among(visitor, ids_on_show())


@prepared
def _exemplars_among(visitor: Visitor, shown: list[int]) -> CallQuerySet:
    calls = Call.objects.visible_to(visitor).exemplars(Catalog.objects.visible_to(visitor), shown)
    return calls.select_related("recording__collection", "label")


@prepared
def _exemplars_in(catalog: Catalog, visitor: Visitor, shown: list[int]) -> CallQuerySet:
    calls = Call.objects.visible_to(visitor).exemplars(Catalog.objects.filter(pk=catalog.pk), shown)
    return calls.select_related("recording__collection", "label", "lead")


def one_of_each_type(exemplars: Iterable[Call]) -> list[Call]:
    firsts: dict[int | None, Call] = {}
    for call in exemplars:
        firsts.setdefault(call.verified_type_id, call)
    return list(firsts.values())


def catalogs(request: HttpRequest) -> HttpResponse:
    exemplars = defaultdict(list)
    for call in all_exemplars(request.user):
        exemplars[call.label and call.label.catalog_id].append(call)
    load_segments(call.recording for calls in exemplars.values() for call in calls)
    types = list(Label.objects.call_types().values_list("catalog", flat=True))
    listed = [
        {
            "catalog": catalog,
            "types": types.count(catalog.pk),
            "exemplars": len(exemplars[catalog.pk]),
            "preview": one_of_each_type(exemplars[catalog.pk])[:PREVIEWED],
        }
        for catalog in Catalog.objects.visible_to(request.user)
    ]
    return render(request, "pages/catalogs.html", {"listed": listed})


def catalog(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Catalog.objects.visible_to(request.user), pk=pk)
    pod = pod_to_find(request.GET.get("pod", ""))
    labels = [label for label in labels_of([shown]) if label.catalog_id]
    pods: dict[int, set[str]] = defaultdict(set)
    for label in labels:
        pods[label.call_type_id].update(label.pod_names)
    exemplars, sources = defaultdict(list), set()
    calls = _exemplars_in(shown, request.user, ids_on_show())
    load_pod_names(call.lead for call in calls)
    load_segments(call.recording for call in calls)
    for call in calls:
        names = call.lead.pod_names
        call_type = call.verified_type_id or 0
        pods[call_type].update(names)
        if not pod or pod in names:
            exemplars[call_type].append({"call": call, "pods": ", ".join(names)})
            sources.add(call.recording.collection)
    types = [
        {"label": label, "pods": sorted(pods[label.pk]), "exemplars": exemplars[label.pk]}
        for label in labels
        if not label.parent_id and (not pod or pod in pods[label.pk])
    ]
    is_expert = level_of(request.user) >= Level.EXPERT
    context = {
        "catalog": shown,
        "pod": pod,
        "pods": sorted(set().union(*pods.values())),
        "types": types,
        "hidden": list(hidden_exemplars(shown, request.user).values_list("pk", flat=True)) if is_expert else [],
        "sources": sorted((source for source in sources if not source.clips_of_id), key=str),
    }
    return render(request, "pages/catalog.html", context)
