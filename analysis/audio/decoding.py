"""Decoding MP3, Ogg and broken FLAC from start to end, with FFmpeg.

Seeks in lossy files are slow and inexact, and libsndfile reads a VBR MP3 without a Xing header far too short.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

import av
import numpy as np

from analysis.audio import damage
from analysis.audio.errors import NotAudio, UnreadableAudio
from analysis.audio.formats import Format
from analysis.clip import Samples

_BLOCK_FRAMES = 65536
# More than an MP3 encoder's delay and padding, by which a sound file's declared length may differ.
_SLACK_FRAMES = 4 * 1152
_LONGEST_OGG_PAGE = 65307
_LONGEST_GAP_S = 600
_NOT_AUDIO = "it is not WAV, AIFF, FLAC, MP3 or Ogg audio"


class Decoder:
    """One pass through a file. `damage` is known once `blocks` has ended."""

    def __init__(self, container: av.container.InputContainer, form: Format, declares_length: bool) -> None:
        self._container = container
        self._format = form
        self._stream = container.streams.audio[0]
        self.rate: int = self._stream.rate
        self.channels: int = self._stream.channels
        self._declared = self._frames(self._stream.duration or 0) if declares_length else 0
        self._decoded = self._lost = self._first_loss = 0
        self.damage = ""

    def blocks(self) -> Iterator[Samples]:
        """All the audio, as arrays of frames by channels. Silence keeps the time where some is lost."""
        resampler, setup = None, None
        for gap, frame in self._frames_after_gaps():
            # Files that were joined end to end can change rate or layout on the way.
            frame_setup = (frame.format.name, frame.layout.name, frame.rate)
            if resampler is None or gap or frame_setup != setup:
                yield from self._convert(resampler, None)
                resampler, setup = av.AudioResampler("flt", self._stream.layout, self.rate, _BLOCK_FRAMES), frame_setup
            for done in range(0, gap, _BLOCK_FRAMES):
                yield np.zeros((min(_BLOCK_FRAMES, gap - done), self.channels), np.float32)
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
        for converted in resampler.resample(frame) if resampler else ():
            yield converted.to_ndarray().astype(np.float32, copy=False).reshape(-1, self.channels)

    def _frames_after_gaps(self) -> Iterator[tuple[int, av.AudioFrame]]:
        """Each decoded frame, with the count of samples that were lost just before it."""
        undecodable, expected = 0, None
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                undecodable += self._frames(packet.duration or 0)
                continue
            for frame in frames:
                gap = undecodable if self._decoded else 0
                if self._format != Format.MP3 and frame.pts is not None:
                    # These formats stamp their frames, FLAC exactly and Ogg to within a frame.
                    late = 0 if expected is None else self._frames(frame.pts) - expected
                    slack = 0 if self._format == Format.FLAC else _SLACK_FRAMES
                    gap = late if slack < late < _LONGEST_GAP_S * self.rate else 0
                    expected = self._frames(frame.pts)
                if expected is not None:
                    expected += frame.samples
                if gap and not self._lost:
                    self._first_loss = self._decoded
                self._lost += gap
                self._decoded += gap + frame.samples
                undecodable = 0
                yield gap, frame

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            yield from self._container.demux(self._stream)
        except av.FFmpegError:
            self.damage = damage.CUT_OFF

    def _frames(self, ticks: int) -> int:
        base = self._stream.time_base
        return ticks * self.rate * base.numerator // base.denominator if base else ticks

    def _assess(self) -> str:
        if self._lost:
            return damage.corrupt(self._lost / self.rate, self._first_loss / self.rate)
        exact = self._format == Format.FLAC
        if self._decoded < self._declared - (0 if exact else _SLACK_FRAMES):
            return damage.cut_off(self._decoded / self.rate, self._declared / self.rate)
        return damage.UNFINISHED if exact and self._decoded > self._declared else ""


@contextmanager
def open_decoder(file: BinaryIO, form: Format, start: int) -> Iterator[Decoder]:
    if form == Format.MP3 and not _is_mp3(file):
        raise NotAudio(_NOT_AUDIO)
    file.seek(start)
    opening = file.read(4096)
    # Without a Xing header, an MP3's length is a guess from its bit rate.
    declares_length = form == Format.FLAC or (form == Format.MP3 and (b"Xing" in opening or b"Info" in opening))
    cut_off = form == Format.OGG and not _ogg_has_its_last_page(file)
    try:
        container = _open_container(file, form)
    except av.FFmpegError as error:
        raise UnreadableAudio("its header is cut off or broken") from error
    with container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise UnreadableAudio("it holds no audio")
        decoder = Decoder(container, form, declares_length)
        decoder.damage = damage.CUT_OFF if cut_off else ""
        yield decoder


def _open_container(file: BinaryIO, form: Format) -> av.container.InputContainer:
    """Naming the format keeps FFmpeg from following playlists, or anything else that a file might hold."""
    file.seek(0)
    return av.open(file, "r", format=form.value, metadata_errors="ignore")


def _is_mp3(file: BinaryIO) -> bool:
    """Any bytes may hold something like one MP3 frame, but only an MP3 opens with a run of them."""
    try:
        with _open_container(file, Format.MP3) as container:
            stream = container.streams.audio[0]
            packets = [packet for packet in islice(container.demux(stream), 12) if packet.size]
            # The longest frame that MPEG audio allows has 2,881 bytes; the parser adds to it whatever it skips.
            whole = [packet for packet in packets if packet.size <= 2881 and _decodes(stream, packet)]
            return len(whole) >= max(len(packets) - 3, 2)
    except av.FFmpegError:
        return False


def _decodes(stream: av.AudioStream, packet: "av.Packet[av.AudioStream]") -> bool:
    try:
        stream.decode(packet)
    except av.FFmpegError:
        return False
    return True


def _ogg_has_its_last_page(file: BinaryIO) -> bool:
    """RFC 3533: the last page carries the end-of-stream flag, and its segment table gives its length."""
    file.seek(max(file.seek(0, io.SEEK_END) - _LONGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) > 26 and bool(page[5] & 4) and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
