"""A station's files on one clock: which holds a moment, which follows another, and where the gaps are."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Value

from annotations.recordings.models import ChannelStation, Recording

SEAM_S = 1.0
"""The widest gap or overlap at which one file still follows another, since names round to the second."""
# Files that began before a moment and are looked at to see if they reach it. More than one, since files can overlap.
_EARLIER_FILES = 16
LONGEST_FILE = timedelta(days=7)
"""How far back the file before another is looked for."""


class TimelineFile(NamedTuple):
    """One channel of one file, in seconds since 1970."""

    recording: int
    channel: int
    start: float
    end: float


def moment(seconds: float, zone: tzinfo = UTC) -> datetime:
    """The time so many seconds after 1970 began. `datetime.fromtimestamp` fails on Windows for earlier ones.

    >>> moment(-86_400).isoformat()
    '1969-12-31T00:00:00+00:00'
    """
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(zone)


class Timeline:
    """The dated files among `recordings` at a `station=` or of a `deployment=`, each by its first channel there."""

    def __init__(self, recordings: QuerySet[Recording] | None = None, **where: int) -> None:
        links = ChannelStation.objects.filter(recording=OuterRef("pk"), **where).order_by("channel")
        dated = (Recording.objects.all() if recordings is None else recordings).filter(deleted=False)
        heard = dated.exclude(starts_at=None).annotate(heard_on=Subquery(links.values("channel")[:1]))
        self._files = heard.filter(heard_on__isnull=False).order_by("starts_at", "pk")

    @classmethod
    def through(cls, recording: Recording, channel: int, visible: QuerySet[Recording]) -> "Timeline":
        """The timeline of a channel's station or, if it has none, of the collection's files that are like this one."""
        if link := recording.link_of(channel):
            return cls(visible, station=link.station_id)
        timeline = cls()
        alike = _same_source(recording, channel).exclude(starts_at=None)
        timeline._files = alike.annotate(heard_on=Value(channel)).order_by("starts_at", "pk")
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


def _pieces(files: QuerySet[Recording]) -> list[TimelineFile]:
    rows = files.values_list("pk", "heard_on", "starts_at", "duration_s")  # type: ignore[misc]
    return [TimelineFile(pk, channel, at.timestamp(), at.timestamp() + length) for pk, channel, at, length in rows]


def following(recording: Recording, channel: int) -> Recording | None:
    """The file that goes on where this one ends. It is of the same collection, so whoever hears one may hear both."""
    if recording.starts_at is None:
        return None
    end, seam = recording.starts_at + timedelta(seconds=recording.duration_s), timedelta(seconds=SEAM_S)
    near = _same_source(recording, channel).filter(starts_at__range=(end - seam, end + seam))
    later = near.filter(starts_at__gt=recording.starts_at)
    return min(later, key=lambda each: (abs((each.starts_at or end) - end), each.pk), default=None)


def preceding(recording: Recording, channel: int) -> Recording | None:
    """The file that this one follows."""
    if (start := recording.starts_at) is None:
        return None
    earlier = _same_source(recording, channel).filter(starts_at__gte=start - LONGEST_FILE, starts_at__lt=start)
    for each in earlier.order_by("-starts_at")[:_EARLIER_FILES]:
        gap_s = (start - (each.starts_at or start)).total_seconds() - each.duration_s
        if abs(gap_s) <= SEAM_S and following(each, channel) == recording:
            return each
    return None


def reach_s(recording: Recording, channel: int) -> float:
    """How far from a recording's start its sound goes, with that of the file that follows."""
    after = following(recording, channel)
    return recording.duration_s + (after.duration_s if after else 0)


def ending_at(recordings: list[int]) -> list[int]:
    """The files, of any collection, that end where one of these starts."""
    dated = Recording.objects.filter(pk__in=recordings).values_list("starts_at", flat=True)
    starts = {round(start.timestamp()) for start in dated if start}
    if not starts:
        return []
    earlier = Recording.objects.filter(starts_at__range=(moment(min(starts)) - LONGEST_FILE, moment(max(starts) + 1)))
    # Only a long file reaches far, and this is asked for every file that is added.
    reaching = Q(starts_at__gte=moment(min(starts) - 3600)) | Q(duration_s__gte=3590)
    rows = earlier.filter(reaching).values_list("pk", "starts_at", "duration_s")
    ends = ((pk, round(start.timestamp() + length_s)) for pk, start, length_s in rows if start)
    return [pk for pk, end in ends if not starts.isdisjoint(range(end - 2, end + 3))]


def _same_source(recording: Recording, channel: int) -> QuerySet[Recording]:
    """Files of its collection and rate with its station on a channel or, if it has none, with none and as many."""
    # Adding nothing keeps SQLite on the index of starts, where it would read through the whole collection.
    files = Recording.objects.alias(within=F("collection") + 0).filter(within=recording.collection_id)
    files = files.filter(rate=recording.rate, deleted=False, collection__clips_of=None)
    links = ChannelStation.objects.filter(recording=OuterRef("pk"), channel=channel)
    if own := recording.stations.filter(channel=channel).first():
        return files.filter(Exists(links.filter(station=own.station_id)))
    return files.filter(~Exists(links), channels=recording.channels)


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
            if not found.runs or piece.start > found.runs[-1][1] + SEAM_S:
                found.runs.append((piece.start, piece.end))
                continue
            start, end = found.runs[-1]
            if piece.start < end - SEAM_S:
                found.overlaps.append((piece.start, min(end, piece.end)))
            found.runs[-1] = (start, max(end, piece.end))
        return found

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
