"""What a long-term spectrogram is drawn from."""

from django.db import models

from annotations.recordings.models.deployments import Deployment
from annotations.recordings.models.segments import ChannelStation


class LongTermColumns(models.Model):
    """One channel of a segment, as the columns of a long-term spectrogram."""

    link = models.OneToOneField(ChannelStation, models.CASCADE, primary_key=True, related_name="long_term")
    levels = models.BinaryField()

    derived = True

    def __str__(self) -> str:
        return str(self.link)


class LongTermDay(models.Model):
    """A deployment's columns pooled over one UTC day, so that a year is 365 rows."""

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="days")
    day = models.IntegerField(help_text="Since 1970.")
    key = models.CharField(max_length=64, help_text="Of the files and times that it was made from.")
    high_hz = models.FloatField()
    recorded_s = models.BinaryField()
    levels = models.BinaryField()

    derived = True

    class Meta:
        constraints = [models.UniqueConstraint(fields=["deployment", "day"], name="one_long_term_row_per_day")]

    def __str__(self) -> str:
        return f"{self.deployment}, day {self.day}"
