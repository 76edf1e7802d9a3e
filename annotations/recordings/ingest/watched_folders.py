"""Adding the files that appear in a deployment's folder, once they have stopped growing, and again if they grow on."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from annotations.jobs.models import Job, Priority
from annotations.recordings.ingest.batches import FoundFile, ingest_files
from annotations.recordings.ingest.incoming import IngestOptions, IngestResult
from annotations.recordings.ingest.names import NamePattern
from annotations.recordings.ingest.playlists import PIECE_SUFFIX, is_listed
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.ingest.watched_listings import has_changed, list_changed_folders, list_prefix
from annotations.recordings.models import Deployment, Recording, RecordingQuerySet, WatchedPath
from annotations.recordings.storage.buckets import AudioPath, BucketPath, StoreAway, audio_path
from annotations.recordings.storage.fingerprints import Fingerprint

SETTLED_AFTER = timedelta(seconds=60)
PIECE_SETTLED_AFTER = timedelta(seconds=5)
"""For an HLS piece with no playlist. One that its playlist names is whole, and one that it lacks may not be."""
PREFIX_LISTED_EVERY = timedelta(minutes=2)
STREAM_LISTED_EVERY = timedelta(seconds=8)
FOLLOWED_FOR = timedelta(hours=1)
"""How long an added file is still watched, in case its writer only paused. After that, listings find it."""
ROWS_AT_ONCE = 100
FEW_PIECES = 30
"""The most new files of a live hydrophone that are added before other work."""
STOPPED = "the worker stopped while reading it"
UNLISTED = "unlisted"
Status = WatchedPath.Status


def is_live(deployment: Deployment) -> bool:
    """Whether a deployment's hydrophone is sending its sound as it hears it."""
    return _latest(deployment).live().exists()


def _latest(deployment: Deployment) -> RecordingQuerySet:
    """The recording that was added to a deployment last, if there is any."""
    return Recording.objects.filter(pk__in=deployment.channels.order_by("-pk").values("recording")[:1])


def _is_due(row: WatchedPath) -> bool:
    """Whether a file is ready to be added, or has changed since it was last looked at."""
    file, waited = row.file, timezone.now() - row.stamped_at
    is_piece = file.suffix.lower() == PIECE_SUFFIX
    if isinstance(file, Path) and has_changed(row):
        # A file that is still being written would otherwise cost a job at every look.
        return is_piece or row.status != Status.GROWING or waited >= SETTLED_AFTER / 2
    if row.status != Status.GROWING:
        return False
    # An object appears whole, so it need not settle. A piece still needs its playlist, for its start.
    if waited >= SETTLED_AFTER or not is_piece:
        return waited >= SETTLED_AFTER or isinstance(file, BucketPath)
    listed = is_listed(file)
    return waited >= PIECE_SETTLED_AFTER if listed is None else listed


def has_changes(deployment: Deployment) -> bool:
    """Whether anything in a watched folder is due to be listed or added.

    It lists no folder, since a folder's own time of change says whether a file has come. A prefix has none.
    """
    rows = list(deployment.watched_paths.exclude(status=Status.PASSED_OVER))
    top = next((row for row in rows if str(row.file) == deployment.folder), None)
    if top is None:
        return True
    if isinstance(top.file, BucketPath):
        latest = _latest(deployment).first()
        is_stream = latest is None or latest.name.lower().endswith(PIECE_SUFFIX)
        every = min(STREAM_LISTED_EVERY, PREFIX_LISTED_EVERY) if is_stream else PREFIX_LISTED_EVERY
        return timezone.now() - top.stamped_at >= every
    return any(has_changed(row) if row.status == Status.FOLDER else _is_due(row) for row in rows)


def add_new_files(deployment: Deployment, job: Job) -> int:
    """List the folders that have changed, add the files that have settled, and count those.

    A job that goes on after a pause has its rows from the listing already.
    """
    folder = audio_path(deployment.folder)
    if not isinstance(folder, BucketPath):
        if not job.saved:
            list_changed_folders(deployment)
        return _add_due(deployment, job)
    added, reason, stamp = 0, "", ""
    try:
        if not job.saved:
            list_prefix(deployment, folder, _stream_folder(deployment, folder))
        added = _add_due(deployment, job)
    except (UnreadableAudio, StoreAway) as error:
        reason, stamp = str(error), UNLISTED
        deployment.watched_paths.filter(status=Status.GROWING).delete()
    state = {"status": Status.FOLDER, "stamp": stamp, "stamped_at": timezone.now(), "reason": reason}
    with transaction.atomic():
        deployment.watched_paths.filter(status=Status.FOLDER).delete()
        deployment.watched_paths.create(path=os.fsencode(folder), **state)
    return added


def _stream_folder(deployment: Deployment, prefix: BucketPath) -> BucketPath | None:
    """The folder of a stream's latest piece, from which a listing may start. None if all must be listed."""
    latest = _latest(deployment).select_related("storage").first()
    if not (latest and isinstance(file := latest.file, BucketPath) and file.suffix.lower() == PIECE_SUFFIX):
        return None
    was_listed = deployment.watched_paths.filter(status=Status.FOLDER).exclude(stamp=UNLISTED).exists()
    return file.parent if was_listed and prefix in file.parent.parents else None


def _add_due(deployment: Deployment, job: Job) -> int:
    """Add the files that have settled, in the order of their listing, and count them."""
    files = deployment.watched_paths.exclude(status__in=[Status.FOLDER, Status.PASSED_OVER])
    if not job.saved:
        due = len(list(islice(filter(_is_due, files.iterator()), ROWS_AT_ONCE)))
        job.saved |= {"added": 0, "many": due > (FEW_PIECES if job.priority == Priority.NEW else 1)}
        if job.saved["many"] and job.priority == Priority.NEW:
            job.put_back(Priority.LONG)
    pattern = NamePattern(deployment.time_pattern) if deployment.time_pattern else None
    options = IngestOptions(deployment.collection, hints=TimeHints(pattern=pattern), one_of_many=job.saved["many"])
    still_watched = Deployment.objects.filter(pk=deployment.pk, watched=True, folder=deployment.folder)
    for some in job.batches(files, ROWS_AT_ONCE):
        settled = [row for row in some if _is_due(row) and _is_unchanged(row)]
        # A file that may have stopped the worker is tried by itself, so that it takes no other with it.
        for rows in ([row for row in settled if not row.reason], *([row] for row in settled if row.reason)):
            if rows and still_watched.exists():
                _add(deployment, rows, options, job)
    return int(job.saved["added"])


def _is_unchanged(row: WatchedPath) -> bool:
    """Whether a file is as its row says. If not, the row is deleted or made to wait again."""
    stamp = row.stamp if isinstance(row.file, BucketPath) else Fingerprint.of(row.file).stamp
    rows = WatchedPath.objects.filter(pk=row.pk)
    if not stamp:
        rows.delete()
    elif stamp != row.stamp:
        rows.update(status=Status.GROWING, stamp=stamp, stamped_at=timezone.now(), reason="")
    return bool(stamp) and stamp == row.stamp


def _add(deployment: Deployment, rows: list[WatchedPath], options: IngestOptions, job: Job) -> None:
    """Add some watched files. One that stops the worker gets one more try, and then stands refused."""
    root, waiting = audio_path(deployment.folder), iter(rows)
    by_file: dict[AudioPath, WatchedPath] = {row.file: row for row in rows}

    def starting(file: AudioPath) -> None:
        if row := by_file.get(file):
            status = Status.REFUSED if row.reason else Status.GROWING
            WatchedPath.objects.filter(pk=row.pk).update(status=status, reason=STOPPED)

    for results in ingest_files((FoundFile(row.file, root) for row in rows), options, starting=starting):
        by_reason = defaultdict(list)
        for result, row in zip(results, waiting, strict=False):
            if result.store_away:
                row.delete()
                raise StoreAway(result.reason)
            by_reason[_why_not_added(result, row, deployment)].append(row)
        added = by_reason.pop("", [])
        for reason, refused in by_reason.items():
            _rows(refused).update(status=Status.REFUSED, reason=reason)
        _rows([row for row in added if not _may_grow(row)]).delete()
        _rows(added).update(status=Status.ADDED, stamped_at=timezone.now(), reason="")
        job.checkpoint(added=job.saved["added"] + len(added))


def _rows(rows: list[WatchedPath]) -> QuerySet[WatchedPath]:
    return WatchedPath.objects.filter(pk__in=[row.pk for row in rows])


def _why_not_added(result: IngestResult, row: WatchedPath, deployment: Deployment) -> str:
    if result.recording and result.recording.collection_id != deployment.collection_id:
        return "the same audio is already in another collection"
    return "" if result.recording and result.recording.file == row.file else result.reason


def _may_grow(row: WatchedPath) -> bool:
    """Whether a file was written so lately that its writer may only have paused. A piece in a playlist is whole."""
    if isinstance(row.file, Path) and row.file.suffix.lower() == PIECE_SUFFIX and is_listed(row.file):
        return False
    with suppress(OSError):
        return isinstance(file := row.file, Path) and time.time() - file.stat().st_mtime < FOLLOWED_FOR.total_seconds()
    return False


def list_everything_again() -> None:
    """Mark every watched folder to be listed again, and stop watching the files that were added long ago.

    A disk that keeps coarse times can take a file without its folder's time changing. So can a file grow.
    """
    WatchedPath.objects.filter(status=Status.ADDED, stamped_at__lt=timezone.now() - FOLLOWED_FOR).delete()
    WatchedPath.objects.filter(status=Status.FOLDER).update(stamp=UNLISTED)
