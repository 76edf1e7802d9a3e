"""The lab, and running counts per recording, because counting a million calls takes longer than a page may.

`annotations.pages.tallying` keeps the counts. They count the calls that people have boxed, less rejected ones and
twins.
"""

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Q

from annotations.calls.models import Attribution
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Pod

LONGEST_LAB_NAME, LONGEST_ABOUT = 60, 1000


class Lab(models.Model):
    """How the site presents itself. There is one row at most."""

    name = models.CharField(max_length=LONGEST_LAB_NAME, blank=True)
    about = models.TextField(max_length=LONGEST_ABOUT, blank=True)
    logo = models.BinaryField(default=bytes, help_text="A PNG.")
    logo_hash = models.CharField(max_length=16, blank=True, help_text="Part of its address; empty with no logo.")

    def __str__(self) -> str:
        return self.name


class RecordingTally(models.Model):
    """How far the work on a recording has come. One that nobody has worked on may have none."""

    derived = True

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="tally")
    total = models.PositiveIntegerField(default=0)
    verified = models.PositiveIntegerField(default=0)
    annotated_s = models.FloatField(default=0, help_text="The time that is fully annotated on some channel.")
    done = models.BooleanField(default=False)
    worked_at = models.DateTimeField(null=True, blank=True)
    checksum = models.BigIntegerField(default=0, help_text="Of the recording's Breakdown rows.")

    def __str__(self) -> str:
        return f"{self.total} calls"


class YearShare(models.Model):
    """The share of a recording's tally that is of another year than the recording is filed under."""

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    year = models.PositiveSmallIntegerField()
    held_s = models.FloatField()
    annotated_s = models.FloatField()
    total = models.PositiveIntegerField()
    verified = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.total} calls of {self.year}"


class By(models.TextChoices):
    LABEL = "label"
    AUTHOR = "author"
    POD = "pod"


class Breakdown(models.Model):
    """Those of a recording's calls that have one label, or a box by one author, or a box with one pod."""

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+", db_index=False)
    by = models.CharField(max_length=10, choices=By.choices)
    key = models.BigIntegerField(null=True, help_text="The id of the label, the author or the pod.")
    year = models.PositiveSmallIntegerField(null=True, help_text="Only if the recording is filed under another.")
    total = models.PositiveIntegerField()
    verified = models.PositiveIntegerField()
    newest = models.BigIntegerField(help_text="The id of a call to show as an example.")
    newest_verified = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["by", "key", "recording"]), models.Index(fields=["recording", "by"])]

    def __str__(self) -> str:
        return f"{self.total} calls"


def recordings_with(by: By, keys: Iterable[int], *, or_none: bool = False) -> Any:
    """The ids of the recordings that have calls with one of these labels, authors or pods, or also with none."""
    return Breakdown.objects.filter(Q(key__in=list(keys)) | (Q(key=None) if or_none else Q()), by=by).values(
        "recording"
    )


def recordings_with_pod(pods: Iterable[Pod]) -> Q:
    """Those in which a box names one of these pods, or an expert has confirmed it for an encounter."""
    ids = [pod.pk for pod in pods]
    confirmed = Attribution.objects.filter(pod__in=ids).not_blinded().values("recording")
    return Q(pk__in=recordings_with(By.POD, ids)) | Q(pk__in=confirmed)
