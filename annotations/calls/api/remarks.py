"""Notes on a recording and its fully annotated stretches, over HTTP."""

from typing import Any, ClassVar
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls import visibility
from annotations.calls.api.serializers import VisibleRecording
from annotations.calls.models import Note, Remark, Stretch
from annotations.calls.saving.limits import checked_times
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Refused
from annotations.core.serializers import QuickModelSerializer
from annotations.people.models import Level
from annotations.people.rights import person


class RemarkSerializer(QuickModelSerializer[Any]):
    id = serializers.UUIDField(source="uuid", default=uuid4, help_text="Make your own: sending it again is harmless.")
    recording = VisibleRecording()
    author = serializers.CharField(source="author.username", read_only=True)
    can_edit = serializers.SerializerMethodField()

    def get_can_edit(self, remark: Remark) -> bool:
        return visibility.may_remove(self.context["request"].user, remark)

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Remark:
        user = person(self.context["request"])
        model: Any = self.Meta.model
        defaults = {"author": user, **validated_data}
        remark: Remark = model.objects.get_or_create(uuid=validated_data["uuid"], defaults=defaults)[0]
        if remark.recording != validated_data["recording"] or not visibility.may_remove(user, remark):
            raise Refused("Something else has this id.")
        mark_changed(remark.recording_id)
        return remark


class NoteSerializer(RemarkSerializer):
    class Meta:
        model = Note
        fields = ["id", "recording", "author", "text", "created_at", "can_edit"]
        read_only_fields = ["created_at"]


class StretchSerializer(RemarkSerializer):
    channel = serializers.IntegerField(default=1, min_value=1)

    class Meta:
        model = Stretch
        fields = ["id", "recording", "channel", "start_s", "end_s", "author", "can_edit"]

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        start_s, end_s = checked_times(
            fields["recording"], fields["channel"], fields["start_s"], fields["end_s"], runs_on=False
        )
        return {**fields, "start_s": start_s, "end_s": end_s}


class AddNote(generics.CreateAPIView[Note]):
    write_level = Level.ANNOTATOR
    serializer_class = NoteSerializer


class AddStretch(generics.CreateAPIView[Stretch]):
    """Mark a stretch as fully annotated."""

    write_level = Level.ANNOTATOR
    serializer_class = StretchSerializer


class DeleteRemark(APIView):
    write_level = Level.ANNOTATOR
    model: ClassVar[type[Note | Stretch]]

    @extend_schema(responses={204: None})
    def delete(self, request: Request, uuid: UUID) -> Response:
        remark = get_object_or_404(self.model.objects.visible_to(request.user), uuid=uuid)
        if not visibility.may_remove(request.user, remark):
            raise PermissionDenied("Only its author or an expert can delete this.")
        with transaction.atomic():
            remark.deleted = True
            remark.save()
            mark_changed(remark.recording_id)
        return Response(status=204)


class DeleteNote(DeleteRemark):
    model = Note


class DeleteStretch(DeleteRemark):
    model = Stretch
