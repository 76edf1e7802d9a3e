"""Keeping the tallies true. A change has its whole recording counted again, so no error can build up."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, Max, Q

from annotations.calls.models import Annotation, AnnotationQuerySet, Status, Stretch
from annotations.pages.models import AuthorTally, LabelTally, PodTally, RecordingTally
from annotations.recordings.models import Recording

SLACK_S = 0.5
"""Stretches are marked by eye, so a recording is done when no more than this, or a hundredth of it, is left."""
STAMP_BITS = 36
"""Few enough that the stamps of a hundred million recordings add up within 63 bits."""
BATCH = 500
BREAKDOWNS = ((LabelTally, "label", "label_id"), (AuthorTally, "author", "author_id"), (PodTally, "pods", "pod_id"))
VERIFIED = Q(status=Status.VERIFIED)


def counted(annotations: AnnotationQuerySet) -> AnnotationQuerySet:
    return annotations.present().exclude(status=Status.REJECTED)


def covered_s(stretches: Iterable[tuple[float, float]]) -> float:
    """
    >>> covered_s([(5, 20), (0, 10), (6, 7), (30, 31)])
    21.0
    """
    total_s = reached_s = 0.0
    for start_s, end_s in sorted(stretches):
        total_s += max(end_s - max(start_s, reached_s), 0)
        reached_s = max(reached_s, end_s)
    return total_s


def follow_annotations(annotations: Sequence[Annotation], **kwargs: Any) -> None:
    if annotations:
        _recount([annotations[0].recording])


def follow_stretches(recording: Recording, **kwargs: Any) -> None:
    _recount([recording])


def rebuild_tallies(**kwargs: Any) -> None:
    """Count everything afresh, after rows were stored without `annotations.calls.editing`. People may work on."""
    recordings = list(Recording.objects.only("duration_s").order_by("pk"))
    for first in range(0, len(recordings), BATCH):
        _recount(recordings[first : first + BATCH])


@transaction.atomic(savepoint=False)
def _recount(recordings: Sequence[Recording]) -> None:
    tallies = {each.pk: RecordingTally(recording=each, stamp=secrets.randbits(STAMP_BITS)) for each in recordings}
    # Writing the rows first locks them, so that of two people who save at once the second counts the work of both.
    _store(tallies.values())
    annotations = counted(Annotation.objects.filter(recording__in=recordings))
    for model, field, column in BREAKDOWNS:
        model.objects.filter(recording__in=recordings).delete()
        _insert_breakdown(annotations, model._meta.db_table, field, column)

    sums = annotations.values_list("recording").annotate(
        total=Count("pk"), verified=Count("pk", filter=VERIFIED), worked_at=Max("updated_at")
    )
    for pk, total, verified, worked_at in sums:
        tallies[pk].total, tallies[pk].verified, tallies[pk].worked_at = total, verified, worked_at
    stretches = defaultdict(list)
    for stretch in Stretch.objects.filter(recording__in=recordings, deleted=False):
        stretches[stretch.recording_id].append(stretch)
    for pk, marked in stretches.items():
        _add_stretches(tallies[pk], marked)
    _store(tallies.values())


def _add_stretches(tally: RecordingTally, stretches: Sequence[Stretch]) -> None:
    duration_s = tally.recording.duration_s
    covered = covered_s((stretch.start_s, stretch.end_s) for stretch in stretches)
    tally.done = duration_s - covered <= min(SLACK_S, duration_s / 100)
    tally.annotated_s = duration_s if tally.done else covered
    tally.worked_at = max(filter(None, [tally.worked_at, *(stretch.created_at for stretch in stretches)]))


def _store(tallies: Iterable[RecordingTally]) -> None:
    fields = ["total", "verified", "annotated_s", "done", "worked_at", "stamp"]
    RecordingTally.objects.bulk_create(
        tallies, update_conflicts=True, update_fields=fields, unique_fields=["recording"]
    )


def _insert_breakdown(annotations: AnnotationQuerySet, table: str, field: str, column: str) -> None:
    """The ORM has no INSERT … SELECT, and a rebuild would otherwise carry half a million rows through Python."""
    sums = {
        "total": Count("pk"),
        "verified": Count("pk", filter=VERIFIED),
        "newest": Max("pk"),
        "newest_verified": Max("pk", filter=VERIFIED),
    }
    select, parameters = annotations.values("recording", field).annotate(**sums).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} (recording_id, {column}, {', '.join(sums)}) {select}", parameters)
