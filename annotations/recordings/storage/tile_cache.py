"""Pictures that were drawn before, and blocks of audio that were fetched before, on disk and each within a size cap.

Each subfolder has an equal share of the cap, so making room means listing a few files, never the whole cache.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Set
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from annotations.recordings.storage.derived_cap import SMALLEST_FILE

SUBFOLDERS = 256
_LEFT_FOR_SAVES = 2**26
PNG_END = b"IEND\xaeB`\x82"


def _folder(kind: str) -> Path:
    return Path(settings.ORCHIVE_HOME, "derived", kind)


def _cache_path(kind: str, owner: str, description: str, suffix: str = "") -> Path:
    digest = hashlib.sha256(f"{owner} {description}".encode()).hexdigest()
    return _folder(kind) / f"{int(digest, 16) % SUBFOLDERS:02x}" / f"{owner}.{digest[:32]}{suffix}"


def cached(sha256: str, description: str, make: Callable[[], bytes]) -> bytes:
    """The picture of some audio, from `make` if it is not held. A cache that cannot be written is only slower."""
    path = _cache_path("tiles", sha256, description, ".png")
    with suppress(OSError):
        # A power cut can leave a file short.
        if (picture := path.read_bytes()).endswith(PNG_END):
            path.touch()
            return picture
    picture = make()
    _cache(path, picture, settings.ORCHIVE_TILE_CACHE_MB)
    return picture


def block_path(owner: str, description: str) -> Path:
    return _cache_path("blocks", owner, description)


def cached_block(path: Path, size: int) -> bytes | None:
    with suppress(OSError):
        if len(block := path.read_bytes()) == size:
            path.touch()
            return block
    return None


def cache_block(path: Path, block: bytes) -> None:
    """Cache a block of audio. Blocks have a cap of their own, so that a scan does not push out the pictures."""
    _cache(path, block, settings.ORCHIVE_BUCKET_CACHE_MB)


def _cache(path: Path, content: bytes, cap_mb: int) -> None:
    room = cap_mb * 1_000_000 // SUBFOLDERS - max(len(content), SMALLEST_FILE)
    if room >= 0:
        with suppress(OSError):
            _store(path, content, room)


def _store(path: Path, content: bytes, room: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(path.parent).free < _LEFT_FOR_SAVES:
        return
    with os.scandir(path.parent) as entries:
        for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
            room -= max(entry.stat().st_size, SMALLEST_FILE)
            if room < 0:
                Path(entry.path).unlink(missing_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def forget(hashes: Set[str]) -> None:
    for path in (*_folder("tiles").glob("*/*"), *_folder("blocks").glob("*/*")):
        if path.name.partition(".")[0] in hashes:
            path.unlink(missing_ok=True)
