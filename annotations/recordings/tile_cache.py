"""Pictures that were drawn before, on disk and within a size cap.

Each of many shelves has an equal share of the cap, so making room means listing a few files, never the whole cache.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Set
from contextlib import suppress
from pathlib import Path

from django.conf import settings

SHELVES = 256
# A file takes at least this much of a disk.
_SMALLEST_FILE = 4096
_LEFT_FOR_SAVES = 2**26
PNG_END = b"IEND\xaeB`\x82"


def _folder() -> Path:
    return Path(settings.ORCHIVE_HOME, "derived", "tiles")


def cached(sha256: str, description: str, make: Callable[[], bytes]) -> bytes:
    """The picture of some audio, from `make` if it is not held. A cache that cannot be written is only slower."""
    digest = hashlib.sha256(f"{sha256} {description}".encode()).hexdigest()
    path = _folder() / f"{int(digest, 16) % SHELVES:02x}" / f"{sha256}.{digest[:32]}.png"
    with suppress(OSError):
        # A power cut can leave a file short.
        if (picture := path.read_bytes()).endswith(PNG_END):
            path.touch()
            return picture
    picture = make()
    room = settings.ORCHIVE_TILE_CACHE_MB * 1_000_000 // SHELVES - max(len(picture), _SMALLEST_FILE)
    if room >= 0:
        with suppress(OSError):
            _store(path, picture, room)
    return picture


def _store(path: Path, picture: bytes, room: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(path.parent).free < _LEFT_FOR_SAVES:
        return
    with os.scandir(path.parent) as entries:
        for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
            room -= max(entry.stat().st_size, _SMALLEST_FILE)
            if room < 0:
                Path(entry.path).unlink(missing_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(picture)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def forget(hashes: Set[str]) -> None:
    for path in _folder().glob("*/*"):
        if path.name.partition(".")[0] in hashes:
            path.unlink(missing_ok=True)
