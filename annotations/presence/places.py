"""A station within one collection, which is the unit that a person may or may not see, and its sound."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, QuerySet

from annotations.calls.models import Box
from annotations.detection.models import Run, Stage, Threshold
from annotations.recordings.models import ChannelStation, Collection, Station
from annotations.recordings.timeline import Timeline

HOUR_S = 3600


@dataclass(frozen=True)
class Sound:
    """One recording's channels at a station."""

    recording: int
    channels: list[int]
    start: float
    end: float
    scanned_s: float
    threshold: Threshold | None = None
    """The one run that counts here, if an expert has chosen one."""


@dataclass(frozen=True)
class Place:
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
        local = datetime.fromtimestamp(seconds // 1, self.zone)
        return int(seconds // 1) - 60 * local.minute - local.second

    def hours(self, start: float, end: float) -> range:
        """The hours that a span touches."""
        first = self.hour_of(start)
        return range(first, max(self.hour_of(end - 1e-3), first) + 1, HOUR_S)

    @property
    def channels(self) -> QuerySet[ChannelStation]:
        return _dated(self.collection).filter(station=self.station)

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.collection.recordings.all(), station=self.station.pk)

    def sounds(self, start: float, end: float) -> list[Sound]:
        """In order of time."""
        pieces = self.timeline.between(start, end)
        links = ChannelStation.objects.filter(station=self.station, recording__in=[x.recording for x in pieces])
        of_scan = (f"recording__scan__{name}" for name in ("stage", "channel", "done_s"))
        channels, scans = defaultdict(list), {}
        for pk, channel, *scan in links.order_by("channel").values_list("recording", "channel", *of_scan):
            channels[pk].append(channel)
            scans[pk] = scan
        sounds, chosen = [], Threshold.objects.filter(collection=self.collection).select_related("run").first()
        by_run = _heard_by(chosen.run, channels) if chosen and chosen.run else None
        for pk, _, first, last in pieces:
            if here := channels[pk]:
                stage, at_channel, done_s = scans[pk]
                finished = stage in (Stage.TYPING, Stage.DONE) or (at_channel or 0) > here[-1]
                scanned_s = last - first if finished else done_s if at_channel == here[-1] else 0
                scanned_s = scanned_s if by_run is None else (last - first) * (pk in by_run)
                sounds.append(Sound(pk, here, first, last, scanned_s, chosen))
        return sounds


def _heard_by(run: Run, channels: dict[int, list[int]]) -> set[int]:
    """The recordings in which a run has been through one of these channels.

    A table with no channels is about the first, so any other counts only where the run has a box on it.
    """
    covered = set(run.coverage.filter(recording__in=list(channels), whole=True).values_list("recording", flat=True))
    further = [pk for pk in covered if 1 not in channels[pk]]
    boxed = Box.objects.present().filter(recording__in=further, source=run.source).values_list("recording", "channel")
    return covered.difference(further) | {pk for pk, channel in boxed.distinct() if channel in channels[pk]}


def places_in(collections: QuerySet[Collection]) -> list[Place]:
    """Those with dated sound, by station."""
    places = [
        Place(station, collection)
        for collection in collections.filter(clips_of=None)
        for station in Station.objects.filter(Exists(_dated(collection).filter(station=OuterRef("pk"))))
    ]
    return sorted(places, key=lambda place: place.station.name)


def _dated(collection: Collection) -> QuerySet[ChannelStation]:
    here = ChannelStation.objects.filter(recording__collection=collection, recording__deleted=False)
    return here.filter(recording__starts_at__isnull=False)
