"""What is known of a call's sound. All but corrections and predictions is rebuilt when next needed."""

import uuid

from django.db import models
from django.utils import timezone

from annotations.calls.models import Box, Call
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label


class Derived(models.Model):
    key = models.CharField(max_length=24, help_text="The call's when this was computed. If they differ, it has moved.")
    method = models.CharField(max_length=40, help_text="The algorithm's name and version.")
    made_at = models.DateTimeField(default=timezone.now)

    derived = True

    class Meta:
        abstract = True


class Features(Derived):
    """What the matcher compares, and the call's entry in the workers' indexes."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="features")
    vector = models.BinaryField()
    frames = models.BinaryField()
    recording_number = models.BigIntegerField(default=0)
    collection_number = models.BigIntegerField(default=0)
    reference_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+")
    search_code = models.PositiveIntegerField(null=True, blank=True)
    sequence = models.BigIntegerField(default=0, db_index=True, help_text="The index counter at the last change.")

    class Meta:
        verbose_name_plural = "features"

    def __str__(self) -> str:
        return f"features of call {self.pk}"


class IndexCounter(models.Model):
    """One row that counts changes to features, so that each worker can fetch just what it has not seen."""

    count = models.BigIntegerField(default=0)
    references_changed = models.BigIntegerField(default=0, help_text="The count at the last change to a reference.")

    derived = True

    def __str__(self) -> str:
        return str(self.count)

    @classmethod
    def read(cls) -> "IndexCounter":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Prediction(Derived):
    """The call types that a call is most like. The annotator, the queue, the game and a proposal's tag all read it."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="prediction")
    scope = models.CharField(max_length=24, help_text="The stamp of the references that were ranked.")
    reference_version = models.CharField(
        max_length=24, db_column="edition", help_text="Their version, which changes far more seldom."
    )
    call_type = models.ForeignKey(
        Label, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Empty for no good match."
    )
    confidence = models.FloatField(default=0)
    suggestions = models.JSONField(default=list, help_text="Each type with its nearest reference, the likeliest first.")
    alone = models.JSONField(
        null=True, blank=True, help_text="The chances by its sound alone, which neighbours borrow."
    )
    another_population = models.BooleanField(db_default=False, help_text="Most calls round it have no good match.")

    derived = False
    """Backups keep predictions: pods were named from them, and they depend on the references of their day."""

    def __str__(self) -> str:
        return f"prediction for call {self.pk}"


def prediction_of(call: Call) -> Prediction | None:
    """A call's prediction, or None if it has none or has moved since.

    Select calls with `select_related("prediction__call_type")`.
    """
    prediction: Prediction | None = getattr(call, "prediction", None)
    return prediction if prediction and prediction.key == call.key else None


class PredictedRecording(models.Model):
    """The version of the references with which a recording's calls were last gone through."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="predicted")
    reference_version = models.CharField(max_length=24, db_column="edition")

    def __str__(self) -> str:
        return f"predictions for recording {self.pk}"


class Trace(Derived):
    """A call's contour: `[seconds, hertz]` pairs for each voice, in the recording's time."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="trace")
    low = models.JSONField(default=list)
    high = models.JSONField(default=list)
    sound = models.JSONField(default=dict, help_text="Measurements of the original audio.")

    def __str__(self) -> str:
        return f"trace of {self.pk}"


class CorrectionKind(models.TextChoices):
    CORRECTED = "corrected"
    CHECKED = "checked", "found right as it was"
    RESTORED = "restored"


class Correction(models.Model):
    """A contour as a person left it. A call's latest stands, and none is ever changed or recomputed.

    It is kept on the box that then stood for the call, so that it goes with that box when calls are joined or parted.
    """

    box = models.ForeignKey(Box, models.CASCADE, related_name="corrections", db_index=False)
    number = models.PositiveIntegerField()
    change_id = models.UUIDField(unique=True, default=uuid.uuid4, help_text="Made by the sender, to store it once.")
    kind = models.CharField(max_length=10, choices=CorrectionKind.choices, default=CorrectionKind.CORRECTED)
    channel = models.PositiveSmallIntegerField()
    low = models.JSONField(default=list)
    high = models.JSONField(default=list)
    cuts = models.JSONField(default=dict, help_text="By voice, the times between subunits, where a person set them.")
    author = models.ForeignKey(User, models.PROTECT, related_name="corrections")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["box", "number"], name="one_correction_per_number")]

    def __str__(self) -> str:
        return f"correction {self.number} of box {self.box_id}"

    @property
    def voices(self) -> tuple[list[list[float]], list[list[float]]]:
        return self.low, self.high


class Cleaning(Derived):
    """A call without its noise, and the box that fits it."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="cleaning")
    snap = models.JSONField(null=True, blank=True)
    gain = models.FloatField(help_text="What the original is multiplied by to match `flac`.")
    flac = models.BinaryField()

    def __str__(self) -> str:
        return f"cleaning of {self.pk}"


class Comparison(Derived):
    """A call's suggestions with their alignments: its prediction's or, given a pod, those among that pod's types."""

    call = models.ForeignKey(Call, models.CASCADE, related_name="comparisons", db_index=False)
    pod = models.CharField(max_length=20, blank=True)
    scope = models.CharField(max_length=24, help_text="The stamp of the references that were ranked.")
    match = models.BooleanField()
    another_population = models.BooleanField(db_default=False)
    suggestions = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "pod"], name="one_comparison_per_pod")]

    def __str__(self) -> str:
        return f"comparison of call {self.call_id}"
