"""Each recording's count of changes, and whether it is blinded."""

from typing import Any

from django.db import models
from django.db.models import Q

from annotations.core.prepared import prepared
from annotations.recordings.models import Recording


class ChangeCounter(models.Model):
    """Counts the changes to a recording's calls. Ids would not do: PostgreSQL commits them out of order."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="change_counter")
    count = models.BigIntegerField(default=0)
    blinded = models.BooleanField(
        default=False, db_default=False, db_column="sealed", help_text="See `annotations.calls.saving.blinding`."
    )

    class Meta:
        indexes = [models.Index(fields=["recording"], condition=Q(blinded=True), name="sealed_recordings")]

    def __str__(self) -> str:
        return f"{self.count} changes"


def blinded_recordings() -> Any:
    """The ids of the recordings that a blind campaign holds, as a subquery."""
    return ChangeCounter.objects.filter(blinded=True).values("recording")


def is_blinded(recording: Recording) -> bool:
    return bool(_if_blinded(recording.pk))


@prepared
def _if_blinded(recording_id: int) -> Any:
    return blinded_recordings().filter(recording=recording_id)
