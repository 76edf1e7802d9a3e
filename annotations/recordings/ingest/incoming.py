"""A file on its way into the archive, and what became of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.core.errors import Unavailable, unexpected
from annotations.jobs.models import Priority
from annotations.people.models import User
from annotations.recordings.deployments.time_zones import zone_name
from annotations.recordings.ingest.names import NameFacts
from annotations.recordings.ingest.starts import TimeHints, find_name_facts
from annotations.recordings.models import Collection, Recording
from annotations.recordings.storage import locations
from annotations.recordings.storage.buckets import AudioPath, BucketPath, StoreAway
from annotations.recordings.storage.derived_files import AudioFacts, DerivedFiles, Progress
from annotations.recordings.storage.fingerprints import Fingerprint, hash_of

_NOT_UNICODE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class IngestResult:
    status: Literal["added", "known", "refused"]
    reason: str = ""
    recording: Recording | None = None
    store_away: bool = False
    """It was refused because its whole store is out of reach, and so may be fine."""

    @classmethod
    def refusal(cls, error: Exception) -> "IngestResult":
        """The result for a file that an error stopped."""
        if isinstance(error, Unavailable | UnreadableAudio):
            return cls("refused", str(error), store_away=isinstance(error, StoreAway))
        return cls("refused", (error.strerror or str(error)) if isinstance(error, OSError) else unexpected(error))

    def as_json(self) -> dict[str, object]:
        recording = self.recording
        start = recording.starts_at if recording else None
        return {
            "status": self.status,
            "reason": self.reason or None,
            "id": recording and recording.pk,
            "duration_s": recording and recording.duration_s,
            "damaged": bool(recording and recording.damage),
            "starts_at": start and start.astimezone(UTC).isoformat().replace("+00:00", "Z"),
            "doubtful_start": recording.offered_start if recording and recording.start_doubt else None,
            "assumed_zone": zone_name(recording.assumed_zone) or None if recording else None,
        }


@dataclass(frozen=True)
class IngestOptions:
    """Where some files go, and what is known of them all."""

    collection: Collection
    keep_copy: bool = False
    """Copy them into the site's own storage. Otherwise they stay where they lie."""
    by: User | None = None
    """The person who sent them, who is never told of audio in a collection that they may not see."""
    hints: TimeHints = field(default_factory=TimeHints)
    stations: Sequence[str] = ()
    """Each channel's, or with one name that of all of them."""
    one_of_many: bool = False
    """They are not urgent, so a live hydrophone goes first, and a worker that adds them does not break off for them."""

    @property
    def priority(self) -> Priority:
        """The priority of the pipeline's steps for them."""
        return Priority.LONG if self.one_of_many else Priority.NEW

    def stations_for(self, recording: Recording) -> Sequence[str]:
        return [*self.stations] * recording.channels if len(self.stations) == 1 else self.stations


class IncomingFile:
    """A file that is being added. Each thing about it is found out when first needed, and with no query.

    `root` is the folder that it was found under. `name` stands for its own, and may begin with folders.
    """

    def __init__(
        self, path: AudioPath, root: AudioPath | None, options: IngestOptions, name: str | None = None
    ) -> None:
        self.options, self.root = options, (root or path.parent).resolve()
        # No link is followed below the root.
        self.file = self.root / path.relative_to(root or path.parent)
        self.known_as = PurePath(name) if name else self.file
        if _NOT_UNICODE.search(str(self.known_as) if options.keep_copy else f"{self.file}{self.known_as}"):
            raise UnreadableAudio("its name or folder is not valid Unicode; rename it")
        self.earlier: Sequence[Recording] = ()
        """The recordings that were added from this very path. Whoever adds it looks them up."""
        self.facts: AudioFacts | None = None
        self._sha256 = ""

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.file)

    @property
    def stamp(self) -> str:
        """For `Recording.object_stamp`. The site's own copy needs none."""
        return "" if self.options.keep_copy else self.fingerprint.stamp

    @property
    def hash_on_record(self) -> str | None:
        """The hash of the recording that was added from this file as it now is, if there is one."""
        return next((old.sha256 for old in self.earlier if self.stamp and old.object_stamp == self.stamp), None)

    @property
    def sha256(self) -> str:
        # Not a cached_property, which before Python 3.12 would let only one thread hash at a time.
        self._sha256 = self._sha256 or self.hash_on_record or self.fingerprint.recall() or hash_of(self.file)
        return self._sha256

    @cached_property
    def origin(self) -> NameFacts:
        return find_name_facts(self.file, self.known_as, self.options.hints)

    @property
    def replaced(self) -> list[Recording]:
        """The recordings that were added from this very path, when it held other bytes."""
        return [old for old in self.earlier if old.sha256 != self.sha256]

    @property
    def overwritten_notes(self) -> list[str]:
        return [
            f"it has overwritten the file of recording {old.pk}, "
            "which keeps its annotations and needs its own file back"
            for old in self.replaced
            if not old.deleted
        ]

    def read(self, report: Progress | None = None) -> AudioFacts:
        """Read it through, unless that has been done. Hold the lock of its derived files meanwhile."""
        if self.facts is None:
            facts = DerivedFiles(self.sha256).build(self.file, report, for_pictures=False, for_scan=self._is_scanned)
            if Fingerprint.of(self.file) != self.fingerprint:
                raise UnreadableAudio("it is still being written; add it once it is finished")
            self.facts = facts
        return self.facts

    @property
    def _is_scanned(self) -> bool:
        """Whether to find its calls in the same pass. Whoever uploads a file is waiting to open it."""
        return not self.options.keep_copy

    def copy_for(self, collection: Collection) -> Path | None:
        """Copy it into the site's storage, if it is to be kept there."""
        if not self.options.keep_copy or isinstance(self.file, BucketPath):
            return None
        suffix = self.known_as.suffix.lower()
        return locations.keep(self.file, collection, self.sha256 + (suffix if suffix in AUDIO_SUFFIXES else ""))
