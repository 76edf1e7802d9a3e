"""Keeping recordings' derived files within `ORCHIVE_DERIVED_MB`, by deleting those that were used longest ago."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

SMALLEST_FILE = 4096
"""A file takes at least this much of a disk."""
IN_USE_FOR_S = 60
"""A file that was made or used this lately stays, even over the cap, since somebody is waiting for it."""
FOUND_CALLS = ".calls.json"
"""These files go last. They are tiny, and wait for a scan that would otherwise read the sound again."""
_SLACK = 0.05

_written = 0


def capped_folder() -> Path:
    return Path(settings.ORCHIVE_HOME, "derived", "recordings")


def note_use(path: Path, status: os.stat_result) -> None:
    """Keep a file for longer. Many disks do not note by themselves when a file is read."""
    if time.time() - status.st_atime > IN_USE_FOR_S / 2:
        with suppress(OSError):
            os.utime(path, ns=(time.time_ns(), status.st_mtime_ns))


def make_room_for(made: Iterable[Path]) -> None:
    """Trim the folder whenever this process has written a twentieth of the cap, since that means listing it."""
    global _written
    with suppress(FileNotFoundError):
        _written += sum(max(path.stat().st_size, SMALLEST_FILE) for path in made)
    if _written > _SLACK * settings.ORCHIVE_DERIVED_MB * 1e6:
        _written = 0
        trim_derived_files()


def trim_derived_files() -> None:
    """Delete files until there is a twentieth of the cap to spare. Each is made again when it is next needed."""
    files = []
    for path in capped_folder().glob("*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            used_at, size = max(status.st_atime, status.st_mtime), max(status.st_size, SMALLEST_FILE)
            files.append((path.name.endswith(FOUND_CALLS), used_at, size, str(path)))
    room = (1 - _SLACK) * settings.ORCHIVE_DERIVED_MB * 1e6
    for _, used_at, size, name in sorted(files, reverse=True):
        room -= size
        if room < 0 and time.time() - used_at > IN_USE_FOR_S:
            # Windows keeps a file that is open.
            with suppress(OSError):
                Path(name).unlink()
