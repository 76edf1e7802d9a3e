"""The detector: sound goes in, piece by piece, and boxes come out, in the same memory however long the tape."""

import math
from dataclasses import dataclass, replace

import numpy as np
import soxr

from analysis.clip import Band, Clip, Samples, Span
from analysis.detection import boxes
from analysis.detection.electronic import is_electronic
from analysis.detection.evidence import Evidence, evidence_of
from analysis.detection.network import BUILT_IN, Network
from analysis.detection.traits import Traits, traits_of
from analysis.detection.whitening import FRAME_S, HOP, RATE, frames

BLOCK_S = 120.0
CONTEXT_S = 5.0
"""What is heard to each side of a block, to know the background there and to let its last call end."""
LIKELY = 0.5
"""The score from which a box counts as an orca's call."""
LOWEST_SALIENCE = 0.25
"""The least salience that gets a box. Fainter ones are mostly chance."""
MARGIN_S = 0.06
"""What is added to each end of a box, since a call's first and last moments are too faint to make a ridge."""


@dataclass(frozen=True, eq=False)
class Detection:
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    score: float
    """How likely it is an orca's call, from 0 to 1."""
    salience: float
    """How clearly it is a sound with a pitch, from 0 to 1. Noise seldom reaches a half."""
    other_sound: str
    """The general class of a sound that is clearly something else, such as "humpback"."""
    traits: Traits


class Scanner:
    """Finds the calls of one channel from `from_s` on. Feed it the samples from the number `first_sample` on.

    Every call before `done_s` has been given out and none after, so a new scanner can carry on from there.
    """

    def __init__(self, rate: int, from_s: float = 0.0, network: Network | None = BUILT_IN) -> None:
        self._rate, self._network = rate, network
        self._done = frames(from_s)
        self._first = max(self._done - frames(CONTEXT_S), 0)
        self.first_sample = round(self._first * FRAME_S * rate)
        self._resampler = soxr.ResampleStream(rate, RATE, 1, quality="HQ")
        self._offset: float | None = None
        self._pieces: list[Samples] = []

    @property
    def done_s(self) -> float:
        return self._done * FRAME_S

    def feed(self, samples: Samples) -> list[Detection]:
        if self._offset is None and len(samples):
            # The resampler would ring at the step from nothing to a DC offset.
            self._offset = float(samples.mean())
        self._pieces.append(self._resampler.resample_chunk(samples - np.float32(self._offset or 0)))
        found = []
        while sum(map(len, self._pieces)) >= (needed := self._block_samples()):
            found += self._scan(needed, self._done + frames(BLOCK_S))
        return found

    def finish(self) -> list[Detection]:
        self._pieces.append(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True))
        length = sum(map(len, self._pieces))
        return self._scan(length, self._first + length // HOP) if length >= boxes.SHORTEST_S * RATE else []

    def _block_samples(self) -> int:
        return (self._done - self._first + frames(BLOCK_S + boxes.LONGEST_S + CONTEXT_S)) * HOP

    def _scan(self, length: int, until: int) -> list[Detection]:
        """Give out the calls that start before the frame `until`, whole, and start the next block after the last."""
        samples = np.concatenate(self._pieces)
        self._pieces.clear()
        evidence = evidence_of(samples[:length], self._rate)
        start = self._done - self._first
        # The context is boxed too, lest the echo of the last block's last call pass for a call of its own.
        heard = list(boxes.find_calls(evidence))
        earlier = [call for call in heard if call.start + call.stop <= 2 * start]
        calls = heard[len(earlier) :]
        mine = [slice(max(call.start, start), call.stop) for call in calls if self._first + call.start < until]
        found = detections_in(evidence, mine, self._first, self._rate, start)
        context = detections_in(evidence, earlier + calls[len(mine) :], self._first, self._rate)
        found = judged(found + context, self._network)[: len(found)]
        self._done = max(until, self._first + mine[-1].stop + math.ceil(MARGIN_S / FRAME_S) if mine else 0)
        first = max(self._done - frames(CONTEXT_S), 0)
        self._pieces, self._first = [samples[(first - self._first) * HOP :].copy()], first
        return found


def detections_in(evidence: Evidence, calls: list[slice], first: int, rate: int, start: int = 0) -> list[Detection]:
    """Boxes that never overlap, from the evidence's frame `start` on. It begins at the recording's frame `first`."""
    calls = [
        call
        for call in calls
        if boxes.salience(evidence, call) >= LOWEST_SALIENCE and not is_electronic(evidence, call)
    ]
    edges = [start, *(edge for call in calls for edge in (call.start, call.stop)), len(evidence.cells)]
    margins = np.minimum(np.diff(edges)[::2] / 2, MARGIN_S / FRAME_S)
    spans = [
        (
            round(float(first + call.start - before) * FRAME_S, 3),
            int((first + call.stop + after) * FRAME_S * 1000) / 1000,
        )
        for call, before, after in zip(calls, margins[:-1], margins[1:], strict=True)
    ]
    return [
        described(evidence, call, span, boxes.band(evidence, call, rate))
        for call, span in zip(calls, spans, strict=True)
    ]


def described(evidence: Evidence, call: slice, span: Span, band: Band) -> Detection:
    """A box that is not yet judged, and so is scored by its salience."""
    salience = round(boxes.salience(evidence, call), 3)
    return Detection(*span, *band, salience, salience, "", traits_of(evidence, call))


def judged(found: list[Detection], network: Network | None = BUILT_IN) -> list[Detection]:
    if network is None or not found:
        return found
    spans = [(box.start_s, box.end_s) for box in found]
    verdicts = network.judge([box.traits for box in found], spans, [box.salience for box in found])
    return [replace(box, score=score, other_sound=kind) for box, (score, kind) in zip(found, verdicts, strict=True)]


def detect(clip: Clip, network: Network | None = BUILT_IN) -> list[Detection]:
    """Every box, whatever its score. With no network, any sound with a pitch scores high."""
    scanner = Scanner(clip.rate, network=network)
    return scanner.feed(clip.samples) + scanner.finish()
