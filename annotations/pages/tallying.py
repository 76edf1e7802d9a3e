"""Counting each recording's tallies. A change has its whole recording counted again, so no error can build up."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Exists, F, Max, OuterRef, Q
from django.db.models.functions import Coalesce

from annotations.calls.choices import CallStatus
from annotations.calls.models import Box, Stretch
from annotations.core.digests import digest
from annotations.core.spans import covered_s
from annotations.pages.models import Breakdown, By, RecordingTally
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Recording, RecordingQuerySet

SLACK_S = 0.5
"""The most that may be left unmarked in a recording that is done, since stretches are marked by eye.

In a short recording it is a hundredth of the length.
"""
CHECKSUM_DIGITS = 9
"""A checksum's hexadecimal digits: few enough that those of a hundred million recordings add up within 63 bits."""


def count_tallies(recordings: RecordingQuerySet) -> None:
    """Count people's work again on those of these recordings that have any, or had."""
    boxed = Exists(Box.objects.annotations().filter(recording=OuterRef("pk")))
    marked = Exists(Stretch.objects.filter(recording=OuterRef("pk")))
    for recording in recordings.filter(boxed | marked | Q(tally__isnull=False)):
        _recount(recording)


def rebuild_tallies() -> None:
    """Have the workers count every recording again, and make all else that is derived from its calls.

    The manual gives this for `orchive shell`.
    """
    rebuild_derived(Recording.objects.all())


def _recount(recording: Recording) -> None:
    calls, boxes = recording.calls.annotated().without_twins(), recording.boxes.annotations().present()
    # A person's box on a twin is their work all the same.
    worked = boxes.filter(call__in=recording.calls.annotated())
    rows: list[Breakdown] = []
    for by, among, column, path in (
        (By.LABEL, calls, "label", ""),
        (By.AUTHOR, worked.exclude(author=None), "author", "call__"),
        (By.POD, worked.exclude(pods=None), "pods", "call__"),
    ):
        pk, verified = f"{path}pk", Q(**{f"{path}status": CallStatus.VERIFIED})
        sound = Coalesce(f"{path}twin_of", f"{path}lead")
        sums = among.values(value=F(column)).annotate(
            total=Count(sound, distinct=True),
            verified=Count(sound, distinct=True, filter=verified),
            newest=Max(pk),
            newest_verified=Max(pk, filter=verified),
        )
        rows += [Breakdown(recording=recording, by=by, key=row.pop("value"), **row) for row in sums]
    tally = RecordingTally(
        recording=recording,
        total=sum(row.total for row in rows if row.by == By.LABEL),
        verified=sum(row.verified for row in rows if row.by == By.LABEL),
        worked_at=worked.aggregate(at=Max("updated_at"))["at"],
        checksum=_checksum(recording, rows),
    )
    if stretches := list(recording.stretch_set.filter(deleted=False).not_blinded()):
        _add_stretches(tally, stretches)
    with transaction.atomic():
        tally.save()
        Breakdown.objects.filter(recording=recording).delete()
        Breakdown.objects.bulk_create(rows)


def _checksum(recording: Recording, rows: Sequence[Breakdown]) -> int:
    """A number that stands for a recording's breakdown, in any order of its rows."""
    values = [(str(row.by), row.key or 0, row.total, row.verified, row.newest, row.newest_verified) for row in rows]
    return int(digest(recording.pk, sorted(values))[:CHECKSUM_DIGITS], 16)


def _add_stretches(tally: RecordingTally, stretches: Sequence[Stretch]) -> None:
    duration_s = tally.recording.duration_s
    covered = covered_s((stretch.start_s, stretch.end_s) for stretch in stretches)
    tally.done = duration_s - covered <= min(SLACK_S, duration_s / 100)
    tally.annotated_s = duration_s if tally.done else covered
    tally.worked_at = max(filter(None, [tally.worked_at, *(stretch.created_at for stretch in stretches)]))
