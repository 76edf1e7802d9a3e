"""Where calls are counted: on a station's timeline within one collection, or in a segment that is on none."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.calls.models import Box
from annotations.detection.models import Run, Scan, Stage, Threshold
from annotations.detection.runs import runs_in_words
from annotations.presence.hours.sounds import PROGRESS_FIELDS, FileProgress, HeardSegment, Sound
from annotations.recordings.deployments.timeline import Timeline, TimelineFile, moment
from annotations.recordings.models import ChannelStation, Collection, Recording, Segment, Station
from annotations.recordings.segments.starts import Precision

HOUR_S = 3600
COUNTED_BY_DATE = (Precision.DAY, Precision.MONTH)
PEOPLE_ALONE = "people alone"


class CountingPlace(ABC):
    """Sound of one collection that shares a clock, on which its calls are counted."""

    station: Station | None
    collection: Collection

    @property
    def where(self) -> dict[str, Any]:
        return {"station": self.station, "collection": self.collection}

    @abstractmethod
    def hour_of(self, seconds: float) -> int:
        """The start of the hour that holds a time."""

    @abstractmethod
    def heard_segments(self, start: float, end: float) -> list[HeardSegment]:
        """Those with sound in a span, in order of time."""

    def hours(self, start: float, end: float) -> range:
        """The hours that a span touches."""
        first = self.hour_of(start)
        return range(first, max(self.hour_of(end - 1e-3), first) + 1, HOUR_S)

    def sounds(self, start: float, end: float) -> list[Sound]:
        """In order of time."""
        heard, chosen, sounds = self.heard_segments(start, end), self.threshold(), []
        by_run = _heard_by(chosen.run, heard) if chosen and chosen.run else None
        for piece, end_s, channels, progress in heard:
            scanned_s = progress.scanned_s(channels[-1]) if by_run is None else math.inf if piece in by_run else 0
            sounds.append(
                Sound(
                    piece.recording,
                    channels,
                    piece.start,
                    piece.end,
                    piece.clock,
                    cut_s=end_s if end_s < progress.duration_s else math.inf,
                    scanned_until=min(piece.clock.at(scanned_s), piece.end),
                    measured=progress.measured,
                    cutoff=chosen.cutoff if chosen else None,
                )
            )
        return sounds

    def threshold(self) -> Threshold | None:
        """The run and the score that an expert has chosen for the collection."""
        return Threshold.objects.filter(collection=self.collection).select_related("run").first()


@dataclass(frozen=True)
class StationInCollection(CountingPlace):
    """A station's timeline, whose clock is in seconds since 1970."""

    station: Station
    collection: Collection

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.station.time_zone or self.collection.time_zone)

    def hour_of(self, seconds: float) -> int:
        """The start of the hour on the station's clock, which in some zones is not a whole hour of UTC."""
        local = moment(seconds // 1, self.zone)
        return int(seconds // 1) - 60 * local.minute - local.second

    @property
    def channels(self) -> QuerySet[ChannelStation]:
        """Those that count in presence, by the hour or only by their date."""
        return dated_channels().filter(recording__collection=self.collection, station=self.station)

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.collection.recordings.all(), station=self.station.pk)

    def heard_segments(self, start: float, end: float) -> list[HeardSegment]:
        pieces, found = self.timeline.between(start, end), dict[tuple[int, float], HeardSegment]()
        wanted = {(piece.recording, piece.start_s): piece for piece in pieces}
        links = ChannelStation.objects.filter(station=self.station, recording__in={x.recording for x in pieces})
        fields = ("recording", "segment__start_s", "segment__end_s", "channel")
        rows = links.order_by("channel").values_list(*fields, *(f"recording__{name}" for name in PROGRESS_FIELDS))
        for pk, start_s, end_s, channel, *progress in rows:
            if piece := wanted.get((pk, start_s)):
                heard = found.setdefault((pk, start_s), HeardSegment(piece, end_s, [], FileProgress(*progress)))
                heard.channels.append(channel)
        return [found[key] for key in wanted if key in found]

    def detectors(self, links: QuerySet[ChannelStation]) -> list[Run | None]:
        """The runs that count here and have listened to some of these channels. None is Orchive's own detector."""
        chosen, recordings = self.threshold(), links.values("recording")
        begun = Q(stage__in=[Stage.TYPING, Stage.DONE]) | Q(channel__gt=1) | Q(done_s__gt=0)
        heard: list[Run | None] = [None] * Scan.objects.filter(begun, recording__in=recordings, obsolete=False).exists()
        for run in Run.objects.on(Recording.objects.filter(pk__in=recordings)).order_by("name"):
            boxed = Box.objects.present().filter(
                source=run.source, recording=OuterRef("recording"), channel=OuterRef("channel")
            )
            covered = run.coverage.filter(recording=OuterRef("recording"))
            if links.filter(Q(Exists(covered), channel=1) | Q(Exists(boxed))).exists():
                heard.append(run)
        return [run for run in heard if not chosen or run == chosen.run]

    def channels_between(self, start: float, end: float) -> QuerySet[ChannelStation]:
        """Those of the segments that have sound in a span."""
        running = [piece.recording for piece in self.timeline.between(start, start)]
        starting = Q(segment__starts_at__gte=moment(start), segment__starts_at__lt=moment(end))
        dated = Q(segment__date__gte=moment(start, self.zone).date(), segment__date__lt=moment(end, self.zone).date())
        return self.channels.filter(starting | dated | Q(recording__in=running))


@dataclass(frozen=True)
class SegmentOffTimeline(CountingPlace):
    """The channels at one station, or at none, of a segment that lacks a time or a station.

    Nothing joins it to other sound, so its clock is its file's own seconds.
    """

    segment: Segment
    station: Station | None
    collection: Collection

    @classmethod
    def all_in(cls, segment: Segment) -> list[Self]:
        """One for each of a segment's stations, if it is off the timeline."""
        recording = segment.recording
        if not is_off_timeline(segment, bool(segment.links), recording.start_doubt):
            return []
        stations: list[Station | None] = [*dict.fromkeys(link.station for _, link in sorted(segment.links.items()))]
        return [cls(segment, station, recording.collection) for station in stations or [None]]

    @property
    def channels(self) -> list[int]:
        at = {channel: link.station for channel, link in self.segment.links.items()}
        return [each for each in range(1, self.segment.recording.channels + 1) if at.get(each) == self.station]

    @property
    def all_hours(self) -> range:
        return self.hours(self.segment.start_s, self.segment.end_s)

    @property
    def period(self) -> str:
        """The day or the month in which it counts for its station's presence, if it does."""
        counts = self.station and self.segment.precision in COUNTED_BY_DATE
        return self.segment.start.iso_date if counts else ""

    def hour_of(self, seconds: float) -> int:
        first = int(self.segment.start_s)
        return first + int(seconds - first) // HOUR_S * HOUR_S

    def heard_segments(self, start: float, end: float) -> list[HeardSegment]:
        segment, channels = self.segment, self.channels
        if not (channels and start < segment.end_s and segment.start_s < end):
            return []
        piece = TimelineFile(segment.recording_id, channels[0], segment.start_s, segment.end_s, segment.start_s)
        rows = Recording.objects.filter(pk=segment.recording_id, deleted=False).values_list(*PROGRESS_FIELDS)
        return [HeardSegment(piece, segment.end_s, channels, FileProgress(*row)) for row in rows]


def is_off_timeline(segment: Segment, has_station: bool, start_doubt: str) -> bool:
    """Whether a segment's calls are counted by themselves, for want of a time or a station.

    A recorder's file that only lacks its station, or whose clock is in doubt, is not: it waits to join its series.
    """
    if segment.starts_at is None:
        return bool(segment.date) or not start_doubt
    is_set_by_a_person = segment.drift_s is None
    return is_set_by_a_person and not has_station


def detected_by(heard: Iterable[tuple[StationInCollection, QuerySet[ChannelStation]]]) -> str:
    """In words, whose proposals count on some places' channels."""
    phrases = []
    for place, links in heard:
        if runs := place.detectors(links):
            chosen = place.threshold()
            phrases.append(runs_in_words(runs, chosen.score if chosen else DEFAULT_THRESHOLD))
    return "; ".join(dict.fromkeys(phrases)) or PEOPLE_ALONE


def _heard_by(run: Run, heard: list[HeardSegment]) -> set[TimelineFile]:
    """The segments in which a run has been through one of their channels.

    A table with no channels is about the first, so any other counts only where the run has a box on it.
    """
    covering = run.coverage.filter(recording__in={each.piece.recording for each in heard}, whole=True)
    covered = set(covering.values_list("recording", flat=True))
    further = {each.piece.recording for each in heard if 1 not in each.channels} & covered
    boxes = Box.objects.present().filter(recording__in=further, source=run.source)
    through = {(pk, 1) for pk in covered} | set(boxes.values_list("recording", "channel").distinct())
    return {x.piece for x in heard if any((x.piece.recording, channel) in through for channel in x.channels)}


def places_in(collections: QuerySet[Collection]) -> list[StationInCollection]:
    """Those with dated sound, by station."""
    places = [
        StationInCollection(station, collection)
        for collection in collections.filter(clips_of=None)
        for station in Station.objects.filter(
            Exists(dated_channels().filter(recording__collection=collection, station=OuterRef("pk")))
        )
    ]
    return sorted(places, key=lambda place: place.station.name)


def dated_channels() -> QuerySet[ChannelStation]:
    """The archive's channels that have a station, and a time, a day or a month."""
    here = ChannelStation.objects.filter(recording__collection__clips_of=None, recording__deleted=False)
    return here.filter(segment__precision__in=[Precision.SECOND, *COUNTED_BY_DATE])
