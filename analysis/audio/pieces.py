"""The pieces of a file whose recorder paused between them: a HARP's .x.wav, and an AudioMoth's triggered T.WAV."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import BinaryIO, NamedTuple

import numpy as np

from analysis.audio.chunks import Layout

UNBROKEN_S = 1.0
"""A HARP writes unbroken sound in pieces too. One that starts this near to where the last ended goes on from it."""
# From Triton's rdxwavhd.m. Version 2 adds four bytes for each channel to the head and to each entry.
_HARP_HEAD, _HARP_ENTRY, _HARP_COUNT_AT = 56, 32, 36
_HARP_PIECE = struct.Struct("<6BH4xI")
# From AudioMoth-Utils' expander.js. One block stands for a silence, whose length in blocks is in its first samples.
_BLOCK, _COUNT_BITS = 512, 32
_BLOCKS_AT_ONCE = 8192


class Piece(NamedTuple):
    start_s: float
    """Where it begins in the file."""
    after_s: float | None
    """How long after the first piece began it did. None where the file's time for it is garbled."""


def harp_start(layout: Layout) -> datetime | None:
    """When a HARP's file starts. HARPs keep UTC."""
    return next((start for start, _ in _harp_entries(layout)), None)


def harp_pieces(layout: Layout) -> list[Piece]:
    """A HARP file's pieces after its first."""
    pieces, first, at_s = [Piece(0, 0)], harp_start(layout), 0.0
    for start, length_s in _harp_entries(layout):
        last, after_s = pieces[-1], (start - first).total_seconds() if start and first else None
        known = after_s is not None and last.after_s is not None
        goes_on = known and abs((after_s or 0) - (last.after_s or 0) - (at_s - last.start_s)) <= UNBROKEN_S
        if at_s > last.start_s and length_s and not goes_on:
            pieces.append(Piece(at_s, after_s))
        at_s += length_s
    return pieces[1:]


def _harp_entries(layout: Layout) -> Iterator[tuple[datetime | None, float]]:
    """The start and the length of each write that the `harp` chunk lists."""
    chunk, (channels, rate, frame_bytes) = layout.harp_chunk, _format(layout)
    if len(chunk) < _HARP_HEAD or not rate * frame_bytes:
        return
    more, (count,) = 4 * channels * (chunk[0] == 2), struct.unpack_from("<H", chunk, _HARP_COUNT_AT)
    for at in range(_HARP_HEAD + more, len(chunk) - _HARP_PIECE.size + 1, _HARP_ENTRY + more)[:count]:
        year, month, day, hour, minute, second, milliseconds, size = _HARP_PIECE.unpack_from(chunk, at)
        try:
            start = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            start = None
        yield start and start + timedelta(milliseconds=milliseconds), size / (rate * frame_bytes)


def triggered_pieces(file: BinaryIO, layout: Layout) -> list[Piece]:
    """A triggered AudioMoth file's pieces after its first. The block that marks a silence ends the piece before."""
    channels, rate, frame_bytes = _format(layout)
    if (channels, frame_bytes) != (1, 2) or not rate:
        return []
    # Each is a position in the samples' bytes, and the bytes that were left out before it.
    resumed, left_out = dict[int, int](), 0
    for at, blocks in _silences(file, layout):
        left_out += (blocks - 1) * _BLOCK
        resumed.pop(at, None)
        resumed[at + _BLOCK] = left_out
    return [Piece(at / 2 / rate, (at + more) / 2 / rate) for at, more in resumed.items() if at < layout.held]


def _silences(file: BinaryIO, layout: Layout) -> Iterator[tuple[int, int]]:
    """The position in the samples' bytes of each block that stands for a silence, and how many it stands for."""
    for at in range(-layout.offset % _BLOCK, layout.held, _BLOCK * _BLOCKS_AT_ONCE):
        file.seek(layout.offset + at)
        data = file.read(min(_BLOCK * _BLOCKS_AT_ONCE, layout.held - at))
        blocks = np.frombuffer(data[: len(data) // _BLOCK * _BLOCK], "<i2").reshape(-1, _BLOCK // 2)
        bits, rest = blocks[:, :_COUNT_BITS], blocks[:, _COUNT_BITS:]
        for row in np.flatnonzero((np.abs(bits) == 1).all(axis=1) & ~rest.any(axis=1)):
            if count := sum(1 << int(bit) for bit in np.flatnonzero(bits[row] == 1)):
                yield at + int(row) * _BLOCK, count


def _format(layout: Layout) -> tuple[int, int, int]:
    """A WAV file's channels, rate and bytes for each frame."""
    channels, rate, frame_bytes = struct.unpack_from("<2xHI4xH", layout.format_chunk)
    return channels, rate, frame_bytes
