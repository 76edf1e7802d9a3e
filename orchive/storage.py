"""Checking that audio is still where, and what, it was."""

from pathlib import Path

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused
from annotations.recordings.models import Recording, StorageFolder
from annotations.recordings.storage.buckets import AudioPath, BucketPath, NoSuchObject, StoreAway
from annotations.recordings.storage.fingerprints import hash_of
from annotations.recordings.storage.locations import SITE_STORAGE

FILES_TRIED = 5


def audio_fault(recording: Recording) -> str:
    file = recording.file
    if isinstance(file, Path) and not file.exists():
        return "missing"
    try:
        sha256 = file.hash_in_store() if isinstance(file, BucketPath) else hash_of(file)
        return "" if sha256 == recording.sha256 else "changed"
    except NoSuchObject:
        return "missing"
    except (UnreadableAudio, StoreAway) as error:
        return f"unreadable: {error}"


def relocate(folder: StorageFolder, location: AudioPath) -> None:
    """Read a storage folder from another place, provided that its audio is found there."""
    if isinstance(location, BucketPath):
        if folder.name == SITE_STORAGE:
            raise Refused("The site writes to this folder, so it cannot lie in a bucket.")
    elif not location.is_absolute() or "\0" in str(location) or not location.is_dir():
        raise Refused(f"{location}: this is not the full path of a folder on the server")
    folder.location = str(location)
    smallest = list(folder.recordings.order_by("frames")[:FILES_TRIED])
    if smallest and (fault := audio_fault(smallest[0])) and all(map(audio_fault, smallest[1:])):
        raise Refused(f"{location}: this folder's audio was not found there; {smallest[0].path} is {fault}")
    folder.save()
