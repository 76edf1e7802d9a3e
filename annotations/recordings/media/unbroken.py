"""The unbroken part of a file that holds a time, and how its tape speed is corrected.

Boxes, contours and addresses are in the file's seconds and hertz. Sound that is heard or analysed, and whatever is
measured from it, is corrected.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import soxr
from django.db.models import prefetch_related_objects

from analysis.clip import Band, Clip, Span
from annotations.recordings.models import Recording


@dataclass(frozen=True)
class Unbroken:
    """The sound between two cuts. A file's own ends are no cuts, since it may run on, so they count as infinite."""

    start_s: float = -math.inf
    end_s: float = math.inf
    speed: float = 1.0
    """How many times too fast the file plays. Durations are multiplied by it, and frequencies divided."""

    def confine(self, span: Span) -> Span:
        """As much of a span as lies in this part.

        >>> Unbroken(10, 20).confine((8, 12)), Unbroken(10, 20).confine((19, 25))
        ((10, 12), (19, 20))
        """
        start_s, end_s = (min(max(time_s, self.start_s), self.end_s) for time_s in span)
        return start_s, end_s

    def holds(self, span: Span) -> bool:
        return self.start_s <= span[0] and span[1] <= self.end_s

    def corrected(self, clip: Clip) -> Clip:
        """A clip of this part at its true speed and pitch, and at the same sample rate."""
        if self.speed == 1 or not len(clip.samples):
            return clip
        # An offset would ring at both ends.
        offset = clip.samples.mean()
        return Clip(soxr.resample(clip.samples - offset, 1, self.speed) + offset, clip.rate)

    def corrected_band(self, band: Band | None, rate: int) -> Band | None:
        return band and (min(band[0] / self.speed, rate / 2), min(band[1] / self.speed, rate / 2))

    def key(self, span: Span) -> str:
        """Names what this part does to the sound of a span. It is empty where that is nothing."""
        start_s, end_s = self.confine(span)
        changes = (("from", start_s, span[0]), ("to", end_s, span[1]), ("speed", self.speed, 1))
        return "".join(f" {name} {value:.6f}" for name, value, usual in changes if value != usual)


def unbroken_at(recording: Recording, time_s: float) -> Unbroken:
    """The sound of the segment that holds a time. For an ordinary file it costs no query."""
    if recording.is_plain:
        return Unbroken()
    segment = recording.segment_at(time_s)
    end_s = segment.end_s if segment.end_s < recording.duration_s else math.inf
    return Unbroken(segment.start_s or -math.inf, end_s, segment.speed)


def load_segments(recordings: Iterable[Recording]) -> None:
    """Read in one query what `unbroken_at` needs of many recordings. Ordinary files need nothing."""
    prefetch_related_objects([each for each in recordings if not each.is_plain], "segments")


def cuts_of(recording: Recording) -> list[list[float]]:
    """Each segment's start and speed, for pages. There are none for a file that is one segment at its true speed."""
    cuts = [] if recording.is_plain else [[each.start_s, each.speed] for each in recording.all_segments()]
    return [] if cuts == [[0, 1]] else cuts
