"""Where audio lies: in folders of the lab's own, or kept by the site."""

import os
import shutil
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
    paths = [file.relative_to(parent).as_posix() for parent in file.parents]
    return [found for found in Recording.objects.filter(path__in=paths).select_related("storage") if found.file == file]


def discard(kept: Path) -> None:
    """Remove one of the site's own copies, unless a recording still uses it."""
    if not recordings_at(kept):
        kept.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def locate(file: AudioPath, root: AudioPath) -> tuple[StorageFolder, str]:
    """The innermost storage folder that holds a file, and its path there. If there is none, `root` becomes one."""
    site, _ = StorageFolder.objects.get_or_create(name=SITE_STORAGE, defaults={"location": _SITE_LOCATION})
    if file.is_relative_to(site.path):
        return site, file.relative_to(site.path).as_posix()
    holding = StorageFolder.objects.filter(location__in=[str(parent) for parent in file.parents])
    storage = max(holding, key=lambda folder: len(folder.location), default=None)
    if storage is None:
        name = root.name[:180] or "root"
        taken = set(StorageFolder.objects.filter(name__startswith=name).values_list("name", flat=True))
        names = (name if count == 1 else f"{name} {count}" for count in range(1, len(taken) + 2))
        storage, _ = StorageFolder.objects.get_or_create(
            name=next(name for name in names if name not in taken), location=str(root)
        )
    return storage, file.relative_to(storage.path).as_posix()
