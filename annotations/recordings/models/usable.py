"""The parts of recordings in which no orca could have been heard, as measured and as experts have marked them."""

from django.db import models

from annotations.people.models import User
from annotations.recordings.models.deployments import Deployment
from annotations.recordings.models.recordings import Recording


class ChannelSpan(models.Model):
    """Part of one channel, in seconds from its file's start, so that it follows a corrected clock."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    channel = models.PositiveSmallIntegerField()
    start_s = models.FloatField()
    end_s = models.FloatField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.recording}, channel {self.channel}, {self.start_s:g} to {self.end_s:g} s"


class UnusableSpan(ChannelSpan):
    """Sound that was measured as unusable. Backups keep it, so that effort is right while the audio is away."""

    fault = models.CharField(max_length=10, help_text="A value of analysis.usable.Fault.")


class PeriodMark(models.Model):
    """An expert's word that a period is unusable, or usable after all. The latest word on a moment holds."""

    usable = models.BooleanField()
    deployment = models.ForeignKey(
        Deployment, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Whose later files it covers."
    )
    channel = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty for every channel.")
    offset_s = models.FloatField(default=0, help_text="Of its start, from that of its first span's file.")
    length_s = models.FloatField(default=0)
    reason = models.CharField(max_length=200, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.reason or ("usable" if self.usable else "unusable")


class MarkedSpan(ChannelSpan):
    """The part of one file that a mark covers."""

    mark = models.ForeignKey(PeriodMark, models.CASCADE, related_name="spans")
