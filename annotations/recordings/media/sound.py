"""A recording's samples, for analysis and for the browser."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import soundfile
from django.http import HttpRequest, HttpResponseBase
from rest_framework.request import Request

from analysis.audio.errors import UnreadableAudio
from analysis.audio.loudness import MOMENT_S, comfortable_gain, loudness
from analysis.audio.playback import Playback
from analysis.audio.reading import read_through
from analysis.audio.seekable import SeekableAudio, open_seekable
from analysis.clip import Band, Clip, Samples, Span
from annotations.core.errors import Refused, Unavailable
from annotations.recordings.deployments.timeline import following, preceding
from annotations.recordings.media.ranges import ranged_response
from annotations.recordings.media.unbroken import Unbroken, unbroken_at
from annotations.recordings.models import Recording
from annotations.recordings.storage.buckets import AudioPath, StoreAway
from annotations.recordings.storage.derived_files import DerivedFiles, is_short
from annotations.recordings.storage.fingerprints import Fingerprint
from annotations.recordings.storage.repairs import CHANGED, read_derived, request_rebuild, unavailable_error

if TYPE_CHECKING:
    from analysis.spectrogram.overview import Summary

LONGEST_EXCERPT_S = 30
"""The longest sound that is brought to a comfortable level by itself. Longer sound takes its recording's gain."""
# Two of the longest windows that a picture can have.
_MARGIN_S = 2.0
_FULL_SCALE = 2**23


class Reader:
    """One channel of a recording, which runs on into the file that follows it and back into the one before.

    Frames count from the recording's start, and files are joined end to end. A neighbour that cannot be read counts as
    absent, unless the sound is `needed_until_s` a time within it. Given `within_s`, it reads only the part of the file
    that holds that time: there is silence beyond its cuts, and `clip` corrects its tape speed.
    """

    def __init__(
        self, recording: Recording, channel: int, needed_until_s: float = 0, *, within_s: float | None = None
    ) -> None:
        self._recording, self._channel, self._needed_until_s = recording, channel, needed_until_s
        self._files = {recording.pk: _File(recording, channel)}
        self.unbroken = Unbroken() if within_s is None else unbroken_at(recording, within_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for file in self._files.values():
            file.close()

    @cached_property
    def before(self) -> Recording | None:
        return preceding(self._recording, self._channel)

    @cached_property
    def after(self) -> Recording | None:
        return following(self._recording, self._channel)

    def frames(self, span: Span) -> tuple[int, int]:
        """The part of a span in which there is sound."""
        own = self._recording
        start, end = (round(time_s * own.rate) for time_s in self.unbroken.confine(span))
        first = -self._reach(self.before, self.before.duration_s) if start < 0 and self.before else 0
        last = own.frames + (self._reach(self.after, 0) if end > own.frames and self.after else 0)
        start = min(max(start, first), last)
        return start, min(max(end, start), last)

    def _reach(self, neighbour: Recording, seam_s: float) -> int:
        """How many of a neighbour's frames lie between the seam and its nearest cut."""
        start_s, end_s = unbroken_at(neighbour, seam_s).confine((0, neighbour.duration_s))
        return round((end_s - start_s) * neighbour.rate)

    def neighbours_key(self, span: Span) -> str:
        """Names the other files that have a part in whatever is made of a span, filters' margins included."""
        before = span[0] < _MARGIN_S and self.before
        after = span[1] > self._recording.duration_s - _MARGIN_S and self.after
        sides = (("before", before), ("after", after))
        present = [(side, each) for side, each in sides if each and each.file.exists()]
        return "".join(f" {side} {each.sha256}{each.segments_version or ''}" for side, each in present)

    def clip(self, span: Span) -> Clip:
        """The sound of a span, as far as there is any, at its true speed."""
        return self.unbroken.corrected(Clip(self.read(*self.frames(span)), self._recording.rate))

    def read(self, start: int, end: int) -> Samples:
        """Frames as they are in the file."""
        rate = self._recording.rate
        first, last = (
            min(max(round(each * rate), start), end) for each in self.unbroken.confine((start / rate, end / rate))
        )
        samples = self._read_joined(first, last) if first < last else np.zeros(0, np.float32)
        return samples if (first, last) == (start, end) else np.pad(samples, (first - start, end - last))

    def _read_joined(self, start: int, end: int) -> Samples:
        own = self._recording
        samples = self._files[own.pk].read(start, end)
        if start < 0 and self.before:
            self._fill(samples[:-start], self.before, self.before.frames + start, needed=False)
        if end > own.frames and self.after:
            first, needed = max(start, own.frames), self._needed_until_s > own.duration_s
            self._fill(samples[first - start :], self.after, first - own.frames, needed=needed)
        return samples

    def _fill(self, samples: Samples, neighbour: Recording, start: int, *, needed: bool) -> None:
        file = self._files.setdefault(neighbour.pk, _File(neighbour, self._channel))
        try:
            samples[:] = file.read(start, start + len(samples))
        except Unavailable:
            if needed:
                raise


class _File:
    """One channel of one file, which is opened when it is first read."""

    def __init__(self, recording: Recording, channel: int) -> None:
        if not 1 <= channel <= recording.channels:
            raise Refused(f"{recording.name} has no channel {channel}, only {recording.channels}.")
        self._recording, self._channel = recording, channel
        self._files = ExitStack()
        self._audio: SeekableAudio | None = None

    def close(self) -> None:
        self._audio = None
        self._files.close()

    def read(self, start: int, end: int) -> Samples:
        return self.use(lambda audio: audio.read(self._channel, start, end))

    def use(self, read: Callable[[SeekableAudio], Samples]) -> Samples:
        recording = self._recording
        try:
            if not recording.decoded:
                return self._read(recording.file, read)
            working_copy = DerivedFiles(recording.sha256).working_copy
            if is_short(recording.frames, recording.rate, recording.channels) and not working_copy.exists():
                self._audio = self._audio or self._files.enter_context(_open_in_memory(recording))
                return read(self._audio)
            return read_derived(recording, working_copy, lambda path: self._read(path, read))
        except (UnreadableAudio, StoreAway) as error:
            raise unavailable_error(recording, error) from error

    def _read(self, path: AudioPath, read: Callable[[SeekableAudio], Samples]) -> Samples:
        try:
            self._audio = self._audio or self._open(path)
            return read(self._audio)
        except (UnreadableAudio, StoreAway):
            self.close()
            raise

    def _open(self, path: AudioPath) -> SeekableAudio:
        recording, audio = self._recording, self._files.enter_context(open_seekable(path))
        if (audio.rate, audio.channels) != (recording.rate, recording.channels):
            raise UnreadableAudio(CHANGED)
        # A damaged file may have been added before it was fully written or copied.
        if recording.damage and audio.frames > recording.frames:
            return audio
        overwritten = audio.frames != recording.frames or (not recording.decoded and recording.is_overwritten())
        if overwritten is None:
            raise request_rebuild(recording) if isinstance(path, Path) else StoreAway("the store does not answer")
        if overwritten:
            raise UnreadableAudio(CHANGED)
        return audio


def read_channels(recording: Recording, channels: range, start: int, step: int) -> Iterator[Samples]:
    """From a frame to the file's end, `step` frames at a time, as channels by frames."""
    with closing(_File(recording, channels.start)) as file:
        for first in range(start, recording.frames, step):
            end = min(first + step, recording.frames)
            yield file.use(partial(SeekableAudio.read_channels, channels=channels, start=first, end=end))


@contextmanager
def _open_in_memory(recording: Recording) -> Iterator[SeekableAudio]:
    """Open a short lossy file with no working copy. Those of a stream's pieces would crowd all else out of the cap."""
    if recording.is_overwritten(patient=True):
        raise UnreadableAudio(CHANGED)
    with soundfile.SoundFile(io.BytesIO(_as_wav(Fingerprint.of(recording.file)))) as sound:
        if sound.frames < recording.frames:
            raise UnreadableAudio(CHANGED)
        yield SeekableAudio(sound, None)


@lru_cache(maxsize=2)
def _as_wav(version: Fingerprint) -> bytes:
    """Decode a file. Each of its calls asks, and so does each seam with a neighbour."""
    samples, rate = read_through(version.path, lambda audio: (np.concatenate(list(audio.blocks())), audio.rate))
    # The very samples of its working copy, so that nothing made of them depends on whether it has one.
    samples = np.rint(samples * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1) / _FULL_SCALE
    soundfile.write(wav := io.BytesIO(), samples, rate, "FLOAT", format="WAV")
    return wav.getvalue()


def summary_of(recording: Recording) -> "Summary":
    return read_derived(recording, DerivedFiles(recording.sha256).summary, _load_summary)


@lru_cache(maxsize=256)
def _load_summary(path: Path) -> "Summary":
    from analysis.spectrogram.overview import Summary  # It loads SciPy, which the site can start without.

    return Summary.load(path)


def read_excerpt(recording: Recording, channel: int, start_s: float, end_s: float, *, context_s: float = 0) -> Clip:
    """The sound between two times and for `context_s` on each side, at its true speed, as far as the nearest cuts."""
    with Reader(recording, channel, end_s, within_s=start_s) as reader:
        return reader.clip((max(start_s, 0) - context_s, end_s + context_s))


def read_whole(recording: Recording, channel: int, start_s: float, end_s: float) -> Clip:
    """Read an excerpt for a data set, or raise `Unavailable` if it runs on into a file that no longer follows.

    The first part of a call must not pass for all of it.
    """
    clip = read_excerpt(recording, channel, start_s, end_s)
    expected = (end_s - start_s) * unbroken_at(recording, start_s).speed * recording.rate
    if end_s > recording.duration_s and len(clip.samples) < expected - 2:
        raise Unavailable(f"A call runs on into a file that no longer follows {recording.name}.")
    return clip


def wav_response(request: HttpRequest | Request, clip: Clip) -> HttpResponseBase:
    """A clip as it is, in a form that any browser plays."""
    return ranged_response(request, Playback.of_clip(clip))


def playback_of(
    recording: Recording, channel: int, span: Span, *, speed: float, gain_db: float, band: Band | None, whole: bool
) -> Playback:
    """Part of a recording at its true speed, without its DC offset, and at a comfortable level.

    It ends at the next cut. If it is wanted `whole`, and there is a cut in it, it is played as it lies in the file.
    """
    as_in_file = whole and not unbroken_at(recording, span[0]).holds(span)
    reader = Reader(recording, channel, span[1], within_s=None if as_in_file else span[0])
    start, end = reader.frames(span)

    def read(first: int, last: int) -> Samples:
        with reader:
            return reader.read(start + first, start + last)

    if 0 < end - start <= LONGEST_EXCERPT_S * recording.rate:
        samples = read(0, end - start)
        moments = np.array_split(samples, max(round(len(samples) / recording.rate / MOMENT_S), 1))
        offset, loud_rms = float(samples.mean()), loudness([moment.std() for moment in moments])
    else:
        summary = summary_of(recording)
        offset, loud_rms = summary.offsets[channel - 1], summary.loudness[channel - 1]
    gain = comfortable_gain(loud_rms) * 10 ** (gain_db / 20)
    return Playback(read, end - start, recording.rate, speed / reader.unbroken.speed, offset, gain, band)
