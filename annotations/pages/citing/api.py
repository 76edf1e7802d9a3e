"""Citations, over HTTP."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.serializers import LARGEST_ID
from annotations.calls.models import Box, Call
from annotations.core.errors import Refused
from annotations.core.site_address import site_address
from annotations.core.validation import validated
from annotations.pages.citing.citations import Citation
from annotations.people.models import Visitor
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording


class CitationQuery(serializers.Serializer[Any]):
    call = serializers.UUIDField(required=False, help_text="The id of any of its boxes.")
    encounter = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    recording = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    at_s = serializers.FloatField(default=0, min_value=0, help_text="A moment in that recording.")
    channel = serializers.IntegerField(default=1, min_value=1)
    segment = serializers.BooleanField(default=False, help_text="Cite the whole segment that holds that moment.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given.keys() & {"call", "encounter", "recording"}) != 1:
            raise serializers.ValidationError("Give a call, an encounter or a recording.")
        return given


class CitationSerializer(serializers.Serializer[Citation]):
    text = serializers.SerializerMethodField()
    url = serializers.SerializerMethodField(help_text="It lasts through joins, cuts, recounts and restores.")
    archive = serializers.CharField(source="recording.collection.name")
    tape = serializers.CharField(source="recording.tape")
    side = serializers.CharField(source="recording.side")
    file = serializers.CharField(source="recording.name")
    offset = serializers.CharField()
    date = serializers.CharField()
    station = serializers.CharField()
    credit = serializers.CharField(source="recording.collection.credit")
    licence = serializers.CharField(source="recording.collection.licence")
    private = serializers.BooleanField(source="recording.collection.private")

    def get_text(self, citation: Citation) -> str:
        return citation.text(self.context["site"])

    def get_url(self, citation: Citation) -> str:
        return f"{self.context['site']}{citation.path}"


def _citation(visitor: Visitor, asked: dict[str, Any]) -> Citation:
    if "call" in asked:
        box = get_object_or_404(Box.objects.visible_to(visitor), uuid=asked["call"])
        return Citation.of_call(get_object_or_404(Call.objects.visible_to(visitor), pk=box.call_id))
    if "encounter" in asked:
        encounters = Encounter.objects.visible_to(visitor)
        return Citation.of_encounter(encounters.standing_for(get_object_or_404(encounters, pk=asked["encounter"])))
    recording = get_object_or_404(Recording.objects.visible_to(visitor), pk=asked["recording"])
    at_s, channel = asked["at_s"], asked["channel"]
    if not at_s <= recording.duration_s or channel > recording.channels:
        raise Refused(f"{recording} has no sound at that moment on that channel.")
    if asked["segment"]:
        return Citation.of_segment(recording.segment_at(at_s), channel)
    return Citation.of_moment(recording, at_s, channel)


class Cite(APIView):
    @extend_schema(parameters=[CitationQuery], responses=CitationSerializer)
    def get(self, request: Request) -> Response:
        """The citation of a call, an encounter, a moment or a segment."""
        citation = _citation(request.user, validated(CitationQuery(data=request.query_params)))
        site = site_address() or request.build_absolute_uri("/").rstrip("/")
        return Response(CitationSerializer(citation, context={"site": site}).data)
