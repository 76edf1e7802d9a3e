"""A box's sound, with enough on each side to show what the noise is."""

from analysis.clip import Clip, Span
from annotations.calls.bounded import Bounded
from annotations.recordings.media.sound import Reader, read_excerpt

CONTEXT_S = 1.0


def read_with_context(box: Bounded) -> Clip:
    return read_excerpt(box.recording, box.channel, box.start_s, box.end_s, context_s=CONTEXT_S)


def box_in_context(box: Bounded) -> Span:
    """Where the box lies in what `read_with_context` returns."""
    before_s = min(box.start_s, CONTEXT_S)
    if before_s < CONTEXT_S:
        # Counting whole frames gives the box the same samples whether or not there is a file before it.
        first, _ = Reader(box.recording, box.channel).frames((box.start_s - CONTEXT_S, 0))
        before_s -= first / box.recording.rate
    return before_s, before_s + box.end_s - box.start_s
