"""Counting each recording's tallies. A change has its whole recording counted again, so no error can build up."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from django.db import transaction
from django.db.models import Case, Count, Exists, F, IntegerField, Max, OuterRef, Q, When
from django.db.models.functions import Coalesce

from annotations.calls.choices import CallStatus
from annotations.calls.models import Box, Stretch
from annotations.core.digests import digest
from annotations.core.spans import covered_s, within
from annotations.pages.models import Breakdown, By, RecordingTally, YearShare
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Recording, RecordingQuerySet, Segment
from annotations.recordings.models.segments import filed_apart
from annotations.recordings.segments.years import calls_in

SLACK_S = 0.5
"""The most that may be left unmarked in a recording that is done, since stretches are marked by eye.

In a short recording it is a hundredth of the length.
"""
CHECKSUM_DIGITS = 9
"""A checksum's hexadecimal digits: few enough that those of a hundred million recordings add up within 63 bits."""

SegmentsByYear: TypeAlias = dict[int, list[Segment]]


def count_tallies(recordings: RecordingQuerySet) -> None:
    """Count people's work again on those of these recordings that have any, or had, or that hold several years."""
    boxed = Exists(Box.objects.annotations().filter(recording=OuterRef("pk")))
    marked = Exists(Stretch.objects.filter(recording=OuterRef("pk")))
    counted = recordings.annotate(has_work=boxed | marked | Q(tally__isnull=False))
    found = list(counted.filter(Q(has_work=True) | Q(segments_version__gt=0)))
    apart = _filed_apart([each.pk for each in found if not each.is_plain])
    for recording in found:
        if recording.has_work or recording.pk in apart:  # type: ignore[attr-defined]
            _recount(recording, apart.get(recording.pk, {}))


def count_tallies_by_year(recordings: RecordingQuerySet) -> None:
    """Count again those of these recordings that hold several years, or did. No other tally depends on a date."""
    if edited := list(recordings.filter(segments_version__gt=0).values_list("pk", flat=True)):
        count_tallies(
            recordings.filter(Q(pk__in=_filed_apart(edited)) | Q(pk__in=YearShare.objects.values("recording")))
        )


def _filed_apart(ids: Sequence[int]) -> dict[int, SegmentsByYear]:
    """Some recordings' segments that are of another year than they are filed under, by the recording's id."""
    apart: dict[int, SegmentsByYear] = defaultdict(lambda: defaultdict(list))
    for segment in filed_apart(list(ids)):
        apart[segment.recording_id][segment.year or 0].append(segment)
    return apart


def rebuild_tallies() -> None:
    """Have the workers count every recording again, and make all else that is derived from its calls.

    The manual gives this for `orchive shell`.
    """
    rebuild_derived(Recording.objects.all())


def _recount(recording: Recording, apart: SegmentsByYear) -> None:
    calls, boxes = recording.calls.annotated().without_twins(), recording.boxes.annotations().present()
    # A person's box on a twin is their work all the same.
    worked = boxes.filter(call__in=recording.calls.annotated())
    rows: list[Breakdown] = []
    year = Case(*(When(calls_in(some), then=each) for each, some in apart.items()), output_field=IntegerField())
    for by, among, column, path in (
        (By.LABEL, calls, "label", ""),
        (By.AUTHOR, worked.exclude(author=None), "author", "call__"),
        (By.POD, worked.exclude(pods=None), "pods", "call__"),
    ):
        pk, verified = f"{path}pk", Q(**{f"{path}status": CallStatus.VERIFIED})
        sound = Coalesce(f"{path}twin_of", f"{path}lead")
        sums = among.values(value=F(column), year=year).annotate(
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
    shares = [_share(tally, each, segments, rows, stretches) for each, segments in apart.items()]
    with transaction.atomic():
        tally.save()
        Breakdown.objects.filter(recording=recording).delete()
        Breakdown.objects.bulk_create(rows)
        if not recording.is_plain:
            YearShare.objects.filter(recording=recording).delete()
            YearShare.objects.bulk_create(shares)


def _share(
    tally: RecordingTally,
    year: int,
    segments: Sequence[Segment],
    rows: Sequence[Breakdown],
    stretches: Sequence[Stretch],
) -> YearShare:
    """What of a tally lies in one year's segments."""
    bounds, marked = ([(each.start_s, each.end_s) for each in some] for some in (segments, stretches))
    labelled = [row for row in rows if row.by == By.LABEL and row.year == year]
    return YearShare(
        recording=tally.recording,
        year=year,
        held_s=covered_s(bounds),
        annotated_s=covered_s(bounds if tally.done else (span for each in bounds for span in within(marked, each))),
        total=sum(row.total for row in labelled),
        verified=sum(row.verified for row in labelled),
    )


def _checksum(recording: Recording, rows: Sequence[Breakdown]) -> int:
    """A number that stands for a recording's breakdown, in any order of its rows."""
    values = [
        (str(row.by), row.key or 0, row.year or 0, row.total, row.verified, row.newest, row.newest_verified)
        for row in rows
    ]
    return int(digest(recording.pk, sorted(values))[:CHECKSUM_DIGITS], 16)


def _add_stretches(tally: RecordingTally, stretches: Sequence[Stretch]) -> None:
    duration_s = tally.recording.duration_s
    covered = covered_s((stretch.start_s, stretch.end_s) for stretch in stretches)
    tally.done = duration_s - covered <= min(SLACK_S, duration_s / 100)
    tally.annotated_s = duration_s if tally.done else covered
    tally.worked_at = max(filter(None, [tally.worked_at, *(stretch.created_at for stretch in stretches)]))
