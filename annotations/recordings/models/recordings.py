"""Audio files: where they lie, when they start, and the station of each channel."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from django.apps import apps
from django.conf import settings
from django.db import models
from django.urls import reverse

from analysis.audio.errors import UnreadableAudio
from analysis.spectrogram import view
from annotations.people.models import Visitor
from annotations.recordings.models.collections import Collection
from annotations.recordings.models.deployments import Station
from annotations.recordings.segments.starts import StartSource
from annotations.recordings.storage.buckets import SCHEME, AudioPath, BucketPath, StoreAway
from annotations.recordings.storage.fingerprints import Fingerprint
from annotations.vocabulary.models import Catalog

if TYPE_CHECKING:
    from annotations.recordings.models.segments import ChannelStation, Segment

START_FIELDS = [
    "starts_at",
    "start_is_local",
    "start_zone",
    "start_source",
    "offered_start",
    "start_doubt",
    "year",
    "drift_s",
]
MOST_BYTES_HASHED_WHILE_WAITING = 2**31


class StorageFolder(models.Model):
    """A named folder of audio. Recordings keep paths relative to it, so moving it changes one value."""

    name = models.CharField(max_length=200, unique=True)
    location = models.TextField(help_text="Absolute, or relative to the site's home folder.")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> AudioPath:
        if self.location.startswith(SCHEME):
            return BucketPath(self.location)
        return Path(settings.ORCHIVE_HOME) / self.location


def stations_prefetch(lookup: str) -> "models.Prefetch[Any]":
    links = apps.get_model("recordings", "ChannelStation").objects
    return models.Prefetch(lookup, links.select_related("station"))


def segments_prefetch(path: str = "") -> "models.Prefetch[Any]":
    """The lookup that loads recordings' segments and their stations. `path` leads to the recording: `recording__`."""
    return stations_prefetch(f"{path}segments__stations")


class RecordingQuerySet(models.QuerySet["Recording"]):
    def visible_to(self, visitor: Visitor | None, *, with_deleted: bool = False) -> Self:
        """The recordings in the collections that a visitor sees.

        `with_deleted` is for experts, who can restore them.
        """
        seen = self if visitor is None else self.filter(collection__in=Collection.objects.visible_to(visitor))
        return seen.all() if with_deleted else seen.filter(deleted=False)

    def in_archive(self) -> Self:
        return self.filter(collection__clips_of=None)

    def with_segments(self) -> Self:
        """With their segments and those segments' stations loaded."""
        return self.prefetch_related(segments_prefetch())

    def private_catalogs(self) -> list[Catalog]:
        """The private catalogs whose types people have put on these recordings, even in history.

        Those types would show wherever the recordings do.
        """
        holders = ("boxes", "boxes__opinions", "boxes__own_label", "file_labels", "calls__member", "calls__puzzle")
        return [
            each
            for each in Catalog.objects.filter(private=True)
            if any(self.filter(**{f"{holder}__label__catalog": each}).exists() for holder in holders)
        ]


class Recording(models.Model):
    """An audio file, which is never modified."""

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="recordings")
    name = models.CharField(max_length=255)
    storage = models.ForeignKey(StorageFolder, models.PROTECT, related_name="recordings")
    path = models.TextField()
    sha256 = models.CharField(max_length=64, db_index=True)
    object_stamp = models.CharField(
        max_length=32, blank=True, default="", db_default="", help_text="In a bucket, of the size and ETag that it had."
    )
    frames = models.BigIntegerField()
    rate = models.PositiveIntegerField()
    channels = models.PositiveSmallIntegerField()
    duration_s = models.FloatField()
    damage = models.TextField(blank=True)
    decoded = models.BooleanField(default=False, help_text="Read from a working copy, as the file cannot be sought.")
    usable_measured = models.BooleanField(default=False, db_default=False, help_text="Its unusable spans are stored.")
    starts_at = models.DateTimeField(null=True, blank=True)
    start_is_local = models.BooleanField(default=False, help_text="The file stated no time zone.")
    start_zone = models.CharField(max_length=64, blank=True, help_text="For a local start, if not the collection's.")
    start_source = models.CharField(max_length=10, choices=StartSource.choices, default=StartSource.FILE)
    offered_start = models.CharField(max_length=40, blank=True, help_text="What the file states, if that differs.")
    start_doubt = models.CharField(
        max_length=100, blank=True, default="", db_default="", help_text="Why the offered start was not taken."
    )
    drift_s = models.FloatField(
        null=True, default=0, db_default=0, help_text="Added to its start for clock drift. Null if a person set it."
    )
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    tape = models.CharField(max_length=20, blank=True)
    side = models.CharField(max_length=1, blank=True)
    place = models.CharField(max_length=500, blank=True, help_text="Sorts the files of a series into their order.")
    segments_version = models.PositiveIntegerField(
        default=0, db_default=0, help_text="How often its segments have been cut, joined or filled in."
    )
    added_at = models.DateTimeField(auto_now_add=True)
    deleted = models.BooleanField(default=False)

    objects = RecordingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["collection", "place", "id"]),
            models.Index(fields=["starts_at"]),
            models.Index(fields=["path"]),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        is_new = self._state.adding
        super().save(**options)
        if is_new:
            names = ("starts_at", "start_is_local", "start_zone", "start_source", "drift_s")
            clock = {name: getattr(self, name) for name in names}
            self.segments.create(end_s=self.duration_s, precision="second" if self.starts_at else "", **clock)

    def get_absolute_url(self) -> str:
        return reverse("annotator", args=[self.pk])

    @property
    def file(self) -> AudioPath:
        return self.storage.path / self.path

    def is_overwritten(self, *, patient: bool = False) -> bool | None:
        """Whether its file now holds other bytes.

        None where its store is away, or where it would take long to tell, unless `patient`.
        """
        with suppress(OSError, UnreadableAudio):
            if isinstance(file := self.file, BucketPath):
                # No worker is asked to tell, since its answer would stay in its own home folder.
                with suppress(StoreAway):
                    fingerprint = Fingerprint(file, file.version().stamp)
                    return fingerprint.stamp != self.object_stamp and fingerprint.sha256() != self.sha256
                return None
            status, fingerprint = file.stat(), Fingerprint.of(file)
            if fingerprint.recall() is None:
                if max(status.st_mtime, status.st_ctime) < self.added_at.timestamp():
                    return False
                if status.st_size > MOST_BYTES_HASHED_WHILE_WAITING and not patient:
                    return None
            return fingerprint.sha256() != self.sha256
        return False

    @property
    def default_high_hz(self) -> float:
        return view.default_high_hz(self.rate)

    @property
    def default_window_s(self) -> float:
        return view.default_window_s(self.rate)

    def all_segments(self) -> list["Segment"]:
        """In order. They are read once, until `refresh_from_db`."""
        models.prefetch_related_objects([self], "segments")
        return list(self.segments.all())

    def segment_at(self, time_s: float) -> "Segment":
        """The segment that holds a time in the file, or the nearest."""
        segments = self.all_segments()
        return segments[max(bisect_right(segments, time_s, key=lambda each: each.start_s) - 1, 0)]

    @property
    def is_plain(self) -> bool:
        """Whether it is known without a query to be one segment at its true speed."""
        return not self.segments_version

    @property
    def cuts_s(self) -> list[float]:
        return [] if self.is_plain else [segment.start_s for segment in self.all_segments()[1:]]

    def speed_at(self, time_s: float) -> float:
        return 1.0 if self.is_plain else self.segment_at(time_s).speed

    def bounds_at(self, time_s: float) -> tuple[float, float]:
        """Where the segment that holds a time begins and ends in the file."""
        if self.is_plain:
            return 0.0, self.duration_s
        segment = self.segment_at(time_s)
        return segment.start_s, segment.end_s

    def fit_year(self, segments: Iterable["Segment"]) -> None:
        """File it under its first dated segment's year, unless it is under another's already. Does not save."""
        years = [year for segment in segments if (year := segment.year)]
        if years and self.year not in years:
            self.year = years[0]

    @property
    def station_names(self) -> list[str]:
        """A name for each channel, empty where it is not known. Prefetch `stations__station` for a list."""
        named = {link.channel: link.station.name for link in self.stations.all()}
        return [named.get(channel, "") for channel in range(1, self.channels + 1)]

    def link_of(self, channel: int) -> "ChannelStation | None":
        return self.stations.filter(channel=channel).select_related("station", "deployment").first()

    def zone_of(self, channel: int) -> str:
        """The zone of a channel's clock: its station's, or else the collection's."""
        link = self.link_of(channel)
        return (link and link.station.time_zone) or self.collection.time_zone

    def sensitivity_of(self, channel: int) -> float | None:
        link = self.link_of(channel)
        return link.deployment.sensitivity_db if link and link.deployment else None

    def previous_id(self) -> int | None:
        earlier = self._series().filter(place__lte=self.place).exclude(place=self.place, pk__gte=self.pk)
        return earlier.values_list("pk", flat=True).last()

    def next_id(self) -> int | None:
        later = self._series().filter(place__gte=self.place).exclude(place=self.place, pk__lte=self.pk)
        return later.values_list("pk", flat=True).first()

    def _series(self) -> "models.QuerySet[Recording]":
        return Recording.objects.filter(collection=self.collection_id, deleted=False).order_by("place", "pk")

    @property
    def assumed_zone(self) -> str:
        """The zone in which its start was read, if the file stated none."""
        return (self.start_zone or self.collection.time_zone) if self.start_is_local else ""

    @property
    def offered_starts_at(self) -> datetime | None:
        if not self.offered_start:
            return None
        offered = datetime.fromisoformat(self.offered_start)
        return offered.replace(tzinfo=offered.tzinfo or ZoneInfo(self.start_zone or self.collection.time_zone))

    @property
    def stated_start(self) -> datetime | None:
        """Its start before any correction for drift."""
        return self.starts_at and self.starts_at - timedelta(seconds=self.drift_s or 0)

    def follows_zone(self, station_zone: str) -> bool:
        """Whether its start was read in this zone of its station's, or the collection's, for want of a better one."""
        return self.start_is_local and self.start_source != StartSource.PERSON and self.start_zone in ("", station_zone)

    def start_at(self, station: Station) -> datetime | None:
        """What its stated start would be, were it from this station."""
        start = self.stated_start
        if start and station.time_zone and self.follows_zone(""):
            return start.astimezone(self.collection.zone).replace(tzinfo=ZoneInfo(station.time_zone))
        return start

    def set_start(self, moment: datetime | None, zone: str = "") -> None:
        """Set the start, without saving. A time without a zone is read in `zone`, or else in the collection's."""
        self.drift_s, self.start_doubt = 0, ""
        self.start_is_local = moment is not None and moment.tzinfo is None
        self.start_zone = zone if self.start_is_local and zone != self.collection.time_zone else ""
        self.starts_at = moment and moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.assumed_zone)).astimezone(UTC)
        if self.starts_at:
            self.year = self.starts_at.astimezone(self.collection.zone).year

    def reread_start(self, former_zone: str, zone: str = "") -> None:
        """Keep a local start's clock time, and take it to be in another zone. Does not save."""
        if self.stated_start and self.start_is_local:
            self.set_start(self.stated_start.astimezone(ZoneInfo(former_zone)).replace(tzinfo=None), zone)
