"""A station within one collection, which is the unit that a person may or may not see, and its sound."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.calls.models import Box, Cutoff
from annotations.detection.models import Run, Scan, Stage, Threshold
from annotations.detection.runs import runs_in_words
from annotations.recordings.deployments.timeline import Timeline, moment
from annotations.recordings.models import ChannelStation, Collection, Recording, Station

HOUR_S = 3600
PEOPLE_ALONE = "people alone"


@dataclass(frozen=True)
class Sound:
    """One recording's channels at a station."""

    recording: int
    channels: list[int]
    start: float
    end: float
    scanned_s: float
    measured: bool
    """Whether it is known which of its sound is usable."""
    cutoff: Cutoff | None = None
    """The one run that counts here, if an expert has chosen one."""


@dataclass(frozen=True)
class StationInCollection:
    station: Station
    collection: Collection

    @property
    def where(self) -> dict[str, Any]:
        return {"station": self.station, "collection": self.collection}

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.station.time_zone or self.collection.time_zone)

    def hour_of(self, seconds: float) -> int:
        """The start of the hour on the station's clock, which in some zones is not a whole hour of UTC."""
        local = moment(seconds // 1, self.zone)
        return int(seconds // 1) - 60 * local.minute - local.second

    def hours(self, start: float, end: float) -> range:
        """The hours that a span touches."""
        first = self.hour_of(start)
        return range(first, max(self.hour_of(end - 1e-3), first) + 1, HOUR_S)

    @property
    def channels(self) -> QuerySet[ChannelStation]:
        return dated_channels().filter(recording__collection=self.collection, station=self.station)

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.collection.recordings.all(), station=self.station.pk)

    def sounds(self, start: float, end: float) -> list[Sound]:
        """In order of time."""
        pieces = self.timeline.between(start, end)
        links = ChannelStation.objects.filter(station=self.station, recording__in=[x.recording for x in pieces])
        of_file = ("recording__usable_measured", "recording__frames")
        of_scan = (f"recording__scan__{name}" for name in ("frames", "obsolete", "stage", "channel", "done_s"))
        channels, facts = defaultdict(list), {}
        rows = links.order_by("channel").values_list("recording", "channel", *of_file, *of_scan)
        for pk, channel, *known in rows:
            channels[pk].append(channel)
            facts[pk] = known
        sounds, chosen = [], self.threshold()
        by_run = _heard_by(chosen.run, channels) if chosen and chosen.run else None
        for pk, _, first, last in pieces:
            if here := channels[pk]:
                measured, frames, scanned_frames, obsolete, stage, at_channel, done_s = facts[pk]
                obsolete = obsolete or scanned_frames not in (None, 0, frames)
                finished = stage in (Stage.TYPING, Stage.DONE) or (at_channel or 0) > here[-1]
                scanned_s = 0 if obsolete else last - first if finished else done_s if at_channel == here[-1] else 0
                scanned_s = scanned_s if by_run is None else (last - first) * (pk in by_run)
                sounds.append(Sound(pk, here, first, last, scanned_s, measured, chosen.cutoff if chosen else None))
        return sounds

    def threshold(self) -> Threshold | None:
        """The run and the score that an expert has chosen for the collection."""
        return Threshold.objects.filter(collection=self.collection).select_related("run").first()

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
        """Those of the files that have sound in a span."""
        running = [piece.recording for piece in self.timeline.between(start, start)]
        starting = Q(recording__starts_at__gte=moment(start), recording__starts_at__lt=moment(end))
        return self.channels.filter(starting | Q(recording__in=running))


def detected_by(heard: Iterable[tuple[StationInCollection, QuerySet[ChannelStation]]]) -> str:
    """In words, whose proposals count on some places' channels."""
    phrases = []
    for place, links in heard:
        if runs := place.detectors(links):
            chosen = place.threshold()
            phrases.append(runs_in_words(runs, chosen.score if chosen else DEFAULT_THRESHOLD))
    return "; ".join(dict.fromkeys(phrases)) or PEOPLE_ALONE


def _heard_by(run: Run, channels: dict[int, list[int]]) -> set[int]:
    """The recordings in which a run has been through one of these channels.

    A table with no channels is about the first, so any other counts only where the run has a box on it.
    """
    covered = set(run.coverage.filter(recording__in=list(channels), whole=True).values_list("recording", flat=True))
    further = [pk for pk in covered if 1 not in channels[pk]]
    boxed = Box.objects.present().filter(recording__in=further, source=run.source).values_list("recording", "channel")
    return covered.difference(further) | {pk for pk, channel in boxed.distinct() if channel in channels[pk]}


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
    """The archive's channels that have both a station and a time."""
    here = ChannelStation.objects.filter(recording__collection__clips_of=None, recording__deleted=False)
    return here.filter(recording__starts_at__isnull=False)
