"""Listing a watched folder or prefix, and noting each file that is no recording yet as a `WatchedPath`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from annotations.recordings.ingest.folders import HIDDEN, is_hidden, why_not_by_name
from annotations.recordings.models import Deployment, Recording, StorageFolder, WatchedPath
from annotations.recordings.storage.buckets import BucketPath
from annotations.recordings.storage.fingerprints import Fingerprint

PATHS_AT_ONCE = 5000
Status = WatchedPath.Status
_ADDED = ("sha256", "object_stamp", "added_at")


def has_changed(row: WatchedPath) -> bool:
    return Fingerprint.of(row.file).stamp != row.stamp


def list_prefix(deployment: Deployment, prefix: BucketPath, since: BucketPath | None = None) -> None:
    """Note what is new or has changed under a prefix or, to save requests, only in the folder `since` and after it."""
    files = deployment.watched_paths.exclude(status=Status.FOLDER)
    rows = {str(row.file): row for row in files if not since or str(row.file) > f"{since}/"}
    objects, new = prefix.objects(f"{since.key}/" if since else ""), []
    while some := dict(islice(objects, PATHS_AT_ONCE)):
        recorded = _recorded_at(list(some))
        for address, version in some.items():
            below = address.removeprefix(f"{prefix}/")
            if address in rows and rows[address].stamp == version.stamp:
                del rows[address]
            elif deployment.fits_name(below.rpartition("/")[2]) and not address.endswith("/"):
                stamps = {each.object_stamp for each in recorded.get(address, ())}
                if stamps.isdisjoint(["", version.stamp]):
                    new.append(_found(deployment, address, version.stamp, why_not_by_name(below)))
    for changed_or_gone in rows.values():
        changed_or_gone.delete()
    WatchedPath.objects.bulk_create(new, batch_size=500)


def _found(deployment: Deployment, path: str, stamp: str, why_not: str) -> WatchedPath:
    """An unsaved row for a file that is to be added once it has settled, or that is passed over."""
    state = {"status": Status.PASSED_OVER if why_not else Status.GROWING, "reason": why_not}
    return WatchedPath(deployment=deployment, path=os.fsencode(path), stamp=stamp, stamped_at=timezone.now(), **state)


def list_changed_folders(deployment: Deployment) -> None:
    """Note what is new or has changed in those of a deployment's folders whose time of change has moved."""
    rows = {str(row.file): row for row in deployment.watched_paths.all()}
    waiting = [path for path, row in rows.items() if row.status == Status.FOLDER and has_changed(row)]
    waiting += [deployment.folder] * (deployment.folder not in rows)
    listed, present = [], set[str]()
    while waiting:
        folder = waiting.pop()
        row = rows.get(folder) or WatchedPath(deployment=deployment, path=os.fsencode(folder), status=Status.FOLDER)
        row.stamp, row.stamped_at, row.reason = Fingerprint.of(Path(folder)).stamp, timezone.now(), ""
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            entries, row.reason = [], f"the folder cannot be opened: {error.strerror}"
        present.update(entry.path for entry in entries)
        entries = [entry for entry in entries if entry.path not in rows]
        files, subfolders, recorded = [], [], _recorded_at([entry.path for entry in entries])
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if _is_new_or_changed(entry, recorded.get(entry.path, [])) and deployment.fits_name(entry.name):
                    why_not = "" if entry.path in recorded else why_not_by_name(entry.name)
                    files.append(_found(deployment, entry.path, Fingerprint.of(Path(entry.path)).stamp, why_not))
            elif is_hidden(entry.name):
                files.append(_found(deployment, entry.path, "", HIDDEN))
            elif Path(entry.path) != Path(settings.ORCHIVE_HOME).resolve():
                subfolders.append(entry.path)
        waiting += reversed(subfolders)
        WatchedPath.objects.bulk_create(files, batch_size=500)
        listed.append(row)
    folders = {row.file for row in listed}
    for path, row in rows.items():
        if row.status == Status.PASSED_OVER and path not in present and Path(path).parent in folders:
            row.delete()
    # Subfolders first, so that a worker that dies here leaves their parent to be listed again.
    for row in reversed(listed):
        if row.stamp or str(row.file) == deployment.folder:
            row.save()
        elif row.pk:
            row.delete()


@dataclass(frozen=True)
class _Added:
    """A recording, as far as it shows whether its file has changed."""

    sha256: str
    object_stamp: str
    added_at: datetime


def _is_new_or_changed(entry: os.DirEntry[str], added: list[_Added]) -> bool:
    """Whether a file is no recording yet, or may have been written to since it became one."""
    with suppress(OSError):
        if added and max(entry.stat().st_mtime, entry.stat().st_ctime) < added[-1].added_at.timestamp():
            return False
    if not added:
        return True
    now = Fingerprint.of(Path(entry.path))
    return all(now.stamp != each.object_stamp and now.recall() != each.sha256 for each in added)


def _recorded_at(paths: Sequence[str]) -> dict[str, list[_Added]]:
    """The recordings that were added from each of some paths, the latest last. A folder may hold thousands."""
    found = defaultdict(list)
    for storage in StorageFolder.objects.all() if paths else ():
        separator = "/" if isinstance(storage.path, BucketPath) else os.sep
        base = str(storage.path).rstrip(separator) + separator
        # A name that is not valid Unicode was never added, and no database takes it.
        here = (path for path in paths if path.startswith(base) and path.encode(errors="ignore").decode() == path)
        while some := {path.removeprefix(base).replace(separator, "/"): path for path in islice(here, PATHS_AT_ONCE)}:
            rows = Recording.objects.filter(path__in=some).values_list("storage", "path", *_ADDED)
            for storage_id, path, *added in rows:
                if storage_id == storage.pk:
                    found[some[path]].append(_Added(*added))
    return {path: sorted(added, key=lambda each: each.added_at) for path, added in found.items()}
