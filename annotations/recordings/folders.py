"""Finding the audio in a folder, among whatever else people and recorders keep there."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from analysis.audio.errors import NotAudio, UnreadableAudio
from analysis.audio.reading import AUDIO_SUFFIXES, read_through
from annotations.recordings.buckets import BucketPath, Version

# Refusing these by name tells people that some of their sound was not added.
UNSUPPORTED_AUDIO_SUFFIXES = frozenset({".aac", ".au", ".caf", ".wma", ".wv"})
_BINS = frozenset({"$RECYCLE.BIN", "System Volume Information", "lost+found", "__MACOSX"})


def audio_files(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Whatever is audio or is named as audio, at any depth and in order of name. So is a folder that is locked."""
    visited = {Path(settings.ORCHIVE_HOME)} if visited is None else visited
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for path in entries:
        # Unlike Path.is_dir, this does not raise where permission is lacking.
        if not os.path.isdir(path):  # noqa: PTH112
            if _is_meant_as_audio(path):
                yield path
        elif not (is_passed_over(path.name) or path.resolve() in visited):
            yield from audio_files(path, visited)


def audio_objects(prefix: BucketPath) -> Iterator[tuple[str, Version]]:
    """Likewise in a bucket, but by suffix alone, since looking into every object would cost a request each."""
    suffixes = tuple(AUDIO_SUFFIXES | UNSUPPORTED_AUDIO_SUFFIXES)
    for address, version in prefix.objects():
        below = address.removeprefix(f"{prefix}/").split("/")
        if address.lower().endswith(suffixes) and not any(map(is_passed_over, below)):
            yield address, version


def is_passed_over(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _BINS


def _is_meant_as_audio(path: Path) -> bool:
    # macOS leaves a "._" twin, with the same suffix, beside each file on a foreign disk.
    if path.suffix.lower() in AUDIO_SUFFIXES | UNSUPPORTED_AUDIO_SUFFIXES and not path.name.startswith("._"):
        return True
    try:
        return read_through(path, lambda audio: True)
    except NotAudio:
        return False
    except UnreadableAudio:
        return os.path.isfile(path)  # noqa: PTH113
