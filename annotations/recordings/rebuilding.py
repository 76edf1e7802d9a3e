"""Making a recording's derived files again when one of them is found missing."""

import hashlib
from pathlib import Path

from analysis.audio.errors import UnreadableAudio
from analysis.audio.formats import open_file
from annotations.core.errors import Unavailable
from annotations.jobs.models import Queue
from annotations.jobs.sending import enqueue
from annotations.recordings.derived import DerivedFiles, Progress
from annotations.recordings.models import Recording

# A stereo tape, which takes a few seconds. Anything longer, or slower to decode, is left to the bulk worker.
MOST_SAMPLES_WHILE_WAITING = 300_000_000
_DECODING_COST = 4


def hash_of(path: Path) -> str:
    with open_file(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def out_of_reach(recording: Recording, cause: object) -> Unavailable:
    return Unavailable(
        f"The audio of {recording.name} cannot be read: {cause}. Its annotations are safe. "
        "An admin can put the file or its folder back, or ingest it from where it now lies."
    )


def require(recording: Recording, derived: Path) -> Path:
    """One of the recording's derived files, rebuilt first if it is missing."""
    if not derived.exists():
        if not recording.file.exists():
            raise out_of_reach(recording, "there is no such file")
        cost = recording.frames * recording.channels * (_DECODING_COST if recording.decoded else 1)
        if cost > MOST_SAMPLES_WHILE_WAITING:
            enqueue("recordings.rebuild", Queue.BULK, key=f"recording {recording.pk}", recording_id=recording.pk)
            raise Unavailable(f"{recording.name} is being prepared again. Try again in a minute.")
        rebuild(recording)
    return derived


def rebuild(recording: Recording, progress: Progress | None = None) -> None:
    files = DerivedFiles(recording.sha256)
    with files.lock():
        if (
            files.summary.exists()
            and files.overview.exists()
            and (files.working_copy.exists() or not recording.decoded)
        ):
            return
        try:
            if hash_of(recording.file) != recording.sha256:
                raise UnreadableAudio("it has changed since it was added")
            files.build(recording.file, progress)
        except UnreadableAudio as error:
            raise out_of_reach(recording, error) from error
