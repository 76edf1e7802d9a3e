"""What the pages of deployments say of their files, kept so that they need not read hundreds of thousands."""

from django.db import models

from annotations.recordings.models.deployments import Deployment
from annotations.recordings.models.recordings import Recording


class CoverageDay(models.Model):
    """The sum of a deployment's segments that start on one UTC day. Times are seconds since 1970."""

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="+", db_index=False)
    day = models.IntegerField(help_text="Since 1970.")
    first_id = models.BigIntegerField(help_text="The least id of its recordings, to find it by when one leaves.")
    last_id = models.BigIntegerField()
    files = models.PositiveIntegerField(help_text="Those whose first timed sound in the deployment is here.")
    first_start = models.FloatField()
    last_start = models.FloatField()
    runs = models.JSONField(help_text="As in TimeCoverage.")
    overlaps = models.JSONField()
    channels = models.JSONField(help_text="Each channel's ChannelTotals.")

    derived = True

    class Meta:
        constraints = [models.UniqueConstraint(fields=["deployment", "day"], name="one_coverage_row_per_day")]

    def __str__(self) -> str:
        return f"{self.deployment}, day {self.day}"


class UnclaimedFile(models.Model):
    """Marks a recording that has no station on any channel."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="+")

    derived = True

    def __str__(self) -> str:
        return str(self.recording)
