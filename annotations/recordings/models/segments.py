"""The unbroken stretches of time in a file. Whatever needs a clock time, a date or a station asks one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Self
from uuid import uuid4
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Cast, Coalesce, Left, Substr

from annotations.core.prepared import prepared
from annotations.people.models import User, Visitor
from annotations.recordings.models.collections import Collection
from annotations.recordings.models.deployments import Deployment, Station
from annotations.recordings.models.recordings import Recording, stations_prefetch
from annotations.recordings.segments.starts import FileClock, Precision, Start, StartOrigin, StartSource
from annotations.vocabulary.pods import read_pods

LONG_SEGMENT_S = 120
_ORIGIN = [each.name for each in fields(StartOrigin)]


def holds(time_s: Any, path: str = "") -> Q:
    """The condition that a segment holds a time in its file, which may be an expression. `path` leads to the segment.

    The first and the last also hold whatever lies outside the file.
    """
    begun = Q((f"{path}start_s__lte", time_s)) | Q((f"{path}start_s", 0))
    return begun & (Q((f"{path}end_s__gt", time_s)) | Q((f"{path}end_s__gte", F(f"{path}recording__duration_s"))))


def _bounds(first: date | None, last: date | None) -> tuple[date, date]:
    """The first of some days, and the day after them."""
    return max(first or date.min, date(1800, 1, 1)), min(last or date.max, date(2200, 1, 1)) + timedelta(1)


def dated_within(first: date | None, last: date | None) -> Q:
    """The condition that all the days which a row's `date` and `precision` allow lie from one day to another."""
    first, following = _bounds(first, last)
    return Q(date__gte=first) & (
        Q(precision__in=[Precision.SECOND, Precision.DAY], date__lt=following)
        | Q(precision=Precision.MONTH, date__lt=following.replace(day=1))
        | Q(precision=Precision.YEAR, date__lt=following.replace(month=1, day=1))
    )


class SegmentQuerySet(models.QuerySet["Segment"]):
    def visible_to(self, visitor: Visitor | None) -> Self:
        return self.filter(recording__in=Recording.objects.visible_to(visitor))

    def timed(self) -> Self:
        """Those whose start is known to the second."""
        return self.filter(starts_at__isnull=False)

    def undated(self) -> Self:
        return self.filter(precision=Precision.UNKNOWN)

    def holding(self, recording: Any, time_s: Any) -> Self:
        """The one that holds a time in a recording. Both may be expressions, such as `OuterRef("start_s")`."""
        return self.filter(holds(time_s), recording=recording)

    def within_days(self, first: date | None, last: date | None, collections: Iterable[Collection]) -> Self:
        """Those that surely start on these days, on the calendars of their `collections`.

        One that is known only to its month or year must lie wholly within them.
        """
        first, following = _bounds(first, last)
        within = dated_within(first, last)
        zones = {collection.zone for collection in collections}
        for zone in zones:
            start, end = (datetime.combine(day, time(), zone) for day in (first, following))
            there = Q(recording__collection__time_zone=zone.key) if len(zones) > 1 else Q()
            within |= there & Q(starts_at__gte=start, starts_at__lt=end)
        return self.filter(within)


class Segment(models.Model):
    """One unbroken stretch of time in a file. A recording's segments tile it, and an ordinary one has just one.

    `speed` is how many times too fast the file plays: real seconds are file seconds times it, and real frequencies
    are the file's divided by it. Only a start that is known to the second has `starts_at`, so no query can take a date
    for a time. Change segments through `annotations.recordings.segments.edits`.
    """

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="segments", db_index=False)
    start_s = models.FloatField(default=0)
    end_s = models.FloatField()
    speed = models.FloatField(default=1)
    precision = models.CharField(max_length=6, choices=Precision.choices, blank=True)
    starts_at = models.DateTimeField(null=True, blank=True)
    date = models.DateField(null=True, blank=True, help_text="Where only the day, month or year is known: its first.")
    start_is_local = models.BooleanField(default=False, help_text="It was stated without a time zone.")
    start_zone = models.CharField(max_length=64, blank=True, help_text="For a local start, if not the collection's.")
    start_source = models.CharField(max_length=10, choices=StartSource.choices, default=StartSource.FILE)
    drift_s = models.FloatField(
        null=True, default=0, help_text="Added to its start for clock drift. Null if a person set it."
    )
    piece_offset_s = models.FloatField(
        null=True, blank=True, help_text="For a later piece that the file itself times: how long after its start."
    )
    log_pods = models.TextField(blank=True, help_text="As the log has them. They are no expert's verdict.")
    log_notes = models.TextField(blank=True)

    objects = SegmentQuerySet.as_manager()

    class Meta:
        ordering = ["recording_id", "start_s"]
        indexes = [
            models.Index(fields=["starts_at"]),
            models.Index(fields=["starts_at", "end_s"], condition=Q(end_s__gt=LONG_SEGMENT_S), name="long_segments"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["recording", "start_s"], name="one_segment_per_start"),
            models.CheckConstraint(
                name="start_fits_precision",
                condition=Q(precision="second", starts_at__isnull=False, date=None)
                | Q(precision__in=["day", "month", "year"], starts_at=None, date__isnull=False)
                | Q(precision="", starts_at=None, date=None),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.recording} from {self.start_s:g} s"

    @property
    def length_s(self) -> float:
        """How long it really lasted."""
        return (self.end_s - self.start_s) * self.speed

    @property
    def logged_pods(self) -> tuple[str, ...]:
        """The pods that the log names for sure."""
        return read_pods(self.log_pods) or ()

    @cached_property
    def links(self) -> dict[int, "ChannelStation"]:
        """Its stations by channel. Load those of a list's recordings with `segments_prefetch`."""
        if "stations" not in getattr(self, "_prefetched_objects_cache", ()):
            # Those of its recording's other segments are wanted next, if they are loaded.
            others = vars(self.recording).get("_segments", ()) if Segment.recording.is_cached(self) else ()
            models.prefetch_related_objects([self, *others], stations_prefetch("stations"))
        return {link.channel: link for link in self.stations.all()}

    @property
    def station_names(self) -> list[str]:
        """A name for each channel, empty where it is not known."""
        named = {channel: link.station.name for channel, link in self.links.items()}
        return [named.get(channel, "") for channel in range(1, self.recording.channels + 1)]

    def zone(self, channel: int = 1) -> ZoneInfo:
        """The zone of a channel's clock: its station's, or else the collection's."""
        link = self.links.get(channel)
        return ZoneInfo((link and link.station.time_zone) or self.recording.collection.time_zone)

    def moment_at(self, time_s: float) -> datetime | None:
        """The clock at a time in the file, if it is known."""
        return self.starts_at and self.starts_at + timedelta(seconds=(time_s - self.start_s) * self.speed)

    def start_at(self, time_s: float, channel: int = 1) -> Start:
        """When a time in the file was on its station's clock, as exactly as that is known."""
        if moment := self.moment_at(time_s):
            return Start.at(moment.astimezone(self.zone(channel)))
        return Start.on(self.date, self.precision) if self.date else Start()

    @property
    def start(self) -> Start:
        origin = StartOrigin(*(getattr(self, name) for name in _ORIGIN))
        return replace(self.start_at(self.start_s), origin=origin)

    @property
    def clock(self) -> FileClock | None:
        """Its place on the clock, if its start is known to the second."""
        return FileClock(self.starts_at.timestamp(), self.start_s, self.speed) if self.starts_at else None

    @property
    def assumed_zone(self) -> str:
        """The zone in which its start was read, if none was stated."""
        return (self.start_zone or self.recording.collection.time_zone) if self.start_is_local else ""

    @property
    def stated_start(self) -> datetime | None:
        """Its start before any correction for drift."""
        return self.starts_at and self.starts_at - timedelta(seconds=self.drift_s or 0)

    @property
    def year(self) -> int | None:
        """In its collection's zone."""
        day = self.starts_at.astimezone(self.recording.collection.zone) if self.starts_at else self.date
        return day.year if day else None

    def follows_zone(self, station_zone: str) -> bool:
        """Whether its start was read in this zone of its station's, or the collection's, for want of a better one."""
        return self.start_is_local and self.start_source != StartSource.PERSON and self.start_zone in ("", station_zone)

    def stated_start_at(self, station: Station) -> datetime | None:
        """What its stated start would be, were it from this station."""
        start = self.stated_start
        if start and station.time_zone and self.follows_zone(""):
            return start.astimezone(self.recording.collection.zone).replace(tzinfo=ZoneInfo(station.time_zone))
        return start

    def set_start(self, moment: datetime | None, zone: str = "") -> None:
        """Set the start, without saving. A time without a zone is read in `zone`, or else in the collection's."""
        self.precision = Precision.SECOND if moment else Precision.UNKNOWN
        self.date, self.drift_s = None, 0
        self.start_is_local = moment is not None and moment.tzinfo is None
        self.start_zone = zone if self.start_is_local and zone != self.recording.collection.time_zone else ""
        self.starts_at = moment and moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.assumed_zone)).astimezone(UTC)

    def reread_start(self, former_zone: str, zone: str = "") -> None:
        """Keep a local start's clock time, and take it to be in another zone. Does not save."""
        if self.stated_start and self.start_is_local:
            drifts = self.drift_s is not None
            self.set_start(self.stated_start.astimezone(ZoneInfo(former_zone)).replace(tzinfo=None), zone)
            self.drift_s = 0 if drifts else None


class NamedBy(models.TextChoices):
    PERSON = "person", "a person, whom no rule overrides"
    RULE = "rule", "its deployment's rule"
    COLLECTION = "collection", "its collection's setting"


class ChannelStationQuerySet(models.QuerySet["ChannelStation"]):
    def holding(self, recording: Any, channel: Any, time_s: Any) -> Self:
        """The one for a channel at a time in a recording. All three may be expressions."""
        return self.filter(holds(time_s, "segment__"), recording=recording, channel=channel)


class ChannelStation(models.Model):
    """The hydrophone that one channel of a segment comes from."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="stations", db_index=False)
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="stations")
    channel = models.PositiveSmallIntegerField()
    station = models.ForeignKey(Station, models.PROTECT, related_name="channels")
    deployment = models.ForeignKey(Deployment, models.SET_NULL, null=True, blank=True, related_name="channels")
    named_by = models.CharField(max_length=10, choices=NamedBy.choices, default=NamedBy.PERSON, db_default="person")

    objects = ChannelStationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["segment", "channel"], name="one_station_per_segment_channel")]
        # Without these, SQLite may read all of a station's links for each segment or call that it asks about.
        indexes = [models.Index(fields=["segment", "station"]), models.Index(fields=["recording", "channel"])]

    def __str__(self) -> str:
        return f"{self.segment}, channel {self.channel}"


class SegmentChange(models.Model):
    """One change to a recording's segments, with all of them before and after it."""

    class Action(models.TextChoices):
        CUT = "cut"
        JOIN = "join"
        FILL = "fill"
        REPLACE = "replace"
        UNDO = "undo"

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="segment_changes")
    version = models.PositiveIntegerField(help_text="The recording's `segments_version` after it.")
    change_id = models.UUIDField(default=uuid4, unique=True)
    action = models.CharField(max_length=10, choices=Action.choices)
    editor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    source = models.CharField(max_length=100, blank=True, db_index=True, help_text="Such as the import that made it.")
    made_at = models.DateTimeField(auto_now_add=True)
    undoes = models.UUIDField(null=True, blank=True)
    before = models.JSONField()
    after = models.JSONField()
    former_year = models.PositiveSmallIntegerField(null=True, blank=True, help_text="The recording's, before it.")

    def __str__(self) -> str:
        return f"{self.action} in {self.recording}"


def load_stations(recordings: Sequence[Recording]) -> None:
    """Read some recordings' segments and their stations in two queries, for `all_segments` and `links`."""
    by_id = {recording.pk: recording for recording in recordings}
    segments, links = defaultdict(list), defaultdict[int, dict[int, ChannelStation]](dict)
    for link in _links_of(list(by_id)):
        links[link.segment_id][link.channel] = link
    for segment in _segments_of(list(by_id)):
        segment.recording, segment.links = by_id[segment.recording_id], links[segment.pk]
        segments[segment.recording_id].append(segment)
    for recording in recordings:
        recording._segments = segments[recording.pk]


@prepared
def _segments_of(recordings: list[int]) -> SegmentQuerySet:
    return Segment.objects.filter(recording__in=recordings)


@prepared
def _links_of(recordings: list[int]) -> models.QuerySet[ChannelStation]:
    return ChannelStation.objects.filter(recording__in=recordings).select_related("station")


def filed_apart(recordings: list[int] | None = None) -> list[Segment]:
    """The segments of another year than their recording is filed under, as on a tape that ran into January."""
    return [each for each in _maybe_filed_apart(recordings) if each.year != each.recording.year]


@prepared
def _maybe_filed_apart(recordings: list[int] | None) -> SegmentQuerySet:
    # Dates are compared as text, since SQLite is slow to take them apart. Near New Year the zone decides.
    day = Coalesce(Cast("date", models.TextField()), Cast("starts_at", models.TextField()))
    cut = Recording.objects.filter(Q() if recordings is None else Q(pk__in=recordings), segments_version__gt=0)
    dated = Segment.objects.filter(recording__in=cut).exclude(precision="")
    dated = dated.alias(rough_year=Cast(Left(day, 4), models.IntegerField()), month_day=Substr(day, 6, 5))
    near_new_year = Q(month_day__in=["12-31", "01-01"], starts_at__isnull=False)
    return dated.filter(near_new_year | ~Q(recording__year=F("rough_year"))).select_related("recording__collection")
