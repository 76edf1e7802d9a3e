"""Running counts per recording, because counting a million annotations takes longer than a page may.

`annotations.pages.tallying` keeps them. Deleted and rejected annotations are never counted.
"""

from django.db import models

from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label, Pod


class RecordingTally(models.Model):
    """How far the work on a recording has come. One that nobody has worked on may have none."""

    derived = True

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="tally")
    total = models.PositiveIntegerField(default=0)
    verified = models.PositiveIntegerField(default=0)
    annotated_s = models.FloatField(default=0, help_text="The time that is fully annotated on some channel.")
    done = models.BooleanField(default=False)
    worked_at = models.DateTimeField(null=True, blank=True)
    stamp = models.BigIntegerField(default=0, help_text="Random, and new at each count.")

    def __str__(self) -> str:
        return f"{self.total} annotations"


class Breakdown(models.Model):
    """Those of a recording's annotations that have something in common.

    Rows are always summed and need not be unique, so a merge of labels can simply point them at another label.
    """

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    total = models.PositiveIntegerField()
    verified = models.PositiveIntegerField()
    newest = models.BigIntegerField(help_text="The id of an annotation to show as an example.")
    newest_verified = models.BigIntegerField(null=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.total} annotations"


class LabelTally(Breakdown):
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["label", "recording"])]


class AuthorTally(Breakdown):
    author = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["author", "recording"])]


class PodTally(Breakdown):
    pod = models.ForeignKey(Pod, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["pod", "recording"])]
