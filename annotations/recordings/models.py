from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotations.people.models import Level, User, Visitor, level_of
from annotations.vocabulary.models import Catalog


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: Visitor) -> Self:
        """The one rule that guards every way to a sound or a label."""
        if not isinstance(user, User):
            return self.filter(private=False)
        if level_of(user) >= Level.ADMIN:
            return self
        return self.filter(models.Q(private=False) | models.Q(pk__in=user.collections.values("pk")))

    def in_archive(self) -> Self:
        """Collections of recordings, as opposed to the clips of a catalog."""
        return self.filter(clips_of=None)


class Collection(models.Model):
    """Recordings that share a source, a licence and an audience."""

    name = models.CharField(max_length=120, unique=True)
    description = models.TextField(blank=True)
    credit = models.TextField(blank=True)
    licence = models.CharField(max_length=200, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    private = models.BooleanField(default=False)
    simulated = models.BooleanField(default=False)
    members = models.ManyToManyField(User, blank=True, related_name="collections")
    catalogs = models.ManyToManyField(Catalog, blank=True, related_name="collections")
    clips_of = models.OneToOneField(Catalog, models.PROTECT, null=True, blank=True, related_name="clips")

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def applicable_catalogs(self) -> models.QuerySet[Catalog]:
        """The catalogs chosen for the collection or else all real ones. Simulated ones apply only to simulations."""
        if self.clips_of_id:
            return Catalog.objects.filter(pk=self.clips_of_id)
        candidates = Catalog.objects.all() if self.simulated else Catalog.objects.filter(simulated=False)
        chosen = candidates.filter(collections=self)
        return chosen if chosen.exists() else candidates.filter(simulated=False)


class StorageFolder(models.Model):
    """A named folder of audio. Recordings keep paths relative to it, so moving it changes one value."""

    name = models.CharField(max_length=200, unique=True)
    location = models.TextField(help_text="Absolute, or relative to the site's home folder.")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return Path(settings.ORCHIVE_HOME) / self.location


class Station(models.Model):
    """Where a hydrophone lies."""

    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class RecordingQuerySet(models.QuerySet["Recording"]):
    def visible_to(self, user: Visitor) -> Self:
        return self.filter(deleted=False, collection__in=Collection.objects.visible_to(user))

    def in_archive(self) -> Self:
        return self.filter(collection__clips_of=None)


class Recording(models.Model):
    """An audio file, which is never modified."""

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="recordings")
    name = models.CharField(max_length=255)
    storage = models.ForeignKey(StorageFolder, models.PROTECT, related_name="recordings")
    path = models.TextField()
    sha256 = models.CharField(max_length=64, db_index=True)
    frames = models.BigIntegerField()
    rate = models.PositiveIntegerField()
    channels = models.PositiveSmallIntegerField()
    duration_s = models.FloatField()
    damage = models.TextField(blank=True)
    starts_at = models.DateTimeField(null=True, blank=True)
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    tape = models.CharField(max_length=20, blank=True)
    side = models.CharField(max_length=1, blank=True)
    added_at = models.DateTimeField(auto_now_add=True)
    deleted = models.BooleanField(default=False)

    objects = RecordingQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("annotator", args=[self.pk])


class ChannelStation(models.Model):
    """The hydrophone that one channel of a recording comes from."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="stations")
    channel = models.PositiveSmallIntegerField()
    station = models.ForeignKey(Station, models.PROTECT, related_name="channels")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recording", "channel"], name="one_station_per_channel")]

    def __str__(self) -> str:
        return f"{self.recording}, channel {self.channel}"
