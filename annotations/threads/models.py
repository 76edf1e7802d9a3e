import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.models import LONGEST_NOTE, Box, OnRecordingQuerySet
from annotations.people.models import User, Visitor
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording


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


class Reason(models.TextChoices):
    MENTION = "mention", "mentioned you"
    REPLY = "reply", "replied to you"
    BOX = "box", "commented on a call that you boxed"


class NoticeQuerySet(models.QuerySet["Notice"]):
    def inbox_of(self, person: User) -> Self:
        """A person's notices whose comment they may now see, so that a notice comes and goes with that right."""
        readable = Comment.objects.visible_to(person).filter(pk=models.OuterRef("comment"), removed_by=None)
        return self.filter(models.Exists(readable), person=person)

    def for_display(self) -> Self:
        related = ("author", "box", "recording", "encounter__station")
        return self.select_related(*(f"comment__{name}" for name in related)).order_by("-pk")


class Notice(models.Model):
    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    comment = models.ForeignKey(Comment, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=10, choices=Reason.choices)
    read = models.BooleanField(default=False)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["person", "read"])]

    def __str__(self) -> str:
        return f"{self.comment.author} {self.get_reason_display()}"
