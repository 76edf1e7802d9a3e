"""The page on which experts follow the scans and other detectors' runs."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, F, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotations.calls.models import Call
from annotations.detection import requests
from annotations.detection.models import Scan, Stage
from annotations.detection.scanning.backlog import backlog, scanned_s
from annotations.detection.validation.views import runs_by_collection
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.recordings.models import Collection

FAILURES_SHOWN = 10


def _collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.visible_to(request.user).in_archive()


@requires(Level.EXPERT)
def overview(request: HttpRequest) -> HttpResponse:
    collections = _collections(request)
    rows = _with_scans(collections)
    failures = Scan.objects.filter(stage=Stage.FAILED, recording__collection__in=collections, recording__deleted=False)
    lowered = Call.objects.visible_to(request.user).lowered()
    context = {
        "collections": rows,
        "runs": runs_by_collection(collections),
        "backlog": backlog(collections),
        "failures": failures.select_related("recording").order_by("pk")[:FAILURES_SHOWN],
        "lowered": lowered.filter(recording__collection__in=collections).count(),
        "busy": any(row.finding or row.typing for row in rows),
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


@requires(Level.ADMIN)
@require_POST
def scan(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(_collections(request), pk=pk)
    count = requests.scan_collection(collection, again="again" in request.POST)
    messages.success(request, f"{count:,} recording{pluralize(count)} of {collection} will be scanned.")
    return redirect("detection")
