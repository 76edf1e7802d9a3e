"""Decoding MP3, Ogg, MP4, MPEG-TS, compressed WAV and broken FLAC from start to end, with FFmpeg.

Seeks in lossy files are slow and inexact, and libsndfile reads a VBR MP3 without a Xing header far too short.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
import numpy as np

from analysis.audio import damage
from analysis.audio.chunks import Layout, RepairedFile, read_layout
from analysis.audio.errors import UnreadableAudio
from analysis.audio.formats import CHUNKED, TS_PACKET, Format
from analysis.audio.framing import TAGS, mp3_frame_size, ogg_has_its_last_page
from analysis.clip import Samples

_BLOCK_FRAMES = 65536
# More than a lossy encoder's delay and padding, by which the length of an undamaged file may differ.
_LOSSY_SLACK_FRAMES = 4 * 1152
_LONGEST_GAP_S = 600
_STAMPED = (Format.FLAC, Format.OGG, Format.MP4, Format.TS)
# Tags need not be UTF-8. PyAV 19 bears that by itself, and no longer takes this option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}


class Decoder:
    """One pass through a file. `damage` is known once `blocks` has ended."""

    def __init__(
        self, container: av.container.InputContainer, form: Format, layout: Layout | None, declares_length: bool
    ) -> None:
        self._container, self._format, self._layout = container, form, layout
        self._stream = container.streams.audio[0]
        codec = self._stream.codec_context
        self.rate: int = codec.rate
        self.channels: int = codec.channels
        self._speakers = codec.layout
        self.damage = ""
        self._declared = self._frames(self._stream.duration or 0) if declares_length else 0
        self._slack = 0 if form == Format.FLAC else _LOSSY_SLACK_FRAMES
        self._decoded = self._lost = self._first_loss = 0

    def blocks(self) -> Iterator[Samples]:
        """All the audio, as arrays of frames by channels. Silence keeps the time where some is lost."""
        resampler, setup = None, None
        for gap, frame in self._stamped_frames() if self._format in _STAMPED else self._plain_frames():
            gap = min(gap, _LONGEST_GAP_S * self.rate)
            # Files that were joined end to end can change rate or layout on the way.
            frame_setup = (frame.format.name, frame.layout.name, frame.rate)
            if resampler is None or gap or frame_setup != setup:
                yield from self._convert(resampler, None)
                resampler, setup = av.AudioResampler("flt", self._speakers, self.rate, _BLOCK_FRAMES), frame_setup
            yield from self._silence(gap)
            frame.pts = None
            yield from self._convert(resampler, frame)
        yield from self._convert(resampler, None)
        self.damage = self._assess() or self.damage

    def holds_more_than(self, frames: int) -> bool:
        """Whether a FLAC file goes on after the length that its header declares."""
        try:
            self._container.seek(frames - 1, stream=self._stream)
        except av.FFmpegError:
            return True
        return any(packet.pts is not None and packet.pts >= frames for packet in self._packets())

    def _convert(self, resampler: av.AudioResampler | None, frame: av.AudioFrame | None) -> Iterator[Samples]:
        try:
            converted = resampler.resample(frame) if resampler else []
        except av.FFmpegError as error:
            raise UnreadableAudio("its channels or sample rate change in a way that cannot be followed") from error
        for block in converted:
            self._decoded += block.samples
            samples = np.asarray(block.to_ndarray(), np.float32).reshape(-1, self.channels)
            yield np.nan_to_num(samples, copy=False, posinf=0, neginf=0)

    def _silence(self, frames: int) -> Iterator[Samples]:
        if frames and not self._lost:
            self._first_loss = self._decoded
        self._lost += frames
        self._decoded += frames
        for done in range(0, frames, _BLOCK_FRAMES):
            yield np.zeros((min(_BLOCK_FRAMES, frames - done), self.channels), np.float32)

    def _stamped_frames(self) -> Iterator[tuple[int, av.AudioFrame]]:
        """Each frame, with the count of samples lost just before it, which the time stamps show."""
        expected = None
        for packet in self._packets():
            for frame in self._decode(packet):
                late = 0
                if frame.pts is not None:
                    late = 0 if expected is None else self._frames(frame.pts) - expected
                    expected = self._frames(frame.pts)
                if expected is not None:
                    expected += frame.samples
                yield late if late > self._slack else 0, frame

    def _plain_frames(self) -> Iterator[tuple[int, av.AudioFrame]]:
        """The same without time stamps: bytes that do not decode are taken to hold as much time as the others."""
        good_bytes = good_frames = bad_bytes = 0
        last = b""
        for packet in self._packets():
            frames, last = self._decode(packet), bytes(packet) or last
            if frames:
                # The MP3 decoder passes over zeros without a word. A few may be padding.
                zeros = len(last) - len(last.lstrip(b"\0")) if self._format == Format.MP3 else 0
                bad_bytes += zeros if good_bytes and zeros > packet.size / 2 else 0
                good_bytes += packet.size - zeros
                good_frames += sum(frame.samples for frame in frames)
            elif good_bytes and not last.startswith(TAGS):
                bad_bytes += packet.size
            for frame in frames:
                yield bad_bytes * good_frames // max(good_bytes, 1), frame
                bad_bytes = 0
        if self._format == Format.MP3 and len(last) < mp3_frame_size(last):
            self.damage = damage.CUT_OFF

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            yield from self._container.demux(self._stream)
        except av.FFmpegError:
            self.damage = damage.CUT_OFF

    def _decode(self, packet: "av.Packet[av.AudioStream]") -> list[av.AudioFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            return []

    def _frames(self, ticks: int) -> int:
        base = self._stream.time_base
        return ticks * self.rate * base.numerator // base.denominator if base else ticks

    def _assess(self) -> str:
        if self._lost:
            return damage.corrupt(self._lost / self.rate, self._first_loss / self.rate)
        if self._layout:
            return self._layout.assess(self._decoded / self.rate)
        if self._decoded < self._declared - self._slack:
            return damage.cut_off(self._decoded / self.rate, self._declared / self.rate)
        return damage.UNFINISHED if self._format == Format.FLAC and self._decoded > self._declared else ""


@contextmanager
def open_decoder(file: BinaryIO, form: Format, start: int) -> Iterator[Decoder]:
    layout = read_layout(file, start) if form in CHUNKED else None
    cut_off = form == Format.OGG and not ogg_has_its_last_page(file)
    cut_off |= form == Format.TS and (file.seek(0, io.SEEK_END) - start) % TS_PACKET > 0
    file.seek(start)
    opening = file.read(4096)
    declares_length = form in (Format.FLAC, Format.MP4)
    # Without a Xing header, an MP3's length is a guess from its bit rate.
    declares_length |= form == Format.MP3 and (b"Xing" in opening or b"Info" in opening)
    file.seek(0)
    source = RepairedFile(file, layout) if layout else file
    try:
        # Naming the format keeps FFmpeg from following playlists, or anything else that a file might hold.
        container = av.open(source, "r", format=form.value, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise UnreadableAudio("its header is cut off or broken") from error
    with container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise UnreadableAudio("it holds no audio in an encoding that is known")
        decoder = Decoder(container, form, layout, declares_length)
        decoder.damage = damage.CUT_OFF if cut_off else ""
        yield decoder
