"""Where audio lies: in folders of the lab's own, or kept by the site."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from annotations.recordings.models import Collection, Recording, StorageFolder
from annotations.recordings.storage.buckets import AudioPath

SITE_STORAGE = "site"
_SITE_LOCATION = "audio"


def site_folder(*parts: str) -> Path:
    """A folder in the site's home, made if it is missing."""
    folder = Path(settings.ORCHIVE_HOME, *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def kept_folder(collection_id: int) -> Path:
    """Where the site keeps its own copies of a collection's audio."""
    site = StorageFolder.objects.filter(name=SITE_STORAGE).first() or StorageFolder(location=_SITE_LOCATION)
    return Path(settings.ORCHIVE_HOME, site.location, str(collection_id))


def keep(source: Path, collection: Collection, name: str) -> Path:
    """Copy a file into the site's storage. It is whole and on the disk before any row can name it."""
    kept = kept_folder(collection.pk) / name
    kept.parent.mkdir(parents=True, exist_ok=True)
    draft = kept.with_name(f"{name}.part")
    try:
        shutil.copyfile(source, draft)
        flush_to_disk(draft)
        return draft.replace(kept)
    finally:
        draft.unlink(missing_ok=True)


def recordings_at(file: AudioPath) -> list[Recording]:
    """The recordings that were added from a path."""
    return recordings_at_each([file])[file]


def recordings_at_each(files: Sequence[AudioPath]) -> dict[AudioPath, list[Recording]]:
    """The recordings that were added from each of some hundreds of paths, the latest last."""
    found: dict[AudioPath, list[Recording]] = {file: [] for file in files}
    paths = {"/".join(file.parts[depth:]) for file in files for depth in range(1, len(file.parts))}
    for recording in Recording.objects.filter(path__in=paths).select_related("storage").order_by("pk"):
        found.get(recording.file, []).append(recording)
    return found


def discard(kept: Path) -> None:
    """Remove one of the site's own copies, unless a recording still uses it."""
    if not recordings_at(kept):
        kept.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def locate(file: AudioPath, root: AudioPath) -> tuple[StorageFolder, str]:
    """The storage folder that holds a file, and its path there."""
    storage = storage_of(file.parent, root)
    return storage, file.relative_to(storage.path).as_posix()


def storage_of(folder: AudioPath, root: AudioPath) -> StorageFolder:
    """The innermost storage folder that is or holds a folder. If there is none, `root` becomes one."""
    site, _ = StorageFolder.objects.get_or_create(name=SITE_STORAGE, defaults={"location": _SITE_LOCATION})
    if folder.is_relative_to(site.path):
        return site
    holding = StorageFolder.objects.filter(location__in=[str(each) for each in (folder, *folder.parents)])
    if storage := max(holding, key=lambda each: len(each.location), default=None):
        return storage
    name = root.name[:180] or "root"
    taken = set(StorageFolder.objects.filter(name__startswith=name).values_list("name", flat=True))
    names = (name if count == 1 else f"{name} {count}" for count in range(1, len(taken) + 2))
    free = next(name for name in names if name not in taken)
    return StorageFolder.objects.get_or_create(name=free, location=str(root))[0]
