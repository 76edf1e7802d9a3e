"""A box's sound at its true speed, with enough on each side to show what the noise is."""

from analysis.clip import Clip, Span
from analysis.contour import Contour
from annotations.calls.bounded import CONTEXT_S, Bounded
from annotations.recordings.media.sound import Reader, read_excerpt


def read_with_context(box: Bounded) -> Clip:
    return read_excerpt(box.recording, box.channel, box.start_s, box.end_s, context_s=CONTEXT_S)


def box_in_context(box: Bounded) -> Span:
    """Where the box lies in what `read_with_context` returns. Its band there is its `true_band`."""
    part = box.unbroken
    before_s = min(max(box.start_s - max(part.start_s, 0), 0), CONTEXT_S)
    if before_s < CONTEXT_S and part.start_s < 0:
        # Counting whole frames gives the box the same samples whether or not there is a file before it.
        first, _ = Reader(box.recording, box.channel).frames((box.start_s - CONTEXT_S, 0))
        before_s -= first / box.recording.rate
    return before_s * part.speed, (before_s + min(box.end_s, part.end_s) - box.start_s) * part.speed


class ContextScale:
    """Converts between the file's seconds and hertz and those of what `read_with_context` returns for a box."""

    def __init__(self, box: Bounded) -> None:
        self._speed, self._top_hz = box.unbroken.speed, box.recording.rate / 2
        self._origin_s = box.start_s - box_in_context(box)[0] / self._speed

    def file_s(self, time_s: float) -> float:
        return self._origin_s + time_s / self._speed

    def file_hz(self, hz: float) -> float:
        return min(round(hz * self._speed), self._top_hz)

    def file_points(self, contour: Contour) -> list[list[float]]:
        hz = (contour.frequencies_hz * self._speed).clip(max=self._top_hz)
        return Contour(contour.times_s / self._speed, hz, contour.strength).points(self._origin_s)

    def context_points(self, points: list[list[float]]) -> list[list[float]]:
        speed = self._speed
        return [[(time_s - self._origin_s) * speed, min(hz / speed, self._top_hz)] for time_s, hz in points]
