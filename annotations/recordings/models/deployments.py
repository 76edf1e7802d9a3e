"""Stations, the deployments at them, and the folders that those watch."""

import os
from datetime import datetime, time
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse

from annotations.people.models import Level, Visitor, level_of
from annotations.recordings.models.collections import Collection
from annotations.recordings.storage.buckets import AudioPath, audio_path

if TYPE_CHECKING:
    from annotations.recordings.models.segments import Segment


class StationQuerySet(models.QuerySet["Station"]):
    def visible_to(self, visitor: Visitor) -> Self:
        """Those with a deployment that a visitor sees. Each answers `is_open_to` for that visitor with no query."""
        here = Deployment.objects.filter(station=models.OuterRef("pk"))
        seen = self.filter(models.Exists(here.filter(collection__in=Collection.objects.visible_to(visitor))))
        return seen.annotate(
            is_open=~models.Exists(here.filter(collection__in=Collection.objects.hidden_from(visitor)))
        )


class Station(models.Model):
    """Where a hydrophone lies."""

    name = models.CharField(max_length=100, unique=True)
    latitude = models.FloatField(null=True, blank=True)
    longitude = models.FloatField(null=True, blank=True)
    position_public = models.BooleanField(default=False, db_default=False)
    depth_m = models.FloatField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, blank=True, help_text="If not its collection's.")

    objects = StationQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def position_for(self, user: Visitor) -> tuple[float, float] | None:
        """The latitude and longitude that somebody may see: exact, to a tenth of a degree, or none."""
        if self.latitude is None or self.longitude is None or not self.is_open_to(user):
            return None
        if self.shows_exact_position_to(user):
            return self.latitude, self.longitude
        return round(self.latitude, 1), round(self.longitude, 1)

    def shows_exact_position_to(self, user: Visitor) -> bool:
        return (self.position_public or level_of(user) >= Level.EXPERT) and self.is_open_to(user)

    def is_open_to(self, user: Visitor) -> bool:
        """Whether a visitor may see every collection here.

        Only then may they see its position and depth, or change it.
        """
        if (known := vars(self).get("is_open")) is not None:
            return bool(known)
        return not self.deployments.filter(collection__in=Collection.objects.hidden_from(user)).exists()


class Deployment(models.Model):
    """One hydrophone at one station for a period. It puts the files that it claims on one clock."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="deployments")
    station = models.ForeignKey(Station, models.PROTECT, related_name="deployments")
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    hydrophone = models.CharField(max_length=100, blank=True)
    sensitivity_db = models.FloatField(null=True, blank=True, help_text="The dB re 1 µPa of a full-scale sample.")
    folder = models.TextField(blank=True, db_default="", default="")
    name_pattern = models.CharField(max_length=200, blank=True, db_default="", default="")
    channel = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty for every channel.")
    watched = models.BooleanField(default=False, db_default=False)
    time_pattern = models.CharField(max_length=100, blank=True, db_default="", default="")
    first_check_at = models.DateTimeField(null=True, blank=True)
    first_error_s = models.FloatField(null=True, blank=True, help_text="How far ahead the recorder's clock was.")
    second_check_at = models.DateTimeField(null=True, blank=True)
    second_error_s = models.FloatField(null=True, blank=True)

    def __str__(self) -> str:
        return str(self.station)

    def get_absolute_url(self) -> str:
        return reverse("deployment", args=[self.pk])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.station.time_zone or self.collection.time_zone)

    @property
    def has_rule(self) -> bool:
        return bool(self.folder or self.name_pattern)

    def holds(self, segment: "Segment", start: datetime | None) -> bool:
        """Whether a segment with this start can lie in the deployment's period. An undated one can."""
        if (first := segment.date) and (last := segment.start.last_date):
            laid = self.starts_at.astimezone(self.zone).date() if self.starts_at else first
            return laid <= last and not (self.ends_at and self.ends_at <= datetime.combine(first, time(), self.zone))
        return start is None or not (
            (self.starts_at and start < self.starts_at) or (self.ends_at and start >= self.ends_at)
        )

    def fits_name(self, name: str) -> bool:
        return fnmatchcase(name.lower(), self.name_pattern.lower() or "*")

    def claims(self, segment: "Segment") -> bool:
        recording = segment.recording
        return (
            self.has_rule
            and (not self.folder or recording.file.is_relative_to(self.folder))
            and self.fits_name(recording.name)
            and self.holds(segment, segment.stated_start_at(self.station))
        )

    def drift_s(self, stated: datetime) -> float:
        """What to add to a time on the recorder's clock, whose error grows evenly through the two checks."""
        if not (self.first_check_at and self.second_check_at):
            return 0
        first, second = self.first_error_s or 0, self.second_error_s or 0
        between_s = (self.second_check_at - self.first_check_at).total_seconds() + second - first
        share = ((stated - self.first_check_at).total_seconds() - first) / between_s
        return -round(first + share * (second - first), 3)


class WatchedPath(models.Model):
    """A folder that a deployment watches, or a file there that is not a recording or has only just become one."""

    class Status(models.TextChoices):
        FOLDER = "folder"
        GROWING = "growing"
        REFUSED = "refused"
        ADDED = "added"
        PASSED_OVER = "passed"

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="watched_paths")
    path = models.BinaryField(help_text="As bytes, since a name need not be valid Unicode.")
    status = models.CharField(max_length=10, choices=Status.choices)
    stamp = models.CharField(max_length=50, help_text="Its size and time of change.")
    stamped_at = models.DateTimeField()
    reason = models.TextField(blank=True)

    derived = True

    def __str__(self) -> str:
        return bytes(self.path).decode(errors="replace")

    @cached_property
    def file(self) -> AudioPath:
        return audio_path(os.fsdecode(bytes(self.path)))
