"""What is known of a call's sound. All but people's corrections is derived: it is rebuilt when next needed."""

import hashlib
import uuid
from typing import Any

from django.db import models, transaction
from django.db.models import F
from django.utils import timezone

from annotations.calls.boxes import Box
from annotations.calls.models import Annotation, AnnotationQuerySet, Status
from annotations.people.models import User
from annotations.vocabulary.models import Label

SHORTEST_CALL_S = 0.05
LONGEST_CALL_S = 30
CHANGED, CHANGED_REFERENCE = -1, -2


def digest(*parts: Any) -> str:
    return hashlib.blake2s(repr(parts).encode(), digest_size=12).hexdigest()


def sound_key(annotation: Box) -> str:
    """Names the sound in a box, so that a result for bounds that have since moved is never shown."""
    bounds = (annotation.start_s, annotation.end_s, *(annotation.band or ()))
    return digest(annotation.recording.sha256, annotation.channel, *(f"{bound + 0.0:.6f}" for bound in bounds))


def unsuitable(annotation: Box) -> str:
    """Why a box cannot be analysed, or nothing if it can."""
    if annotation.duration_s < SHORTEST_CALL_S:
        return f"This box is too short to analyse: a call lasts at least {SHORTEST_CALL_S * 1000:.0f} ms."
    if annotation.duration_s > LONGEST_CALL_S:
        return f"This box is too long to analyse. For suggestions, box one call of up to {LONGEST_CALL_S} s."
    return ""


def suitable(calls: AnnotationQuerySet) -> AnnotationQuerySet:
    return calls.filter(end_s__range=(F("start_s") + SHORTEST_CALL_S, F("start_s") + LONGEST_CALL_S))


class Standing(models.IntegerChoices):
    """What a search needs to know of an annotation."""

    GONE = 0
    UNLABELLED = 1
    LABELLED = 2
    VERIFIED = 3

    @classmethod
    def of(cls, annotation: Annotation) -> "Standing":
        if annotation.deleted or annotation.status == Status.REJECTED:
            return cls.GONE
        if annotation.status == Status.VERIFIED:
            return cls.VERIFIED
        return cls.LABELLED if annotation.label_id else cls.UNLABELLED


class Derived(models.Model):
    key = models.CharField(max_length=24, help_text="The sound_key that this was computed for.")
    version = models.PositiveIntegerField(help_text="Of the algorithm.")
    made_at = models.DateTimeField(default=timezone.now)

    derived = True

    class Meta:
        abstract = True


class Indexed(Derived):
    """What the workers' indexes follow. Whoever changes a row sets its `sequence` to CHANGED or CHANGED_REFERENCE."""

    sequence = models.BigIntegerField(db_index=True, help_text="The clock's count at the last change.")
    vector = models.BinaryField()
    features = models.BinaryField()

    class Meta:
        abstract = True


class Description(Indexed):
    """What the matcher compares."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="description")
    reference_type = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="+")
    standing = models.PositiveSmallIntegerField(choices=Standing.choices, default=Standing.UNLABELLED)

    def __str__(self) -> str:
        return f"description of {self.pk}"


class Clock(models.Model):
    """One row that counts changes to descriptions, so that each worker can fetch just what it has not seen."""

    count = models.BigIntegerField(default=0)
    references_changed = models.BigIntegerField(default=0, help_text="The count at the last change to a reference.")

    def __str__(self) -> str:
        return str(self.count)

    @classmethod
    def read(cls) -> "Clock":
        """The clock, once it has counted every change that has been committed.

        Readers count, in a short transaction of their own. So counts become visible in order, and yet nobody who is
        saving a label ever holds this lock or waits for it.
        """
        uncounted = [model._default_manager.filter(sequence__lt=0) for model in Indexed.__subclasses__()]
        if not any(rows.exists() for rows in uncounted):
            return cls.objects.filter(pk=1).first() or cls(pk=1)
        with transaction.atomic():
            clock, _ = cls.objects.select_for_update().get_or_create(pk=1)
            clock.count += 1
            for rows in uncounted:
                free = rows.select_for_update(skip_locked=True)
                for mark in (CHANGED, CHANGED_REFERENCE):
                    counted = rows.filter(pk__in=free.filter(sequence=mark).values("pk")).update(sequence=clock.count)
                    if counted and mark == CHANGED_REFERENCE:
                        clock.references_changed = clock.count
            clock.save()
        return clock


class Trace(Derived):
    """A call's contour: `[seconds, hertz]` pairs for each voice, in the recording's time."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="trace")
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
    """A contour as a person left it. The one with the highest number stands, and none is ever changed or recomputed."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="corrections", db_index=False)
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
        constraints = [models.UniqueConstraint(fields=["annotation", "number"], name="one_correction_per_number")]

    def __str__(self) -> str:
        return f"correction {self.number} of {self.annotation_id}"

    @property
    def voices(self) -> tuple[list[list[float]], list[list[float]]]:
        return self.low, self.high


class Cleaning(Derived):
    """A call without its noise, and the box that fits it."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="cleaning")
    snap = models.JSONField(null=True, blank=True)
    gain = models.FloatField(help_text="What the original is multiplied by to match `flac`.")
    flac = models.BinaryField()

    def __str__(self) -> str:
        return f"cleaning of {self.pk}"


class Ranking(Derived):
    """The call types that a call is most like, among those of one pod or of all."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="rankings", db_index=False)
    pod = models.CharField(max_length=20, blank=True)
    scope = models.CharField(max_length=24, help_text="The stamp of the references that were ranked.")
    match = models.BooleanField()
    suggestions = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotation", "pod"], name="one_ranking_per_pod")]

    def __str__(self) -> str:
        return f"ranking of {self.annotation_id}"
