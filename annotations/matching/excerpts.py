"""A box's sound, with enough on each side to show what the noise is."""

from analysis.clip import Clip, Span
from annotations.calls.bounded import Bounded
from annotations.recordings.sound import read_excerpt

CONTEXT_S = 1.0


def read_with_context(box: Bounded) -> Clip:
    end_s = min(box.end_s + CONTEXT_S, box.recording.duration_s)
    return read_excerpt(box.recording, box.channel, max(box.start_s - CONTEXT_S, 0), end_s)


def box_in_context(box: Bounded) -> Span:
    """Where the box lies in what `read_with_context` returns."""
    before_s = min(box.start_s, CONTEXT_S)
    return before_s, before_s + box.end_s - box.start_s
