"""A station's files on one clock: which holds a moment, which follows another, and where the gaps are."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from annotations.recordings.models import ChannelStation, Recording

SEAM_S = 1.0
"""Names round to the second, so files that meet within this follow each other without a gap."""
# Files that began before a moment and are looked at to see if they reach it. More than one, since files can overlap.
_EARLIER_FILES = 16


class Piece(NamedTuple):
    """One channel of one file, in seconds since 1970."""

    recording: int
    channel: int
    start: float
    end: float


def moment(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


class Timeline:
    """The dated files among `recordings` at a `station=` or of a `deployment=`, each by its first channel there."""

    def __init__(self, recordings: QuerySet[Recording] | None = None, **where: int) -> None:
        links = ChannelStation.objects.filter(recording=OuterRef("pk"), **where).order_by("channel")
        dated = (Recording.objects.all() if recordings is None else recordings).filter(deleted=False)
        heard = dated.exclude(starts_at=None).annotate(heard_on=Subquery(links.values("channel")[:1]))
        self._files = heard.filter(heard_on__isnull=False).order_by("starts_at", "pk")

    def all(self) -> list[Piece]:
        return _pieces(self._files)

    def between(self, start: float, end: float) -> list[Piece]:
        inside = _pieces(self._files.filter(starts_at__gt=moment(start), starts_at__lt=moment(end)))
        return [piece for piece in self._begun_by(start)[::-1] if piece.end > start] + inside

    def at(self, time: float) -> Piece | None:
        """The file that holds a moment, or that begins a seam's width after it."""
        if holding := [piece for piece in self._begun_by(time) if piece.end > time]:
            return holding[0]
        later = self.after(time)
        return later if later and later.start - time <= SEAM_S else None

    def before(self, time: float) -> Piece | None:
        return max(self._begun_by(time), key=lambda piece: piece.end, default=None)

    def after(self, time: float) -> Piece | None:
        return next(iter(_pieces(self._files.filter(starts_at__gt=moment(time))[:1])), None)

    def bounds(self) -> tuple[float, float] | None:
        first, last = _pieces(self._files[:1]), _pieces(self._files.reverse()[:_EARLIER_FILES])
        return (first[0].start, max(piece.end for piece in last)) if first else None

    def _begun_by(self, time: float) -> list[Piece]:
        return _pieces(self._files.filter(starts_at__lte=moment(time)).reverse()[:_EARLIER_FILES])


def _pieces(files: QuerySet[Recording]) -> list[Piece]:
    rows = files.values_list("pk", "heard_on", "starts_at", "duration_s")  # type: ignore[misc]
    return [Piece(pk, channel, at.timestamp(), at.timestamp() + length) for pk, channel, at, length in rows]


def following(recording: Recording, channel: int) -> Recording | None:
    """The file that goes on where this one ends: with the same station on that channel, collection and rate."""
    if recording.starts_at is None:
        return None
    end, seam = recording.starts_at + timedelta(seconds=recording.duration_s), timedelta(seconds=SEAM_S)
    near = Recording.objects.filter(starts_at__range=(end - seam, end + seam), starts_at__gt=recording.starts_at)
    return _nearest(recording, channel, [(abs((each.starts_at or end) - end), each) for each in near])


def preceding(recording: Recording, channel: int) -> Recording | None:
    """The file that this one follows."""
    link = recording.stations.filter(channel=channel).first()
    if recording.starts_at is None or link is None:
        return None
    earlier = Recording.objects.filter(starts_at__lt=recording.starts_at)
    start = recording.starts_at.timestamp()
    pieces = Timeline(earlier, station=link.station_id, channel=channel).between(start - SEAM_S - 1e-3, start)
    candidates = Recording.objects.filter(pk__in=[piece.recording for piece in pieces])
    return next((each for each in candidates if following(each, channel) == recording), None)


def _nearest(recording: Recording, channel: int, near: list[tuple[timedelta, Recording]]) -> Recording | None:
    kind = (recording.collection_id, recording.rate, False)
    alike = {
        each.pk: (off, each.pk, each) for off, each in near if (each.collection_id, each.rate, each.deleted) == kind
    }
    links = ChannelStation.objects.filter(recording__in=[recording.pk, *alike], channel=channel)
    stations = dict(links.values_list("recording", "station")) if alike else {}
    same = [alike[pk] for pk in alike if pk in stations and stations[pk] == stations.get(recording.pk)]
    return min(same)[2] if same else None


@dataclass
class Coverage:
    """How files cover the time from the first one's start to the last one's end."""

    runs: list[tuple[float, float]] = field(default_factory=list)
    """The stretches of unbroken sound."""
    overlaps: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> "Coverage":
        """From pieces in order of time."""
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
