"""A box's sound, with enough on each side to show what the noise is."""

from typing import Protocol

from analysis.clip import Clip, Span
from annotations.recordings.models import Recording
from annotations.recordings.sound import read_excerpt

CONTEXT_S = 1.0


class Box(Protocol):
    @property
    def recording(self) -> Recording: ...
    @property
    def channel(self) -> int: ...
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


def read_with_context(box: Box) -> Clip:
    end_s = min(box.end_s + CONTEXT_S, box.recording.duration_s)
    return read_excerpt(box.recording, box.channel, max(box.start_s - CONTEXT_S, 0), end_s)


def box_in_context(box: Box) -> Span:
    """Where the box lies in what `read_with_context` returns."""
    before_s = min(box.start_s, CONTEXT_S)
    return before_s, before_s + box.end_s - box.start_s
