"""WAV, RF64, Wave64 and AIFF headers, checked against what the file really holds.

libsndfile believes a header: it opens a file that a dying recorder never finished without a word, and too short.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from analysis.audio import damage
from analysis.audio.errors import UnreadableAudio
from analysis.audio.framing import TAGS

_METADATA = (b"LIST", b"id3 ", b"ID3 ", b"guan", b"bext", b"iXML", b"cue ", b"JUNK", b"ANNO", b"wamd")
_LARGEST_32_BIT = 0xFFFFFFFF
# What FFmpeg, arecord and SoX declare until they have finished.
_UNKNOWN_SIZES = (_LARGEST_32_BIT, 0x7FFFFFFF, 0x80000000, 0x7FFFF000)
_MOST_CHUNKS = 1000
# Some writers pad a finished file with zeros, to a whole cluster of the disk.
_LONGEST_PADDING = 32768
_LONGEST_TEXT = 65536
_LONGEST_HARP = 2**22
_BEXT_ORIGINATION = slice(320, 338)
# Wave64 names a chunk by a GUID that begins with the usual four letters, and counts this head in the chunk's size.
_WAVE64_HEAD = 24


@dataclass(frozen=True)
class Tags:
    """What a recorder may write of itself beside the samples."""

    comment: str = ""
    guano: str = ""
    origination: str = ""
    """A Broadcast Wave's date and time."""


@dataclass(frozen=True)
class Layout:
    """Where a file's samples lie, in bytes."""

    kind: bytes
    order: str
    format_chunk: bytes
    offset: int
    declared: int
    held: int
    tags: Tags
    harp_chunk: bytes = b""

    @property
    def agrees(self) -> bool:
        return self.held == self.declared

    def assess(self, held_s: float) -> str:
        """What is wrong with the file, if anything, given the length of the audio that it holds."""
        if 0 < self.held < self.declared and self.declared not in _UNKNOWN_SIZES:
            return damage.cut_off(held_s, held_s * self.declared / self.held)
        return "" if self.agrees else damage.UNFINISHED

    def true_header(self) -> bytes:
        """The header that the samples in the file should have had."""
        if self.kind == b"WAVE":
            return wav_header(self.format_chunk, self.held, self.order)
        channels, _, bits = struct.unpack_from(">HIH", self.format_chunk)
        size = min(self.held, _LARGEST_32_BIT - 1024)
        frames = size // max(channels * -(-bits // 8), 1)
        common = struct.pack(">HI", channels, frames) + self.format_chunk[6:]
        body = self.kind + _chunk(b"COMM", common, ">") + b"SSND" + struct.pack(">III", size + 8, 0, 0)
        return b"FORM" + struct.pack(">I", len(body) + size) + body


def wav_header(format_chunk: bytes, size: int, order: str = "<") -> bytes:
    """The header for `size` bytes of samples: plain WAV, or RF64 where 32 bits cannot count them."""
    form = _chunk(b"fmt ", format_chunk, order)
    total = len(form) + size + 12
    if total <= _LARGEST_32_BIT:
        start = (b"RIFF" if order == "<" else b"RIFX") + struct.pack(order + "I", total)
        return start + b"WAVE" + form + b"data" + struct.pack(order + "I", size)
    sizes = _chunk(b"ds64", struct.pack("<QQQI", total + 36, size, 0, 0), "<")
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + form + b"data\xff\xff\xff\xff"


def _chunk(name: bytes, body: bytes, order: str) -> bytes:
    return name + struct.pack(order + "I", len(body)) + body + bytes(len(body) % 2)


def read_layout(file: BinaryIO, start: int = 0) -> Layout:
    """The layout of the WAV or AIFF data that begins at byte `start`."""
    end = file.seek(0, io.SEEK_END)
    file.seek(start)
    head = file.read(12)
    wide = head.startswith(b"riff")
    order, kind = ">" if head[:4] in (b"FORM", b"RIFX") else "<", b"WAVE" if wide else head[8:]
    found: dict[bytes, bytes] = {}
    for name, _, size in _wide_chunks(file, start + 40) if wide else _chunks(file, start + 12, order):
        if name in (b"data", b"SSND"):
            break
        found[name] = found.get(name, b"") + file.read(min(size, _LONGEST_HARP if name == b"harp" else _LONGEST_TEXT))
    else:
        raise UnreadableAudio("its header is cut off or broken, and no audio follows it")

    offset = file.tell()
    if name == b"SSND":
        skipped = 8 + int.from_bytes(file.read(4))
        offset, size = offset + skipped, max(size - skipped, 0)
    elif len(found.get(b"ds64", b"")) >= 16 and size == _LARGEST_32_BIT:
        size = int.from_bytes(found[b"ds64"][8:16], "little")

    held = max(end - offset, 0)
    if wide:
        after = offset + size + -size % 8
        if size and size <= held and (after >= end or any(at + n <= end for _, at, n in _wide_chunks(file, after))):
            held = size
    elif size <= held and (trailer := _trailer(file, offset + size, end, order, finished=size > 0)) is not None:
        held, found = size, trailer | found
    format_chunk = found.get(b"fmt ") or found.get(b"COMM", b"")
    if len(format_chunk) < 14:
        raise UnreadableAudio("its header does not say how the audio is encoded")
    return Layout(kind, order, format_chunk, offset, size, held, _tags(found), found.get(b"harp", b""))


def _chunks(file: BinaryIO, position: int, order: str) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and size of each chunk from a position on, leaving the file at the chunk's first byte."""
    for _ in range(_MOST_CHUNKS):
        file.seek(position)
        head = file.read(9)
        if head.startswith(b"\0"):  # The pad after a chunk of odd size, which not every writer adds.
            head, position = head[1:], position + 1
        if len(head) < 8 or not all(32 <= byte < 127 for byte in head[:4]):
            return
        (size,) = struct.unpack_from(order + "I", head, 4)
        file.seek(position + 8)
        yield head[:4], position + 8, size
        position += 8 + size


def _wide_chunks(file: BinaryIO, position: int) -> Iterator[tuple[bytes, int, int]]:
    """The same for Wave64."""
    end = file.seek(0, io.SEEK_END)
    for _ in range(_MOST_CHUNKS):
        if position + _WAVE64_HEAD > end:
            return
        file.seek(position)
        name, size = struct.unpack("<4s12xQ", file.read(_WAVE64_HEAD))
        if name != b"data" and size < _WAVE64_HEAD:
            return
        # A writer that has not finished declares nothing, or the largest size that there is.
        size = size - _WAVE64_HEAD if _WAVE64_HEAD <= size < 2**62 else 0
        yield name, position + _WAVE64_HEAD, size
        position += _WAVE64_HEAD + size + -size % 8


def _trailer(file: BinaryIO, position: int, end: int, order: str, *, finished: bool) -> dict[bytes, bytes] | None:
    """The chunks that follow the declared samples, or None where more samples follow instead."""
    file.seek(position)
    rest = file.read(_LONGEST_PADDING)
    is_padding = finished and len(rest) < _LONGEST_PADDING and not rest.strip(b"\0\r\n")
    is_trailer = is_padding or rest.removeprefix(b"\0").startswith(TAGS)
    found = {}
    for name, offset, size in _chunks(file, position, order):
        found[name] = file.read(min(size, _LONGEST_TEXT))
        is_trailer |= name in _METADATA or 0 <= end - offset - size <= 1
    return found if is_trailer else None


def _tags(chunks: dict[bytes, bytes]) -> Tags:
    _, _, rest = chunks.get(b"LIST", b"").partition(b"ICMT")
    comment = rest[4 : 4 + int.from_bytes(rest[:4], "little")].partition(b"\0")[0]
    texts = (comment, chunks.get(b"guan", b""), chunks.get(b"bext", b"")[_BEXT_ORIGINATION])
    return Tags(*(text.decode(errors="replace") for text in texts))


class RepairedFile(io.RawIOBase):
    """A file's samples behind their true header. The file itself is left as it is."""

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        self._file = file
        self._header = layout.true_header()
        self._shift = layout.offset - len(self._header)
        self._length = len(self._header) + layout.held
        self._position = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._length)[whence], 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = max(min(len(buffer), self._length - self._position), 0)
        data = self._header[self._position : self._position + count]
        if len(data) < count:
            self._file.seek(self._position + len(data) + self._shift)
            data += self._file.read(count - len(data))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
