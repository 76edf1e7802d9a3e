"""Adding the files that appear in a deployment's folder, once they have stopped growing, and again if they grow on."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused, Unavailable, unexpected
from annotations.jobs.models import Job
from annotations.people.models import Level, User
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.ingest.folders import HIDDEN, is_hidden, why_not_by_name
from annotations.recordings.ingest.names import NamePattern
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.models import Collection, Deployment, Recording, StorageFolder, WatchedPath
from annotations.recordings.storage.buckets import SCHEME, AudioPath, BucketPath, StoreAway, audio_path
from annotations.recordings.storage.fingerprints import Fingerprint

SETTLED_AFTER = timedelta(seconds=60)
PREFIX_LISTED_EVERY = timedelta(minutes=2)
FOLLOWED_FOR = timedelta(hours=1)
"""How long an added file is still watched, in case its writer only paused. After that, listings find it."""
ROWS_AT_ONCE = 100
Status = WatchedPath.Status


def permitted_folder(given: str, user: User) -> str:
    """The real path of a folder that this person may name for a deployment.

    Any other is refused. Whoever names a folder can hear what is in it, so an expert keeps to the folders of
    collections that they see.
    """
    if given.startswith(SCHEME):
        return permitted_prefix(given, user)
    if not Path(given).is_absolute():
        raise Refused("Give the folder's whole path on the server, such as /data/buoy.")
    folder = Path(os.path.realpath(given))
    if user.level < Level.ADMIN and not _is_visible_folder(folder, user):
        raise Refused("Only an admin can name that folder. Ask one, or name a folder that this site already uses.")
    if folder.is_relative_to(Path(settings.ORCHIVE_HOME).resolve()):
        raise Refused("That is the site's own folder. Claim uploaded files by a name pattern.")
    if not os.path.isdir(folder):  # noqa: PTH112
        raise Refused("The server has no such folder.")
    return str(folder)


def permitted_prefix(given: str, user: User) -> str:
    if user.level < Level.ADMIN:
        raise Refused("Only an admin can name a store.")
    prefix = BucketPath(audio_path(given))
    try:
        next(prefix.objects(), None)
    except (UnreadableAudio, StoreAway) as error:
        raise Refused(f"It cannot be listed: {error}.") from error
    return str(prefix)


def _is_visible_folder(folder: Path, user: User) -> bool:
    """Whether a folder lies in one that a visible collection uses, and overlaps none that a hidden one uses."""

    def folders(collections: Q) -> list[AudioPath]:
        stored = StorageFolder.objects.filter(pk__in=Recording.objects.filter(collections).values("storage"))
        named = Deployment.objects.filter(collections).exclude(folder="").values_list("folder", flat=True)
        return [*(each.path for each in stored), *map(audio_path, named)]

    seen = Q(collection__in=Collection.objects.visible_to(user))
    return any(map(folder.is_relative_to, folders(seen))) and not any(
        folder.is_relative_to(hidden) or hidden.is_relative_to(folder) for hidden in folders(~seen)
    )


def _path(row: WatchedPath) -> AudioPath:
    return audio_path(os.fsdecode(bytes(row.path)))


def _is_due(row: WatchedPath) -> bool:
    if isinstance(_path(row), BucketPath):
        # An object appears whole, so it need not settle. A prefix has no time of change, so it must be listed.
        stale = row.status == Status.FOLDER and timezone.now() - row.stamped_at >= PREFIX_LISTED_EVERY
        return stale or row.status == Status.GROWING
    if Fingerprint.of(_path(row)).stamp != row.stamp:
        return True
    return row.status == Status.GROWING and timezone.now() - row.stamped_at >= SETTLED_AFTER


def has_changes(deployment: Deployment) -> bool:
    """Whether anything in a watched folder is due to be listed or added.

    It lists no folder, since a folder's own time of change says whether a file has come.
    """
    rows = list(deployment.watched_paths.exclude(status=Status.PASSED_OVER))
    return any(map(_is_due, rows)) or not any(str(_path(row)) == deployment.folder for row in rows)


def add_new_files(deployment: Deployment, job: Job) -> int:
    """List the folders that have changed, add the files that have settled, and count those.

    A job that goes on after a pause has its rows from the listing already.
    """
    folder = audio_path(deployment.folder)
    if not isinstance(folder, BucketPath):
        if not job.saved:
            _list_changed_folders(deployment)
        return _add_due(deployment, job)
    added, reason = 0, ""
    try:
        if not job.saved:
            _list_prefix(deployment, folder)
        added = _add_due(deployment, job)
    except (UnreadableAudio, StoreAway) as error:
        reason = str(error)
        deployment.watched_paths.filter(status=Status.GROWING).delete()
    state = {"status": Status.FOLDER, "stamped_at": timezone.now(), "reason": reason}
    with transaction.atomic():
        deployment.watched_paths.filter(status=Status.FOLDER).delete()
        deployment.watched_paths.create(path=os.fsencode(folder), **state)
    return added


def _list_prefix(deployment: Deployment, prefix: BucketPath) -> None:
    rows = {bytes(row.path): row for row in deployment.watched_paths.exclude(status=Status.FOLDER)}
    recorded, new = _recorded_under(prefix), []
    for address, version in prefix.objects():
        path, below = os.fsencode(address), address.removeprefix(f"{prefix}/")
        if path in rows and rows[path].stamp == version.stamp:
            del rows[path]
        elif deployment.fits_name(below.rpartition("/")[2]) and not address.endswith("/"):
            stamps = {each.object_stamp for each in recorded.get(address, ())}
            if stamps.isdisjoint(["", version.stamp]):
                new.append(_found(deployment, address, version.stamp, why_not_by_name(below)))
    for changed_or_gone in rows.values():
        changed_or_gone.delete()
    WatchedPath.objects.bulk_create(new, batch_size=500)


def _add_due(deployment: Deployment, job: Job) -> int:
    """Add the files that have settled, in the order of their listing and with a checkpoint after each. Counts them."""
    files = deployment.watched_paths.exclude(status__in=[Status.FOLDER, Status.PASSED_OVER])
    if not job.saved:
        job.checkpoint(added=0, many=len(list(islice(filter(_is_due, files.iterator()), 2))) > 1)
    still_watched = Deployment.objects.filter(pk=deployment.pk, watched=True, folder=deployment.folder)
    for row in (row for some in job.batches(files, ROWS_AT_ONCE) for row in some if _is_due(row)):
        if not still_watched.exists():
            break
        rows, file = WatchedPath.objects.filter(pk=row.pk), _path(row)
        stamp = row.stamp if isinstance(file, BucketPath) else Fingerprint.of(file).stamp
        if not stamp:
            rows.delete()
        elif stamp != row.stamp:
            rows.update(status=Status.GROWING, stamp=stamp, stamped_at=timezone.now(), reason="")
        elif reason := _try_adding(deployment, row, one_of_many=job.saved["many"]):
            rows.update(status=Status.REFUSED, reason=reason)
            job.checkpoint()
        else:
            rows.update(status=Status.ADDED, stamped_at=timezone.now(), reason="")
            job.checkpoint(added=job.saved["added"] + 1)
    return int(job.saved["added"])


def _try_adding(deployment: Deployment, row: WatchedPath, *, one_of_many: bool) -> str:
    """Add a watched file, and return why not if it was not added.

    A file that stops the worker gets one more try, and then stands refused.
    """
    status = Status.REFUSED if row.reason else Status.GROWING
    WatchedPath.objects.filter(pk=row.pk).update(status=status, reason="the worker stopped while reading it")
    file, root = _path(row), audio_path(deployment.folder)
    hints = TimeHints(pattern=NamePattern(deployment.time_pattern) if deployment.time_pattern else None)
    try:
        outcome = ingest_file(file, deployment.collection, root=root, hints=hints, one_of_many=one_of_many)
    except StoreAway:
        WatchedPath.objects.filter(pk=row.pk).delete()
        raise
    except Unavailable as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        return unexpected(error)
    if outcome.recording and outcome.recording.collection_id != deployment.collection_id:
        return "the same audio is already in another collection"
    return "" if outcome.recording and outcome.recording.file == file else outcome.reason


def _found(deployment: Deployment, path: str, stamp: str, why_not: str) -> WatchedPath:
    """An unsaved row for a file that is to be added once it has settled, or that is passed over."""
    state = {"status": Status.PASSED_OVER if why_not else Status.GROWING, "reason": why_not}
    return WatchedPath(deployment=deployment, path=os.fsencode(path), stamp=stamp, stamped_at=timezone.now(), **state)


def _list_changed_folders(deployment: Deployment) -> None:
    rows = {str(_path(row)): row for row in deployment.watched_paths.all()}
    waiting = [path for path, row in rows.items() if row.status == Status.FOLDER and _is_due(row)]
    waiting += [deployment.folder] * (deployment.folder not in rows)
    recorded = _recorded_under(Path(deployment.folder)) if waiting else {}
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
        files, subfolders = [], []
        for entry in (entry for entry in entries if entry.path not in rows):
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
    folders = {_path(row) for row in listed}
    for path, row in rows.items():
        if row.status == Status.PASSED_OVER and path not in present and Path(path).parent in folders:
            row.delete()
    # Subfolders first, so that a worker that dies here leaves their parent to be listed again.
    for row in reversed(listed):
        if row.stamp or str(_path(row)) == deployment.folder:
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
    return not added or Fingerprint.of(Path(entry.path)).recall() not in [each.sha256 for each in added]


def _recorded_under(folder: AudioPath) -> dict[str, list[_Added]]:
    """The recordings that were added from each path, the latest last."""
    paths = defaultdict(list)
    for storage in StorageFolder.objects.all():
        base, stored = storage.path, storage.recordings.order_by("pk")
        if folder.is_relative_to(base) and folder != base:
            stored = stored.filter(path__startswith=f"{folder.relative_to(base).as_posix()}/")
        elif not base.is_relative_to(folder):
            continue
        separator = "/" if isinstance(base, BucketPath) else os.sep
        prefix = str(base).rstrip(separator) + separator
        for path, sha256, stamp, added_at in stored.values_list("path", "sha256", "object_stamp", "added_at"):
            paths[prefix + path.replace("/", separator)].append(_Added(sha256, stamp, added_at))
    return dict(paths)


def list_everything_again() -> None:
    """Mark every watched folder to be listed again, and stop watching the files that were added long ago.

    A disk that keeps coarse times can take a file without its folder's time changing. So can a file grow.
    """
    WatchedPath.objects.filter(status=Status.ADDED, stamped_at__lt=timezone.now() - FOLLOWED_FOR).delete()
    WatchedPath.objects.filter(status=Status.FOLDER).update(stamp="unlisted")
