"""Noise by the hour, for each station and collection."""

from django.db import models

from annotations.presence.models.hours import Placed
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Deployment


class NoiseHour(Placed):
    """The median levels of an hour's usable sound. They are in dBFS, so a changed sensitivity alters no row."""

    derived = True

    hour = models.BigIntegerField()
    deployment = models.ForeignKey(Deployment, models.SET_NULL, null=True, blank=True, related_name="+")
    measured_s = models.FloatField()
    levels = models.BinaryField(help_text="Packed: the calls' band, broadband, and every third-octave.")
    recordings = models.JSONField(help_text="The ids of those in the hour, whose changes have it measured again.")
    first_recording = models.BigIntegerField()
    last_recording = models.BigIntegerField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["station", "collection", "hour"])]

    def __str__(self) -> str:
        return f"noise at {moment(self.hour)}"
