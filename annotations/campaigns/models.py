from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.models import LONGEST_NOTE, OnRecordingQuerySet
from annotations.people.models import Level, User, Visitor, level_of
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label


class CampaignQuerySet(models.QuerySet["Campaign"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """The campaigns in a visitor's collections: all for an expert, and for others those that they are in."""
        seen = self.filter(collection__in=Collection.objects.visible_to(visitor))
        if level_of(visitor) >= Level.EXPERT:
            return seen
        own = Assignment.objects.filter(piece__campaign=models.OuterRef("pk"), person=visitor.pk or 0)
        return seen.filter(models.Exists(own))

    def hiding(self) -> Self:
        return self.filter(blind=True, opened_at=None)


class Campaign(models.Model):
    """Some pieces of sound, shared out among some people."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="campaigns")
    name = models.CharField(max_length=100)
    instructions = models.TextField(blank=True, max_length=LONGEST_NOTE)
    how_chosen = models.TextField(help_text="The filter and the sample, in words.")
    labels = models.ManyToManyField(Label, blank=True, related_name="+", help_text="On offer. None means all.")
    blind = models.BooleanField(default=True)
    shows_suggestions = models.BooleanField(default=False)
    shows_proposals = models.BooleanField(default=False)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    opened_at = models.DateTimeField(null=True, blank=True)
    cancelled = models.BooleanField(
        default=False, db_default=False, help_text="It ended at `opened_at`, with no figures."
    )

    objects = CampaignQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "name"], condition=models.Q(cancelled=False), name="one_campaign_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pk])

    @property
    def is_hiding(self) -> bool:
        return self.blind and not self.opened_at


class PieceQuerySet(OnRecordingQuerySet["Piece"]):
    """Pieces, which nobody sees on a blinded recording, since what people made of them is read through these."""


class Piece(models.Model):
    """A period of one channel of a recording. A call is in it if it starts there."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="pieces")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="pieces")
    channel = models.PositiveSmallIntegerField()
    start_s = models.FloatField()
    end_s = models.FloatField()

    objects = PieceQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.start_s:.0f} to {self.end_s:.0f} s of {self.recording}"


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def open_to(self, person: User) -> Self:
        """A person's assignments, in their order, less those whose sound they may no longer hear."""
        audible = Recording.objects.visible_to(person).filter(pk=models.OuterRef("piece__recording"))
        campaigns = models.Q(piece__campaign__collection__in=Collection.objects.visible_to(person))
        return self.filter(models.Exists(audible), campaigns, person=person).order_by("piece")


class Assignment(models.Model):
    piece = models.ForeignKey(Piece, models.CASCADE, related_name="assignments", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, related_name="assignments")
    done_at = models.DateTimeField(null=True, blank=True)

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["piece", "person"], name="one_assignment_per_person")]

    def __str__(self) -> str:
        return f"{self.piece}, for {self.person}"

    def get_absolute_url(self) -> str:
        piece = self.piece
        view = f"start={piece.start_s:g}&end={piece.end_s:.3f}&channel={piece.channel}&assignment={self.pk}"
        return f"{reverse('annotator', args=[piece.recording_id])}?{view}"
