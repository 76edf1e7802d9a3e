"""HLS streams (RFC 8216): the pieces that a playlist names, and when each starts.

A playlist is only ever read as text, and can name nothing but the files beside it.
"""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path, PurePath

from analysis.audio.errors import UnreadableAudio
from analysis.audio.formats import open_file
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.fingerprints import Fingerprint

PLAYLIST_SUFFIX, PIECE_SUFFIX = ".m3u8", ".ts"
LARGEST_PLAYLIST = 2**24
# Orcasound names a stream's folder by its start in Unix time, and numbers its ten-second pieces from nothing.
_UNIX_TIME = re.compile(r"[12][0-9]{9}")
_ORCASOUND_PIECE = re.compile(r"live([0-9]{3,6})\.ts")
_ORCASOUND_PIECE_S = 10
_LONGEST_PIECE_S = 86_400

Starts = dict[str, datetime | None]


def read_playlist(content: bytes, folder_name: str) -> Starts:
    """Each entry with its start, by the playlist's own clock or else from the Unix time that names its folder.

    >>> listed = read_playlist(b"#EXTM3U\\n#EXTINF:9.5,\\na.ts\\n#EXTINF:10,\\nb.ts", "1600000000")
    >>> listed["b.ts"].isoformat()
    '2020-09-13T12:26:49.500000+00:00'
    """
    lines = [line.strip() for line in content.decode("utf-8-sig", "replace").strip().splitlines()]
    if not lines or lines[0] != "#EXTM3U":
        raise UnreadableAudio("it is not an HLS playlist, which begins with #EXTM3U")
    starts: Starts = {}
    clock, length = _stream_start(folder_name), None
    for line in lines:
        tag, _, value = line.partition(":")
        if tag == "#EXT-X-MEDIA-SEQUENCE" and value.strip("0 "):
            clock = None  # The stream's first pieces have left the list.
        elif tag == "#EXT-X-PROGRAM-DATE-TIME":
            clock = _stated_time(value)
        elif tag == "#EXTINF":
            length = _length(value.partition(",")[0])
        elif line and not line.startswith("#"):
            starts.setdefault(line.removeprefix("./"), clock)
            clock, length = (clock + length if clock and length is not None else None), None
    return starts


def _stream_start(folder_name: str) -> datetime | None:
    return moment(int(folder_name)) if _UNIX_TIME.fullmatch(folder_name) else None


def _stated_time(text: str) -> datetime | None:
    with suppress(ValueError):
        if (stated := datetime.fromisoformat(text.strip())).year in YEARS:
            return stated.replace(tzinfo=stated.tzinfo or UTC)
    return None


def _length(text: str) -> timedelta | None:
    with suppress(ValueError):
        if math.isfinite(seconds := float(text)) and 0 <= seconds <= _LONGEST_PIECE_S:
            return timedelta(seconds=seconds)
    return None


def entries_of(playlist: AudioPath) -> Starts:
    return _entries(Fingerprint.of(playlist))


@lru_cache(maxsize=8)
def _entries(version: Fingerprint) -> Starts:
    with open_file(version.path) as file:
        return read_playlist(file.read(LARGEST_PLAYLIST), version.path.resolve().parent.name)


def is_piece_beside(entry: str) -> bool:
    """Whether a playlist's entry is the bare name of a piece, and so no path, address or other playlist."""
    return entry.lower().endswith(PIECE_SUFFIX) and entry.isprintable() and not re.search(r"[/\\:]", entry)


def start_of_piece(file: AudioPath, known_as: PurePath) -> datetime | None:
    """The start of an HLS piece, by a playlist beside it or else by its number in an Orcasound stream.

    None for any other file.
    """
    if known_as.suffix.lower() != PIECE_SUFFIX:
        return None
    for playlist in _playlists_beside(file) if file.name == known_as.name else ():
        with suppress(UnreadableAudio):
            if start := entries_of(playlist).get(file.name):
                return start
    stream_start, numbered = _stream_start(known_as.parent.name), _ORCASOUND_PIECE.fullmatch(known_as.name)
    if stream_start and numbered:
        return stream_start + timedelta(seconds=_ORCASOUND_PIECE_S * int(numbered[1]))
    return None


def is_listed(piece: AudioPath) -> bool | None:
    """Whether a playlist beside a piece names it, which shows that it is whole. None if there is no playlist."""
    listed = None
    for playlist in _playlists_beside(piece):
        with suppress(UnreadableAudio):
            listed = listed or piece.name in entries_of(playlist)
    return listed


def _playlists_beside(piece: AudioPath) -> list[AudioPath]:
    """The playlists in a piece's folder.

    In a bucket it is only the one that is named like its pieces, since a listing for each piece would cost too much.
    """
    if isinstance(piece, Path):
        return _playlists_in(Fingerprint.of(piece.parent))
    return [piece.with_name(piece.stem.rstrip("0123456789_-") + PLAYLIST_SUFFIX)]


@lru_cache(maxsize=8)
def _playlists_in(folder: Fingerprint) -> list[AudioPath]:
    """Each of a folder's thousands of pieces asks, so it is listed only when it has changed."""
    return [*sorted(Path(folder.path).glob(f"*{PLAYLIST_SUFFIX}"))]
