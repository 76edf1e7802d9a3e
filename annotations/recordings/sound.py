"""A recording's samples, for analysis and for the browser."""

from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from django.http import HttpRequest, HttpResponseBase
from rest_framework.request import Request

from analysis.audio.errors import UnreadableAudio
from analysis.audio.loudness import MOMENT_S, comfortable_gain, loudness
from analysis.audio.playback import Playback
from analysis.audio.seekable import SeekableAudio, open_seekable
from analysis.clip import Band, Clip, Samples, Span
from annotations.core.errors import Refused
from annotations.recordings.derived import DerivedFiles
from annotations.recordings.models import Recording
from annotations.recordings.ranges import ranged_response
from annotations.recordings.repairs import CHANGED, out_of_reach, prepare_later, read_derived

if TYPE_CHECKING:
    from analysis.spectrogram.overview import Summary

LONGEST_EXCERPT_S = 30
"""Sound up to this long is brought to a comfortable level by itself, and anything longer with its whole recording."""


class Reader:
    """One channel of a recording. The file is opened when it is first read."""

    def __init__(self, recording: Recording, channel: int) -> None:
        if not 1 <= channel <= recording.channels:
            raise Refused(f"{recording.name} has no channel {channel}, only {recording.channels}.")
        self._recording, self._channel = recording, channel
        self._files = ExitStack()
        self._audio: SeekableAudio | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._files.close()

    def read(self, start: int, end: int) -> Samples:
        recording = self._recording
        try:
            if not recording.decoded:
                return self._read(recording.file, start, end)
            working_copy = DerivedFiles(recording.sha256).working_copy
            return read_derived(recording, working_copy, lambda path: self._read(path, start, end))
        except UnreadableAudio as error:
            raise out_of_reach(recording, error) from error

    def _read(self, path: Path, start: int, end: int) -> Samples:
        try:
            self._audio = self._audio or self._open(path)
            return self._audio.read(self._channel, start, end)
        except UnreadableAudio:
            self._audio = None
            self._files.close()
            raise

    def _open(self, path: Path) -> SeekableAudio:
        recording, audio = self._recording, self._files.enter_context(open_seekable(path))
        if (audio.rate, audio.channels) != (recording.rate, recording.channels):
            raise UnreadableAudio(CHANGED)
        # A damaged file may have been added before it was fully written or copied.
        if recording.damage and audio.frames > recording.frames:
            return audio
        overwritten = audio.frames != recording.frames or (not recording.decoded and recording.is_overwritten())
        if overwritten is None:
            raise prepare_later(recording)
        if overwritten:
            raise UnreadableAudio(CHANGED)
        return audio


def summary_of(recording: Recording) -> "Summary":
    return read_derived(recording, DerivedFiles(recording.sha256).summary, _load_summary)


@lru_cache(maxsize=256)
def _load_summary(path: Path) -> "Summary":
    from analysis.spectrogram.overview import Summary  # It loads SciPy, which the site can start without.

    return Summary.load(path)


def _frames(recording: Recording, span: Span) -> tuple[int, int]:
    start, end = (round(min(max(time_s, 0), recording.duration_s) * recording.rate) for time_s in span)
    return start, max(end, start)


def read_excerpt(recording: Recording, channel: int, start_s: float, end_s: float) -> Clip:
    """The samples, as they are, of the part of the recording that lies between two times."""
    with Reader(recording, channel) as reader:
        return Clip(reader.read(*_frames(recording, (start_s, end_s))), recording.rate)


def wav_response(request: HttpRequest | Request, clip: Clip) -> HttpResponseBase:
    """A clip as it is, in a form that any browser plays."""
    return ranged_response(request, Playback.of_clip(clip))


def playback_of(
    recording: Recording, channel: int, span: Span, *, speed: float, gain_db: float, band: Band | None
) -> Playback:
    """Part of a recording without its DC offset, and at a comfortable level."""
    start, end = _frames(recording, span)

    def read(first: int, last: int) -> Samples:
        with Reader(recording, channel) as reader:
            return reader.read(start + first, start + last)

    if 0 < end - start <= LONGEST_EXCERPT_S * recording.rate:
        samples = read(0, end - start)
        moments = np.array_split(samples, max(round(len(samples) / recording.rate / MOMENT_S), 1))
        offset, loud_rms = float(samples.mean()), loudness([moment.std() for moment in moments])
    else:
        summary = summary_of(recording)
        offset, loud_rms = summary.offsets[channel - 1], summary.loudness[channel - 1]
    gain = comfortable_gain(loud_rms) * 10 ** (gain_db / 20)
    return Playback(read, end - start, recording.rate, speed, offset, gain, band)
