"""Reading and changing a recording's segments, over HTTP."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.core.errors import Conflict, Refused
from annotations.core.paging import StableCursorPagination
from annotations.core.validation import validated
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.recordings.models import Recording, Segment, SegmentChange
from annotations.recordings.segments import edits
from annotations.recordings.segments.edits import Action, SegmentEdit
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start

START_HELP = "As far as it is known: 1987-08-12T14:05:00-07:00, 1987-08-12, 1987-08, 1987 or empty."
SPEED_HELP = "How many times too fast the file plays: real seconds are the file's times this."


class SegmentSerializer(serializers.ModelSerializer[Segment]):
    start = serializers.CharField(source="start.isoformat", help_text=START_HELP)
    shown = serializers.CharField(source="start", help_text="Its start in words.")
    date = serializers.CharField(source="start.iso_date", help_text="At its station, as far as it is known.")
    time_zone = serializers.CharField(source="zone")
    stations = serializers.ListField(child=serializers.CharField(allow_blank=True), source="station_names")
    speed = serializers.FloatField(help_text=SPEED_HELP)

    class Meta:
        model = Segment
        fields = [
            *("id", "start_s", "end_s", "start", "shown", "precision", "date", "starts_at", "time_zone", "stations"),
            *("speed", "log_pods", "log_notes"),
        ]


class SegmentsSerializer(serializers.Serializer[Recording]):
    version = serializers.IntegerField(source="segments_version")
    segments = SegmentSerializer(many=True, source="all_segments")


class ChangedSegmentsSerializer(SegmentsSerializer):
    change_id = serializers.UUIDField(allow_null=True, help_text="To undo it by. Null if nothing was changed.")


def segments_of(recording: Recording) -> dict[str, Any]:
    return dict(SegmentsSerializer(recording).data)


class FactsSerializer(serializers.Serializer[Any]):
    start = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text=f"{START_HELP} A time without an offset is on the station's clock.",
    )
    stations = serializers.ListField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="A name for each channel in turn."
    )
    speed = serializers.FloatField(required=False, help_text=SPEED_HELP)
    log_pods = serializers.CharField(required=False, allow_blank=True)
    log_notes = serializers.CharField(required=False, allow_blank=True)


class PartSerializer(FactsSerializer):
    start_s = serializers.FloatField()


class SegmentEditSerializer(FactsSerializer):
    action = serializers.ChoiceField(Action.choices)
    at_s = serializers.FloatField(required=False, help_text="Where to cut or join, or any time in the segment to fill.")
    keep_clock = serializers.BooleanField(default=False, help_text="For a cut: the recorder ran on through it.")
    segments = PartSerializer(many=True, required=False, help_text="To replace all of them with.")
    undoes = serializers.UUIDField(required=False, help_text="The change_id of the change to undo.")
    version = serializers.IntegerField(required=False, help_text="The one that you saw. Any other now gives 409.")
    change_id = serializers.UUIDField(required=False, help_text="A change that is sent twice with this is made once.")

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        needed = {Action.UNDO: "undoes", Action.REPLACE: "segments"}.get(fields["action"], "at_s")
        if needed not in fields:
            raise serializers.ValidationError({needed: f"It is needed to {fields['action']}."})
        return fields


def _facts(given: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Part` that a request gives."""
    facts = {name: given[name] for name in ("start", "stations", "speed", "log_pods", "log_notes") if name in given}
    return facts | ({"start": Start.parse(facts["start"] or "")} if "start" in facts else {})


class Segments(APIView):
    write_level = Level.EXPERT

    @extend_schema(responses=SegmentsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A recording's segments: the unbroken stretches of time in its file."""
        return Response(segments_of(self._recording(pk)))

    @extend_schema(request=SegmentEditSerializer, responses=ChangedSegmentsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Cut, join, fill in or replace a recording's segments, or undo such a change."""
        recording, given = self._recording(pk), validated(SegmentEditSerializer(data=request.data))
        change = _apply(recording, given, SegmentEdit(person(request), given.get("version"), given.get("change_id")))
        return Response(segments_of(self._recording(pk)) | {"change_id": change and change.change_id})

    def _recording(self, pk: int) -> Recording:
        visible = Recording.objects.visible_to(self.request.user)
        return get_object_or_404(visible.select_related("collection").with_segments(), pk=pk)

    def current_state(self, conflict: Conflict) -> dict[str, Any]:
        return segments_of(conflict.current)


def _apply(recording: Recording, given: dict[str, Any], edit: SegmentEdit) -> SegmentChange | None:
    match given["action"]:
        case Action.CUT:
            return edits.cut(recording, given["at_s"], edit, keep_clock=given["keep_clock"])
        case Action.JOIN:
            return edits.join(recording, given["at_s"], edit)
        case Action.FILL:
            return edits.fill_in(recording, given["at_s"], edit, **_facts(given))
        case Action.REPLACE:
            return edits.set_segments(recording, [Part(x["start_s"], **_facts(x)) for x in given["segments"]], edit)
    if (undone := recording.segment_changes.filter(change_id=given["undoes"]).first()) is None:
        raise Refused("This recording's segments have had no such change.")
    return edits.undo(undone, edit)


class SegmentChangeSerializer(serializers.ModelSerializer[SegmentChange]):
    editor = serializers.CharField(allow_null=True)
    before = PartSerializer(many=True)
    after = PartSerializer(many=True)

    class Meta:
        model = SegmentChange
        fields = ["change_id", "version", "action", "editor", "made_at", "source", "undoes", "before", "after"]


class LatestFirst(StableCursorPagination):
    ordering = "-pk"


class SegmentHistory(generics.ListAPIView[SegmentChange]):
    """The changes to a recording's segments, the latest first."""

    queryset = SegmentChange.objects.none()
    serializer_class = SegmentChangeSerializer
    pagination_class = LatestFirst

    def get_queryset(self) -> QuerySet[SegmentChange]:
        recording = get_object_or_404(Recording.objects.visible_to(self.request.user), pk=self.kwargs["pk"])
        return recording.segment_changes.select_related("editor")
