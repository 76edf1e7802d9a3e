from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from annotations.people.models import User, Visitor
from annotations.recordings.models import Collection, Recording


def page_file(sha256: str) -> Path:
    return Path(settings.ORCHIVE_HOME, "pages", f"{sha256}.jpg")


class ScannedPageQuerySet(models.QuerySet["ScannedPage"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """The pages all of whose collections a visitor sees. One page may tell of tapes that have since been parted."""
        links = PageLink.objects.filter(page=OuterRef("pk"))
        return self.filter(Exists(links), ~Exists(links.filter(collection__in=Collection.objects.hidden_from(visitor))))

    def in_collection(self, collection: Collection) -> Self:
        return self.filter(pk__in=PageLink.objects.filter(collection=collection).values("page"))

    def unattached(self) -> Self:
        return self.exclude(Exists(PageLink.objects.filter(page=OuterRef("pk"), recording__isnull=False)))


class ScannedPage(models.Model):
    """One page of a logbook, kept as a JPEG that the site has made. The uploaded file is not kept."""

    name = models.CharField(max_length=255, help_text="Of the uploaded file.")
    upload_sha256 = models.CharField(max_length=64, db_index=True, help_text="Makes a repeated upload add nothing.")
    number = models.PositiveIntegerField(default=1, help_text="Its place in that file.")
    of_pages = models.PositiveIntegerField(default=1)
    sha256 = models.CharField(max_length=64, db_index=True, help_text="Of the JPEG.")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)

    objects = ScannedPageQuerySet.as_manager()

    class Meta:
        ordering = ["name", "upload_sha256", "number", "pk"]

    def __str__(self) -> str:
        return f"{self.name}, page {self.number}" if self.of_pages > 1 else self.name

    def get_absolute_url(self) -> str:
        return reverse("scanned-page", args=[self.pk])

    @property
    def file(self) -> Path:
        return page_file(self.sha256)


class PageLink(models.Model):
    """Puts a page in a collection, and perhaps with one of its tapes. Every page has at least one.

    A recording that moves takes its links to its new collection, as it does every row that names both.
    """

    page = models.ForeignKey(ScannedPage, models.CASCADE, related_name="links")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True, blank=True, related_name="+")
    at_s = models.FloatField(
        null=True, blank=True, help_text="It is about the segment with this moment, however that is cut later."
    )

    def __str__(self) -> str:
        return f"{self.page} with {self.recording or self.collection}"
