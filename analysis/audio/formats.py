"""Telling a file's format from its content."""

import io
import os
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

from analysis.audio.errors import NotAudio, UnreadableAudio
from analysis.audio.framing import opens_like_mp3


class Format(StrEnum):
    """A file format. The values are FFmpeg's names."""

    WAV = "wav"
    AIFF = "aiff"
    FLAC = "flac"
    OGG = "ogg"
    MP3 = "mp3"
    MP4 = "mov"
    TS = "mpegts"


CHUNKED = (Format.WAV, Format.AIFF)
_SIGNATURES = {
    **dict.fromkeys([b"RIFFWAVE", b"RIFXWAVE", b"RF64WAVE", b"BW64WAVE"], Format.WAV),
    **dict.fromkeys([b"FORMAIFF", b"FORMAIFC"], Format.AIFF),
    b"riff\xa5\xd6\x28\xdb": Format.WAV,  # Wave64, which FFmpeg is given behind a WAV header.
    b"fLaC": Format.FLAC,
    b"OggS": Format.OGG,
}
_OPENING = 1024
# ISO 14496-12: the boxes that a file may begin with. Pictures such as HEIC have the same, under brands of their own.
_MP4_BOXES = (b"ftyp", b"moov")
_PICTURE_BRANDS = (b"heic", b"heix", b"mif1", b"msf1", b"avif", b"crx ")
# ISO 13818-1: every packet of a transport stream has this length, and begins with "G".
TS_PACKET = 188
_REMOTE_BUFFER = 4096
_MP3_OPENING = 65536


class Remote(Protocol):
    """A file that is not on this machine. Closing it raises whatever cut its reading short."""

    def open_remote(self) -> io.RawIOBase: ...


Source: TypeAlias = Path | Remote


def open_descriptor(path: Path) -> int:
    """Open a file and return its descriptor, from which no library can take a hint of the file's name."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableAudio("it is a folder" if path.is_dir() else "it is not an ordinary file")
        return os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except FileNotFoundError as error:
        raise UnreadableAudio("there is no such file") from error
    except OSError as error:
        raise UnreadableAudio(f"it cannot be opened ({error.strerror})") from error


def open_file(path: Source) -> BinaryIO:
    """Open a recording's bytes for reading. Every reader goes through this."""
    if isinstance(path, Path):
        return os.fdopen(open_descriptor(path), "rb")
    return io.BufferedReader(path.open_remote(), _REMOTE_BUFFER)


def identify(file: BinaryIO) -> tuple[Format, int]:
    """The format, and the byte at which it starts."""
    file.seek(0)
    head, start = file.read(_OPENING), 0
    if not head:
        raise NotAudio("it is empty")
    while head.startswith(b"ID3"):  # Taggers put these before any format.
        start += 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        file.seek(start)
        head = file.read(_OPENING)
    if form := _SIGNATURES.get(head[:4]) or _SIGNATURES.get(head[:4] + head[8:12]):
        return form, start
    if head[4:8] in _MP4_BOXES and head[8:12] not in _PICTURE_BRANDS:
        return Format.MP4, start
    if len(head) > 2 * TS_PACKET and set(head[::TS_PACKET]) == set(b"G"):
        return Format.TS, start
    # An archive may hold an MP3 as it is, just after its own header.
    is_archive = head.startswith(b"PK") or head[257:262] == b"ustar"
    if is_archive or not opens_like_mp3(head + file.read(_MP3_OPENING)):
        raise NotAudio("it is not WAV, AIFF, FLAC, MP3, Ogg, M4A, MP4 or MPEG-TS audio")
    return Format.MP3, start
