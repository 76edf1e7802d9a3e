"""Search by sound, over HTTP."""

from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.serializers import LARGEST_ID, CallSerializer, PlayableSerializer
from annotations.calls.models import Box, Call
from annotations.core.errors import Refused
from annotations.core.validation import validated
from annotations.jobs.models import Job
from annotations.jobs.sending import enqueue
from annotations.matching.web.api import priority_of
from annotations.matching.web.serializers import ProposalSerializer, with_states
from annotations.people.models import Level, User, Visitor
from annotations.people.throttling import PerMinute
from annotations.recordings.models import segments_prefetch

SEARCH = "matching.search"
LARGEST_CLIP = 50 * 2**20
STATUSES = {
    "unlabelled": "Not yet labelled",
    "proposed": "The detector's proposals",
    "labelled": "Labelled",
    "verified": "Verified",
}


def uploaded_clip_path(key: str) -> Path:
    """The path at which an uploaded clip waits for its search."""
    return Path(settings.ORCHIVE_HOME, "incoming", f"clip-{key}")


def source_call(visitor: Visitor, call: UUID | None, proposal: UUID | None) -> Call | None:
    if uuid := call or proposal:
        return get_object_or_404(Call.objects.visible_to(visitor).for_display(), boxes__uuid=uuid)
    return None


class SearchesPerMinute(PerMinute):
    """Limits how often somebody may search, since each search takes a worker most of a second."""

    scope = "searches"

    def limit(self, request: Request) -> float:
        return 60 if request.user.is_authenticated else 12


class SearchRequest(serializers.Serializer[Any]):
    call = serializers.UUIDField(default=None, help_text="Give one of call, proposal and clip.")
    proposal = serializers.UUIDField(default=None)
    clip = serializers.FileField(default=None, help_text="One call. It takes an account, and is not kept.")
    channel = serializers.IntegerField(default=1, min_value=1, max_value=65_535, help_text="The clip's.")
    year = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=9999)
    collection = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=LARGEST_ID)
    station = serializers.CharField(default="", allow_blank=True, max_length=100)
    status = serializers.ChoiceField(list(STATUSES.items()), default="", allow_blank=True)

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        if sum(bool(fields[name]) for name in ("call", "proposal", "clip")) != 1:
            raise serializers.ValidationError("Search from one call, one proposal or one clip.")
        if fields["clip"] and fields["clip"].size > LARGEST_CLIP:
            raise serializers.ValidationError({"clip": [f"A clip can be up to {LARGEST_CLIP // 2**20} MB."]})
        return fields


class PlayableProposal(PlayableSerializer, ProposalSerializer):
    class Meta(ProposalSerializer.Meta):
        fields = [*ProposalSerializer.Meta.fields, *PlayableSerializer.FIELDS]


class FoundSerializer(serializers.Serializer[Any]):
    score = serializers.FloatField(help_text="In deviations above what other calls score against this one.")
    collection = serializers.CharField()
    station = serializers.CharField(allow_blank=True, allow_null=True)
    heard_at = serializers.DateTimeField(allow_null=True, help_text="Null where the recording has no clock time.")
    date = serializers.CharField(allow_blank=True, help_text="At its station, as far as it is known.")
    call = CallSerializer(allow_null=True)
    proposal = PlayableProposal(allow_null=True)


class SearchSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    state = serializers.CharField(help_text="pending, ready or failed")
    message = serializers.CharField(allow_blank=True)
    results = FoundSerializer(many=True, help_text="The nearest first.")


def _place_and_time(call: Call) -> dict[str, Any]:
    recording, segment = call.recording, call.recording.segment_at(call.start_s)
    return {
        "collection": recording.collection.name,
        "station": segment.station_names[call.channel - 1],
        "heard_at": segment.moment_at(call.start_s),
        "date": segment.start_at(call.start_s, call.channel).iso_date,
    }


def answer(request: Request, job: Job, status: int = 200) -> Response:
    """The reply for a search job: its state and results, less the calls that are gone or no longer visible."""
    scores = {found["call"]: found["score"] for found in job.result or []}
    calls = Call.objects.visible_to(request.user).filter(pk__in=scores)
    annotated = calls.annotated().for_display().in_bulk()
    proposals = with_states(
        Box.objects.filter(uuid__in=calls.proposed().values("lead")).select_related("recording"), request.user
    )
    proposed = {box.call_id: box for box in proposals}
    placed = calls.select_related("recording__collection").prefetch_related(segments_prefetch("recording__")).in_bulk()
    results = [
        {"score": score, "call": annotated.get(pk), "proposal": proposed.get(pk), **_place_and_time(placed[pk])}
        for pk, score in scores.items()
        if pk in placed and (pk in annotated or pk in proposed)
    ]
    state = "ready" if job.is_done else "failed" if job.has_failed else "pending"
    search = {"id": job.key, "state": state, "message": job.error, "results": results}
    return Response(SearchSerializer(search, context={"request": request}).data, status)


class Searches(APIView):
    write_level = Level.PUBLIC
    parser_classes = [parsers.JSONParser, parsers.MultiPartParser]
    throttle_classes = [SearchesPerMinute]

    @extend_schema(request=SearchRequest, responses={202: SearchSerializer})
    def post(self, request: Request) -> Response:
        """Start a search for the calls in the archive that sound most like one call. Poll it until it is ready."""
        fields = validated(SearchRequest(data=request.data))
        owner = request.user if isinstance(request.user, User) else None
        source, token = source_call(request.user, fields.pop("call"), fields.pop("proposal")), str(uuid4())
        if source and source.why_not_analysable:
            raise Refused(source.why_not_analysable)
        if clip := fields.pop("clip"):
            if owner is None:
                raise exceptions.NotAuthenticated("Sign in to search with a clip of your own.")
            FileSystemStorage(uploaded_clip_path(token).parent).save(uploaded_clip_path(token).name, clip)
        fields["source"] = source and source.pk
        return answer(request, enqueue(SEARCH, priority_of(request), key=token, owner=owner, **fields), 202)


class Search(APIView):
    @extend_schema(responses=SearchSerializer)
    def get(self, request: Request, uuid: UUID) -> Response:
        """A search that you started. It is kept for a day."""
        return answer(request, get_object_or_404(Job, task=SEARCH, key=str(uuid), owner=request.user.pk))
