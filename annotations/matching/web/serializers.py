"""A detector's box as the API gives it. Its state and its suggested type are read from its call."""

from typing import Any

from django.db import models
from django.db.models import Case, Count, Exists, F, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce
from rest_framework import serializers

from annotations.calls.assignment.nearby_boxes import standing_dismissals
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import CallStatus, Kind, Status, run_name
from annotations.calls.models import Box, BoxQuerySet, Revision, blinded_recordings
from annotations.core.serializers import QuickModelSerializer
from annotations.people.models import Visitor


class ProposalState(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    COVERED = "covered", "a person has boxed this call"
    WITHDRAWN = "withdrawn", "a later scan did not find it"


def with_states(boxes: BoxQuerySet, visitor: Visitor) -> Any:
    """The proposals among some boxes, for ProposalSerializer. On a blinded recording, as the visitor left them."""
    blinded, me = Q(recording__in=blinded_recordings()), visitor.pk or 0
    dismissed = Exists(standing_dismissals().filter(box=OuterRef("pk"), person=me))
    decisions = Revision.objects.filter(box=OuterRef("pk"), editor=me).values("box").annotate(count=Count("pk"))
    accepted = Box.objects.present().filter(call=OuterRef("call"), kind=Kind.ACCEPTED).order_by("pk")
    fits = Q(call__prediction__key=F("call__key"))
    states = (
        (Q(deleted=True), ProposalState.WITHDRAWN),
        (blinded & Q(dismissed), ProposalState.DISMISSED),
        (Q(call__status=CallStatus.PROPOSED, call__lead=F("uuid")), ProposalState.OPEN),
        (Q(call__status=CallStatus.DISMISSED), ProposalState.DISMISSED),
        (Q(accepted_as__isnull=False), ProposalState.ACCEPTED),
    )
    return boxes.proposals().annotate(
        accepted_as=Subquery(accepted.values("uuid")[:1]),
        state=Case(*(When(test, models.Value(state.value)) for test, state in states), default=models.Value("covered")),
        annotation=Case(
            When(accepted_as__isnull=False, then="accepted_as"),
            When(call__status__in=Status.values, then="call__lead"),
            output_field=models.UUIDField(),
        ),
        suggested_type=Case(When(fits, then="call__prediction__call_type"), output_field=models.IntegerField()),
        suggested_type_name=Case(When(fits, then="call__prediction__call_type__name")),
        confidence=Case(When(fits & Q(call__prediction__call_type__isnull=False), then="call__prediction__confidence")),
        label_name=Coalesce("label__name", models.Value("")),
        cursor=F("call__cursor"),
        seen_version=Case(
            When(blinded, 1 + Coalesce(Subquery(decisions.values("count")), 0)),
            default="version",
            output_field=models.IntegerField(),
        ),
    )


class ProposalSerializer(QuickModelSerializer[Box]):
    id = serializers.UUIDField(source="uuid")
    score = serializers.FloatField(source="standing_score", help_text="As people's answers have left it.")
    detector_score = serializers.FloatField(source="score", help_text="The detector's own.")
    label = serializers.IntegerField(source="label_id", allow_null=True, help_text="The detector's or its group's.")  # type: ignore[assignment]
    label_name = serializers.CharField()
    suggested_type = serializers.IntegerField(allow_null=True)
    suggested_type_name = serializers.SerializerMethodField()
    confidence = serializers.FloatField(allow_null=True, help_text="That the suggested type is right.")
    model = serializers.IntegerField(source="scored_by", allow_null=True, help_text="Null for the built-in detector.")
    run = serializers.SerializerMethodField(help_text="Its name, if the box is another tool's.")
    state = serializers.ChoiceField(ProposalState.choices)
    annotation = serializers.UUIDField(allow_null=True, help_text="A person's box round the same call.")
    cursor = serializers.IntegerField()
    version = serializers.IntegerField(source="seen_version")

    class Meta:
        model = Box
        fields = [
            *("id", "recording", *BOUNDS, "score", "suggested_type", "suggested_type_name", "confidence"),
            *("label", "label_name", "model", "run", "state", "annotation", "call", "version", "cursor"),
            *("detector_score", "lowered_by"),
        ]

    def get_run(self, box: Box) -> str:
        return run_name(box.source)

    def get_suggested_type_name(self, box: Any) -> str:
        return box.suggested_type_name or ""
