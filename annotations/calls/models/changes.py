"""What people have done to boxes, and what lets a page follow it."""

from django.db import models
from django.utils import timezone

from annotations.calls.choices import (
    Action,
    Basis,
    Status,
)
from annotations.calls.models.calls import Box
from annotations.calls.models.visibility import OnRecordingQuerySet
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label


class RevisionQuerySet(OnRecordingQuerySet["Revision"]):
    recording_field = "box__recording"
    author_field = "editor"


class Revision(models.Model):
    """A box as one change left it. Never changed or removed."""

    box = models.ForeignKey(Box, models.CASCADE, related_name="revisions", db_index=False)
    version = models.PositiveIntegerField()
    change_id = models.UUIDField(unique=True, help_text="Made by the sender, so a change sent twice is stored once.")
    action = models.CharField(max_length=10, choices=Action.choices)
    state = models.JSONField()
    comment = models.TextField(blank=True)
    former_pins = models.JSONField(null=True, blank=True, help_text="Of a join or parting, by box, for its undo.")
    editor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="revisions")
    at = models.DateTimeField(default=timezone.now)

    objects = RevisionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["box", "version"], name="one_revision_per_version")]

    def __str__(self) -> str:
        return f"version {self.version} of box {self.box_id}"


class OpinionQuerySet(OnRecordingQuerySet["Opinion"]):
    recording_field = "box__recording"
    author_field = "person"


class Opinion(models.Model):
    """One person's judgement of a call, given on one version of one of its boxes."""

    box = models.ForeignKey(Box, models.CASCADE, related_name="opinions")
    version = models.PositiveIntegerField()
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="opinions")
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="opinions")
    unsure = models.BooleanField(default=False)
    source = models.CharField(max_length=10, choices=Basis.choices)
    verdict = models.CharField(max_length=10, choices=Status.choices, blank=True)
    suggestion_shown = models.BooleanField(default=False)
    blind = models.BooleanField(default=False, db_default=False, help_text="Given while its recording was blinded.")
    withdrawn = models.BooleanField(default=False, help_text="A dismissal that was taken back.")
    at = models.DateTimeField(default=timezone.now)

    objects = OpinionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.label} ({self.source})"


class MergedLabel(models.Model):
    """What became of a label that pages and outboxes may still name by its id."""

    id = models.BigIntegerField(primary_key=True)
    name = models.TextField()
    into = models.ForeignKey(Label, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.name} was merged into {self.into}"


class Viewer(models.Model):
    """Where an annotator was last looking."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="viewers")
    person = models.ForeignKey(User, models.CASCADE, related_name="+")
    start_s = models.FloatField(null=True, blank=True)
    end_s = models.FloatField(null=True, blank=True)
    seen_at = models.DateTimeField()

    derived = True

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recording", "person"], name="one_view_per_person")]

    def __str__(self) -> str:
        return f"{self.person} in {self.recording}"
