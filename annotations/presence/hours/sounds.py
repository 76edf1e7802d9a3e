"""A segment's sound as presence counts it: on a clock, and with how much of it has been examined."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from annotations.calls.models import Cutoff
from annotations.core.spans import Span
from annotations.detection.models import Stage
from annotations.recordings.deployments.timeline import TimelineFile
from annotations.recordings.segments.starts import FileClock


@dataclass(frozen=True)
class Sound:
    """One segment's channels at a place. Its `start` and `end` are on that place's clock."""

    recording: int
    channels: list[int]
    start: float
    end: float
    clock: FileClock
    cut_s: float
    """Where it ends in its file. That is infinite for the last segment, whose calls may run on into the next file."""
    scanned_until: float
    measured: bool
    """Whether it is known which of its sound is usable."""
    cutoff: Cutoff | None = None
    """The one run that counts here, if an expert has chosen one."""

    @property
    def is_whole_file(self) -> bool:
        return self.clock.start_s == 0 and self.cut_s == math.inf

    def span_of(self, start_s: float, end_s: float) -> Span:
        """Where a part of its file lies on the clock, as far as its cuts."""
        return self.clock.at(max(start_s, self.clock.start_s)), self.clock.at(min(end_s, self.cut_s))


class Sounds(dict[int, list[Sound]]):
    """Some sounds by their recording, in its order."""

    def __init__(self, sounds: Iterable[Sound]) -> None:
        for sound in sorted(sounds, key=lambda each: each.clock.start_s):
            self.setdefault(sound.recording, []).append(sound)

    def holding(self, recording: int, channel: int, start_s: float) -> Sound | None:
        """The one in which a call starts."""
        own = self[recording]
        sound = own[bisect_right(own, start_s, key=lambda each: each.clock.start_s) - 1]
        return sound if sound.clock.start_s <= start_s < sound.cut_s and channel in sound.channels else None


class FileProgress(NamedTuple):
    """How far a recording has been measured and scanned."""

    measured: bool
    frames: int
    duration_s: float
    scanned_frames: int | None
    obsolete: bool | None
    stage: str | None
    channel: int | None
    done_s: float | None

    def scanned_s(self, channel: int) -> float:
        if self.obsolete or self.scanned_frames not in (None, 0, self.frames):
            return 0
        if self.stage in (Stage.TYPING, Stage.DONE) or (self.channel or 0) > channel:
            return math.inf
        return (self.done_s or 0) * (self.channel == channel)


PROGRESS_FIELDS = (
    *("usable_measured", "frames", "duration_s"),
    *(f"scan__{name}" for name in ("frames", "obsolete", "stage", "channel", "done_s")),
)


class HeardSegment(NamedTuple):
    piece: TimelineFile
    end_s: float
    channels: list[int]
    progress: FileProgress
