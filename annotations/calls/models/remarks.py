"""What people say about a recording."""

import uuid

from django.db import models
from django.utils import timezone

from annotations.calls.models.calls import LONGEST_NOTE
from annotations.calls.models.visibility import OnRecordingQuerySet, Row
from annotations.people.models import User
from annotations.recordings.models import Recording


class RemarkQuerySet(OnRecordingQuerySet[Row]):
    author_field = "author"


class Remark(models.Model):
    """Something that a person says about a recording rather than about one call."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="%(class)s_set")
    author = models.ForeignKey(User, models.PROTECT, related_name="%(class)s_set")
    created_at = models.DateTimeField(default=timezone.now)
    deleted = models.BooleanField(default=False)

    objects = RemarkQuerySet.as_manager()

    class Meta:
        abstract = True


class Note(Remark):
    text = models.TextField(max_length=LONGEST_NOTE)

    def __str__(self) -> str:
        return self.text


class Stretch(Remark):
    """A part of one channel in which every call has been annotated."""

    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField()
    end_s = models.FloatField()

    def __str__(self) -> str:
        return f"{self.start_s:.1f} to {self.end_s:.1f} s"
