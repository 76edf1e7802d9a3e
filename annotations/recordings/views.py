"""The pages on which recordings are added and looked after."""

import re
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet, Sum
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.core.errors import Refused
from annotations.core.site_address import site_is_shared
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.curation import corrections
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.curation.publication import publish
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.deployments.coverage import unclaimed_among
from annotations.recordings.deployments.time_zones import zone_choices
from annotations.recordings.forms import (
    ClockForm,
    CollectionForm,
    DoubtForm,
    MoveForm,
    NewCollectionForm,
    RecordingForm,
)
from annotations.recordings.ingest.doubtful_starts import doubted, settle_doubts
from annotations.recordings.ingest.folders import UNSUPPORTED_AUDIO_SUFFIXES
from annotations.recordings.ingest.playlists import PIECE_SUFFIX, PLAYLIST_SUFFIX
from annotations.recordings.ingest.start_offers import answer_offers
from annotations.recordings.ingest.starts import LOG_SUFFIX
from annotations.recordings.ingest.uploads import LARGEST_UPLOAD
from annotations.recordings.models import Collection, Recording, Segment, Station, Upload
from annotations.recordings.segments.edits import SETTINGS_PAGE, SegmentEdit, kept_in_history

MOST_DAMAGED_SHOWN = 50
MOST_OFFERS_SHOWN = 500
UPLOAD_STAGES = {
    "added": "added",
    "known": "already here",
    "refused": "refused",
    "failed": "failed",
    "reading": "being read",
}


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
    return get_object_or_404(Recording.objects.visible_to(request.user, with_deleted=True).in_archive(), pk=pk)


def _offers(collection: Collection) -> QuerySet[Recording]:
    return collection.recordings.filter(deleted=False, start_doubt="").exclude(offered_start="")


def _posted_ids(request: HttpRequest, name: str) -> list[int]:
    return [int(pk) for pk in re.findall(r"[0-9]{1,18}", " ".join(request.POST.getlist(name)))[:MOST_OFFERS_SHOWN]]


def collections(request: HttpRequest) -> HttpResponse:
    return render(request, "recordings/collections.html", {"collections": _with_totals(_collections(request))})


@requires(Level.EXPERT)
def new_collection(request: HttpRequest) -> HttpResponse:
    form = NewCollectionForm(request.POST or None, editor=person(request), initial={"private": site_is_shared()})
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
        "deployments": shown.deployments.select_related("station").order_by("station__name", "starts_at"),
        "strays": unclaimed_among(shown.recordings.all()),
        "offers": _offers(shown),
        "doubts": doubted(shown.recordings.all()).count(),
        "damaged": Paginator(damaged, MOST_DAMAGED_SHOWN).get_page(1),
        "page": Paginator(deleted, 50).get_page(request.GET.get("page")),
    }
    return render(request, "recordings/collection.html", context)


@requires(Level.EXPERT)
def collection_settings(request: HttpRequest, pk: int) -> HttpResponse:
    edited = get_object_or_404(_collections(request), pk=pk)
    clock = ClockForm(initial={"shifts_seen": edited.clock_shifts}, label_suffix="")
    context = {"name": edited.name, "collection": edited, "clock": clock}
    form = CollectionForm(request.POST or None, instance=edited, editor=person(request))
    if form.is_valid():
        form.save()
        messages.success(request, "The collection's settings were saved.")
        return redirect(edited)
    earliest = (
        Segment.objects.timed()
        .filter(recording__collection=edited, recording__deleted=False)
        .order_by("starts_at")
        .first()
    )
    return render(request, "recordings/collection_settings.html", context | {"form": form, "earliest": earliest})


@require_POST
@requires(Level.EXPERT)
def shift_clock(request: HttpRequest, pk: int) -> HttpResponse:
    shifted = get_object_or_404(_collections(request), pk=pk)
    form = ClockForm(request.POST)
    if not form.is_valid():
        raise Refused(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
    shift = form.shift()
    moved = corrections.shift_clock(shifted, shift, form.cleaned_data["shifts_seen"])
    way = "later" if form.cleaned_data["direction"] > 0 else "earlier"
    if moved is None:
        messages.warning(
            request, "The clock has just been shifted, so it was not shifted again. Check the start below."
        )
    else:
        messages.success(request, f"{moved:,} start time{pluralize(moved)} moved {abs(shift)} {way}.")
    return redirect("collection-settings", pk)


@requires(Level.EXPERT)
def offered_starts(request: HttpRequest, pk: int) -> HttpResponse:
    edited = get_object_or_404(_collections(request), pk=pk)
    offers = _offers(edited)
    if request.method == "POST":
        shown, ticked = _posted_ids(request, "shown"), _posted_ids(request, "accepted")
        corrected = answer_offers(offers.filter(pk__in=shown), [] if "keep" in request.POST else ticked)
        messages.success(request, f"{corrected} start time{pluralize(corrected)} corrected.")
        return redirect("collection-starts", pk) if offers.exists() else redirect(edited)
    context = {
        "collection": edited,
        "offers": offers.prefetch_related("segments").order_by("place")[:MOST_OFFERS_SHOWN],
        "count": offers.count(),
    }
    return render(request, "recordings/offered_starts.html", context)


@requires(Level.EXPERT)
def doubtful_starts(request: HttpRequest, pk: int) -> HttpResponse:
    edited = get_object_or_404(_collections(request), pk=pk)
    waiting, ticked = doubted(edited.recordings.all()), _posted_ids(request, "ticked")
    with timezone.override(edited.zone):
        form = DoubtForm(request.POST if request.method == "POST" else None, label_suffix="")
        if form.is_valid():
            chosen = list(waiting if form.cleaned_data["every"] else waiting.filter(pk__in=ticked))
            try:
                settle_doubts(chosen, form.shift_for(chosen))
            except Refused as error:
                form.add_error(None, str(error))
            else:
                messages.success(request, f"{len(chosen):,} start{pluralize(chosen)} settled.")
                return redirect("collection-doubts", pk) if waiting.exists() else redirect(edited)
        context = {"collection": edited, "form": form, "ticked": ticked}
        context |= {"shown": waiting[:MOST_OFFERS_SHOWN], "count": waiting.count()}
        return render(request, "recordings/doubtful_starts.html", context)


@require_POST
@requires(Level.EXPERT)
def publish_collection(request: HttpRequest, pk: int) -> HttpResponse:
    published = get_object_or_404(_collections(request), pk=pk)
    try:
        publish(published)
    except Refused as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"{published} is now public. Its settings can make it private again.")
    return redirect(published)


@ensure_csrf_cookie
@requires(Level.EXPERT)
def upload(request: HttpRequest) -> HttpResponse:
    context = {
        "collections": _collections(request).filter(simulated=False),
        "chosen": request.GET.get("collection", ""),
        "limits": {
            "largest": LARGEST_UPLOAD,
            "suffixes": sorted(AUDIO_SUFFIXES | UNSUPPORTED_AUDIO_SUFFIXES),
            "logSuffix": LOG_SUFFIX,
            "pieceSuffix": PIECE_SUFFIX,
            "playlistSuffix": PLAYLIST_SUFFIX,
        },
        "zones": zone_choices(),
    }
    return render(request, "recordings/upload.html", context | _earlier_uploads(request))


def _earlier_uploads(request: HttpRequest) -> dict[str, Any]:
    uploads = Upload.objects.visible_to(person(request)).with_stage()
    first = Segment.objects.filter(recording=OuterRef("recording"), start_s=0)
    kinds = {
        "": ("in all", Q()),
        **{stage: (words, Q(stage=stage)) for stage, words in UPLOAD_STAGES.items()},
        "undated": ("with no start time", Q(Exists(first.undated()))),
        "assumed": ("with an assumed time zone", Q(Exists(first.filter(start_is_local=True)))),
    }
    stage = request.GET.get("stage", "")
    counts = uploads.aggregate(**{f"{key}_count": Count("pk", filter=test) for key, (_, test) in kinds.items()})
    shown = uploads.filter(kinds.get(stage, kinds[""])[1]).select_related("collection", "job", "recording__collection")
    return {
        "stages": [(key, words, count) for key, (words, _) in kinds.items() if (count := counts[f"{key}_count"])],
        "stage": stage,
        "page": Paginator(shown.prefetch_related("recording__segments").order_by("-pk"), 50).get_page(
            request.GET.get("page")
        ),
    }


@requires(Level.EXPERT)
def recording_settings(request: HttpRequest, pk: int) -> HttpResponse:
    recording = _recording(request, pk)
    with timezone.override(recording.collection.zone):
        form = RecordingForm(request.POST or None, instance=_recording(request, pk))
        if form.is_valid():
            with kept_in_history([pk], SegmentEdit(person(request), source=SETTINGS_PAGE)):
                form.save()
            messages.success(request, "The recording's settings were saved.")
            return redirect("recording-settings", pk)
    return _settings_page(request, recording, form=form)


@require_POST
@requires(Level.EXPERT)
def move(request: HttpRequest, pk: int) -> HttpResponse:
    recording = _recording(request, pk)
    source, form = recording.collection, MoveForm(request.POST, recording, person(request))
    if form.is_valid():
        target = form.cleaned_data["collection"]
        move_recording(pk, source, target, reread_clock=form.cleaned_data.get("reread_clock", False))
        if lost := source.applicable_catalogs().exclude(pk__in=target.applicable_catalogs()):
            names = ", ".join(map(str, lost))
            messages.warning(request, f"Its labels are kept, but {target} does not offer the call types of {names}.")
    elif request.POST.get("collection") == str(source.pk):
        target = source
    else:
        return _settings_page(request, recording, move=form)
    messages.success(request, f"{recording} is now in {target}, with its annotations.")
    return redirect("recording-settings", pk)


def _settings_page(request: HttpRequest, recording: Recording, **sent: BaseForm) -> HttpResponse:
    with timezone.override(recording.collection.zone):
        forms = {"form": RecordingForm(instance=recording), "move": MoveForm(None, recording, person(request))}
        return render(request, "recordings/recording_settings.html", {"recording": recording, **forms, **sent})


@require_POST
@requires(Level.EXPERT)
def set_deleted(request: HttpRequest, pk: int, deleted: bool) -> HttpResponse:
    recording = _recording(request, pk)
    recording.deleted = deleted
    with transaction.atomic():
        recording.save(update_fields=["deleted"])
        update_timeline([pk])
    if not deleted:
        messages.success(request, f"{recording} is back, with its annotations.")
    return redirect("recording-settings", pk)
