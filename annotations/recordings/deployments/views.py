"""The pages of deployments."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.deployments.assignment import DeploymentAssigner, unclaimed, visible_deployments
from annotations.recordings.deployments.coverage import DeploymentSound, days_of, unclaimed_among
from annotations.recordings.deployments.forms import DeploymentForm, DriftForm, StationForm, remove_deployment, zone_at
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.ingest.doubtful_starts import doubted
from annotations.recordings.models import ChannelStation, Collection, Deployment, Recording, Segment, WatchedPath
from annotations.recordings.usable.totals import ChannelTotals

MOST_SHOWN, MOST_PERIODS = 50, 20
SAVED = "Saved. In a large collection, the files follow in a moment."


def _deployment(request: HttpRequest, pk: int) -> Deployment:
    return get_object_or_404(visible_deployments(request.user), pk=pk)


def _collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.visible_to(request.user).in_archive()


def _refused(deployment: Deployment) -> QuerySet[WatchedPath]:
    return deployment.watched_paths.exclude(reason="").filter(
        status__in=[WatchedPath.Status.REFUSED, WatchedPath.Status.FOLDER]
    )


def _untimed_links() -> QuerySet[ChannelStation]:
    return ChannelStation.objects.filter(segment__in=Segment.objects.filter(starts_at=None), recording__deleted=False)


def deployments(request: HttpRequest) -> HttpResponse:
    listed = visible_deployments(request.user).order_by("station__name", "starts_at", "pk")
    page = Paginator(listed, 100).get_page(request.GET.get("page"))
    days = days_of(ids := [each.pk for each in page], sums_only=True)
    timed = ChannelStation.objects.filter(recording=OuterRef("recording"), deployment=OuterRef("deployment"))
    untimed = _untimed_links().filter(~Exists(timed.filter(segment__starts_at__isnull=False)), deployment__in=ids)
    without_time = dict(untimed.values_list("deployment").annotate(Count("recording", distinct=True)))
    rows = []
    for each in page:
        own = days[each.pk]
        first, last = (moment(own[0].first_start), moment(own[-1].last_start)) if own else (None, None)
        rows.append((each, first, last, sum(day.files for day in own) + without_time.get(each.pk, 0)))
    collections = _collections(request)
    strays = unclaimed_among(Recording.objects.filter(collection__in=collections))
    context = {
        "page": page,
        "rows": rows,
        "collections": collections,
        "strays": strays.values("collection", "collection__name").annotate(count=Count("pk")).order_by("collection"),
    }
    return render(request, "recordings/deployments.html", context)


@requires(Level.EXPERT)
def unclaimed_files(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(_collections(request), pk=pk)
    files = unclaimed(collection.recordings.select_related("storage").prefetch_related("segments")).order_by(
        "place", "pk"
    )
    page, assigner = Paginator(files, MOST_SHOWN).get_page(request.GET.get("page")), DeploymentAssigner(collection)
    context = {
        "collection": collection,
        "page": page,
        "rows": [(each, assigner.claimants(each.first_segment)) for each in page],
    }
    return render(request, "recordings/unclaimed.html", context)


def _longest(spans: list[tuple[float, float]]) -> dict[str, Any]:
    shown = sorted(sorted(spans, key=lambda span: span[0] - span[1])[:MOST_SHOWN])
    rows = [
        {"start": moment(start), "end": moment(end), "length_s": end - start}
        | {"from": moment(2 * start - end - 60), "to": moment(2 * end - start + 60)}
        for start, end in shown
    ]
    return {"count": len(spans), "total_s": sum(end - start for start, end in spans), "rows": rows}


def _usable(channels: dict[int, ChannelTotals]) -> dict[str, Any]:
    periods = sorted((each for totals in channels.values() for each in totals.periods), key=lambda each: -each.length_s)
    longest = sorted(periods[:MOST_PERIODS], key=lambda each: each.start_s)
    return {"channels": sorted(channels.items()), "count": len(periods), "longest": longest}


def deployment(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _deployment(request, pk)
    sound = DeploymentSound.of(days_of([shown.pk])[shown.pk])
    coverage = sound.coverage
    untimed = Recording.objects.filter(pk__in=_untimed_links().filter(deployment=shown).values("recording"))
    passed_over = shown.watched_paths.filter(status=WatchedPath.Status.PASSED_OVER).order_by("pk")
    context: dict[str, Any] = {
        "deployment": shown,
        "position": shown.station.position_for(request.user),
        "position_is_exact": shown.station.shows_exact_position_to(request.user),
        "usable": _usable(sound.channels),
        "doubts": doubted(untimed).count(),
        "passed_over": Paginator(passed_over, MOST_SHOWN).get_page(request.GET.get("passed")),
        "station_is_open": shown.station.is_open_to(request.user),
        "dated": sound.files,
        "coverage": coverage,
        "gaps": _longest(coverage.unplanned_gaps),
        "overlaps": _longest(coverage.overlaps),
        "page": Paginator(untimed.order_by("place", "pk"), MOST_SHOWN).get_page(request.GET.get("page")),
        "growing": shown.watched_paths.filter(status=WatchedPath.Status.GROWING).count(),
        "refused": Paginator(_refused(shown).order_by("pk"), MOST_SHOWN).get_page(1),
        "strays": unclaimed_among(shown.collection.recordings.all()).count(),
    }
    if coverage.runs:
        start, end = coverage.runs[0][0], coverage.runs[-1][1]
        context |= {"first": moment(start), "last": moment(end), "percent": 100 * coverage.recorded_s / (end - start)}
    return render(request, "recordings/deployment.html", context)


@requires(Level.EXPERT)
def new_deployment(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(_collections(request), pk=pk)
    with timezone.override(zone_at(request.POST.get("station_name", "").replace("\0", ""), collection)):
        form = DeploymentForm(request.POST or None, instance=Deployment(collection=collection), editor=person(request))
        if form.is_valid():
            messages.success(request, SAVED)
            return redirect(form.save())
        return render(request, "recordings/new_deployment.html", {"collection": collection, "form": form})


@requires(Level.EXPERT)
def deployment_settings(request: HttpRequest, pk: int) -> HttpResponse:
    """A deployment's settings page. It has three forms, of which a POST names one as `part`."""
    shown, edited, part = _deployment(request, pk), _deployment(request, pk), request.POST.get("part", "form")

    def data(name: str) -> Any:
        return request.POST if request.method == "POST" and part == name else None

    with timezone.override(shown.zone):
        forms: dict[str, BaseForm] = {
            "form": DeploymentForm(data("form"), instance=edited, editor=person(request)),
            "drift": DriftForm(data("drift"), instance=edited, label_suffix=""),
        }
        if shown.station.is_open_to(request.user):
            forms["station"] = StationForm(data("station"), instance=edited.station, label_suffix="")
        if part not in forms:
            raise Http404
        if forms[part].is_valid():
            forms[part].save()  # type: ignore[attr-defined]
            messages.success(request, SAVED)
            return redirect(shown)
        context = {"deployment": shown, "failed": request.method == "POST", **forms}
        return render(request, "recordings/deployment_settings.html", context)


@require_POST
@requires(Level.EXPERT)
def retry_refused(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _deployment(request, pk)
    _refused(shown).update(stamp="untried", reason="")
    messages.success(request, "They will be tried again within a few minutes.")
    return redirect(shown)


@require_POST
@requires(Level.EXPERT)
def delete_deployment(request: HttpRequest, pk: int) -> HttpResponse:
    remove_deployment(_deployment(request, pk))
    messages.success(request, "The deployment was removed. Its recordings and their annotations are kept.")
    return redirect("deployments")
