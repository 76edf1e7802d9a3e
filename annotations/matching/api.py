from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.editing import BOUNDS
from annotations.calls.models import Annotation
from annotations.calls.serializers import CallSerializer
from annotations.jobs.models import Queue
from annotations.matching.models import Cleaning, sound_key
from annotations.matching.results import reopen, results
from annotations.matching.sounds import SOUNDS, sound_of
from annotations.people.models import Level
from annotations.recordings.sound import wav_response
from annotations.vocabulary.models import Pod


class Pairs(serializers.ListField):
    """A list of pairs of numbers, sent as it is stored."""

    child = serializers.ListField(child=serializers.FloatField())

    def to_representation(self, data: Any) -> Any:
        return data


class ContourSerializer(serializers.Serializer[Any]):
    low = Pairs(help_text="[seconds, hertz] pairs.")
    high = Pairs()


class BoundsSerializer(serializers.ModelSerializer[Annotation]):
    class Meta:
        model = Annotation
        fields = BOUNDS


class SuggestionSerializer(serializers.Serializer[Any]):
    label = serializers.IntegerField()  # type: ignore[assignment]
    name = serializers.CharField()
    confidence = serializers.FloatField()
    reference = CallSerializer()
    contour = ContourSerializer(help_text="The reference's.")
    span = serializers.ListField(child=serializers.FloatField(), help_text="The stretch of the call that matched.")
    alignment = serializers.JSONField(help_text="The cost matrix, and the warping path through it.")


class RankingSerializer(serializers.Serializer[Any]):
    match = serializers.BooleanField(help_text="False means that there is no good match.")
    suggestions = SuggestionSerializer(many=True)


class CleaningSerializer(serializers.Serializer[Any]):
    original = serializers.CharField()
    cleaned = serializers.CharField()
    removed = serializers.CharField()
    snap = serializers.JSONField(allow_null=True, help_text="The box that fits the call.")


class AnalysisSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(["pending", "ready", "failed", "unsuitable"])
    message = serializers.CharField(allow_blank=True)
    bounds = BoundsSerializer()
    contour = ContourSerializer(allow_null=True)
    ranking = RankingSerializer(allow_null=True)
    cleaning = CleaningSerializer(allow_null=True)


class PodQuery(serializers.Serializer[Any]):
    pod = serializers.CharField(default="", allow_blank=True, help_text="Suggest only this pod's call types.")

    def validate_pod(self, name: str) -> str:
        if name and not Pod.objects.filter(name=name.upper()).exists():
            raise serializers.ValidationError("No pod has this name.")
        return name.upper()


def visible_call(request: Request, uuid: UUID) -> Annotation:
    calls = Annotation.objects.visible_to(request.user).select_related("recording__collection")
    return get_object_or_404(calls, uuid=uuid)


@extend_schema(parameters=[PodQuery], request=None, responses=AnalysisSerializer)
class Analysis(APIView):
    write_level = Level.PUBLIC

    def get(self, request: Request, uuid: UUID) -> Response:
        """A call's contour, suggestions and cleaned sound. Ask again while the state is pending."""
        return self.answer(visible_call(request, uuid), self.pod())

    def post(self, request: Request, uuid: UUID) -> Response:
        """As GET, but at once. It ranks the call again if the references have changed, and retries a failure."""
        call, pod = visible_call(request, uuid), self.pod()
        reopen(call, pod)
        return self.answer(call, pod)

    def pod(self) -> str:
        query = PodQuery(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        return str(query.validated_data["pod"])

    def answer(self, call: Annotation, pod: str) -> Response:
        # A crawler's GET, which is limited far less than a POST, must not come before people who are waiting.
        known = results(
            call, pod, self.request.user, Queue.INTERACTIVE if self.request.method == "POST" else Queue.BULK
        )
        return Response(AnalysisSerializer(known, context={"request": self.request}).data)


class Sound(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("which", str, "path", enum=SOUNDS)],
        responses={(200, "audio/wav"): OpenApiTypes.BINARY, (206, "audio/wav"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, uuid: UUID, which: str) -> HttpResponseBase:
        """An analysed call as it was recorded, cleaned, or what cleaning removed, all at one gain."""
        if which not in SOUNDS:
            raise Http404
        call = visible_call(request, uuid)
        cleaning = get_object_or_404(Cleaning, annotation=call, key=sound_key(call))
        response = wav_response(request, sound_of(call, cleaning, which))
        patch_cache_control(response, private=True)
        return response
