"""Filling the index, as a step of the pipeline."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from django.db import transaction

from annotations.calls.models import blinded_recordings
from annotations.core.inserting import BATCH, insert
from annotations.recordings.models import Recording, RecordingQuerySet
from annotations.text_search.models import IndexedText
from annotations.text_search.sources import SOURCES
from annotations.text_search.terms import in_block, in_collection, in_name, read_by, terms_of, words_of

COLUMNS = ("recording", "kind", "source", "words")


def name_words(recording: Recording) -> list[str]:
    """The words by which a search can keep to one recording, as in "12A boat"."""
    tape = f"{recording.year or ''} {recording.tape} {recording.tape}{recording.side}"
    return words_of(f"{PurePosixPath(recording.name).stem} {tape}")


def index_texts(recordings: RecordingQuerySet) -> None:
    """Bring the index of these recordings' texts up to date. It writes only the rows that differ."""
    stored = {
        row[1:]: row[0] for row in IndexedText.objects.filter(recording__in=recordings).values_list("pk", *COLUMNS)
    }
    new = [row for row in _rows(recordings) if stored.pop(row, None) is None]
    if not (new or stored):
        return
    outdated = iter(stored.values())
    with transaction.atomic():
        while some := list(islice(outdated, BATCH)):
            IndexedText.objects.filter(pk__in=some).delete()
        if new:
            insert(IndexedText, dict(zip(COLUMNS, zip(*new, strict=True), strict=True)))


def _rows(recordings: RecordingQuerySet) -> Iterator[tuple[int, str, int, str]]:
    """The `COLUMNS` of each text."""
    present = recordings.filter(deleted=False).only("collection", "name", "year", "tape", "side").in_bulk()
    shared = {pk: _shared_terms(each) for pk, each in present.items()}
    blinded = set(blinded_recordings().filter(recording__in=present).values_list("recording", flat=True))
    for kind, source in SOURCES.items():
        for row in source.written().filter(recording__in=present).iterator():
            if words := words_of(source.text(row)):
                pk = row.recording_id
                reader = read_by(source.author(row) if pk in blinded else None)
                yield pk, kind, row.pk, " ".join([*terms_of(words), *shared[pk], reader])


def _shared_terms(recording: Recording) -> list[str]:
    """Those that all of a recording's texts have."""
    name = map(in_name, terms_of(name_words(recording)))
    return [*name, in_collection(recording.collection_id), in_block(recording.pk)]
