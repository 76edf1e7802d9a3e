"""The detector: sound goes in, piece by piece, and boxes come out, in the same memory however long the tape."""

import math
from dataclasses import dataclass

import numpy as np
import soxr

from analysis.clip import Clip, Samples
from analysis.detection import boxes
from analysis.detection.evidence import Evidence, weigh
from analysis.detection.traits import Traits, traits_of
from analysis.detection.whitening import FRAME_S, HOP, RATE, frames

BLOCK_S = 120.0
CONTEXT_S = 5.0
"""What is heard to each side of a block, to know the background there and to let its last call end."""
LIKELY = 0.5
"""The score that noise seldom reaches."""
LOWEST_SCORE = 0.25
"""Fainter boxes are mostly chance."""
MARGIN_S = 0.06
"""A call's first and last moments are too faint to make a ridge."""


@dataclass(frozen=True, eq=False)
class Detection:
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    score: float
    """From 0 to 1."""
    traits: Traits


class Scanner:
    """Finds the calls of one channel from `from_s` on. Feed it the samples from the number `first_sample` on.

    Every call before `done_s` has been given out and none after, so a new scanner can carry on from there.
    """

    def __init__(self, rate: int, from_s: float = 0.0) -> None:
        self._rate = rate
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
        evidence = weigh(samples[:length], self._rate)
        start = self._done - self._first
        # The context is boxed too, lest the echo of the last block's last call pass for a call of its own.
        calls = [call for call in boxes.find_calls(evidence) if call.start + call.stop > 2 * start]
        mine = [slice(max(call.start, start), call.stop) for call in calls if self._first + call.start < until]
        found = detections_in(evidence, mine, self._first, self._rate, start)
        self._done = max(until, self._first + mine[-1].stop + math.ceil(MARGIN_S / FRAME_S) if mine else 0)
        first = max(self._done - frames(CONTEXT_S), 0)
        self._pieces, self._first = [samples[(first - self._first) * HOP :].copy()], first
        return found


def detections_in(evidence: Evidence, calls: list[slice], first: int, rate: int, start: int = 0) -> list[Detection]:
    """Boxes that never overlap, from the evidence's frame `start` on. It begins at the recording's frame `first`."""
    scored = [(call, score) for call in calls if (score := boxes.score(evidence, call)) >= LOWEST_SCORE]
    edges = [start, *(edge for call, _ in scored for edge in (call.start, call.stop)), len(evidence.cells)]
    margins = np.minimum(np.diff(edges)[::2] / 2, MARGIN_S / FRAME_S)
    return [
        Detection(
            round(float(first + call.start - before) * FRAME_S, 3),
            int((first + call.stop + after) * FRAME_S * 1000) / 1000,
            *boxes.band(evidence, call, rate),
            round(score, 3),
            traits_of(evidence, call),
        )
        for (call, score), before, after in zip(scored, margins[:-1], margins[1:], strict=True)
    ]


def detect(clip: Clip) -> list[Detection]:
    scanner = Scanner(clip.rate)
    return scanner.feed(clip.samples) + scanner.finish()
