"""Adding audio files to the archive, and taking a whole collection out again."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

from django.db import transaction

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.people.models import User
from annotations.recordings import storage, tile_cache
from annotations.recordings.curating import name_stations
from annotations.recordings.derived import DerivedFiles, Facts, Progress
from annotations.recordings.models import Collection, Recording
from annotations.recordings.names import read_origin
from annotations.recordings.rebuilding import hash_of
from annotations.recordings.signals import recording_added

_NOT_UNICODE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Outcome:
    status: Literal["added", "known", "refused"]
    reason: str = ""
    recording: Recording | None = None

    def as_json(self) -> dict[str, object]:
        recording = self.recording
        return {
            "status": self.status,
            "reason": self.reason or None,
            "id": recording and recording.pk,
            "duration_s": recording and recording.duration_s,
            "damaged": bool(recording and recording.damage),
        }


@dataclass(frozen=True)
class _Arrival:
    """A file on its way in."""

    file: Path
    known_as: PurePath
    sha256: str
    keep_copy: bool
    root: Path

    def copy_for(self, collection: Collection) -> Path | None:
        suffix = self.known_as.suffix.lower()
        name = self.sha256 + (suffix if suffix in AUDIO_SUFFIXES else "")
        return storage.keep(self.file, collection, name) if self.keep_copy else None


def ingest_file(
    path: Path | str,
    collection: Collection,
    *,
    keep_copy: bool = False,
    name: str | None = None,
    by: User | None = None,
    root: Path | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Add a file where it lies or, with `keep_copy`, as a copy in the site's own storage.

    `name` stands for the file's own, and may begin with folders. `by` is the person who sent it: they are never told
    of audio in a collection that they may not see. `root` is the folder that the file was found under.
    """
    path = Path(path)
    folder = (root or path.parent).resolve()
    file = folder / path.relative_to(root or path.parent)
    known_as = PurePath(name) if name else file
    if _NOT_UNICODE.search(str(known_as) if keep_copy else f"{file}{known_as}"):
        return Outcome("refused", "its name or folder is not valid Unicode; rename it")
    try:
        arrival = _Arrival(file, known_as, hash_of(file), keep_copy, folder)
        with DerivedFiles(arrival.sha256).lock():
            if known := _find(arrival.sha256, collection, by):
                return _recognise(known, arrival)
            return _add(arrival, collection, progress)
    except UnreadableAudio as error:
        return Outcome("refused", str(error))


def _find(sha256: str, collection: Collection, by: User | None) -> Recording | None:
    same = Recording.objects.filter(sha256=sha256).select_related("collection", "storage").order_by("deleted", "pk")
    here = same.filter(collection=collection).first()
    if here or collection.clips_of_id:
        return here
    return (same.within_reach_of(by) if by else same).in_archive().first()


def _recognise(recording: Recording, arrival: _Arrival) -> Outcome:
    audience = "private" if recording.collection.private else "public"
    reason = f"the same audio is {recording.name} in the {audience} collection {recording.collection}"
    if recording.deleted:
        reason += ", where it was deleted; an expert can bring it back from the collection's page"
    if not _still_holds(recording.file, arrival):
        file = arrival.copy_for(recording.collection) or arrival.file
        recording.storage, recording.path = storage.locate(file, arrival.root)
        recording.save(update_fields=["storage", "path"])
        reason += "; its old file is gone, so it now uses this one"
    return Outcome("known", reason, recording)


def _still_holds(old: Path, arrival: _Arrival) -> bool:
    try:
        return old == arrival.file or hash_of(old) == arrival.sha256
    except UnreadableAudio:
        return False


def _add(arrival: _Arrival, collection: Collection, progress: Progress | None) -> Outcome:
    kept = None
    try:
        size = arrival.file.stat().st_size
        facts = DerivedFiles(arrival.sha256).build(arrival.file, progress)
        if arrival.file.stat().st_size != size:
            raise UnreadableAudio("it is still being written; add it once it is finished")
        kept = arrival.copy_for(collection)
        recording = _create(arrival, kept or arrival.file, collection, facts)
    except Exception:
        if kept:
            kept.unlink()
        _forget_unused({arrival.sha256})
        raise
    return Outcome("added", facts.damage and f"Damaged. {facts.damage}", recording)


@transaction.atomic
def _create(arrival: _Arrival, file: Path, collection: Collection, facts: Facts) -> Recording:
    origin = read_origin(arrival.known_as, facts.comment)
    recording = Recording(
        collection=collection,
        name=" ".join(arrival.known_as.name.split())[:255],
        sha256=arrival.sha256,
        frames=facts.frames,
        rate=facts.rate,
        channels=facts.channels,
        duration_s=facts.frames / facts.rate,
        damage=facts.damage,
        decoded=facts.decoded,
        year=origin.year,
        tape=origin.tape,
        side=origin.side,
        place=origin.place,
    )
    recording.storage, recording.path = storage.locate(file, arrival.root)
    recording.set_start(origin.start)
    recording.save()
    name_stations(recording, collection.station_names)
    recording_added.send(Recording, recording=recording)
    return recording


def erase_collection(collection: Collection) -> None:
    """Remove for good a collection that has no annotations, with the site's copies of its audio.

    Files that were ingested where they lie are not touched.
    """
    kept = storage.kept_folder(collection.pk)

    def remove_files() -> None:
        shutil.rmtree(kept, ignore_errors=True)
        tile_cache.forget(_forget_unused(hashes))

    with transaction.atomic():
        hashes = set(collection.recordings.values_list("sha256", flat=True))
        collection.recordings.all().delete()
        collection.delete()
        transaction.on_commit(remove_files)


def _forget_unused(hashes: set[str]) -> set[str]:
    unused = {sha256 for sha256 in hashes if not Recording.objects.filter(sha256=sha256).exists()}
    for sha256 in unused:
        DerivedFiles(sha256).delete()
    return unused
