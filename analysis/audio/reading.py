"""Reading any supported audio file in full, whatever its name and however it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import soundfile

from analysis.audio.errors import BrokenSamples, UnreadableAudio
from analysis.audio.formats import CHUNKED, Format, Source, identify, open_file
from analysis.audio.seekable import SeekableAudio, open_seekable
from analysis.clip import Clip, Samples

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".flac", ".mp3", ".ogg", ".oga", ".opus"}
    | {".m4a", ".mp4", ".ts"}
)
LOWEST_RATE = 200
HIGHEST_RATE = 768_000
NO_AUDIO = "it holds no audio"

Result = TypeVar("Result")


class Audio(Protocol):
    """An open file. Its `damage` is known once all its blocks have been read."""

    rate: int
    channels: int
    damage: str

    def blocks(self) -> Iterator[Samples]: ...


def read_through(path: Source, consume: Callable[[Audio], Result]) -> Result:
    """Give the open file to `consume`: as SeekableAudio if it is that, and otherwise decoded from its start.

    A file may turn out to be corrupt half way. Then `consume` is called again, with a decoder that reads on.
    """
    with open_file(path) as file:
        form, _ = identify(file)
    if form in (*CHUNKED, Format.FLAC):
        with suppress(BrokenSamples), open_seekable(path) as audio:
            if form in CHUNKED or _ends_as_declared(path, audio):
                return consume(_supported(audio))
    with _decoded(path) as decoder:
        return consume(_supported(decoder))


def read_clip(
    path: Path | str,
    channel: int = 1,
    start_s: float = 0.0,
    end_s: float | None = None,
    *,
    longest_s: float | None = None,
) -> Clip:
    """One channel, counted from 1, between two times. A clip longer than `longest_s` is refused."""

    def consume(audio: Audio) -> Clip:
        if not 1 <= channel <= audio.channels:
            raise UnreadableAudio(f"it has no channel {channel}, only {audio.channels}")
        start = max(round(start_s * audio.rate), 0)
        end = None if end_s is None else max(round(end_s * audio.rate), start)
        if isinstance(audio, SeekableAudio):
            if not audio.frames:
                raise UnreadableAudio(NO_AUDIO)
            end = audio.frames if end is None else min(end, audio.frames)
            _check_length((end - start) / audio.rate, longest_s)
            return Clip(audio.read(channel, start, end), audio.rate)
        parts, position = [], 0
        for block in audio.blocks():
            parts.append(block[max(start - position, 0) : None if end is None else end - position, channel - 1].copy())
            position += len(block)
            _check_length((min(position, position if end is None else end) - start) / audio.rate, longest_s)
            if end is not None and position >= end:
                break
        if not parts:
            raise UnreadableAudio(NO_AUDIO)
        return Clip(np.concatenate(parts), audio.rate)

    return read_through(Path(path), consume)


def write_clip(path: Path | str, clip: Clip) -> None:
    """Write a clip in the format that the file's extension names, as exactly as that format allows."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITTEN_AS:
        raise ValueError(f"its name must end in one of {', '.join(_WRITTEN_AS)}")
    form, subtype = _WRITTEN_AS[suffix]
    if subtype == "PCM_24" and form != "FLAC" and np.abs(clip.samples).max(initial=0) > 1:
        subtype = "FLOAT"
    if clip.rate not in _LOSSY_RATES.get(form, [clip.rate]):
        raise ValueError(f"{form} cannot hold audio at {clip.rate} Hz; use .wav or .flac")
    with Path(path).open("wb") as file, soundfile.SoundFile(file, "w", clip.rate, 1, subtype, format=form) as sound:
        # libsndfile's Vorbis encoder overflows the stack when given minutes at once.
        for start in range(0, len(clip.samples), 65536):
            sound.write(clip.samples[start : start + 65536])


_WRITTEN_AS = {
    ".wav": ("WAV", "PCM_24"),
    ".flac": ("FLAC", "PCM_24"),
    ".aif": ("AIFF", "PCM_24"),
    ".aiff": ("AIFF", "PCM_24"),
    ".ogg": ("OGG", "VORBIS"),
    ".mp3": ("MP3", "MPEG_LAYER_III"),
}
_LOSSY_RATES = {"MP3": (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000), "OGG": range(200_001)}


@contextmanager
def _decoded(path: Source) -> Iterator[Audio]:
    from analysis.audio.decoding import open_decoder  # FFmpeg is slow to load, and WAV files never need it.

    with open_file(path) as file, open_decoder(file, *identify(file)) as decoder:
        yield decoder


def _ends_as_declared(path: Source, flac: SeekableAudio) -> bool:
    from analysis.audio.decoding import open_decoder

    flac.read(1, flac.frames - 1, flac.frames)
    with open_file(path) as file, open_decoder(file, *identify(file)) as decoder:
        return not decoder.holds_more_than(flac.frames)


def _supported(audio: Audio) -> Audio:
    if not audio.rate or not audio.channels:
        raise UnreadableAudio(NO_AUDIO)
    if not LOWEST_RATE <= audio.rate <= HIGHEST_RATE:
        raise UnreadableAudio(f"its sample rate, {audio.rate:,} Hz, is outside {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")
    return audio


def _check_length(duration_s: float, longest_s: float | None) -> None:
    if longest_s is not None and duration_s > longest_s:
        raise UnreadableAudio(f"it is longer than {longest_s:g} s")
