"""Taking recordings out of the archive for good, with the files that the site made of them."""

from pathlib import Path

from django.db import transaction

from annotations.recordings.models import Collection, Recording
from annotations.recordings.storage import locations, tile_cache
from annotations.recordings.storage.buckets import BucketPath
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.fingerprints import Fingerprint


def erase_collection(collection: Collection) -> None:
    """Remove for good a collection that has no annotations, with the site's copies of its audio.

    Files that were ingested where they lie are not touched.
    """

    def remove_files() -> None:
        for recording in recordings:
            Fingerprint(recording.file, "").forget()
            if recording.storage.name == locations.SITE_STORAGE and isinstance(recording.file, Path):
                locations.discard(recording.file)
        _forget_cached(recordings)

    with transaction.atomic():
        recordings = list(collection.recordings.select_related("storage"))
        collection.recordings.all().delete()
        collection.delete()
        transaction.on_commit(remove_files)


def erase_recording(recording: Recording) -> None:
    """Remove for good a recording that has no annotations, with the site's copy of its audio."""
    file, kept = recording.file, locations.kept_folder(recording.collection_id)
    recording.delete()
    if isinstance(file, Path) and file.is_relative_to(kept):
        file.unlink(missing_ok=True)
    _forget_cached([recording])


def _forget_cached(erased: list[Recording]) -> None:
    objects = {each.file.cache_name for each in erased if isinstance(each.file, BucketPath)}
    tile_cache.forget(delete_unused_derived_files({each.sha256 for each in erased}) | objects)


def delete_unused_derived_files(hashes: set[str]) -> set[str]:
    """Delete the derived files of those hashes that no recording has, and return those hashes."""
    unused = {sha256 for sha256 in hashes if not Recording.objects.filter(sha256=sha256).exists()}
    for sha256 in unused:
        DerivedFiles(sha256).delete()
    return unused
