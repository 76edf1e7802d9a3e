"""How much of some sound is usable, and the periods in which it is not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from analysis.usable import Fault
from annotations.core.spans import within
from annotations.recordings.deployments.timeline import SEAM_S, TimelineFile, moment, pieces_of
from annotations.recordings.models import ChannelStation, MarkedSpan, UnusableSpan
from annotations.recordings.usable.spans import unusable_spans

MARKED = "marked by an expert"
CAUSES: dict[str, str] = {
    Fault.SILENCE: "silence or dropouts",
    Fault.CLIPPING: "clipping",
    Fault.HUM: "only hum",
    Fault.SELF_NOISE: "only the recorder's own noise",
    Fault.LOW_RATE: "a sample rate under 4 kHz",
}


@dataclass
class UnusablePeriod:
    """Unusable time on one channel, which may run through many files. Its ends are in seconds since 1970."""

    channel: int
    start_s: float
    end_s: float
    causes: set[str]

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def cause(self) -> str:
        return "; ".join(sorted(self.causes))

    @property
    def start(self) -> datetime:
        return moment(self.start_s // 1)

    @property
    def end(self) -> datetime:
        return moment(-(-self.end_s // 1))


@dataclass
class ChannelTotals:
    usable_s: float = 0
    unusable_s: float = 0
    unmeasured_s: float = 0
    periods: list[UnusablePeriod] = field(default_factory=list)

    def add_period(self, period: UnusablePeriod) -> None:
        """Add the next period in order of time, joining it to the last if it goes on from that."""
        if self.periods and period.start_s <= (last := self.periods[-1]).end_s + SEAM_S:
            last.end_s, last.causes = max(last.end_s, period.end_s), last.causes | period.causes
        else:
            self.periods.append(period)

    def add(self, later: "ChannelTotals") -> None:
        self.usable_s += later.usable_s
        self.unusable_s += later.unusable_s
        self.unmeasured_s += later.unmeasured_s
        for period in later.periods:
            self.add_period(period)

    def as_json(self) -> list[Any]:
        periods = [[each.channel, each.start_s, each.end_s, sorted(each.causes)] for each in self.periods]
        return [self.usable_s, self.unusable_s, self.unmeasured_s, periods]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "ChannelTotals":
        usable_s, unusable_s, unmeasured_s, periods = stored
        periods = [UnusablePeriod(channel, start, end, set(causes)) for channel, start, end, causes in periods]
        return cls(usable_s, unusable_s, unmeasured_s, periods)


class TimedSound(NamedTuple):
    piece: TimelineFile
    end_s: float
    """Where it ends in its file."""
    is_measured: bool


def timed_sound(links: QuerySet[ChannelStation]) -> list[TimedSound]:
    """The sound of those links that have a start and are not deleted, in order of time, file and channel."""
    present = links.filter(recording__deleted=False).order_by("segment__starts_at", "recording_id", "channel")
    return [
        TimedSound(piece, *more) for piece, more in pieces_of(present, "segment__end_s", "recording__usable_measured")
    ]


def channel_totals(sounds: Sequence[TimedSound]) -> dict[int, ChannelTotals]:
    """Add up at most a few days of sound, which is in order of time."""
    causes, fields = defaultdict(list), ("recording", "channel", "start_s", "end_s")
    ids = list({sound.piece.recording for sound in sounds})
    for pk, channel, start_s, end_s, fault in UnusableSpan.objects.filter(recording__in=ids).values_list(
        *fields, "fault"
    ):
        causes[pk, channel].append((start_s, end_s, CAUSES[fault]))
    for pk, channel, start_s, end_s in MarkedSpan.objects.filter(recording__in=ids, mark__usable=False).values_list(
        *fields
    ):
        causes[pk, channel].append((start_s, end_s, MARKED))
    unusable = unusable_spans({pk for pk, _ in causes})
    channels: dict[int, ChannelTotals] = defaultdict(ChannelTotals)
    for piece, end_s, is_measured in sounds:
        key, totals = (piece.recording, piece.channel), channels[piece.channel]
        rest_s = (end_s - piece.start_s) * piece.speed
        for from_s, to_s in within(unusable[key], (piece.start_s, end_s)) if key in unusable else ():
            why = {cause for first, last, cause in causes[key] if first < to_s and from_s < last}
            totals.add_period(UnusablePeriod(piece.channel, piece.clock.at(from_s), piece.clock.at(to_s), why))
            totals.unusable_s += (to_s - from_s) * piece.speed
            rest_s -= (to_s - from_s) * piece.speed
        totals.usable_s += rest_s * is_measured
        totals.unmeasured_s += rest_s * (not is_measured)
    return dict(channels)
