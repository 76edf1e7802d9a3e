import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.boxes import Box
from annotations.calls.models import Annotation, Status
from annotations.jobs.models import Job
from annotations.matching.models import Indexed
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

DEFAULT_THRESHOLD = 0.5
BUILT_IN = "Built-in detector"
NOISES = ("background", "boat", "echolocation", "rub")
"""The general classes that, with voice-over, are not calls."""
VOICE_OVER = "voice-over"


class TrainedModelQuerySet(models.QuerySet["TrainedModel"]):
    def visible_to(self, user: Visitor) -> Self:
        """A model's report counts its examples, so it takes the right to see every collection that they came from."""
        return self.exclude(collections__in=Collection.objects.exclude(pk__in=Collection.objects.visible_to(user)))

    def in_use(self) -> "TrainedModel | None":
        return self.filter(chosen=True).first()


class TrainedModel(models.Model):
    """A classifier that scores the detector's boxes, learned from the site's own annotations."""

    collections = models.ManyToManyField(Collection, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    arrays = models.BinaryField(help_text="An .npz file of plain arrays; empty until the training has finished.")
    learned_from = models.JSONField(default=list, help_text="The ids of the recordings that were not held out.")
    report = models.JSONField(null=True, blank=True)
    chosen = models.BooleanField(default=False)
    trained_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    trained_at = models.DateTimeField(default=timezone.now)

    objects = TrainedModelQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chosen"], condition=models.Q(chosen=True), name="one_in_use")]

    def __str__(self) -> str:
        return f"Model {self.pk}"


class State(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    COVERED = "covered", "a person has boxed this call"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.filter(recording__deleted=False, recording__collection__in=Collection.objects.visible_to(user))

    def open(self) -> Self:
        return self.filter(state=State.OPEN)

    def likely(self) -> Self:
        return self.open().filter(score__gte=DEFAULT_THRESHOLD)

    def calls(self) -> Self:
        """Likely ones in any state, less those that a person has said are no call."""
        unlikely = models.Q(score__lt=DEFAULT_THRESHOLD) & ~models.Q(state=State.ACCEPTED)
        other = models.Q(annotation__label__catalog=None, annotation__label__name__in=[*NOISES, VOICE_OVER])
        withdrawn = models.Q(annotation__deleted=True) | models.Q(annotation__status=Status.REJECTED)
        return self.exclude(unlikely | other | withdrawn | models.Q(state=State.DISMISSED))

    def overlapping(self, start_s: float, end_s: float) -> Self:
        return self.filter(start_s__lt=end_s, end_s__gt=start_s)


class Proposal(Box):
    """A detector's box. Decide on one only through `annotations.detection.deciding`."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="proposals", db_index=False)
    score = models.FloatField(help_text="From 0 to 1.")
    suggested_type = models.ForeignKey(
        Label, models.SET_NULL, null=True, blank=True, related_name="proposals", db_index=False
    )
    model = models.ForeignKey(
        TrainedModel,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="proposals",
        help_text="What gave the score. Empty for the built-in detector.",
    )
    state = models.CharField(max_length=10, choices=State.choices, default=State.OPEN)
    annotation = models.ForeignKey(Annotation, models.SET_NULL, null=True, blank=True, related_name="proposals")
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="decided_proposals")
    decided_at = models.DateTimeField(null=True, blank=True)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["recording", "start_s"]),
            models.Index(fields=["state", "score"]),
            models.Index(fields=["suggested_type", "state", "score"]),
        ]

    def __str__(self) -> str:
        return f"proposal at {self.start_s:.2f} s"

    def get_absolute_url(self) -> str:
        return f"{reverse('annotator', args=[self.recording_id])}?proposal={self.uuid}"


class ProposalDescription(Indexed):
    """What the matcher compares, as `matching.Description` keeps it for an annotation."""

    proposal = models.OneToOneField(Proposal, models.CASCADE, primary_key=True, related_name="description")

    def __str__(self) -> str:
        return f"description of proposal {self.pk}"


class Stage(models.TextChoices):
    FINDING = "finding"
    TYPING = "typing"
    DONE = "done"
    FAILED = "failed"


class Scan(models.Model):
    """How far the detector has come with a recording, and what it found there. The unfinished ones are its queue."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="scan")
    stage = models.CharField(max_length=10, choices=Stage.choices, default=Stage.FINDING)
    turn = models.BigIntegerField(default=0, help_text="The lowest goes first.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now, db_index=True)
    channel = models.PositiveSmallIntegerField(default=1)
    done_s = models.FloatField(default=0, help_text="In that channel.")
    typed_until = models.BigIntegerField(default=0, help_text="The id of the last proposal that was given a type.")
    typed_with = models.CharField(max_length=24, blank=True, help_text="The stamp of the references that gave them.")
    error = models.TextField(blank=True)
    audio_away = models.BooleanField(default=False, help_text="It failed for want of audio, which may come back.")
    calls = models.PositiveIntegerField(default=0, help_text="Likely calls that nobody has turned down.")
    activity = models.BinaryField(default=b"", help_text="The share of each equal part that they fill, from 0 to 255.")
    changes = models.BigIntegerField(default=0, help_text="Rises whenever the recording's proposals change.")

    class Meta:
        indexes = [models.Index(fields=["stage", "turn"])]

    def __str__(self) -> str:
        return f"scan of {self.recording}"

    @property
    def progress(self) -> float:
        """Of the finding, from 0 to 1."""
        recording = self.recording
        return min((self.channel - 1 + self.done_s / recording.duration_s) / recording.channels, 1)
