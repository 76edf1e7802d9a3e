"""The hashes of audio files, remembered for as long as a file keeps its size and its time of change or ETag."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from analysis.audio.errors import UnreadableAudio
from analysis.audio.formats import open_file
from annotations.recordings.storage.buckets import LONGEST_FETCH, AudioPath, BucketPath


def hash_of(path: AudioPath) -> str:
    digest = hashlib.sha256()
    with open_file(path) as file:
        while chunk := file.read(LONGEST_FETCH if isinstance(path, BucketPath) else 2**20):
            digest.update(chunk)
    return digest.hexdigest()


@dataclass(frozen=True)
class Fingerprint:
    """A file as it was at one moment."""

    path: AudioPath
    stamp: str

    @classmethod
    def of(cls, path: AudioPath) -> "Fingerprint":
        try:
            if isinstance(path, BucketPath):
                return cls(path, path.version().stamp)
            status = path.stat()
        except (OSError, UnreadableAudio):
            return cls(path, "")
        return cls(path, f"{status.st_size} {status.st_mtime_ns}")

    @property
    def _note(self) -> Path:
        name = hashlib.sha256(os.fsencode(self.path)).hexdigest()
        return Path(settings.ORCHIVE_HOME, "derived", "hashes", name[:2], name)

    def recall(self) -> str | None:
        with suppress(OSError, ValueError):
            sha256, stamp = self._note.read_text().split(" ", 1)
            return sha256 if stamp == self.stamp else None
        return None

    def remember(self, sha256: str) -> None:
        """Note the file's hash on disk, for `recall`. A note that cannot be written only costs time."""
        if self.stamp and self.recall() != sha256:
            with suppress(OSError):
                self._note.parent.mkdir(parents=True, exist_ok=True)
                self._note.write_text(f"{sha256} {self.stamp}")

    def forget(self) -> None:
        self._note.unlink(missing_ok=True)

    def sha256(self) -> str:
        sha256 = self.recall() or hash_of(self.path)
        self.remember(sha256)
        return sha256
