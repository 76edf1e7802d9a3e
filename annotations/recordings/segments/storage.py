"""Turning parts into rows, for many recordings in a few queries."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC

from annotations.recordings.deployments.assignment import DeploymentAssigner
from annotations.recordings.models import CLOCK_FIELDS, ChannelStation, LongTermColumns, NamedBy, Recording, Segment
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start, StartSource

_FIELDS = ["end_s", "speed", "log_pods", "log_notes", *CLOCK_FIELDS]
_ROWS_AT_ONCE = 200


class SegmentWriter:
    """Plans recordings' new segments, and then writes them together. One that keeps its place keeps its row."""

    def __init__(self) -> None:
        self._assigners: dict[int, DeploymentAssigner] = {}
        self._segments: list[Segment] = []
        self._links: list[ChannelStation] = []
        self._spare_segments: list[int] = []
        self._resized: list[int] = []
        self._spare_links: list[int] = []

    def plan(self, recording: Recording, parts: Sequence[Part]) -> list[Part]:
        """Plan some checked parts, and return them as they will be stored. It sets the recording's `year` to fit."""
        if recording.collection_id not in self._assigners:
            self._assigners[recording.collection_id] = DeploymentAssigner(recording.collection)
        old = {segment.start_s: segment for segment in recording.all_segments()}
        ends_s = [*(part.start_s for part in parts[1:]), recording.duration_s]
        planned, segments = [], []
        for part, end_s in zip(parts, ends_s, strict=True):
            former = old.pop(part.start_s, None)
            segment = copy(former) if former else Segment(recording=recording, start_s=part.start_s)
            if former and former.end_s != end_s:
                self._resized.append(former.pk)
            segment.end_s, segment.speed = end_s, part.speed
            segment.log_pods, segment.log_notes = part.log_pods, part.log_notes
            links = self._plan_links(segment, part, former)
            names = tuple(links[n].station.name if n in links else "" for n in range(1, recording.channels + 1))
            segment.links = links
            planned.append(replace(part, start=segment.start, stations=names))
            segments.append(segment)
        self._segments += segments
        self._spare_segments += [segment.pk for segment in old.values()]
        recording.fit_year(segments)
        return planned

    def _plan_links(self, segment: Segment, part: Part, former: Segment | None) -> dict[int, ChannelStation]:
        """Set a segment's start and stations, which depend on each other through the zone and the deployment."""
        recording = segment.recording
        assigner, held = self._assigners[recording.collection_id], recording.segment_at(part.start_s).links
        zones = (assigner.station(name).time_zone for name in part.stations if name)
        _set_start(segment, part.start, next(zones, ""), former)
        links = {}
        for channel, name in enumerate(part.stations, 1):
            old = held.get(channel)
            is_same = old and name and old.station_id == assigner.station(name).pk
            if old and former and not is_same:
                self._spare_links.append(old.pk)
            if name:
                named_by, present = (old.named_by, old.deployment_id) if old and is_same else (NamedBy.PERSON, None)
                links[channel] = link = assigner.link(segment, channel, name, named_by, present)
                link.pk = old.pk if old and former and is_same else None
                self._links.append(link)
        return links

    def write(self) -> None:
        ChannelStation.objects.filter(pk__in=self._spare_links).delete()
        Segment.objects.filter(pk__in=self._spare_segments).delete()
        LongTermColumns.objects.filter(link__segment__in=self._resized).delete()
        # Inserting over a row is many times quicker than `bulk_update`.
        Segment.objects.bulk_create(
            self._segments, _ROWS_AT_ONCE, update_conflicts=True, update_fields=_FIELDS, unique_fields=["id"]
        )
        ChannelStation.objects.bulk_create(
            self._links, _ROWS_AT_ONCE, update_conflicts=True, update_fields=["deployment"], unique_fields=["id"]
        )


def _set_start(segment: Segment, start: Start, zone: str, former: Segment | None) -> None:
    """Give a segment a start. One that is typed again as it stands keeps its origin."""
    if start.origin is None and former:
        stored = former.start
        is_local = start.moment and start.moment.tzinfo is None
        same_clock = not is_local or former.assumed_zone in ("", zone or segment.recording.collection.time_zone)
        if same_clock and start.isoformat() in (stored.isoformat(), stored.isoformat()[:19]):
            return
    segment.set_start(start.moment, zone)
    if start.moment is None:
        segment.precision, segment.date = start.precision, start.date
    if start.origin:
        vars(segment).update(vars(start.origin))
        segment.starts_at = start.moment and start.moment.astimezone(UTC)
    else:
        segment.start_source, segment.drift_s, segment.piece_offset_s = StartSource.TYPED, None, None
