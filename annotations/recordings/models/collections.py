"""Collections, which say who may hear a recording and which catalogs apply to it."""

from typing import Self
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse

from annotations.core.errors import Refused
from annotations.people.models import Level, User, Visitor, level_of
from annotations.recordings.deployments.time_zones import zone_name
from annotations.vocabulary.models import Catalog


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: Visitor | None) -> Self:
        """The collections that a visitor may see, which guards every way to a sound or a label. None is a command."""
        if user is None:
            return self.all()
        if not isinstance(user, User):
            return self.filter(private=False)
        if level_of(user) >= Level.ADMIN:
            return self
        joined = Collection.members.through.objects.filter(user=user.pk).values("collection")
        return self.filter(models.Q(private=False) | models.Q(pk__in=joined))

    def hidden_from(self, user: Visitor) -> Self:
        return self.exclude(pk__in=Collection.objects.visible_to(user))

    def in_archive(self) -> Self:
        """Collections of recordings, as opposed to the clips of a catalog."""
        return self.filter(clips_of=None)

    def real_if_any(self) -> Self:
        """The real ones or, where none of those has a recording, the simulated too."""
        real = self.filter(simulated=False)
        return real if real.filter(recordings__deleted=False).exists() else self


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
    no_catalog = models.BooleanField("Use no catalog but those ticked", default=False, db_default=False)
    clips_of = models.OneToOneField(Catalog, models.PROTECT, null=True, blank=True, related_name="clips")
    station_names = models.JSONField(default=list, blank=True, help_text="By channel, for new recordings.")
    clock_shifts = models.PositiveIntegerField(default=0, help_text="Counted, so that a form sent twice shifts once.")

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.pk])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def time_zone_name(self) -> str:
        return zone_name(self.time_zone)

    def applicable_catalogs(self) -> models.QuerySet[Catalog]:
        """The catalogs chosen for the collection or else, without `no_catalog`, all real, published ones.

        Simulated ones apply only to simulations, and private ones only to private collections.
        """
        if self.clips_of_id:
            return Catalog.objects.filter(pk=self.clips_of_id)
        candidates = Catalog.objects.all() if self.simulated else Catalog.objects.filter(simulated=False)
        chosen = candidates.filter(collections=self, private__in={False, self.private}).values("pk")
        by_default = models.Q(~models.Exists(chosen), simulated=False, private=False)
        return Catalog.objects.filter(models.Q(pk__in=chosen) | (models.Q() if self.no_catalog else by_default))

    def start_catalog(self, name: str) -> Catalog:
        """Make an empty catalog for the collection, which is private if that is. Those that applied still do."""
        if Catalog.objects.named(name).exists():
            raise Refused("A catalog cannot have that name here. Choose another.")
        applicable = list(self.applicable_catalogs())
        catalog = Catalog.objects.create(name=name, simulated=self.simulated, private=self.private)
        self.catalogs.add(*applicable, catalog)
        return catalog
