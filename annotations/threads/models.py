import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format

from annotations.calls.models import LONGEST_NOTE, Box, OnRecordingQuerySet
from annotations.people.models import Level, User, Visitor
from annotations.presence.models import Encounter
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.models import Deployment, Recording


class CommentQuerySet(OnRecordingQuerySet["Comment"]):
    author_field = "author"

    def visible_to(self, visitor: Visitor | None) -> Self:
        """The comments on the boxes and encounters that a visitor may see."""
        box = models.Exists(Box.objects.visible_to(visitor).filter(pk=models.OuterRef("box")))
        encounter = models.Exists(Encounter.objects.visible_to(visitor).filter(pk=models.OuterRef("encounter")))
        return super().visible_to(visitor).filter(box | encounter)

    def _on_blinded_recording(self) -> models.Q:
        """The condition that a comment is on a blinded recording, be it any of its encounter's files."""
        encounter = Encounter.objects.on_blinded_sound().filter(pk=models.OuterRef("encounter"))
        return super()._on_blinded_recording() | models.Q(models.Exists(encounter))


class Comment(models.Model):
    """A comment on an encounter or a box.

    A call's thread is that of all its boxes, so it is joined and parted with them.
    """

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+", help_text="An encounter's first.")
    box = models.ForeignKey(Box, models.CASCADE, null=True, blank=True, related_name="comments")
    encounter = models.ForeignKey(Encounter, models.CASCADE, null=True, blank=True, related_name="+")
    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField(default=0, help_text="Of the encounter as it then was, from that recording's start.")
    end_s = models.FloatField(default=0)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField(max_length=LONGEST_NOTE, blank=True, help_text="Erased when it is removed.")
    created_at = models.DateTimeField(default=timezone.now)
    removed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    objects = CommentQuerySet.as_manager()

    def __str__(self) -> str:
        return self.text

    def get_absolute_url(self) -> str:
        page = reverse("thread", args=[self.box.uuid]) if self.box else reverse("encounter", args=[self.encounter_id])
        return f"{page}#discussion"


class Outage(models.Model):
    """A time in which a watched deployment, which had been live, gave no sound or none that is usable."""

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=200, blank=True, help_text="Why its sound is unusable. Empty if none came.")
    began_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["deployment"], condition=models.Q(ended_at=None), name="one_open_outage")
        ]

    def __str__(self) -> str:
        return f"outage of {self.deployment}"


class Reason(models.TextChoices):
    MENTION = "mention", "mentioned you"
    REPLY = "reply", "replied to you"
    BOX = "box", "commented on a call that you boxed"
    SILENT = "silent", "has gone silent"
    UNUSABLE = "unusable", "gives no usable sound"
    BACK = "back", "is back"


class NoticeQuerySet(models.QuerySet["Notice"]):
    def inbox_of(self, person: User) -> Self:
        """A person's notices whose comment or deployment they may now see. A notice comes and goes with that right."""
        readable = Comment.objects.visible_to(person).filter(pk=models.OuterRef("comment"), removed_by=None)
        about = models.Q(models.Exists(readable))
        if person.level >= Level.EXPERT:
            about |= models.Q(outage__deployment__in=visible_deployments(person))
        return self.filter(about, person=person)

    def for_display(self) -> Self:
        related = ("author", "box", "recording", "encounter__station")
        return self.select_related(*(f"comment__{name}" for name in related), "outage__deployment__station").order_by(
            "-pk"
        )


class Notice(models.Model):
    """A line in a person's inbox, about either a comment or an outage."""

    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, blank=True, related_name="+")
    outage = models.ForeignKey(Outage, models.CASCADE, null=True, blank=True, related_name="+")
    reason = models.CharField(max_length=10, choices=Reason.choices)
    read = models.BooleanField(default=False)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["person", "read"])]

    def __str__(self) -> str:
        who = self.comment.author if self.comment else f"The hydrophone at {self._outage.deployment}"
        return f"{who} {self.get_reason_display()}"

    def get_absolute_url(self) -> str:
        return (self.comment or self._outage.deployment).get_absolute_url()

    @property
    def text(self) -> str:
        if self.comment:
            return self.comment.text
        outage = self._outage
        began, ended = (
            at and date_format(at.astimezone(outage.deployment.zone), "j M Y, H:i T")
            for at in (outage.began_at, outage.ended_at)
        )
        if self.reason == Reason.BACK:
            return f"Usable sound is arriving again. It had stopped on {began}, and was seen again on {ended}."
        if outage.cause:
            return f"Since {began} its sound has been unusable: {outage.cause}."
        return f"The last sound that arrived ended on {began}."

    @property
    def _outage(self) -> Outage:
        assert self.outage, "a notice without a comment has one"
        return self.outage
