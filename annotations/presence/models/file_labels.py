"""Labels of whole files."""

from django.db import models

from annotations.calls.models import OnRecordingQuerySet
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label


class FileLabelQuerySet(OnRecordingQuerySet["FileLabel"]):
    """Nobody sees these on a blinded recording."""


class FileLabel(models.Model):
    """Somebody heard this somewhere in a recording. That is presence, and not a call."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="file_labels")
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="+")
    label_as_typed = models.TextField(blank=True)
    unsure = models.BooleanField(default=False)
    annotator = models.TextField(blank=True)
    note = models.TextField(blank=True)
    other = models.JSONField(default=dict, help_text="The other cells of its row.")
    batch = models.BigIntegerField(db_index=True, help_text="The import that brought it.")
    fingerprint = models.CharField(max_length=24, unique=True)

    objects = FileLabelQuerySet.as_manager()

    def __str__(self) -> str:
        return self.label_as_typed
