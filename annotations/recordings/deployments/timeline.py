"""A station's files on one clock: which holds a moment, which follows another, and where the gaps are."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple, Self

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value

from annotations.core.prepared import prepared
from annotations.core.spans import Span, merged
from annotations.recordings.models import LONG_SEGMENT_S, ChannelStation, Recording, Segment, SegmentQuerySet
from annotations.recordings.segments.starts import FASTEST, FileClock

SEAM_S = 1.0
"""The widest gap or overlap at which one file still follows another, since names round to the second."""
# Files that began before a moment and are looked at to see if they reach it. More than one, since files can overlap.
_EARLIER_FILES = 16
LONGEST_FILE = timedelta(days=7)
"""How far back the file before another is looked for."""
PLACE_FIELDS = ("starts_at", "start_s", "end_s", "speed")


class TimelineFile(NamedTuple):
    """One channel of one segment of a file. Its `start` and `end` are in seconds since 1970."""

    recording: int
    channel: int
    start: float
    end: float
    start_s: float = 0
    """Where it begins in its file."""
    speed: float = 1

    @classmethod
    def of(cls, recording: int, channel: int, starts_at: datetime, start_s: float, end_s: float, speed: float) -> Self:
        """From a recording's id, a channel and a segment's `PLACE_FIELDS`."""
        start = starts_at.timestamp()
        return cls(recording, channel, start, start + (end_s - start_s) * speed, start_s, speed)

    @property
    def clock(self) -> FileClock:
        return FileClock(self.start, self.start_s, self.speed)


def pieces_of(links: QuerySet[ChannelStation], *more: str) -> Iterator[tuple[TimelineFile, list[Any]]]:
    """Where each of some links lies on the clock, if it does, with the values of `more` of its fields."""
    place = [f"segment__{name}" for name in PLACE_FIELDS]
    for row in links.filter(segment__starts_at__isnull=False).values_list("recording", "channel", *place, *more):
        yield TimelineFile.of(*row[:6]), list(row[6:])


def moment(seconds: float, zone: tzinfo = UTC) -> datetime:
    """The time so many seconds after 1970 began. `datetime.fromtimestamp` fails on Windows for earlier ones.

    >>> moment(-86_400).isoformat()
    '1969-12-31T00:00:00+00:00'
    """
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(zone)


class Timeline:
    """The timed segments of `recordings` at a `station=` or of a `deployment=`, each by its first channel there."""

    def __init__(self, recordings: QuerySet[Recording] | None = None, **where: int) -> None:
        links = ChannelStation.objects.filter(segment=OuterRef("pk"), **where).order_by("channel")
        present = (Recording.objects.all() if recordings is None else recordings).filter(deleted=False)
        timed = Segment.objects.timed().filter(Exists(present.filter(pk=OuterRef("recording"))))
        heard = timed.annotate(heard_on=Subquery(links.values("channel")[:1]))
        self._files = heard.filter(heard_on__isnull=False).order_by("starts_at", "recording_id")

    @classmethod
    def through(cls, segment: Segment, channel: int, visible: QuerySet[Recording]) -> "Timeline":
        """The timeline of a channel's station or, if it has none, of the collection's files that are like this one."""
        if link := segment.links.get(channel):
            return cls(visible, station=link.station_id)
        timeline = cls()
        alike = SoundSource.of(segment, channel).segments().timed()
        timeline._files = alike.annotate(heard_on=Value(channel)).order_by("starts_at", "recording_id")
        return timeline

    def all(self) -> list[TimelineFile]:
        return _pieces(self._files)

    def between(self, start: float, end: float) -> list[TimelineFile]:
        inside = _pieces(self._files.filter(starts_at__gt=moment(start), starts_at__lt=moment(end)))
        return [piece for piece in self._begun_by(start)[::-1] if piece.end > start] + inside

    def at(self, time: float) -> TimelineFile | None:
        """The file that holds a moment, or that begins a seam's width after it."""
        if holding := [piece for piece in self._begun_by(time) if piece.end > time]:
            return holding[0]
        later = self.after(time)
        return later if later and later.start - time <= SEAM_S else None

    def before(self, time: float) -> TimelineFile | None:
        return max(self._begun_by(time), key=lambda piece: piece.end, default=None)

    def after(self, time: float) -> TimelineFile | None:
        return next(iter(_pieces(self._files.filter(starts_at__gt=moment(time))[:1])), None)

    def bounds(self) -> tuple[float, float] | None:
        first, last = _pieces(self._files[:1]), _pieces(self._files.reverse()[:_EARLIER_FILES])
        return (first[0].start, max(piece.end for piece in last)) if first else None

    def _begun_by(self, time: float) -> list[TimelineFile]:
        return _pieces(self._files.filter(starts_at__lte=moment(time)).reverse()[:_EARLIER_FILES])


def _pieces(segments: QuerySet[Segment]) -> list[TimelineFile]:
    return [TimelineFile.of(*row) for row in segments.values_list("recording", "heard_on", *PLACE_FIELDS)]


def following(recording: Recording, channel: int) -> Recording | None:
    """The file that goes on where this one ends. It is of the same collection, so whoever hears one may hear both."""
    last, seam = recording.all_segments()[-1], timedelta(seconds=SEAM_S)
    if (end := last.moment_at(recording.duration_s)) is None:
        return None
    later = _starting_within(SoundSource.of(last, channel), last, end - seam, end + seam)
    best = min(later, key=lambda each: (abs((each.starts_at or end) - end), each.recording_id), default=None)
    return best.recording if best else None


def preceding(recording: Recording, channel: int) -> Recording | None:
    """The file that this one follows."""
    if (start := recording.starts_at) is None:
        return None
    for each in _last_begun(SoundSource.of(recording.first_segment, channel), start - LONGEST_FILE, start):
        gap_s = (start - (each.starts_at or start)).total_seconds() - each.length_s
        if abs(gap_s) <= SEAM_S and following(each.recording, channel) == recording:
            return each.recording
    return None


def reach_s(recording: Recording, channel: int) -> float:
    """How far from a recording's start its sound goes, with that of the file that follows."""
    after = following(recording, channel)
    return recording.duration_s + (after.duration_s if after else 0)


def stream_order(recording: Recording) -> tuple[object, ...]:
    """A key that sorts the files of each source together, in order of time. It needs their segments loaded."""
    start = recording.starts_at.timestamp() if recording.starts_at else math.inf
    return recording.storage_id, _source_of(recording.first_segment), start, recording.pk


def adjoins(former: Recording, latter: Recording) -> bool:
    """Whether a file goes on where another ends, on every channel. `following` also weighs any rivals."""
    last, first = former.all_segments()[-1], latter.first_segment
    end = last.moment_at(former.duration_s)
    if not (end and last.starts_at and first.starts_at) or _source_of(last) != _source_of(first):
        return False
    return first.starts_at > last.starts_at and abs((first.starts_at - end).total_seconds()) <= SEAM_S


def _source_of(segment: Segment) -> list[tuple[float, ...]]:
    """Each channel's `SoundSource` and the speed, in a form that can be sorted."""
    sources = (SoundSource.of(segment, channel) for channel in range(1, segment.recording.channels + 1))
    return [(each.collection_id, each.rate, each.station_id or 0, segment.speed) for each in sources]


def ending_at(recordings: Sequence[int]) -> dict[int, list[int]]:
    """For each of some recordings, the files of any collection that end about where it starts, if there are any."""
    dated = Segment.objects.timed().filter(recording__in=recordings, start_s=0).values_list("recording", "starts_at")
    starts = {pk: start.timestamp() for pk, start in dated if start}
    earlier = []
    for first, last in _windows(starts.values()):
        # Only a long segment reaches further back, and those have an index of their own.
        near = first - FASTEST * LONG_SEGMENT_S
        earlier += _timed_pieces(starts_at__range=(moment(near), moment(last)))
        far = (moment(first) - LONGEST_FILE, moment(near))
        long = Segment.objects.filter(end_s__gt=LONG_SEGMENT_S, starts_at__range=far)
        earlier += _timed_pieces(long.filter(Q(starts_at__gte=moment(first - 3600)) | Q(end_s__gte=3590 / F("speed"))))
    return _matches(starts, ((piece.end, piece.recording) for piece in earlier))


def starting_after(recordings: Sequence[int]) -> dict[int, list[int]]:
    """For each of some recordings, the files of any collection that start about where it ends, if there are any."""
    last = _timed_pieces(recording__in=recordings, end_s__gte=F("recording__duration_s"))
    ends = {piece.recording: piece.end for piece in last}
    later = (_timed_pieces(start_s=0, starts_at__range=tuple(map(moment, x))) for x in _windows(ends.values()))
    return _matches(ends, ((piece.start, piece.recording) for pieces in later for piece in pieces))


def _timed_pieces(segments: SegmentQuerySet | None = None, **where: Any) -> list[TimelineFile]:
    timed = (Segment.objects.all() if segments is None else segments).timed()
    return _pieces(timed.filter(**where).annotate(heard_on=Value(1)).order_by())


def _windows(times: Iterable[float]) -> list[Span]:
    """A few spans that hold every seam at some times."""
    return merged(((time - 2 * SEAM_S, time + 2 * SEAM_S) for time in times), 3600)


def _matches(times: dict[int, float], others: Iterable[tuple[float, int]]) -> dict[int, list[int]]:
    """For each recording's time, the other recordings whose time is within two seams of it."""
    ordered, found = sorted(others), {}
    for pk, time in times.items():
        near = ordered[bisect_left(ordered, (time - 2 * SEAM_S,)) : bisect_left(ordered, (time + 2 * SEAM_S,))]
        if ids := [other for _, other in near if other != pk]:
            found[pk] = ids
    return found


@dataclass(frozen=True)
class SoundSource:
    """What files must share for one to run on into another."""

    collection_id: int
    rate: int
    channels: int
    channel: int
    station_id: int | None

    @classmethod
    def of(cls, segment: Segment, channel: int) -> "SoundSource":
        recording, link = segment.recording, segment.links.get(channel)
        station_id = link.station_id if link else None
        return cls(recording.collection_id, recording.rate, recording.channels, channel, station_id)

    def segments(self) -> SegmentQuerySet:
        """Those of its collection and rate with its station on the channel or, without one, with none and as many."""
        files = Recording.objects.filter(pk=OuterRef("recording"), collection=self.collection_id, rate=self.rate)
        files = files.filter(deleted=False).in_archive()
        # As subqueries these keep SQLite on the index of starts. With a join it would read the whole collection.
        links = ChannelStation.objects.filter(segment=OuterRef("pk"), channel=self.channel)
        if self.station_id:
            return Segment.objects.filter(Exists(files), Exists(links.filter(station=self.station_id)))
        return Segment.objects.filter(Exists(files.filter(channels=self.channels)), ~Exists(links))


@prepared
def _starting_within(source: SoundSource, last: Segment, first: datetime, latest: datetime) -> SegmentQuerySet:
    """The first segments of the files that could follow a last one."""
    near = source.segments().filter(start_s=0, speed=last.speed, starts_at__range=(first, latest))
    later = near.filter(starts_at__gt=last.starts_at).exclude(recording=last.recording_id)
    return later.select_related("recording").order_by()


@prepared
def _last_begun(source: SoundSource, since: datetime, before: datetime) -> SegmentQuerySet:
    earlier = source.segments().filter(starts_at__gte=since, starts_at__lt=before)
    return earlier.select_related("recording").order_by("-starts_at")[:_EARLIER_FILES]


@dataclass
class TimeCoverage:
    """How files cover the time from the first one's start to the last one's end."""

    runs: list[tuple[float, float]] = field(default_factory=list)
    """The stretches of unbroken sound."""
    overlaps: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def of(cls, pieces: Iterable[TimelineFile]) -> "TimeCoverage":
        """The coverage by some files, which are in order of time."""
        found = cls()
        for piece in pieces:
            found.add(piece.start, piece.end)
        return found

    def add(self, start: float, end: float) -> None:
        """Add the next sound in order of time."""
        if not self.runs or start > self.runs[-1][1] + SEAM_S:
            self.runs.append((start, end))
            return
        first, last = self.runs[-1]
        if start < last - SEAM_S:
            self.overlaps.append((start, min(last, end)))
        self.runs[-1] = (first, max(last, end))

    @property
    def gaps(self) -> list[tuple[float, float]]:
        return [(before[1], after[0]) for before, after in zip(self.runs, self.runs[1:], strict=False)]

    @property
    def recorded_s(self) -> float:
        return sum(end - start for start, end in self.runs)

    @property
    def schedule(self) -> tuple[float, float] | None:
        """Seconds on and off, if most of at least three pauses are alike, as on a recorder with a duty cycle."""
        pauses = sorted(end - start for start, end in self.gaps)
        if len(pauses) < 3:
            return None
        usual = pauses[len(pauses) // 2]
        if 2 * sum(_alike(pause, usual) for pause in pauses) <= len(pauses):
            return None
        return sorted(end - start for start, end in self.runs)[len(self.runs) // 2], usual

    @property
    def unplanned_gaps(self) -> list[tuple[float, float]]:
        schedule = self.schedule
        return [(start, end) for start, end in self.gaps if not (schedule and _alike(end - start, schedule[1]))]


def _alike(pause_s: float, usual_s: float) -> bool:
    return abs(pause_s - usual_s) <= 2 * SEAM_S + 0.02 * usual_s
