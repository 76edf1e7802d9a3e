"""Files that are recordings already: the same bytes again, the same sound under a new header, or a file that grew."""

from django.db import transaction

from analysis.audio.errors import UnreadableAudio
from annotations.recordings.changes import record_change
from annotations.recordings.curation.corrections import name_stations, settle_start
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.ingest.doubtful_starts import start_note
from annotations.recordings.ingest.erasing import delete_unused_derived_files
from annotations.recordings.ingest.incoming import IncomingFile, IngestResult
from annotations.recordings.ingest.measurements import measured_fields, store_measurements
from annotations.recordings.ingest.pieces import cut_into_pieces, is_edited, read_stored_pieces
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.media.long_term import forget_days_of
from annotations.recordings.models import Change, LongTermColumns, Recording, UnusableSpan
from annotations.recordings.storage import locations
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.fingerprints import Fingerprint
from annotations.recordings.usable.period_marks import cover_newly_dated, extend_marks_to


def find_known(incoming: IncomingFile) -> Recording | None:
    """The recording with a file's bytes: its collection's, or else any that its sender may see."""
    collection, same = incoming.options.collection, Recording.objects.filter(sha256=incoming.sha256)
    same = same.select_related("collection", "storage").order_by("deleted", "pk")
    here = next((each for each in same if each.collection_id == collection.pk), None)
    if here or collection.clips_of_id or not same:
        return here
    return same.visible_to(incoming.options.by, with_deleted=True).in_archive().first()


def update_known(recording: Recording, incoming: IncomingFile) -> IngestResult:
    """The result for audio that is already a recording, which takes the file's path, stations and start if need be."""
    options = incoming.options
    audience = "private" if recording.collection.private else "public"
    reason = f"the same audio is {recording.name} in the {audience} collection {recording.collection}"
    if recording.deleted:
        reason += ", where it was deleted; an expert can bring it back from the collection's page"
    if not _still_holds(recording, incoming):
        file = incoming.copy_for(recording.collection) or incoming.file
        recording.storage, recording.path = locations.locate(file, incoming.root)
        with transaction.atomic():
            recording.save(update_fields=["storage", "path"])
            update_timeline([recording.pk])
        reason += "; its old file is gone, so it now uses this one"
    _note_stamp(recording, incoming)
    notes = [reason, *incoming.overwritten_notes]
    if recording.pieces_unread:
        notes.append(read_stored_pieces(recording))
    if options.stations and is_edited(recording):
        notes.append("it keeps the stations that were given to its segments")
    elif options.stations:
        name_stations(recording, options.stations_for(recording))
    if options.hints != TimeHints() or recording.starts_at is None:
        origin, was_undated = incoming.origin, recording.starts_at is None
        notes += [settle_start(recording, origin, options.hints), "" if recording.starts_at else origin.doubt]
        notes.append(start_note(recording, origin.start))
        if was_undated and recording.starts_at:
            cover_newly_dated([recording.pk])
    return IngestResult("known", "; ".join(filter(None, notes)), recording)


def _still_holds(recording: Recording, incoming: IncomingFile) -> bool:
    """Whether a recording's own file still has the incoming bytes."""
    if recording.file == incoming.file:
        return True
    own = Fingerprint.of(recording.file)
    try:
        return bool(own.stamp and own.stamp == recording.object_stamp) or own.sha256() == incoming.sha256
    except UnreadableAudio:
        return False


def _note_stamp(recording: Recording, incoming: IncomingFile) -> None:
    """Spare the next look at an unchanged file its hashing."""
    if recording.file != incoming.file:
        Fingerprint(incoming.file, incoming.stamp).remember(incoming.sha256)
    elif recording.object_stamp != incoming.stamp:
        recording.object_stamp = incoming.stamp
        recording.save(update_fields=["object_stamp"])


def update_changed(incoming: IncomingFile) -> IngestResult | None:
    """The result for a file that has only a new header or more sound since it was added. None for any other."""
    facts = incoming.read()
    for old in incoming.replaced:
        if (old.rate, old.channels) != (facts.rate, facts.channels) or facts.frames < old.frames:
            continue
        if facts.frames == old.frames and _sounds_the_same(old, incoming):
            former_sha256, fields = old.sha256, measured_fields(incoming) | {"usable_measured": old.usable_measured}
            vars(old).update(fields)
            old.save(update_fields=fields)
            delete_unused_derived_files({former_sha256})
            return IngestResult("known", "its file has changed since it was added, but its sound has not", old)
        is_longer = facts.frames > old.frames
        if facts.outline.goes_on_from(old.sound_print, is_longer) if old.sound_print else old.damage and is_longer:
            return _lengthen(old, incoming)
    return None


def _sounds_the_same(old: Recording, incoming: IncomingFile) -> bool:
    if old.sound_print:
        return old.sound_print == incoming.read().outline.sound_print()
    # It was added before prints were kept, when every recording had an overview.
    files = DerivedFiles(incoming.sha256)
    if not files.overview.exists():
        files.build(incoming.file)
    return files.looks_like(DerivedFiles(old.sha256))


def _lengthen(recording: Recording, incoming: IncomingFile) -> IngestResult:
    """Give a recording its finished file. It keeps all that people made, and is scanned and counted as if new."""
    former_sha256, former_s, finished = recording.sha256, recording.duration_s, measured_fields(incoming)
    origin, options = incoming.origin, incoming.options
    with transaction.atomic():
        Recording.objects.filter(pk=recording.pk).update(**finished)
        recording.segments.filter(end_s=former_s).update(end_s=finished["duration_s"])
        recording.refresh_from_db()
        UnusableSpan.objects.filter(recording=recording).delete()
        LongTermColumns.objects.filter(link__recording=recording).delete()
        forget_days_of(recording)
        store_measurements({recording: incoming.read()})
        # A recorder writes its log, and some headers, only on closing the file.
        settled = settle_start(recording, origin, options.hints)
        cut_into_pieces(recording, origin.pieces)
        extend_marks_to(recording)
        update_timeline([recording.pk])
        record_change(Change.REBUILD, [recording.pk])
        record_change(Change.NEW, [recording.pk], options.priority)
    delete_unused_derived_files({former_sha256})
    grown = f"it was added unfinished, at {former_s:,.1f} s, and now has all its sound; its annotations are kept"
    return IngestResult("known", "; ".join(filter(None, [grown, settled])), recording)
