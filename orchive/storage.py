"""Checking that audio is still where, and what, it was."""

from pathlib import Path

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused
from annotations.recordings.fingerprints import hash_of
from annotations.recordings.models import Recording, StorageFolder

FILES_TRIED = 5


def fault_in(recording: Recording) -> str:
    if not recording.file.exists():
        return "missing"
    try:
        return "" if hash_of(recording.file) == recording.sha256 else "changed"
    except UnreadableAudio as error:
        return f"unreadable: {error}"


def relocate(folder: StorageFolder, location: Path) -> None:
    """Read a storage folder from another place, provided that its audio is found there."""
    if not location.is_absolute() or "\0" in str(location) or not location.is_dir():
        raise Refused(f"{location}: this is not the full path of a folder on the server")
    folder.location = str(location)
    smallest = list(folder.recordings.order_by("frames")[:FILES_TRIED])
    if smallest and all(map(fault_in, smallest)):
        raise Refused(f"{location}: it does not hold this folder's audio, such as {smallest[0].path}")
    folder.save()
