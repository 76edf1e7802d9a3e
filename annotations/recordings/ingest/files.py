"""Adding one audio file to the archive. `batches` adds many for less."""

from collections.abc import Sequence
from pathlib import Path

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Conflict
from annotations.people.models import User
from annotations.recordings.ingest.erasing import delete_unused_derived_files
from annotations.recordings.ingest.incoming import IncomingFile, IngestOptions, IngestResult
from annotations.recordings.ingest.known_files import find_known, update_changed, update_known
from annotations.recordings.ingest.new_files import add_new
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.models import Collection
from annotations.recordings.storage import locations
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.derived_files import DerivedFiles, Progress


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
) -> IngestResult:
    """Add a file, or say why not. `IngestOptions` and `IncomingFile` describe the arguments."""
    options = IngestOptions(collection, keep_copy, by, hints or TimeHints(), stations)
    try:
        return settle(IncomingFile(Path(path) if isinstance(path, str) else path, root, options, name), report)
    except UnreadableAudio as error:
        return IngestResult.refusal(error)


def settle(incoming: IncomingFile, report: Progress | None = None) -> IngestResult:
    """Add a file or, if its sound is a recording already, bring that one up to date."""
    if not incoming.options.keep_copy:
        incoming.earlier = locations.recordings_at(incoming.file)
    with DerivedFiles(incoming.sha256).lock():
        if known := find_known(incoming):
            return update_known(known, incoming)
        kept = None
        try:
            incoming.read(report)
            if changed := update_changed(incoming):
                return changed
            kept, _ = incoming.copy_for(incoming.options.collection), incoming.origin
            return add_new([incoming], kept)[0]
        except Exception as error:
            if kept:
                locations.discard(kept)
            if isinstance(error, Conflict) and (known := find_known(incoming)):
                return update_known(known, incoming)
            delete_unused_derived_files({incoming.sha256})
            raise
