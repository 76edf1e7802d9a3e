"""Proposals and scans, over HTTP."""

from typing import Any
from uuid import UUID

import django_filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.calls.api import ANSWERS, AnnotationView
from annotations.calls.editing import BOUNDS
from annotations.calls.serializers import EditSerializer, SavedSerializer
from annotations.detection import deciding
from annotations.detection.changes import ACTIVITY_PARTS
from annotations.detection.models import DEFAULT_THRESHOLD, Proposal, Scan, Stage, State
from annotations.people.models import Level, Visitor
from annotations.people.rights import person
from annotations.recordings.models import Recording


def visible_proposals(user: Visitor) -> QuerySet[Proposal]:
    return Proposal.objects.visible_to(user).select_related("recording", "suggested_type", "annotation")


class ProposalSerializer(serializers.ModelSerializer[Proposal]):
    id = serializers.UUIDField(source="uuid")
    suggested_type_name = serializers.CharField(source="suggested_type.name", default="")
    annotation = serializers.UUIDField(source="annotation.uuid", default=None, allow_null=True)

    class Meta:
        model = Proposal
        fields = [
            *("id", "recording", *BOUNDS, "score", "suggested_type", "suggested_type_name"),
            *("model", "state", "annotation"),
        ]


class ProposalFilter(django_filters.FilterSet):  # type: ignore[misc]
    state = django_filters.ChoiceFilter(choices=State.choices, help_text="Without it, the open ones.")


class ProposalList(generics.ListAPIView[Proposal]):
    """The detector's boxes on a recording, whatever their score. They are not annotations until accepted."""

    queryset = Proposal.objects.none()
    serializer_class = ProposalSerializer
    filterset_class = ProposalFilter

    def get_queryset(self) -> QuerySet[Proposal]:
        recording = get_object_or_404(Recording.objects.visible_to(self.request.user), pk=self.kwargs["pk"])
        proposals = visible_proposals(self.request.user).filter(recording=recording)
        return proposals if self.request.query_params.get("state") else proposals.filter(state=State.OPEN)


class ScanSerializer(serializers.ModelSerializer[Scan]):
    progress = serializers.FloatField(help_text="Of the finding, from 0 to 1.")
    activity = serializers.SerializerMethodField(help_text=Scan._meta.get_field("activity").help_text)
    threshold = serializers.FloatField(default=DEFAULT_THRESHOLD, help_text="The least score shown by default.")

    class Meta:
        model = Scan
        fields = ["stage", "progress", "error", "calls", "activity", "changes", "threshold"]

    def get_activity(self, scan: Scan) -> list[int]:
        return list(bytes(scan.activity).ljust(ACTIVITY_PARTS, b"\0"))


class ScanDetail(generics.RetrieveAPIView[Scan]):
    """How far the detector has come with a recording, and where its calls are. Cheap enough to poll."""

    queryset = Scan.objects.none()
    serializer_class = ScanSerializer

    def get_object(self) -> Scan:
        recordings = Recording.objects.visible_to(self.request.user).select_related("scan")
        recording = get_object_or_404(recordings, pk=self.kwargs["pk"])
        return getattr(recording, "scan", None) or Scan(recording=recording, stage=Stage.DONE)


class ProposalView(generics.GenericAPIView[Proposal]):
    write_level = Level.ANNOTATOR
    queryset = Proposal.objects.none()
    serializer_class = ProposalSerializer
    lookup_field = "uuid"

    def get_queryset(self) -> QuerySet[Proposal]:
        return visible_proposals(self.request.user)


class ProposalDetail(ProposalView, generics.RetrieveAPIView[Proposal]):
    """One of the detector's boxes, in any state."""


class Dismiss(ProposalView):
    @extend_schema(request=None)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Say that this is not a call. No rescan brings it back."""
        proposal = self.get_object()
        deciding.dismiss(proposal, person(request))
        return Response(self.get_serializer(proposal).data)


class Reopen(ProposalView):
    @extend_schema(request=None)
    def post(self, request: Request, uuid: UUID) -> Response:
        """Undo a dismissal, or an acceptance, whose annotation is then deleted."""
        proposal = self.get_object()
        deciding.reopen(proposal, person(request))
        return Response(self.get_serializer(proposal).data)


class AcceptSerializer(EditSerializer):
    id = serializers.UUIDField(required=False, help_text="For the new annotation.")
    start_s = serializers.FloatField(required=False)
    end_s = serializers.FloatField(required=False)


class Accept(AnnotationView):
    @extend_schema(request=AcceptSerializer, responses={201: SavedSerializer, **ANSWERS})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Draw the proposal as your own annotation. It gets only the label that you send."""
        proposal = get_object_or_404(visible_proposals(request.user), uuid=uuid)
        edit, fields = AcceptSerializer(data=request.data, context={"request": request}).split()
        chosen: Any = fields.pop("id", None)
        saved = deciding.accept(proposal, fields, edit, chosen)
        return self.answer(saved, 201 if saved.new else 200)
