import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.boxes import Box
from annotations.calls.models import Annotation
from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

DEFAULT_THRESHOLD = 0.5


class TrainedModel(models.Model):
    """A classifier that scores the detector's boxes, learned from the site's own annotations."""

    arrays = models.BinaryField(help_text="An .npz file of plain arrays.")
    trained_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    trained_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Model {self.pk}"


class State(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.filter(recording__deleted=False, recording__collection__in=Collection.objects.visible_to(user))

    def open(self) -> Self:
        return self.filter(state=State.OPEN)

    def likely(self) -> Self:
        return self.open().filter(score__gte=DEFAULT_THRESHOLD)

    def overlapping(self, start_s: float, end_s: float) -> Self:
        return self.filter(start_s__lt=end_s, end_s__gt=start_s)


class Proposal(Box):
    """A detector's box. Decide on one only through `annotations.detection.deciding`."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="proposals", db_index=False)
    score = models.FloatField(help_text="From 0 to 1.")
    suggested_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="proposals")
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
        indexes = [models.Index(fields=["recording", "start_s"]), models.Index(fields=["state", "score"])]

    def __str__(self) -> str:
        return f"proposal at {self.start_s:.2f} s"

    def get_absolute_url(self) -> str:
        return f"{reverse('annotator', args=[self.recording_id])}?proposal={self.uuid}"
