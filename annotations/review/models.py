"""Derived rows that keep the queue and the agreement figures quick. `annotations.review.refreshing` keeps them true."""

from typing import Self, TypeVar

from django.db import models
from django.db.models import Q, Value

from annotations.calls.models import Annotation, Source
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

CORRECTED = "corrected"

Row = TypeVar("Row", bound=models.Model)


def hidden_recordings(user: Visitor) -> models.QuerySet[Recording]:
    """Leaving these out, rather than joining the visible ones, lets a database walk an index in order and stop."""
    return Recording.objects.exclude(deleted=False, collection__in=Collection.objects.visible_to(user))


class RecordingRows(models.QuerySet[Row]):
    def visible_to(self, user: Visitor) -> Self:
        return self.exclude(recording__in=hidden_recordings(user))


class WaitingQuerySet(RecordingRows["Waiting"]):
    def in_queue(self, uncertain: bool = False) -> Self:
        # For a plain False Django writes `NOT uncertain`, on which SQLite uses no index.
        return self.filter(uncertain=Value(uncertain))


class Guess(models.Model):
    """The type that the matcher would give a call, if any."""

    derived = True

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="guess")
    key = models.CharField(max_length=24, help_text="The sound_key that this was made for.")
    stamp = models.CharField(max_length=24, help_text="Of the matcher and the types that it could choose from.")
    call_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+")
    confidence = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"guess at {self.pk}"


class Waiting(models.Model):
    """An annotation that has no final verdict, and how much it needs one."""

    derived = True

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="waiting")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    call_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False)
    source = models.CharField(max_length=10, choices=Source.choices)
    uncertain = models.BooleanField(help_text="An expert has looked, and could not say.")
    played = models.BooleanField(help_text="The game has settled on a type.")
    guessed = models.BooleanField(help_text="The matcher's guess is known, or there can be none.")
    doubt = models.SmallIntegerField()

    objects = WaitingQuerySet.as_manager()

    class Meta:
        indexes = [
            *(
                models.Index(fields=[*chosen, "uncertain", "-doubt", "annotation", "recording"], name=f"queue_{name}")
                for name, chosen in {
                    "all": [],
                    "by_type": ["call_type"],
                    "by_author": ["author"],
                    "by_source": ["source"],
                }.items()
            ),
            models.Index(fields=["recording", "uncertain", "-doubt", "annotation"], name="queue_by_recording"),
            models.Index(fields=["uncertain", "-doubt", "annotation"], condition=Q(played=True), name="queue_played"),
            models.Index(fields=["annotation"], condition=Q(guessed=False), name="waiting_for_a_guess"),
        ]

    def __str__(self) -> str:
        return f"annotation {self.pk}, waiting"


class Reading(models.Model):
    """The label that a box's author gave it, kept where another person's or an expert's can be set beside it."""

    derived = True

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="reading")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    person = models.ForeignKey(User, models.CASCADE, related_name="+")
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")
    suggestion_shown = models.BooleanField()
    unit = models.BigIntegerField(null=True, db_index=True, help_text="Shared by people's boxes round one call.")
    judged = models.BooleanField()
    expert_label = models.ForeignKey(
        Label, models.CASCADE, null=True, blank=True, related_name="+", help_text="Empty if the box was rejected."
    )

    objects = RecordingRows["Reading"].as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["person", "label", "expert_label", "suggestion_shown", "recording"],
                condition=Q(judged=True),
                name="judged_readings",
            )
        ]

    def __str__(self) -> str:
        return f"reading of {self.pk}"


class Outcome(models.Model):
    """What the experts made of a person's box."""

    derived = True

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="outcome")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, help_text="Its status or, if it was verified as another label, corrected.")
    at = models.DateTimeField()

    objects = RecordingRows["Outcome"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["author", "-at", "-annotation", "kind", "recording"], name="outcomes_by_author")
        ]

    def __str__(self) -> str:
        return f"annotation {self.pk}, {self.kind}"
