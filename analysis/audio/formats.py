"""Telling a file's format from its content."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

from analysis.audio import chunks
from analysis.audio.errors import UnreadableAudio


class Format(StrEnum):
    """The values of the compressed formats are FFmpeg's names for them."""

    CHUNKED = "wav or aiff"
    FLAC = "flac"
    OGG = "ogg"
    MP3 = "mp3"


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file by descriptor, so that no library can take a hint from its name."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableAudio("it is a folder" if path.is_dir() else "it is not an ordinary file")
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except FileNotFoundError as error:
        raise UnreadableAudio("there is no such file") from error
    except OSError as error:
        raise UnreadableAudio(f"it cannot be opened ({error.strerror})") from error
    with os.fdopen(descriptor, "rb") as file:
        yield file


def identify(file: BinaryIO) -> tuple[Format, int]:
    """The format, and the byte at which it starts. MP3 has no signature, so it stands for anything else."""
    file.seek(0)
    head, start = file.read(12), 0
    if not head:
        raise UnreadableAudio("the file is empty")
    if head.startswith(b"ID3"):  # Taggers put these before any format.
        start = 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        file.seek(start)
        head = file.read(12)
    if head[:4] in chunks.SIGNATURES and head[8:] in chunks.KINDS:
        return Format.CHUNKED, start
    return {b"fLaC": Format.FLAC, b"OggS": Format.OGG}.get(head[:4], Format.MP3), start
