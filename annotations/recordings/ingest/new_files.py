"""Storing files that are new to the archive as recordings, many in one transaction."""

from collections.abc import Sequence
from functools import cache

from django.db import transaction

from annotations.core.errors import Conflict
from annotations.recordings.changes import record_change
from annotations.recordings.deployments.assignment import DeploymentAssigner
from annotations.recordings.ingest.doubtful_starts import start_note, take_stated_start
from annotations.recordings.ingest.incoming import IncomingFile, IngestResult
from annotations.recordings.ingest.measurements import measured_fields, store_measurements
from annotations.recordings.ingest.pieces import cut_into_pieces
from annotations.recordings.models import Change, Collection, NamedBy, PeriodMark, Recording
from annotations.recordings.storage import locations
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.usable.period_marks import extend_marks_to


@transaction.atomic
def add_new(files: Sequence[IncomingFile], kept: AudioPath | None = None) -> list[IngestResult]:
    """Add files that have been read, with the same options. `kept` is the site's copy of the only one.

    Raises `Conflict` if the collection has gained one of them meanwhile.
    """
    options, collection = files[0].options, files[0].options.collection
    # A worker with another home folder does not share the lock on these bytes.
    Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk).first()
    if collection.pk in Recording.objects.filter(sha256__in=[x.sha256 for x in files]).values_list(
        "collection", flat=True
    ):
        raise Conflict("The same audio has just been added.")
    assigner = DeploymentAssigner(collection, keep_zone=bool(options.hints.zone))
    has_marks = PeriodMark.objects.filter(deployment__collection=collection).exists()
    storage_of, added = cache(locations.storage_of), {}
    for incoming in files:
        file = kept or incoming.file
        recording = _unsaved(incoming)
        recording.storage = storage_of(file.parent, incoming.root)
        recording.path = file.relative_to(recording.storage.path).as_posix()
        take_stated_start(recording, incoming.origin.start, options.hints.zone)
        recording.save()
        assigner.assign_new(recording, options.stations_for(recording))
        if has_marks:
            extend_marks_to(recording)
        added[recording] = incoming
    store_measurements({recording: incoming.read() for recording, incoming in added.items()})
    record_change(Change.NEW, [recording.pk for recording in added], options.priority)
    return [_finished(recording, incoming, assigner) for recording, incoming in added.items()]


def _unsaved(incoming: IncomingFile) -> Recording:
    origin = incoming.origin
    return Recording(
        collection=incoming.options.collection,
        name=" ".join(incoming.known_as.name.split())[:255],
        year=origin.year,
        tape=origin.tape,
        side=origin.side,
        place=origin.place,
        **measured_fields(incoming),
    )


def _finished(recording: Recording, incoming: IncomingFile, assigner: DeploymentAssigner) -> IngestResult:
    """Cut a new recording where its recorder paused, and say all that whoever added it should know."""
    in_pieces = cut_into_pieces(recording, incoming.origin.pieces)
    notes = [
        recording.damage and f"Damaged. {recording.damage}",
        incoming.origin.doubt,
        start_note(recording, incoming.origin.start),
        in_pieces,
        _station_note(recording, assigner),
        *incoming.overwritten_notes,
    ]
    return IngestResult("added", "; ".join(filter(None, notes)).replace(".; ", "; "), recording)


def _station_note(recording: Recording, assigner: DeploymentAssigner) -> str:
    links = [link for segment in recording.all_segments() for link in segment.links.values()]
    if inherited := sorted({link.station.name for link in links if link.named_by == NamedBy.COLLECTION}):
        return f"its station is {' and '.join(inherited)}, by the collection's setting"
    if not links and assigner.deployments:
        return "it has no station, as no deployment claims it or several do"
    return ""
