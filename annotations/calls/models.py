import uuid
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from annotations.calls.boxes import Box
from annotations.people.models import Level, User, Visitor, level_of
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog, Label, Pod

LONGEST_NOTE = 5000


class Status(models.TextChoices):
    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    UNCERTAIN = "uncertain"
    REJECTED = "rejected"


class AnnotationQuerySet(models.QuerySet["Annotation"]):
    def visible_to(self, user: Visitor) -> Self:
        """Deleted ones too, since they can be brought back: chain `present` to leave them out."""
        return self.filter(recording__deleted=False, recording__collection__in=Collection.objects.visible_to(user))

    def present(self) -> Self:
        return self.filter(deleted=False)

    def in_archive(self) -> Self:
        return self.filter(recording__collection__clips_of=None)

    def verified(self) -> Self:
        return self.present().filter(status=Status.VERIFIED)

    def references(self) -> Self:
        """Verified, sure calls of one call type."""
        return self.verified().filter(unsure=False, label__catalog__isnull=False)

    def exemplars(self, catalogs: "models.QuerySet[Catalog]") -> Self:
        shown = self.references().filter(exemplar__shown=True, label__catalog__in=catalogs)
        return shown.order_by("label__catalog", "label__key", "pk")

    def labelled(self, label: Label) -> Self:
        """With this label or one of its subtypes."""
        return self.filter(label__in=[label.pk, *label.subtypes.values_list("pk", flat=True)])

    def overlapping(self, start_s: float, end_s: float) -> Self:
        return self.filter(start_s__lt=end_s, end_s__gt=start_s)

    def for_display(self) -> Self:
        return self.select_related("recording", "label", "author").prefetch_related("pods")


class Annotation(Box):
    """A box on a recording. Change one only through `annotations.calls.editing`, which keeps its history."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.PROTECT, related_name="annotations", db_index=False)
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="annotations", db_index=False)
    unsure = models.BooleanField(default=False)
    pods = models.ManyToManyField(Pod, blank=True, related_name="annotations")
    note = models.TextField(blank=True, max_length=LONGEST_NOTE)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="annotations", db_index=False)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.UNVERIFIED)
    deleted = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=1)
    cursor = models.BigIntegerField(default=0, help_text="The recording's count of changes at this one's last.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = AnnotationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["recording", "cursor"]),
            models.Index(fields=["label", "id"]),
            models.Index(fields=["author", "id"]),
            models.Index(fields=["status", "id"]),
            # Lists run in the order of id. This lets them pass over most rows without reading them.
            models.Index(
                fields=["id", "recording", "updated_at", "start_s", "end_s"],
                condition=Q(deleted=False),
                name="annotations_in_list_order",
            ),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(start_s__gte=0, end_s__gte=F("start_s")), name="ends_after_it_starts")
        ]

    def __str__(self) -> str:
        return f"{self.label or 'unlabelled'} at {self.start_s:.2f} s"

    def get_absolute_url(self) -> str:
        return f"{reverse('annotator', args=[self.recording_id])}?call={self.uuid}"

    @property
    def reference_type_id(self) -> int | None:
        """The call type that this is a reference for, if it is one of `references()`."""
        if self.deleted or self.unsure or self.status != Status.VERIFIED or not self.label or not self.label.catalog_id:
            return None
        return self.label.call_type_id

    def editable_by(self, user: Visitor) -> bool:
        if level_of(user) >= Level.EXPERT:
            return True
        return level_of(user) >= Level.ANNOTATOR and self.author_id == user.pk and self.status != Status.VERIFIED


class Action(models.TextChoices):
    DRAWN = "drawn"
    IMPORTED = "imported"
    CHANGED = "changed"
    DELETED = "deleted"
    RESTORED = "restored"
    VERDICT = "verdict"


class Revision(models.Model):
    """An annotation as one change left it. Never changed or removed."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="revisions", db_index=False)
    version = models.PositiveIntegerField()
    change_id = models.UUIDField(unique=True, help_text="Made by the sender, so a change sent twice is stored once.")
    action = models.CharField(max_length=10, choices=Action.choices)
    state = models.JSONField()
    comment = models.TextField(blank=True)
    editor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="revisions")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotation", "version"], name="one_revision_per_version")]

    def __str__(self) -> str:
        return f"version {self.version} of annotation {self.annotation_id}"


class Source(models.TextChoices):
    TYPED = "typed"
    SUGGESTION = "suggestion", "accepted suggestion"
    IMPORT = "import"
    GAME = "game"
    VERDICT = "verdict", "expert verdict"


class Opinion(models.Model):
    """One judgement of one version of an annotation. Never changed."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="opinions")
    version = models.PositiveIntegerField()
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="opinions")
    label = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="opinions")
    unsure = models.BooleanField(default=False)
    source = models.CharField(max_length=10, choices=Source.choices)
    verdict = models.CharField(max_length=10, choices=Status.choices, blank=True)
    suggestion_shown = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.label} ({self.source})"


class Exemplar(models.Model):
    """Marks a verified call that its label's catalog displays."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True, related_name="exemplar")
    group = models.CharField(
        max_length=100, blank=True, help_text="Shared by clips from one day, which are never scored against each other."
    )
    shown = models.BooleanField(default=True, help_text="One that is withdrawn keeps its row, and so its group.")

    def __str__(self) -> str:
        return f"exemplar {self.pk}"


class ChangeCounter(models.Model):
    """Counts the changes to a recording's annotations. Ids would not do: PostgreSQL commits them out of order."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="change_counter")
    count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.count} changes"


class Remark(models.Model):
    """Something that a person says about a recording rather than about one call."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="%(class)s_set")
    author = models.ForeignKey(User, models.PROTECT, related_name="%(class)s_set")
    created_at = models.DateTimeField(default=timezone.now)
    deleted = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def editable_by(self, user: Visitor) -> bool:
        return level_of(user) >= (Level.ANNOTATOR if self.author_id == user.pk else Level.EXPERT)


class Note(Remark):
    text = models.TextField(max_length=LONGEST_NOTE)

    def __str__(self) -> str:
        return self.text


class Stretch(Remark):
    """A part of one channel in which every call has been annotated."""

    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField()
    end_s = models.FloatField()

    def __str__(self) -> str:
        return f"{self.start_s:.1f} to {self.end_s:.1f} s"


class Presence(models.Model):
    """Where an annotator was last looking."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="presences")
    person = models.ForeignKey(User, models.CASCADE, related_name="presences")
    start_s = models.FloatField(null=True, blank=True)
    end_s = models.FloatField(null=True, blank=True)
    seen_at = models.DateTimeField()

    derived = True

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recording", "person"], name="one_presence_per_person")]

    def __str__(self) -> str:
        return f"{self.person} in {self.recording}"
