"""Finding the audio in a folder, among whatever else people and recorders keep there."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from django.conf import settings

from analysis.audio.errors import NotAudio, UnreadableAudio
from analysis.audio.reading import AUDIO_SUFFIXES, read_through
from annotations.recordings.ingest.playlists import PLAYLIST_SUFFIX, entries_of, is_piece_beside
from annotations.recordings.ingest.starts import LOG_SUFFIX
from annotations.recordings.storage.buckets import BucketPath

# Refusing these by name tells people that some of their sound was not added.
UNSUPPORTED_AUDIO_SUFFIXES = frozenset({".aac", ".au", ".caf", ".wma", ".wv"})
_BINS = frozenset({"$RECYCLE.BIN", "System Volume Information", "lost+found", "__MACOSX"})
HIDDEN = "it is hidden, or belongs to the system"


@dataclass
class Contents:
    """What a folder, a prefix or a playlist holds."""

    audio: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    """Everything else, with the reason."""


def search_folder(folder: Path) -> Contents:
    """List a folder at any depth, in order of name.

    Whatever is audio or is named as audio counts as audio. So does a folder that cannot be opened, so that it is
    refused by name.
    """
    contents = Contents()
    for path, reason in _walk(folder, {Path(settings.ORCHIVE_HOME)}):
        if reason:
            contents.passed_over[str(path)] = reason
        else:
            contents.audio.append(str(path))
    return contents


def _walk(folder: Path, visited: set[Path]) -> Iterator[tuple[Path, str]]:
    """Each file, with the reason to pass it over if there is one."""
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder, ""
        return
    for path in entries:
        # Unlike Path.is_dir, this does not raise where permission is lacking.
        if not os.path.isdir(path):  # noqa: PTH112
            yield path, "" if _is_meant_as_audio(path) else _not_audio(path.name, "it is not audio")
        elif is_hidden(path.name):
            yield path, HIDDEN
        elif path.resolve() in visited:
            yield path, "it has been searched already, or is the site's own folder"
        else:
            yield from _walk(path, visited)


def search_prefix(prefix: BucketPath) -> Contents:
    """List a prefix in a bucket. Audio is told by suffix alone, since looking into an object costs a request."""
    contents = Contents()
    for address, _ in prefix.objects():
        if reason := why_not_by_name(address.removeprefix(f"{prefix}/")):
            contents.passed_over[address] = reason
        else:
            contents.audio.append(address)
    return contents


def search_playlist(playlist: Path | BucketPath) -> Contents:
    """The pieces that an HLS playlist names beside itself."""
    contents = Contents()
    for entry in entries_of(playlist):
        if is_piece_beside(entry):
            contents.audio.append(str(playlist.with_name(entry)))
        else:
            contents.passed_over[entry] = f"{playlist.name} names it, but it is not a .ts piece beside that playlist"
    return contents


def why_not_by_name(path: str) -> str:
    """The reason to pass a file over, going only by its path below the searched folder. Nothing for audio."""
    if any(map(is_hidden, path.split("/"))):
        return HIDDEN
    return "" if _has_audio_suffix(path) else _not_audio(path, "it is not named as audio")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _BINS


def _has_audio_suffix(name: str) -> bool:
    return PurePath(name).suffix.lower() in AUDIO_SUFFIXES | UNSUPPORTED_AUDIO_SUFFIXES


def _not_audio(name: str, otherwise: str) -> str:
    if name.lower().endswith((LOG_SUFFIX, PLAYLIST_SUFFIX)):
        return "it is read only for the start of the audio beside it"
    if name.lower().endswith(".sud"):
        return "SoundTrap's software must unpack it to WAV first"
    return otherwise


def _is_meant_as_audio(path: Path) -> bool:
    # macOS leaves a "._" twin, with the same suffix, beside each file on a foreign disk.
    if _has_audio_suffix(path.name) and not path.name.startswith("._"):
        return True
    try:
        return read_through(path, lambda audio: True)
    except NotAudio:
        return False
    except UnreadableAudio:
        return os.path.isfile(path)  # noqa: PTH113
