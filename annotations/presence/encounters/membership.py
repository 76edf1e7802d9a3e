"""Which encounter a call lies in."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q

from annotations.presence.models import TICK_S, Encounter
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Recording, Segment


class ClockKey(NamedTuple):
    """Names sound that shares a clock: a station's timeline in a collection, or some channels of one segment."""

    collection: int
    station: int | None
    segment: int | None = None

    @classmethod
    def of(cls, segment: Segment, channel: int) -> "ClockKey":
        station = link.station_id if (link := segment.links.get(channel)) else None
        return cls(segment.recording.collection_id, station, None if station and segment.starts_at else segment.pk)

    def time_of(self, segment: Segment, time_s: float) -> float:
        """A time in a segment's file on this clock, which runs in true seconds."""
        return clock.at(time_s) if self.segment is None and (clock := segment.clock) else time_s * segment.speed


class EncounterSpan(NamedTuple):
    start: float
    end: float
    pk: int


class EncounterFinder:
    """The stored encounters that some recordings lie in. Load the recordings `with_segments`."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        by_id = {each.pk: each for each in recordings}
        timed = [(clock, x) for each in recordings for x in each.all_segments() if (clock := x.clock)]
        near = Q(anchor__in=by_id, first_s__isnull=False)
        if timed:
            near |= Q(
                collection__in={each.collection_id for each in recordings},
                station__in={link.station_id for _, segment in timed for link in segment.links.values()},
                ends_at__gte=moment(min(clock.at(x.start_s) for clock, x in timed) - TICK_S),
                starts_at__lte=moment(max(clock.at(x.end_s) for clock, x in timed) + TICK_S),
                first_s=None,
            )
        self._spans: dict[ClockKey, list[EncounterSpan]] = defaultdict(list)
        for row in Encounter.objects.present().filter(near).defer("types", "guesses", "notes"):
            segment = None if row.is_on_timeline else by_id[row.anchor_id or 0].segment_at(row.first_call_s)
            start, end = (time * (segment.speed if segment else 1) for time in row.span)
            key = ClockKey(row.collection_id, row.station_id, segment.pk if segment else None)
            self._spans[key].append(EncounterSpan(start - TICK_S, end + TICK_S, row.pk))
        for spans in self._spans.values():
            spans.sort()

    def at(self, key: ClockKey, time: float) -> EncounterSpan | None:
        """The encounter that is under way at a time on a clock."""
        spans = self._spans[key]
        begun = bisect_right(spans, time, key=lambda span: span.start)
        return spans[begun - 1] if begun and time <= spans[begun - 1].end else None

    def holding(self, segment: Segment, channel: int, start_s: float) -> int | None:
        """The id of the encounter in which a call starts."""
        key = ClockKey.of(segment, channel)
        found = self.at(key, key.time_of(segment, start_s))
        return found.pk if found else None
