"""Proposals and scans, over HTTP."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

import django_filters
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.calls.api.annotations import ANSWERS, AnnotationView
from annotations.calls.api.serializers import ConflictSerializer, EditSerializer, HowSerializer, SavedSerializer
from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.calls.models import Box, ChangeCounter
from annotations.calls.saving import box_changes, dismissals
from annotations.calls.saving.edits import Edit
from annotations.core.serializers import QuickModelSerializer
from annotations.detection.models import Scan, Stage
from annotations.detection.scanning.activity import ACTIVITY_PARTS
from annotations.matching.web.serializers import ProposalSerializer, ProposalState, with_states
from annotations.recordings.models import Recording


class ProposalFilter(django_filters.FilterSet):  # type: ignore[misc]
    state = django_filters.ChoiceFilter(choices=ProposalState.choices, help_text="Without it, the open ones.")


class ProposalList(generics.ListAPIView[Box]):
    """The detector's boxes on a recording, whatever their score. They are not annotations until accepted."""

    queryset = Box.objects.none()
    serializer_class = ProposalSerializer
    filterset_class = ProposalFilter

    def get_queryset(self) -> Any:
        recording = get_object_or_404(Recording.objects.visible_to(self.request.user), pk=self.kwargs["pk"])
        proposals = with_states(
            Box.objects.visible_to(self.request.user).filter(recording=recording), self.request.user
        )
        return proposals if self.request.query_params.get("state") else proposals.filter(state=ProposalState.OPEN)


class ScanSerializer(QuickModelSerializer[Scan]):
    progress = serializers.FloatField(help_text="Of the finding, from 0 to 1.")
    activity = serializers.SerializerMethodField(help_text=Scan._meta.get_field("activity").help_text)
    threshold = serializers.FloatField(default=DEFAULT_THRESHOLD, help_text="The least score shown by default.")
    changes = serializers.SerializerMethodField(help_text="Rises with every change to the recording's calls.")

    class Meta:
        model = Scan
        fields = ["stage", "progress", "error", "calls", "activity", "changes", "threshold"]

    def get_changes(self, scan: Scan) -> int:
        counter = getattr(scan.recording, "change_counter", ChangeCounter())
        return 0 if counter.blinded else int(counter.count)

    def get_activity(self, scan: Scan) -> list[int]:
        return list(bytes(scan.activity).ljust(ACTIVITY_PARTS, b"\0"))


def scan_of(recording: Recording) -> Scan:
    """A recording's scan, or an unsaved, finished one if it has none."""
    return getattr(recording, "scan", None) or Scan(recording=recording, stage=Stage.DONE)


class ScanDetail(generics.RetrieveAPIView[Scan]):
    """How far the detector has come with a recording, and where its calls are. Cheap enough to poll."""

    queryset = Scan.objects.none()
    serializer_class = ScanSerializer

    def get_object(self) -> Scan:
        recordings = Recording.objects.visible_to(self.request.user).select_related("scan", "change_counter")
        return scan_of(get_object_or_404(recordings, pk=self.kwargs["pk"]))


class ProposalView(AnnotationView):
    serializer_class = ProposalSerializer

    def get_queryset(self) -> Any:
        return with_states(Box.objects.visible_to(self.request.user), self.request.user).select_related(
            "recording__collection"
        )

    def decide(self, decision: Callable[[Box, Edit], None]) -> Response:
        edit, _ = HowSerializer(data=self.request.data, context={"request": self.request}).split()
        decision(self.get_object(), edit)
        return Response(ProposalSerializer(self.get_object()).data)


class ProposalDetail(ProposalView, generics.RetrieveAPIView[Box]):
    """One of the detector's boxes, in any state."""


class Dismiss(ProposalView):
    @extend_schema(request=HowSerializer, responses={200: ProposalSerializer, 409: ConflictSerializer})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Say that this is not a call. No rescan brings it back."""
        return self.decide(dismissals.dismiss)


class Reopen(ProposalView):
    @extend_schema(request=HowSerializer, responses={200: ProposalSerializer, 409: ConflictSerializer})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Take back your dismissal, or your acceptance, whose box is then deleted."""
        return self.decide(dismissals.reopen)


class AcceptSerializer(EditSerializer):
    id = serializers.UUIDField(required=False, help_text="For the new annotation.")
    start_s = serializers.FloatField(required=False)
    end_s = serializers.FloatField(required=False)


class Accept(ProposalView):
    @extend_schema(request=AcceptSerializer, responses={201: SavedSerializer, **ANSWERS})
    def post(self, request: Request, uuid: UUID) -> Response:
        """Draw your own box on the proposal's call. It gets only the label that you send."""
        proposal = self.get_object()
        edit, fields = AcceptSerializer(data=request.data, context={"request": request}).split()
        chosen: Any = fields.pop("id", None)
        saved = box_changes.draw(proposal.recording, fields, edit, chosen, accepting=proposal)
        return self.answer(saved, 201 if saved.new else 200)
