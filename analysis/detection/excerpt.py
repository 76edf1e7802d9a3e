"""The detector's view of a short piece of a recording, for learning from what people have said about it."""

from analysis.clip import Clip
from analysis.detection import boxes
from analysis.detection.evidence import evidence_of
from analysis.detection.scanner import Detection, described, detections_in, judged
from analysis.detection.whitening import RATE, frames


class Excerpt:
    """A piece of a recording, as the detector sees it.

    `clip` begins at `start_s` of its recording, and all times are the recording's.
    """

    def __init__(self, clip: Clip, start_s: float) -> None:
        self._first, self._top_hz = frames(start_s), clip.rate / 2
        self._evidence = None
        self.detections: list[Detection] = []
        if clip.duration_s >= boxes.SHORTEST_S:
            centred = Clip(clip.samples - clip.samples.mean(), clip.rate)
            self._evidence = evidence_of(centred.resampled(RATE).samples, clip.rate)
            calls = list(boxes.find_calls(self._evidence))
            self.detections = judged(detections_in(self._evidence, calls, self._first, clip.rate))

    def box(self, start_s: float, end_s: float) -> Detection | None:
        """Any part, described as if the detector had boxed it. None if it is too short to hold a call."""
        if self._evidence is None:
            return None
        part = slice(max(frames(start_s) - self._first, 0), min(frames(end_s) - self._first, len(self._evidence.cells)))
        if part.stop - part.start < frames(boxes.SHORTEST_S):
            return None
        return judged([described(self._evidence, part, (start_s, end_s), (0, self._top_hz))])[0]
