from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls import visibility
from annotations.calls.api.serializers import CallSerializer
from annotations.calls.bounded import BOUNDS
from annotations.calls.models import Box
from annotations.core.prepared import first_or_404, prepared
from annotations.core.serializers import FieldsBuiltOnce, QuickModelSerializer
from annotations.core.validation import validated
from annotations.jobs.models import Priority
from annotations.matching.models import Cleaning
from annotations.matching.sounds import SOUNDS, sound_of
from annotations.matching.web.results import reopen, results
from annotations.people.models import Level, Visitor, level_of
from annotations.recordings.media.sound import wav_response
from annotations.vocabulary.pods import pod_to_find


class Pairs(serializers.ListField):
    """A list of pairs of numbers, sent as it is stored."""

    child = serializers.ListField(child=serializers.FloatField())

    def to_representation(self, data: Any) -> Any:
        return data


class ContourSerializer(serializers.Serializer[Any]):
    low = Pairs(help_text="[seconds, hertz] pairs.")
    high = Pairs()


class BoundsSerializer(QuickModelSerializer[Box]):
    class Meta:
        model = Box
        fields = BOUNDS


class SuggestionSerializer(FieldsBuiltOnce[Any]):
    label = serializers.IntegerField()  # type: ignore[assignment]
    name = serializers.CharField()
    confidence = serializers.FloatField()
    reference = CallSerializer()
    contour = ContourSerializer(help_text="The reference's.")
    span = serializers.ListField(child=serializers.FloatField(), help_text="The stretch of the call that matched.")
    alignment = serializers.JSONField(help_text="The cost matrix, and the warping path through it.")


class RankingSerializer(FieldsBuiltOnce[Any]):
    match = serializers.BooleanField(help_text="False means that there is no good match.")
    another_population = serializers.BooleanField(help_text="Most of the calls round this one have no good match.")
    suggestions = SuggestionSerializer(many=True)


class CleaningSerializer(serializers.Serializer[Any]):
    original = serializers.CharField()
    cleaned = serializers.CharField()
    removed = serializers.CharField()
    snap = serializers.JSONField(allow_null=True, help_text="The box that fits the call.")


class AnalysisSerializer(FieldsBuiltOnce[Any]):
    state = serializers.ChoiceField(["pending", "ready", "failed", "unsuitable"])
    message = serializers.CharField(allow_blank=True)
    bounds = BoundsSerializer()
    call_bounds = BoundsSerializer(help_text="What was analysed: the box that stands for the call.")
    contour = ContourSerializer(allow_null=True)
    ranking = RankingSerializer(allow_null=True)
    cleaning = CleaningSerializer(allow_null=True)


class PodQuery(FieldsBuiltOnce[Any]):
    pod = serializers.CharField(default="", allow_blank=True, help_text="Suggest only this pod's call types.")

    def validate_pod(self, name: str) -> str:
        name = pod_to_find(name)
        if name and not visibility.pods(self.context["request"].user).filter(name=name).exists():
            raise serializers.ValidationError("No pod has this name.")
        return name


def priority_of(request: Request) -> Priority:
    """The priority of a request's analysis. Annotators go before visitors and mere accounts, which anybody can make."""
    return Priority.WAITING if level_of(request.user) >= Level.ANNOTATOR else Priority.VISITOR


@prepared
def _box_with_call(visitor: Visitor, uuid: UUID) -> QuerySet[Box]:
    return Box.objects.visible_to(visitor).select_related("recording__collection", "call__label").filter(uuid=uuid)


def visible_box(request: Request, uuid: UUID) -> Box:
    """A box that the visitor may see, a person's or the detector's, with its call. Otherwise a 404."""
    box = first_or_404(_box_with_call(request.user, uuid))
    box.call.recording = box.recording
    return box


@extend_schema(parameters=[PodQuery], request=None, responses=AnalysisSerializer)
class Analysis(APIView):
    write_level = Level.PUBLIC

    def get(self, request: Request, uuid: UUID) -> Response:
        """A call's contour, suggestions and cleaned sound. Ask again while the state is pending."""
        return self.answer(visible_box(request, uuid), self.pod())

    def post(self, request: Request, uuid: UUID) -> Response:
        """As GET, but it ranks the call again if the references have changed, and retries a failure."""
        box, pod = visible_box(request, uuid), self.pod()
        reopen(box.call, pod)
        return self.answer(box, pod)

    def pod(self) -> str:
        query = validated(PodQuery(data=self.request.query_params, context={"request": self.request}))
        return str(query["pod"])

    def answer(self, box: Box, pod: str) -> Response:
        known = results(box, pod, self.request.user, priority_of(self.request))
        return Response(AnalysisSerializer(known, context={"request": self.request}).data)


class CallSoundView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("which", str, "path", enum=SOUNDS)],
        responses={(200, "audio/wav"): OpenApiTypes.BINARY, (206, "audio/wav"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, uuid: UUID, which: str) -> HttpResponseBase:
        """An analysed call as it was recorded, cleaned, or what cleaning removed, all at one gain."""
        if which not in SOUNDS:
            raise Http404
        call = visible_box(request, uuid).call
        cleaning = get_object_or_404(Cleaning, call=call, key=call.key)
        response = wav_response(request, sound_of(call, cleaning, which))
        patch_cache_control(response, private=True)
        return response
