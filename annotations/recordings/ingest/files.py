"""Adding audio files to the archive, and taking a whole collection out again."""

import re
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path, PurePath
from typing import Literal

from django.db import transaction

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.jobs.models import Priority
from annotations.people.models import User
from annotations.recordings.changes import record_change
from annotations.recordings.curation.corrections import name_stations, settle_start
from annotations.recordings.deployments.assignment import DeploymentAssigner, update_timeline
from annotations.recordings.deployments.time_zones import zone_name
from annotations.recordings.ingest.doubtful_starts import start_note, take_stated_start
from annotations.recordings.ingest.names import NameFacts
from annotations.recordings.ingest.pieces import cut_into_pieces, is_edited, read_stored_pieces
from annotations.recordings.ingest.starts import TimeHints, find_name_facts
from annotations.recordings.models import Change, Collection, LongTermColumns, NamedBy, NoiseLevels, Recording
from annotations.recordings.noise_levels import store_noise_levels
from annotations.recordings.storage import locations, tile_cache
from annotations.recordings.storage.buckets import AudioPath, BucketPath
from annotations.recordings.storage.derived_files import AudioFacts, DerivedFiles, Progress
from annotations.recordings.storage.fingerprints import Fingerprint, hash_of
from annotations.recordings.usable.measurement import store_faults
from annotations.recordings.usable.period_marks import cover_newly_dated, extend_marks_to

_NOT_UNICODE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class IngestResult:
    status: Literal["added", "known", "refused"]
    reason: str = ""
    recording: Recording | None = None

    def as_json(self) -> dict[str, object]:
        recording = self.recording
        start = recording.starts_at if recording else None
        return {
            "status": self.status,
            "reason": self.reason or None,
            "id": recording and recording.pk,
            "duration_s": recording and recording.duration_s,
            "damaged": bool(recording and recording.damage),
            "starts_at": start and start.astimezone(UTC).isoformat().replace("+00:00", "Z"),
            "doubtful_start": recording.offered_start if recording and recording.start_doubt else None,
            "assumed_zone": zone_name(recording.assumed_zone) or None if recording else None,
        }


@dataclass(frozen=True)
class _IncomingFile:
    """A file that is being added, with what is known of it and how it is to be kept."""

    file: AudioPath
    known_as: PurePath
    sha256: str
    keep_copy: bool
    root: AudioPath
    hints: TimeHints
    stations: Sequence[str]
    object_stamp: str
    one_of_many: bool

    @property
    def priority(self) -> Priority:
        """The priority of the pipeline's steps for it."""
        return Priority.LONG if self.one_of_many else Priority.NEW

    def origin(self) -> NameFacts:
        return find_name_facts(self.file, self.known_as, self.hints)

    def stations_for(self, recording: Recording) -> Sequence[str]:
        return [*self.stations] * recording.channels if len(self.stations) == 1 else self.stations

    def copy_for(self, collection: Collection) -> Path | None:
        suffix = self.known_as.suffix.lower()
        name = self.sha256 + (suffix if suffix in AUDIO_SUFFIXES else "")
        return locations.keep(self.file, collection, name) if self.keep_copy and isinstance(self.file, Path) else None


def ingest_file(
    path: AudioPath | str,
    collection: Collection,
    *,
    keep_copy: bool = False,
    name: str | None = None,
    by: User | None = None,
    root: AudioPath | None = None,
    hints: TimeHints | None = None,
    stations: Sequence[str] = (),
    report: Progress | None = None,
    built: MutableMapping[str, AudioFacts] | None = None,
    one_of_many: bool = False,
) -> IngestResult:
    """Add a file where it lies or, with `keep_copy`, as a copy in the site's own storage.

    `name` stands for the file's own, and may begin with folders. `by` is the person who sent it: they are never told
    of audio in a collection that they may not see. `root` is the folder that the file was found under. `stations`
    names each channel's, or with one name all of them. `built` has, by hash, what a `ReadAhead` has found.
    With `one_of_many` its scan is not urgent, so a worker that is adding files does not break off for it.
    """
    path = Path(path) if isinstance(path, str) else path
    folder, file = (root or path.parent).resolve(), place_of(path, root)
    known_as = PurePath(name) if name else file
    if _NOT_UNICODE.search(str(known_as) if keep_copy else f"{file}{known_as}"):
        return IngestResult("refused", "its name or folder is not valid Unicode; rename it")
    fingerprint = Fingerprint.of(file)
    stamp = fingerprint.stamp if isinstance(file, BucketPath) else ""
    try:
        sha256 = fingerprint.recall() or hashes_on_record(file).get(stamp) or hash_of(file)
        hints = hints or TimeHints()
        incoming = _IncomingFile(file, known_as, sha256, keep_copy, folder, hints, stations, stamp, one_of_many)
        with DerivedFiles(sha256).lock():
            known = _find(sha256, collection, by)
            facts = built.pop(sha256, None) if built else None
            outcome = (
                _update_known(known, incoming) if known else _add(incoming, fingerprint, collection, report, facts)
            )
    except UnreadableAudio as error:
        return IngestResult("refused", str(error))
    if not keep_copy:
        fingerprint.remember(sha256)
    if (found := outcome.recording) and found.object_stamp != stamp and found.file == file:
        found.object_stamp = stamp
        found.save(update_fields=["object_stamp"])
    return outcome


def hashes_on_record(file: AudioPath) -> dict[str, str]:
    """The stored hashes of an object in a bucket, by the stamp that it had when any machine added it."""
    added = locations.recordings_at(file) if isinstance(file, BucketPath) else []
    return {old.object_stamp: old.sha256 for old in added if old.object_stamp}


def place_of(path: AudioPath, root: AudioPath | None) -> AudioPath:
    """The absolute path, with no link followed below the folder that the file was found under."""
    return (root or path.parent).resolve() / path.relative_to(root or path.parent)


def _find(sha256: str, collection: Collection, by: User | None) -> Recording | None:
    same = Recording.objects.filter(sha256=sha256).select_related("collection", "storage").order_by("deleted", "pk")
    here = same.filter(collection=collection).first()
    if here or collection.clips_of_id:
        return here
    return same.visible_to(by, with_deleted=True).in_archive().first()


def _update_known(recording: Recording, incoming: _IncomingFile) -> IngestResult:
    """The result for audio that is already a recording, which takes the file's path, stations and start if need be."""
    audience = "private" if recording.collection.private else "public"
    reason = f"the same audio is {recording.name} in the {audience} collection {recording.collection}"
    if recording.deleted:
        reason += ", where it was deleted; an expert can bring it back from the collection's page"
    if not _still_holds(recording.file, incoming):
        file = incoming.copy_for(recording.collection) or incoming.file
        recording.storage, recording.path = locations.locate(file, incoming.root)
        with transaction.atomic():
            recording.save(update_fields=["storage", "path"])
            update_timeline([recording.pk])
        reason += "; its old file is gone, so it now uses this one"
    notes = [reason, *_overwritten(incoming)]
    if recording.pieces_unread:
        notes.append(read_stored_pieces(recording))
    if incoming.stations and is_edited(recording):
        notes.append("it keeps the stations that were given to its segments")
    elif incoming.stations:
        name_stations(recording, incoming.stations_for(recording))
    if incoming.hints != TimeHints() or recording.starts_at is None:
        origin, was_undated = incoming.origin(), recording.starts_at is None
        notes += [settle_start(recording, origin, incoming.hints), "" if recording.starts_at else origin.doubt]
        notes.append(start_note(recording, origin.start))
        if was_undated and recording.starts_at:
            cover_newly_dated([recording.pk])
    return IngestResult("known", "; ".join(filter(None, notes)), recording)


def _still_holds(old: AudioPath, incoming: _IncomingFile) -> bool:
    try:
        return old == incoming.file or Fingerprint.of(old).sha256() == incoming.sha256
    except UnreadableAudio:
        return False


def _formerly_at(incoming: _IncomingFile) -> list[Recording]:
    """The recordings that were added from this very path, when it held other bytes."""
    return (
        []
        if incoming.keep_copy
        else [old for old in locations.recordings_at(incoming.file) if old.sha256 != incoming.sha256]
    )


def _overwritten(incoming: _IncomingFile) -> list[str]:
    return [
        f"it has overwritten the file of recording {old.pk}, which keeps its annotations and needs its own file back"
        for old in _formerly_at(incoming)
        if not old.deleted
    ]


def _add(
    incoming: _IncomingFile,
    fingerprint: Fingerprint,
    collection: Collection,
    report: Progress | None,
    facts: AudioFacts | None,
) -> IngestResult:
    kept, files = None, DerivedFiles(incoming.sha256)
    try:
        if not (facts and files.summary.exists()):
            facts = files.build(incoming.file, report)
        if Fingerprint.of(incoming.file) != fingerprint:
            raise UnreadableAudio("it is still being written; add it once it is finished")
        for old in _formerly_at(incoming):
            if (old.frames, old.rate) == (facts.frames, facts.rate) and files.sounds_like(DerivedFiles(old.sha256)):
                former, old.sha256, old.damage, old.decoded = old.sha256, incoming.sha256, facts.damage, facts.decoded
                old.save(update_fields=["sha256", "damage", "decoded"])
                delete_unused_derived_files({former})
                return IngestResult("known", "its file has changed since it was added, but its sound has not", old)
            if _continues(old, files, facts):
                return _lengthen(old, incoming, facts)
        kept, origin = incoming.copy_for(collection), incoming.origin()
        with transaction.atomic():
            # A worker with another home folder does not share the lock on these bytes.
            Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk).first()
            if twin := collection.recordings.filter(sha256=incoming.sha256).first():
                return _update_known(twin, incoming)
            recording = _create(incoming, kept or incoming.file, collection, facts, origin)
            in_pieces = cut_into_pieces(recording, origin.pieces)
    except Exception:
        if kept:
            locations.discard(kept)
        delete_unused_derived_files({incoming.sha256})
        raise
    notes = [
        facts.damage and f"Damaged. {facts.damage}",
        origin.doubt,
        start_note(recording, origin.start),
        in_pieces,
        _station_note(recording),
        *_overwritten(incoming),
    ]
    return IngestResult("added", "; ".join(filter(None, notes)).replace(".; ", "; "), recording)


def _continues(old: Recording, files: DerivedFiles, facts: AudioFacts) -> bool:
    """Whether a file is the finished form of a recording that was added from its path while it was being written."""
    if (old.rate, old.channels) != (facts.rate, facts.channels) or facts.frames < old.frames:
        return False
    goes_on = files.is_continuation(DerivedFiles(old.sha256))
    return bool(old.damage) and facts.frames > old.frames if goes_on is None else goes_on


def _lengthen(recording: Recording, incoming: _IncomingFile, facts: AudioFacts) -> IngestResult:
    """Give a recording its finished file. It keeps all that people made, and is scanned and counted as if new."""
    former_sha256, former_s, origin = recording.sha256, recording.duration_s, incoming.origin()
    finished = {"sha256": incoming.sha256, "frames": facts.frames, "duration_s": facts.frames / facts.rate}
    finished |= {"damage": facts.damage, "decoded": facts.decoded}
    with transaction.atomic():
        Recording.objects.filter(pk=recording.pk).update(**finished)
        recording.segments.filter(end_s=former_s).update(end_s=finished["duration_s"])
        recording.refresh_from_db()
        store_faults(recording, facts.faults)
        store_noise_levels([NoiseLevels(recording=recording, levels=facts.noise)])
        LongTermColumns.objects.filter(link__recording=recording).delete()
        # A recorder writes its log, and some headers, only on closing the file.
        settled = settle_start(recording, origin, incoming.hints)
        cut_into_pieces(recording, origin.pieces)
        extend_marks_to(recording)
        update_timeline([recording.pk])
        record_change(Change.REBUILD, [recording.pk])
        record_change(Change.NEW, [recording.pk], incoming.priority)
    delete_unused_derived_files({former_sha256})
    grown = f"it was added unfinished, at {former_s:,.1f} s, and now has all its sound; its annotations are kept"
    return IngestResult("known", "; ".join(filter(None, [grown, settled])), recording)


def _station_note(recording: Recording) -> str:
    links = [link for segment in recording.all_segments() for link in segment.links.values()]
    if inherited := sorted({link.station.name for link in links if link.named_by == NamedBy.COLLECTION}):
        return f"its station is {' and '.join(inherited)}, by the collection's setting"
    if not links and recording.collection.deployments.exists():
        return "it has no station, as no deployment claims it or several do"
    return ""


def _create(
    incoming: _IncomingFile, file: AudioPath, collection: Collection, facts: AudioFacts, origin: NameFacts
) -> Recording:
    recording = Recording(
        collection=collection,
        name=" ".join(incoming.known_as.name.split())[:255],
        sha256=incoming.sha256,
        object_stamp=incoming.object_stamp,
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
    recording.storage, recording.path = locations.locate(file, incoming.root)
    take_stated_start(recording, origin.start, incoming.hints.zone)
    recording.save()
    store_faults(recording, facts.faults)
    store_noise_levels([NoiseLevels(recording=recording, levels=facts.noise)])
    DeploymentAssigner(collection, keep_zone=bool(incoming.hints.zone)).assign_new(
        recording, incoming.stations_for(recording)
    )
    extend_marks_to(recording)
    record_change(Change.NEW, [recording.pk], incoming.priority)
    return recording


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
