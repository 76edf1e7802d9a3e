"""A detector's box as the API gives it. Its state and its suggested type are read from its call."""

from typing import Any

from django.db import models
from django.db.models import Case, F, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce
from rest_framework import serializers

from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import CallStatus, Kind, Status
from annotations.calls.models import Box, BoxQuerySet


class ProposalState(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    COVERED = "covered", "a person has boxed this call"
    WITHDRAWN = "withdrawn", "a later scan did not find it"


def with_states(boxes: BoxQuerySet) -> Any:
    """The proposals among some boxes, ready for ProposalSerializer."""
    accepted = Box.objects.present().filter(call=OuterRef("call"), kind=Kind.ACCEPTED).order_by("pk")
    fits = Q(call__prediction__key=F("call__key"))
    states = (
        (Q(deleted=True), ProposalState.WITHDRAWN),
        (Q(call__status=CallStatus.PROPOSED), ProposalState.OPEN),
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
    )


class ProposalSerializer(serializers.ModelSerializer[Box]):
    id = serializers.UUIDField(source="uuid")
    label = serializers.IntegerField(source="label_id", allow_null=True, help_text="Its class, if clearly no orca.")  # type: ignore[assignment]
    label_name = serializers.CharField()
    suggested_type = serializers.IntegerField(allow_null=True)
    suggested_type_name = serializers.SerializerMethodField()
    confidence = serializers.FloatField(allow_null=True, help_text="That the suggested type is right.")
    model = serializers.IntegerField(source="scored_by", allow_null=True, help_text="Null for the built-in detector.")
    state = serializers.ChoiceField(ProposalState.choices)
    annotation = serializers.UUIDField(allow_null=True, help_text="A person's box round the same call.")
    cursor = serializers.IntegerField()

    class Meta:
        model = Box
        fields = [
            *("id", "recording", *BOUNDS, "score", "suggested_type", "suggested_type_name", "confidence"),
            *("label", "label_name", "model", "state", "annotation", "call", "version", "cursor"),
        ]

    def get_suggested_type_name(self, box: Any) -> str:
        return box.suggested_type_name or ""
