from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations.calls import visibility
from annotations.calls.api.annotations import LabelSerializer, LabFieldSerializer
from annotations.calls.models import LONGEST_NOTE, LabField, is_blinded
from annotations.campaigns.progress import assignment_on, terms_of
from annotations.core.prepared import first_or_404, prepared
from annotations.people.api import MeSerializer
from annotations.people.models import Level, User, Visitor, level_of
from annotations.presence.models import FileLabel
from annotations.recordings.api import RecordingInSeriesSerializer, neighbours_of
from annotations.recordings.models import Collection, load_stations, visible_recording
from annotations.recordings.segments.api import segments_of
from annotations.vocabulary.models import Catalog, labels_of


@never_cache
@ensure_csrf_cookie
def annotator(request: HttpRequest, pk: int) -> HttpResponse:
    """The annotator's page, which carries all that its script needs to ask for the first tiles."""
    recording = first_or_404(visible_recording(request.user, pk))
    load_stations([recording])
    catalogs = _catalogs(recording.collection)
    level = level_of(request.user)
    may_draw = level >= visibility.level_to_draw(recording.collection)
    may_cut = level >= Level.EXPERT and not recording.collection.clips_of_id
    channel = next((each for each in range(1, recording.channels + 1) if str(each) == request.GET.get("channel")), 1)
    assignment = assignment_on(recording, request.user, request.GET.get("assignment", ""))
    data = {
        "campaign": assignment and terms_of(assignment),
        "may": {"annotate": may_draw, "verify": level >= Level.EXPERT, "cut": may_cut},
        "segments": None if recording.is_plain else segments_of(recording),
        "recording": RecordingInSeriesSerializer(recording).data,
        "neighbours": neighbours_of(recording, channel),
        "person": MeSerializer(request.user).data if isinstance(request.user, User) else None,
        "labels": LabelSerializer(labels_of(catalogs), many=True).data,
        "fields": LabFieldSerializer(_lab_fields(), many=True).data,
    }
    context = {"recording": recording, "catalogs": catalogs, "may_draw": may_draw, "longest_note": LONGEST_NOTE}
    context |= {"may_cut": may_cut, "assignment": assignment, "blinded": is_blinded(recording)}
    context["file_labels"] = _file_labels(request.user, pk)
    return render(request, "pages/annotator.html", {**context, "data": data})


@prepared
def _catalogs(collection: Collection) -> QuerySet[Catalog]:
    return collection.applicable_catalogs()


@prepared
def _lab_fields() -> QuerySet[LabField]:
    return LabField.objects.all()


@prepared
def _file_labels(visitor: Visitor, recording_id: int) -> QuerySet[FileLabel]:
    return FileLabel.objects.visible_to(visitor).filter(recording=recording_id).select_related("label").order_by("pk")
