"""The changes that still wait for the pipeline."""

from typing import Self

from django.db import models

from annotations.jobs.models import Job, Priority
from annotations.recordings.models.recordings import Recording


class Change(models.TextChoices):
    """What has happened to a recording. `annotations.pipeline.steps` lists what follows each."""

    NEW = "new", "it was added, or its file has grown"
    CALLS = "calls", "a call has changed, or more is known of one or of the recording"
    CLOCK = "clock", "its start, stations, collection, deletion, usable sound or examined time has changed"
    TEXT = "text", "a comment on it was made or removed"
    REBUILD = "rebuild", "all that is derived from its calls is to be made again"


class PendingChangeQuerySet(models.QuerySet["PendingChange"]):
    def awaiting(self, step: str) -> Self:
        """The changes that a step has not got through, be it still to come or failed."""
        return self.to_figures().filter(failed_step__in=["", step])

    def to_figures(self) -> Self:
        """Those that can alter a figure, as a comment cannot."""
        return self.exclude(change=Change.TEXT)


class PendingChange(models.Model):
    """A change that waits for the pipeline. It is stored with the change, and deleted once every step has run."""

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="pending_changes")
    change = models.CharField(max_length=10, choices=Change.choices)
    cursor = models.BigIntegerField(default=0, help_text="The calls with at least this cursor have changed.")
    after_call = models.BigIntegerField(default=0, help_text="Those up to this id are done already.")
    priority = models.PositiveSmallIntegerField(choices=Priority.choices)
    job = models.ForeignKey(
        Job, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The one that took it last."
    )
    failed_step = models.CharField(max_length=60, blank=True)

    objects = PendingChangeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["priority", "id"])]

    def __str__(self) -> str:
        return f"{self.change} of recording {self.recording_id}"
