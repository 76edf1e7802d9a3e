"""Audio in which any sample can be reached at once: WAV, RF64, Wave64, AIFF and sound FLAC."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from analysis.audio.chunks import Layout, RepairedFile, read_layout
from analysis.audio.errors import BrokenSamples
from analysis.audio.formats import CHUNKED, Source, identify, open_descriptor, open_file
from analysis.clip import Samples

# Samples of all channels that are in memory at once.
_BLOCK_SAMPLES = 1 << 19
# Some programs write floats on the scale of 32-bit integers. Anything larger is corrupt.
_LARGEST_SAMPLE = 2.0**31
_UNCOMPRESSED = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")


class SeekableAudio:
    def __init__(self, sound: soundfile.SoundFile, layout: Layout | None) -> None:
        self._sound = sound
        self.rate: int = sound.samplerate
        self.channels: int = sound.channels
        self.frames: int = sound.frames
        self.damage = layout.assess(self.frames / self.rate) if layout else ""

    def blocks(self) -> Iterator[Samples]:
        """All the audio, as arrays of frames by channels."""
        return self._blocks(0, self.frames, slice(None))

    def read(self, channel: int, start: int, end: int) -> Samples:
        """One channel, counted from 1. Frames before the start or after the end repeat the nearest real one."""
        samples = np.empty(max(end - start, 0), np.float32)
        first = filled = min(max(-start, 0), len(samples))
        for block in self._blocks(max(start, 0), min(end, self.frames), channel - 1):
            samples[filled : filled + len(block)] = block
            filled += len(block)
        # Zeros would make a click of a DC offset.
        samples[:first], samples[filled:] = (samples[first], samples[filled - 1]) if filled > first else (0, 0)
        return samples

    def read_channels(self, channels: range, start: int, end: int) -> Samples:
        """Several, counted from 1, for the price of one, as channels by frames. The frames must all be there."""
        blocks = [block.T for block in self._blocks(start, end, slice(channels.start - 1, channels.stop - 1))]
        return np.concatenate(blocks, axis=1, out=np.empty((len(channels), end - start), np.float32))

    def _blocks(self, start: int, end: int, channels: int | slice) -> Iterator[Samples]:
        step = max(_BLOCK_SAMPLES // self.channels, 1)
        for position in range(start, end, step):
            count = min(step, end - position)
            if self._sound.subtype == "PCM_16":
                # NumPy converts these several times faster than libsndfile does.
                yield self._stored(position, count, "int16")[:, channels] * np.float32(1 / 32768)
            else:
                block = self._stored(position, count, "float32")[:, channels]
                if self._sound.subtype in ("FLOAT", "DOUBLE"):
                    block[~(np.abs(block) <= _LARGEST_SAMPLE)] = 0
                yield block

    def _stored(self, position: int, count: int, dtype: str) -> NDArray[Any]:
        try:
            if self._sound.tell() != position:
                self._sound.seek(position)
            block: NDArray[Any] = self._sound.read(count, dtype, always_2d=True)
        except soundfile.LibsndfileError as error:
            raise BrokenSamples(f"its audio is corrupt after {position / self.rate:,.1f} s") from error
        if len(block) < count:
            raise BrokenSamples(f"its audio breaks off after {(position + len(block)) / self.rate:,.1f} s")
        return block


@contextmanager
def open_seekable(path: Source) -> Iterator[SeekableAudio]:
    with open_file(path) as file:
        form, start = identify(file)
        layout = read_layout(file, start) if form in CHUNKED else None
        with _open_sound(path, file, layout, start) as sound:
            if not sound.subtype.startswith(_UNCOMPRESSED):
                raise BrokenSamples(f"its encoding, {sound.subtype_info}, cannot be sought exactly")
            yield SeekableAudio(sound, layout)


def _open_sound(path: Source, file: BinaryIO, layout: Layout | None, start: int) -> soundfile.SoundFile:
    # Given a descriptor, libsndfile never calls back into Python, which is slow and swallows Ctrl-C.
    if layout is None or (layout.agrees and not start):
        with suppress(soundfile.LibsndfileError):
            file.seek(0)
            return soundfile.SoundFile(open_descriptor(path) if isinstance(path, Path) else file)
    if layout:
        with suppress(soundfile.LibsndfileError):
            return soundfile.SoundFile(RepairedFile(file, layout))
    raise BrokenSamples("its header is broken, or its encoding is not supported")
