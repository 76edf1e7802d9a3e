"""Storing the unusable sound that was found in a recording, and finding it in those that were added without."""

from collections.abc import Iterable
from contextlib import suppress
from zipfile import BadZipFile

from django.db import transaction
from django.db.models import QuerySet

from analysis.usable import FaultySpan
from annotations.core.errors import Unavailable
from annotations.recordings.models import Recording, UnusableSpan
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.repairs import rebuild


def unmeasured() -> QuerySet[Recording]:
    return Recording.objects.filter(usable_measured=False).in_archive().order_by("pk")


@transaction.atomic(savepoint=False)
def store_faults(recording: Recording, faults: Iterable[FaultySpan]) -> None:
    """Replace a recording's measured spans, unless its file has meanwhile been replaced. Then `update_timeline`."""
    if Recording.objects.filter(pk=recording.pk, sha256=recording.sha256).update(usable_measured=True):
        recording.usable_measured = True
        UnusableSpan.objects.filter(recording=recording).delete()
        UnusableSpan.objects.bulk_create([UnusableSpan(recording=recording, **vars(span)) for span in faults], 500)


def measure_faults(recording: Recording) -> list[FaultySpan] | None:
    """A recording's faults, from its derived files if they can tell, or else from its sound. None if that is away."""
    files = DerivedFiles(recording.sha256)
    if (faults := _stored_faults(files)) is None:
        with suppress(Unavailable):
            facts = rebuild(recording, afresh=True)
            return facts.faults if facts else None
    return faults


def _stored_faults(files: DerivedFiles) -> list[FaultySpan] | None:
    # It loads SciPy, which the site can start without.
    from analysis.spectrogram.overview import Summary, faults_in_overview

    with suppress(BadZipFile, EOFError, KeyError, ValueError, OSError):
        summary = Summary.load(files.summary)
        return faults_in_overview(files.overview, summary) if summary.faults is None else summary.faults
    return None
