"""Making a recording's derived files again when one of them is found missing or damaged."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Unavailable
from annotations.core.patience import may_take_long
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.recordings.models import Recording
from annotations.recordings.storage.buckets import StoreAway
from annotations.recordings.storage.derived_cap import note_use
from annotations.recordings.storage.derived_files import AudioFacts, DerivedFiles, Progress
from annotations.recordings.storage.fingerprints import hash_of

# A stereo tape, which takes a few seconds. Anything longer, or slower to decode, is left to the bulk worker.
MOST_SAMPLES_WHILE_WAITING = 300_000_000
_DECODING_COST = 4
CHANGED = "its file has changed since it was added"

Result = TypeVar("Result")


def unavailable_error(recording: Recording, cause: object) -> Unavailable:
    """The error to raise when a recording's audio cannot be read, with the cause and what to do."""
    told = f"The audio of {recording.name} cannot be read: {cause}. Its annotations are safe."
    if isinstance(cause, StoreAway):
        return Unavailable(told)
    return Unavailable(f"{told} An admin can put the file or its folder back, or ingest it from where it now lies.")


def request_rebuild(recording: Recording) -> Unavailable:
    """Queue the rebuilding of a recording's derived files, and return the error to raise meanwhile."""
    enqueue("recordings.rebuild", Priority.SHORT, key=f"recording {recording.pk}", recording_id=recording.pk)
    return Unavailable(f"{recording.name} is being prepared again. Try again in a minute.")


def read_derived(recording: Recording, derived: Path, read: Callable[[Path], Result]) -> Result:
    """Read one of the recording's derived files, which is rebuilt if it is missing or turns out to be damaged."""
    status = _require(recording, derived).stat()
    note_use(derived, status)
    with suppress(UnreadableAudio, BadZipFile, EOFError, KeyError, ValueError, FileNotFoundError):
        return read(derived)
    # Another thread may have met the same damage, and mended it already.
    with suppress(FileNotFoundError):
        if derived.stat().st_mtime_ns == status.st_mtime_ns:
            derived.unlink()
    return read(_require(recording, derived))


def _require(recording: Recording, derived: Path) -> Path:
    if not derived.exists():
        # With a bucket, a worker may have a home folder of its own, where this process would never find its work.
        if isinstance(recording.file, Path):
            if not recording.file.exists():
                raise unavailable_error(recording, "there is no such file")
            cost = recording.frames * recording.channels * (_DECODING_COST if recording.decoded else 1)
            # A job that only asked for it could find it gone again, under the cap, each time that it came back.
            if cost > MOST_SAMPLES_WHILE_WAITING and not may_take_long():
                raise request_rebuild(recording)
        rebuild(recording)
    return derived


def rebuild(recording: Recording, report: Progress | None = None, *, afresh: bool = False) -> AudioFacts | None:
    """Read the file through again if any of its derived files is missing or, with `afresh`, to measure it."""
    files = DerivedFiles(recording.sha256)
    with files.lock():
        if (
            not afresh
            and files.summary.exists()
            and files.overview.exists()
            and (files.working_copy.exists() or not recording.decoded)
        ):
            return None
        try:
            if hash_of(recording.file) != recording.sha256:
                raise UnreadableAudio(CHANGED)
            return files.build(recording.file, report, for_pictures=not afresh)
        except (UnreadableAudio, StoreAway) as error:
            raise unavailable_error(recording, error) from error
