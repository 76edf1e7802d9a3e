"""Scanning an audio file in one pass."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import NO_AUDIO, Audio, read_through
from analysis.audio.seekable import SeekableAudio
from analysis.clip import Band, Clip, Samples, Span
from analysis.detection.detector import DETECTOR, Detector
from analysis.detection.scanner import Detection

Result = TypeVar("Result")


@dataclass(frozen=True)
class FileDetections:
    """The calls of each channel, by its number from 1."""

    duration_s: float
    damage: str
    channels: dict[int, list[Detection]]


class ChannelScanners:
    """Scans some channels, counted from 1, from the start of their sound."""

    def __init__(self, rate: int, channels: Iterable[int], detector: Detector = DETECTOR) -> None:
        self._scanners = {channel: detector.scanner(rate, 0) for channel in channels}
        self._found: dict[int, list[Detection]] = {channel: [] for channel in self._scanners}

    def feed(self, block: Samples) -> None:
        """Take the next frames, as frames by all channels."""
        for channel, scanner in self._scanners.items():
            self._found[channel] += scanner.feed(block[:, channel - 1])

    def finish(self) -> dict[int, list[Detection]]:
        """Each channel's calls."""
        return {channel: self._found[channel] + scanner.finish() for channel, scanner in self._scanners.items()}


def detect_in_file(
    path: Path,
    channel: int | None = None,
    progress: Callable[[float, float], None] | None = None,
    detector: Detector = DETECTOR,
) -> FileDetections:
    """Scan one channel, counted from 1, or all. `progress` is told the frames done and in all, where that is known."""

    def consume(audio: Audio) -> FileDetections:
        if channel is not None and not 1 <= channel <= audio.channels:
            raise UnreadableAudio(f"it has no channel {channel}, only {audio.channels}")
        heard = ChannelScanners(audio.rate, [channel] if channel else range(1, audio.channels + 1), detector)
        frames = 0
        for block in audio.blocks():
            heard.feed(block)
            frames += len(block)
            if progress and isinstance(audio, SeekableAudio):
                progress(frames, audio.frames)
        if not frames:
            raise UnreadableAudio(NO_AUDIO)
        return FileDetections(frames / audio.rate, audio.damage, heard.finish())

    return read_through(path, consume)


def map_excerpts(
    path: Path, boxes: Sequence[tuple[int, Detection]], context_s: float, use: Callable[[Clip, Span, Band], Result]
) -> list[Result]:
    """Give `use` the sound round each channel's box and the box's place in it, in one more pass over the file.

    The boxes are in order of their starts.
    """

    def consume(audio: Audio) -> list[Result]:
        blocks, results = audio.blocks(), []
        held, held_from = np.zeros((0, audio.channels), np.float32), 0
        for channel, box in boxes:
            first_s = max(box.start_s - context_s, 0)
            start, end = round(first_s * audio.rate), round((box.end_s + context_s) * audio.rate)
            while held_from + len(held) < end and (block := next(blocks, None)) is not None:
                passed = min(start - held_from, len(held))
                held, held_from = np.concatenate([held[passed:], block]), held_from + passed
            clip = Clip(held[start - held_from : end - held_from, channel - 1].copy(), audio.rate)
            results.append(use(clip, (box.start_s - first_s, box.end_s - first_s), (box.low_hz, box.high_hz)))
        return results

    return read_through(path, consume)
