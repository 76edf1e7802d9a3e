import uuid
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls import visibility
from annotations.calls.models import LONGEST_NOTE, Box
from annotations.people.models import User, Visitor
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording


class CommentQuerySet(models.QuerySet["Comment"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """Whoever may see what it is about. During a blind campaign, only its author."""
        box = models.Exists(visibility.boxes(visitor).filter(pk=models.OuterRef("box")))
        encounter = models.Exists(Encounter.objects.within_reach_of(visitor).filter(pk=models.OuterRef("encounter")))
        blinded = models.Exists(Encounter.objects.on_blinded_sound().filter(pk=models.OuterRef("encounter")))
        unhidden = visibility.unhidden(visitor) & (~blinded | models.Q(author=visitor.pk or 0))
        return visibility.rows(self.filter(unhidden, box | encounter), visitor)


class Comment(models.Model):
    """On an encounter or a box. A call's thread is that of all its boxes, so it is joined and parted with them."""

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
        """Sight is checked at each reading, so a notice comes and goes with the right to see its comment."""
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
