"""Telling a file's format from its content."""

import os
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

from analysis.audio import chunks
from analysis.audio.errors import NotAudio, UnreadableAudio


class Format(StrEnum):
    """The values of the compressed formats are FFmpeg's names for them."""

    CHUNKED = "wav or aiff"
    FLAC = "flac"
    OGG = "ogg"
    MP3 = "mp3"


def open_descriptor(path: Path) -> int:
    """From a descriptor, no library can take a hint of the file's name."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableAudio("it is a folder" if path.is_dir() else "it is not an ordinary file")
        return os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except FileNotFoundError as error:
        raise UnreadableAudio("there is no such file") from error
    except OSError as error:
        raise UnreadableAudio(f"it cannot be opened ({error.strerror})") from error


def open_file(path: Path) -> BinaryIO:
    return os.fdopen(open_descriptor(path), "rb")


def identify(file: BinaryIO) -> tuple[Format, int]:
    """The format, and the byte at which it starts. MP3 has no signature, so it stands for anything else."""
    file.seek(0)
    head, start = file.read(12), 0
    if not head:
        raise NotAudio("it is empty")
    if head.startswith(b"ID3"):  # Taggers put these before any format.
        start = 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        file.seek(start)
        head = file.read(12)
    if head[:4] in chunks.SIGNATURES and head[8:] in chunks.KINDS:
        return Format.CHUNKED, start
    return {b"fLaC": Format.FLAC, b"OggS": Format.OGG}.get(head[:4], Format.MP3), start
