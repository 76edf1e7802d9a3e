"""Audio files: where they lie, and the way to their segments."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from django.apps import apps
from django.conf import settings
from django.db import models
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from analysis.spectrogram import view
from annotations.core.addresses import address_of
from annotations.core.prepared import first, prepared
from annotations.people.models import Visitor
from annotations.recordings.models.collections import Collection
from annotations.recordings.segments.starts import Precision, Start, StartOrigin
from annotations.recordings.storage.buckets import SCHEME, AudioPath, BucketPath, StoreAway
from annotations.recordings.storage.fingerprints import Fingerprint
from annotations.vocabulary.models import Catalog

if TYPE_CHECKING:
    from annotations.recordings.models.segments import ChannelStation, Segment

START_FIELDS = ["offered_start", "start_doubt", "year"]
CLOCK_FIELDS = ["precision", "starts_at", "date", *(each.name for each in fields(StartOrigin))]
"""Those of a segment."""
MOST_BYTES_HASHED_WHILE_WAITING = 2**31
LIVE_FOR = timedelta(minutes=15)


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

    def live(self) -> Self:
        """Those that began within a few minutes of now, and so come from a hydrophone that is listening."""
        now = timezone.now()
        return self.with_start().filter(first_start__range=(now - LIVE_FOR, now + LIVE_FOR))

    def with_segments(self) -> Self:
        """With their segments and those segments' stations loaded."""
        return self.prefetch_related(segments_prefetch())

    def with_start(self) -> Self:
        """With `first_start` to filter or sort by: the first segment's start, where that is known to the second."""
        first = models.FilteredRelation("segments", condition=models.Q(segments__start_s=0))
        return self.alias(first=first, first_start=models.F("first__starts_at"))

    def bulk_create(self, recordings: Any, *args: Any, **options: Any) -> list["Recording"]:  # type: ignore[override]
        """New recordings are stored with their segments."""
        recordings = list(recordings)
        segments = [segment for recording in recordings for segment in recording.all_segments()]
        stored = super().bulk_create(recordings, *args, **options)
        apps.get_model("recordings", "Segment").objects.bulk_create(segments, 200)
        return stored

    def save_starts(self, recordings: Sequence["Recording"]) -> None:
        """Store the starts that have been set on some recordings and their segments."""
        segments = [segment for recording in recordings for segment in recording.all_segments()]
        apps.get_model("recordings", "Segment").objects.bulk_update(segments, CLOCK_FIELDS, batch_size=100)
        self.bulk_update(recordings, START_FIELDS, batch_size=100)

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
    """An audio file, which is never modified. Its segments hold its clock and its stations."""

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="recordings")
    name = models.CharField(max_length=255)
    storage = models.ForeignKey(StorageFolder, models.PROTECT, related_name="recordings")
    path = models.TextField()
    sha256 = models.CharField(max_length=64, db_index=True)
    object_stamp = models.CharField(
        max_length=32,
        blank=True,
        default="",
        db_default="",
        help_text="Its file's `Fingerprint.stamp` when last hashed.",
    )
    sound_print = models.CharField(
        max_length=50, blank=True, default="", db_default="", help_text="See `analysis.audio.outline`."
    )
    frames = models.BigIntegerField()
    rate = models.PositiveIntegerField()
    channels = models.PositiveSmallIntegerField()
    duration_s = models.FloatField()
    damage = models.TextField(blank=True)
    decoded = models.BooleanField(default=False, help_text="Read from a working copy, as the file cannot be sought.")
    usable_measured = models.BooleanField(default=False, db_default=False, help_text="Its unusable spans are stored.")
    offered_start = models.CharField(max_length=40, blank=True, help_text="What the file states, if that differs.")
    start_doubt = models.CharField(
        max_length=100, blank=True, default="", db_default="", help_text="Why the offered start was not taken."
    )
    pieces_unread = models.BooleanField(
        default=False, db_default=False, help_text="It was added before a recorder's own pieces were read."
    )
    year = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="That it is filed under: its folder's, until one of its segments is dated."
    )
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
            models.Index(fields=["path"]),
            models.Index(fields=["id"], condition=models.Q(deleted=True), name="deleted_recordings"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        """A new recording is stored with its segments."""
        segments = self.all_segments() if self._state.adding else []
        super().save(**options)
        if segments:
            self.segments.bulk_create(segments, 200)

    def get_absolute_url(self) -> str:
        return address_of("annotator", self.pk)

    def refresh_from_db(self, using: Any = None, fields: Any = None, from_queryset: Any = None) -> None:
        super().refresh_from_db(using, fields, from_queryset)
        if fields is None:
            vars(self).pop("_segments", None)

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
            if fingerprint.stamp == self.object_stamp:
                return False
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

    @cached_property
    def _segments(self) -> list["Segment"]:
        if not self._state.adding:
            return list(self.segments.all())
        whole = apps.get_model("recordings", "Segment")(recording=self, end_s=self.duration_s)
        whole.links = {}
        return [whole]

    def all_segments(self) -> list["Segment"]:
        """In order. They are read once, until `refresh_from_db`."""
        return self._segments

    @property
    def first_segment(self) -> "Segment":
        return self._segments[0]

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

    def fit_year(self, segments: Iterable["Segment"] | None = None) -> None:
        """File it under its first dated segment's year, unless it is under another's already. Does not save."""
        years = [year for segment in segments or self._segments if (year := segment.year)]
        if years and self.year not in years:
            self.year = years[0]

    @property
    def starts_at(self) -> datetime | None:
        """When the file starts, if that is known to the second. For any later time in it, ask `segment_at`."""
        return self.first_segment.starts_at

    @property
    def first_date(self) -> Start:
        """The start of its first segment that has one."""
        return next((each.start for each in self._segments if each.precision != Precision.UNKNOWN), Start())

    @property
    def station_names(self) -> list[str]:
        """A name for each channel where the file starts, empty where it is not known."""
        return self.first_segment.station_names

    @property
    def every_station_name(self) -> list[str]:
        """The stations of all its segments and channels, each once."""
        return list(dict.fromkeys(name for segment in self._segments for name in segment.station_names if name))

    def link_of(self, channel: int, time_s: float = 0) -> "ChannelStation | None":
        return self.segment_at(time_s).links.get(channel)

    def zone_of(self, channel: int, time_s: float = 0) -> str:
        """The zone of a channel's clock at a time in the file: its station's, or else the collection's."""
        return self.segment_at(time_s).zone(channel).key

    def sensitivity_of(self, channel: int, time_s: float = 0) -> float | None:
        link = self.link_of(channel, time_s)
        return link.deployment.sensitivity_db if link and link.deployment else None

    def previous_id(self) -> int | None:
        return first(_next_in_series(self, True))

    def next_id(self) -> int | None:
        return first(_next_in_series(self, False))

    @property
    def assumed_zone(self) -> str:
        """The zone in which its start was read, if the file stated none."""
        return self.first_segment.assumed_zone

    @property
    def offered_starts_at(self) -> datetime | None:
        if not self.offered_start:
            return None
        offered, zone = datetime.fromisoformat(self.offered_start), self.first_segment.start_zone
        return offered.replace(tzinfo=offered.tzinfo or ZoneInfo(zone or self.collection.time_zone))

    def dated_by_start(self) -> list["Segment"]:
        """The segments that the file's start dates: its first, and any later ones that the recorder timed from that."""
        return [each for each in self._segments if not each.start_s or each.piece_offset_s is not None]

    def set_start(self, moment: datetime | None, zone: str = "", source: str = "") -> None:
        """Set the start of the file and so of its pieces, without saving. One without a zone is read in `zone`."""
        self.start_doubt = ""
        for segment in self.dated_by_start():
            segment.set_start(moment, zone)
            segment.start_source = source or segment.start_source
            if segment.starts_at:
                segment.starts_at += timedelta(seconds=segment.piece_offset_s or 0)
        self.fit_year()

    def reread_starts(self, zone: str = "") -> None:
        """Keep the clock times that were stated without a zone, and take them to be in another. Does not save."""
        for segment in self._segments:
            segment.reread_start(segment.assumed_zone, zone)
        self.fit_year()

    def save_start(self) -> None:
        Recording.objects.save_starts([self])


@prepared
def visible_recording(visitor: Visitor, pk: int) -> RecordingQuerySet:
    """The recording with its collection and storage folder, if the visitor may see it."""
    return Recording.objects.visible_to(visitor).select_related("collection", "storage").filter(pk=pk)


@prepared
def _next_in_series(recording: Recording, backwards: bool) -> models.QuerySet[Recording, int]:
    series = Recording.objects.filter(collection=recording.collection_id, deleted=False).order_by("place", "pk")
    place, pk = recording.place, recording.pk
    if backwards:
        series = series.filter(place__lte=place).exclude(place=place, pk__gte=pk).reverse()
    else:
        series = series.filter(place__gte=place).exclude(place=place, pk__lte=pk)
    return series.values_list("pk", flat=True)[:1]
