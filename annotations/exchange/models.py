import uuid
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotations.calls.choices import Status
from annotations.calls.models import Box
from annotations.core.errors import Refused, Unavailable
from annotations.detection.models import Coverage, Run
from annotations.jobs.models import Job
from annotations.people.models import Level, User, Visitor, level_of
from annotations.presence.models import FileLabel
from annotations.recordings.models import Collection, Recording, SegmentChange
from annotations.vocabulary.models import Catalog

LOGBOOK = "logbook "


class Sample(models.Model):
    """Says that the simulated sample was added. It outlives the sample, which is therefore never added again."""

    collection = models.OneToOneField(Collection, models.SET_NULL, null=True, blank=True, related_name="sample")
    catalog = models.OneToOneField(Catalog, models.SET_NULL, null=True, blank=True, related_name="sample")

    def __str__(self) -> str:
        return "the sample"


class BatchQuerySet(models.QuerySet["Batch"]):
    def open_to(self, user: User) -> Self:
        """The person's own imports, or all for an admin.

        An import's page shows its file, which may be about any collection.
        """
        listed = self.exclude(unfinished=True, preview__isnull=True)
        return listed if user.level >= Level.ADMIN else listed.filter(author=user)


class Batch(models.Model):
    """One annotation file or logbook, from its preview to its import and perhaps its undoing."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    name = models.CharField(max_length=255)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="batches")
    created_at = models.DateTimeField(default=timezone.now)
    is_logbook = models.BooleanField(default=False, db_default=False)
    choices = models.JSONField(default=dict)
    preview = models.JSONField(null=True, blank=True)
    other_columns = models.JSONField(default=list)
    run = models.ForeignKey(Run, models.PROTECT, null=True, blank=True, related_name="batches")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    unfinished = models.BooleanField(default=False, help_text="It may have rows that are staged, or not yet grouped.")
    imported_at = models.DateTimeField(null=True, blank=True)
    undone_at = models.DateTimeField(null=True, blank=True)

    objects = BatchQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def file(self) -> Path:
        return Path(settings.ORCHIVE_HOME, "incoming", f"table-{self.uuid}")

    def kept_file(self) -> Path:
        if not self.file.exists():
            raise Refused(f"The site no longer has {self.name}: an upload is kept for a month. Upload it again.")
        return self.file

    @property
    def source(self) -> str:
        """What the history of segments calls a logbook's import."""
        return f"{LOGBOOK}{self.pk}"

    def segment_changes(self) -> models.QuerySet[SegmentChange]:
        """The changes that a logbook made, and that nobody has undone."""
        made = SegmentChange.objects.filter(source=self.source, undoes=None)
        undone = SegmentChange.objects.filter(
            recording=models.OuterRef("recording"), undoes=models.OuterRef("change_id")
        )
        return made.exclude(models.Exists(undone))

    def files_for(self, user: User) -> list[dict[str, Any]]:
        """The preview's sound files, less those whose recordings are now out of this person's reach."""
        files = (self.preview or {}).get("files", [])
        found = Recording.objects.visible_to(user, with_deleted=True).filter(pk__in=[file.get("id") for file in files])
        ids = {None, *found.values_list("pk", flat=True)}
        return [file for file in files if file.get("id") in ids]

    def preview_may_leak_to(self, user: User) -> bool:
        """Whether the preview was made with a sight of more than this person has now. Any of its texts may show it."""
        if not self.preview:
            return False
        hidden = Collection.objects.hidden_from(user)
        hidden = hidden.filter(pk__in=self.preview["private"]) if "private" in self.preview else hidden
        return hidden.exists() or self.files_for(user) != self.preview.get("files", [])

    def undo_refusal(self, user: User) -> str:
        """Why this person may no longer take back what the import added, or nothing if they may."""
        calls = Box.objects.present().filter(origin__batch=self)
        hidden = {"recording__collection__in": Collection.objects.hidden_from(user)}
        others = (model.objects.filter(batch=self.pk) for model in (FileLabel, Coverage))
        if self.is_logbook and self.segment_changes().filter(**hidden).exists():
            return "Some of this log's tapes are in a collection that you cannot see, so only an admin can undo it."
        if any(rows.filter(**hidden).exists() for rows in (calls, *others)):
            return "Some of this import's calls are in a collection that you cannot see, so only an admin can undo it."
        by_expert = self.is_logbook or calls.filter(status=Status.VERIFIED, version=1).exists()
        needed = Level.EXPERT if by_expert else Level.ANNOTATOR
        return "You no longer have the rights that this import took. An admin can undo it." * (user.level < needed)


class Origin(models.Model):
    """What an imported annotation's row said beside its bounds."""

    box = models.OneToOneField(Box, models.CASCADE, primary_key=True, related_name="origin")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="origins")
    fingerprint = models.CharField(max_length=24, db_index=True, help_text="Makes a repeated import add nothing.")
    undone = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=1, db_default=1, help_text="Its box's, as imports have left it.")
    label_as_typed = models.TextField(blank=True)
    unclear = models.BooleanField(default=False, help_text="The label as typed was left for a person to map.")
    author = models.TextField(blank=True, help_text="On the site that exported it.")
    other = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"origin of {self.pk}"


class Repeat(models.Model):
    """A row of one import that an earlier one had added. Undoing the earlier one must leave it."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="repeats")
    box = models.ForeignKey(Box, models.CASCADE, null=True, blank=True, related_name="+")
    file_label = models.ForeignKey(FileLabel, models.CASCADE, null=True, blank=True, related_name="+")
    segment_change = models.ForeignKey(SegmentChange, models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"repeat in import {self.batch_id}"


class ReleaseQuerySet(models.QuerySet["Release"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """The releases all of whose sound this person may hear, wherever that has since been moved."""
        held = Release.recordings.through.objects.filter(release=models.OuterRef("pk"))
        hidden = held.filter(recording__collection__in=Collection.objects.hidden_from(visitor))
        level, open_to_all = level_of(visitor), ~models.Q(sha256="") & models.Q(private=False)
        if level >= Level.ADMIN:
            return self
        own = models.Q(author=visitor.pk) if visitor.pk else models.Q(pk__in=[])
        listed = (~models.Q(sha256="") | own) if level >= Level.EXPERT else open_to_all
        return self.filter(listed, ~models.Exists(hidden))


class Release(models.Model):
    """Verified calls, frozen as a zip that never changes."""

    name = models.CharField(max_length=100)
    slug = models.CharField(max_length=200, unique=True, help_text="Its address, so names that look alike clash.")
    description = models.TextField(blank=True, max_length=5000)
    authors = models.CharField(max_length=300, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    private = models.BooleanField(default=False)
    filters = models.JSONField(default=dict)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    sha256 = models.CharField(max_length=64, blank=True, help_text="Of the zip. Empty until that is whole.")
    size = models.BigIntegerField(default=0)
    recordings = models.ManyToManyField(Recording, related_name="+")
    summary = models.JSONField(default=dict, help_text="What its page shows.")
    splits = models.JSONField(default=dict, help_text="By day. Later releases keep a day in its split.")
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    withdrawn_why = models.TextField(blank=True, max_length=1000)

    objects = ReleaseQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.slug])

    @property
    def file(self) -> Path:
        return release_file(self.sha256)

    def whole_file(self) -> Path:
        if self.withdrawn_at:
            raise Refused(f"{self} has been withdrawn: {self.withdrawn_why}")
        if not self.file.is_file() or self.file.stat().st_size != self.size:
            raise Unavailable(f"The file of {self} is missing or damaged. An admin can take it from a backup.")
        return self.file


def release_file(sha256: str) -> Path:
    return Path(settings.ORCHIVE_HOME, "releases", f"{sha256}.zip")
