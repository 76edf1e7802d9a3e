"""Derived rows that keep the queue and the agreement figures quick. `desk.derived_rows` keeps them true."""

from typing import Self

from django.db import models
from django.db.models import Q, Value

from annotations.calls.models import Box, Call, OnRecordingQuerySet
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

CORRECTED, WAITING = "corrected", "waiting"
DETECTOR = "detector"


class ReviewQueueQuerySet(OnRecordingQuerySet["ReviewQueueItem"]):
    def in_queue(self, uncertain: bool = False) -> Self:
        # For a plain False Django writes `NOT uncertain`, on which SQLite uses no index.
        return self.filter(uncertain=Value(uncertain))


class ReviewQueueItem(models.Model):
    """A call that has no final verdict, and how much it needs one."""

    derived = True

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="queue_item")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+", db_index=False)
    call_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False)
    source = models.CharField(max_length=10, help_text="The basis of its label, or the detector.")
    uncertain = models.BooleanField(help_text="An expert has looked, and could not say.")
    played = models.BooleanField(help_text="The game has settled on a type.")
    doubt = models.SmallIntegerField()

    objects = ReviewQueueQuerySet.as_manager()

    class Meta:
        db_table = "review_waiting"
        indexes = [
            models.Index(fields=["uncertain", "-doubt", "call", "recording"], name="queue_all"),
            models.Index(
                fields=["call_type", "uncertain", "-doubt", "call", "recording", "source"], name="queue_by_type"
            ),
            models.Index(fields=["source", "uncertain", "-doubt", "call", "recording"], name="queue_by_source"),
            models.Index(fields=["recording", "uncertain", "-doubt", "call"], name="queue_by_recording"),
            models.Index(fields=["uncertain", "-doubt", "call"], condition=Q(played=True), name="queue_played"),
        ]

    def __str__(self) -> str:
        return f"call {self.pk}, waiting"


class CampaignCall(models.Model):
    """A call that lies in a campaign's piece. `annotations.campaigns` keeps these."""

    derived = True

    call = models.ForeignKey(Call, models.CASCADE, related_name="in_campaigns")
    campaign = models.BigIntegerField()
    disputed = models.BooleanField(help_text="Those who finished the piece did not all find it and name it alike.")
    missed_by = models.JSONField(default=list, db_default=[], help_text="The ids of those of them who drew no box.")

    class Meta:
        db_table = "review_listing"
        constraints = [models.UniqueConstraint(fields=["campaign", "call"], name="one_listing_per_campaign")]

    def __str__(self) -> str:
        return f"call {self.call_id} in campaign {self.campaign}"


class LabelOutcomeQuerySet(OnRecordingQuerySet["LabelOutcome"]):
    author_field = "person"


class LabelOutcome(models.Model):
    """A person's box: the label that they gave it, and what the experts made of its call."""

    derived = True

    box = models.OneToOneField(Box, models.CASCADE, primary_key=True, related_name="label_outcome")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    label = models.ForeignKey(Label, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    suggestion_shown = models.BooleanField()
    unit = models.BigIntegerField(null=True, help_text="The call, if another person has boxed it too.")
    judged = models.BooleanField(help_text="Whether another person's verdict can be set beside the label.")
    expert_label = models.ForeignKey(
        Label, models.CASCADE, null=True, blank=True, related_name="+", db_index=False, help_text="Empty if rejected."
    )
    outcome = models.CharField(
        max_length=10, help_text="The call's verdict, or corrected, or waiting; empty if deleted."
    )
    at = models.DateTimeField()

    objects = LabelOutcomeQuerySet.as_manager()

    class Meta:
        db_table = "review_reading"
        indexes = [
            models.Index(
                fields=["person", "label", "expert_label", "suggestion_shown", "recording"],
                condition=Q(judged=True),
                name="judged_readings",
            ),
            models.Index(fields=["unit"], condition=Q(unit__isnull=False), name="shared_readings"),
            models.Index(fields=["person", "-at", "-box", "outcome", "recording"], name="readings_by_person"),
        ]

    def __str__(self) -> str:
        return f"outcome of box {self.pk}"
