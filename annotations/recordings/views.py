"""The pages on which recordings are added and looked after."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Max, Min, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.core.errors import Refused
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings import curating
from annotations.recordings.folders import UNSUPPORTED_AUDIO_SUFFIXES
from annotations.recordings.forms import ClockForm, CollectionForm, NewCollectionForm, RecordingForm
from annotations.recordings.models import Collection, Recording, Station
from annotations.recordings.uploads import LARGEST_UPLOAD

MOST_DAMAGED_SHOWN = 50


def _collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.visible_to(request.user).in_archive()


def _with_totals(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    present = Q(recordings__deleted=False)
    return collections.order_by("name").annotate(
        count=Count("recordings", filter=present),
        duration_s=Sum("recordings__duration_s", filter=present, default=0),
        first_year=Min("recordings__year", filter=present),
        last_year=Max("recordings__year", filter=present),
    )


def _recording(request: HttpRequest, pk: int) -> Recording:
    return get_object_or_404(Recording.objects.within_reach_of(request.user).in_archive(), pk=pk)


def collections(request: HttpRequest) -> HttpResponse:
    return render(request, "recordings/collections.html", {"collections": _with_totals(_collections(request))})


@requires(Level.EXPERT)
def new_collection(request: HttpRequest) -> HttpResponse:
    form = NewCollectionForm(request.POST or None, editor=person(request))
    if form.is_valid():
        with transaction.atomic():
            made = form.save()
            form.save_members([])
        return redirect(f"{reverse('upload')}?collection={made.pk}")
    return render(request, "recordings/new_collection.html", {"form": form})


def collection(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(_with_totals(_collections(request)), pk=pk)
    damaged = shown.recordings.filter(deleted=False).exclude(damage="").order_by("place")
    deleted = shown.recordings.filter(deleted=True).order_by("place", "pk")
    context = {
        "collection": shown,
        "catalogs": shown.applicable_catalogs(),
        "stations": Station.objects.filter(channels__recording__in=shown.recordings.filter(deleted=False)).distinct(),
        "damaged": Paginator(damaged, MOST_DAMAGED_SHOWN).get_page(1),
        "page": Paginator(deleted, 50).get_page(request.GET.get("page")),
    }
    return render(request, "recordings/collection.html", context)


@requires(Level.EXPERT)
def collection_settings(request: HttpRequest, pk: int) -> HttpResponse:
    edited = get_object_or_404(_collections(request), pk=pk)
    context = {"name": edited.name, "collection": edited, "clock": ClockForm(label_suffix="")}
    form = CollectionForm(request.POST or None, instance=edited, editor=person(request))
    if form.is_valid():
        form.save()
        messages.success(request, "The collection's settings were saved.")
        return redirect(edited)
    earliest = edited.recordings.filter(deleted=False).exclude(starts_at=None).order_by("starts_at").first()
    return render(request, "recordings/collection_settings.html", context | {"form": form, "earliest": earliest})


@require_POST
@requires(Level.EXPERT)
def shift_clock(request: HttpRequest, pk: int) -> HttpResponse:
    shifted = get_object_or_404(_collections(request), pk=pk)
    form = ClockForm(request.POST)
    if not form.is_valid():
        raise Refused(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
    shift = form.shift()
    moved = curating.shift_clock(shifted, shift)
    way = "later" if form.cleaned_data["direction"] > 0 else "earlier"
    messages.success(request, f"{moved:,} start time{pluralize(moved)} moved {abs(shift)} {way}.")
    return redirect("collection-settings", pk)


@ensure_csrf_cookie
@requires(Level.EXPERT)
def upload(request: HttpRequest) -> HttpResponse:
    context = {
        "collections": _collections(request).filter(simulated=False),
        "chosen": request.GET.get("collection", ""),
        "limits": {"largest": LARGEST_UPLOAD, "suffixes": sorted(AUDIO_SUFFIXES | UNSUPPORTED_AUDIO_SUFFIXES)},
    }
    return render(request, "recordings/upload.html", context)


@requires(Level.EXPERT)
def recording_settings(request: HttpRequest, pk: int) -> HttpResponse:
    recording = _recording(request, pk)
    context = {"name": recording.name, "recording": recording}
    with timezone.override(recording.collection.zone):
        form = RecordingForm(request.POST or None, instance=recording)
        if form.is_valid():
            form.save()
            messages.success(request, "The recording's settings were saved.")
            return redirect("recording-settings", pk)
        return render(request, "recordings/recording_settings.html", context | {"form": form})


@require_POST
@requires(Level.EXPERT)
def set_deleted(request: HttpRequest, pk: int, deleted: bool) -> HttpResponse:
    recording = _recording(request, pk)
    recording.deleted = deleted
    recording.save(update_fields=["deleted"])
    if not deleted:
        messages.success(request, f"{recording} is back, with its annotations.")
    return redirect("recording-settings", pk)
