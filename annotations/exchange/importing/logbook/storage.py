"""Carrying out a logbook's plan, all of it or none."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from annotations.calls.saving.bulk import slices
from annotations.core.errors import Conflict, Refused
from annotations.exchange.importing.logbook.plan import LogOutcome, LogPlan
from annotations.exchange.importing.storage import MOST_TRIES, NOTHING_IMPORTED
from annotations.exchange.models import LOGBOOK, Batch, Repeat
from annotations.recordings.models import SegmentChange
from annotations.recordings.segments.edits import SegmentEdit, replace_segments


class LogHasProblems(Refused):
    def __init__(self, outcome: LogOutcome) -> None:
        super().__init__(NOTHING_IMPORTED.format(len(outcome.problems)))
        self.outcome = outcome


def import_log(batch: Batch, plan: LogPlan, *, good_rows_only: bool) -> LogOutcome:
    """Import a logbook, and return what it came to. An unsaved batch is saved only if it adds something."""
    for _ in range(MOST_TRIES):
        outcome, pk = plan.outcome(), batch.pk
        if outcome.problems and not good_rows_only:
            raise LogHasProblems(outcome)
        with suppress(Conflict):
            _store(batch, outcome)
            return outcome
        batch.pk = pk
    raise Refused("nothing was imported, since its tapes' segments kept changing meanwhile; try again")


@transaction.atomic
def _store(batch: Batch, outcome: LogOutcome) -> None:
    repeated = _repeated_changes(batch, outcome)
    if batch.pk is None and not (outcome.parts or repeated):
        return
    if batch.pk is None:
        batch.save()
    done = {"imported_at": timezone.now(), "preview": {**(batch.preview or {}), **outcome.as_json()}}
    if Batch.objects.filter(pk=batch.pk, imported_at=None).update(**done):
        replace_segments(outcome.parts, SegmentEdit(batch.author, source=batch.source), outcome.versions)
        Repeat.objects.bulk_create([Repeat(batch=batch, segment_change_id=pk) for pk in repeated], 500)


def _repeated_changes(batch: Batch, outcome: LogOutcome) -> list[int]:
    """The earlier logs' changes to the tapes that this one leaves as they are, unless it is the same file again."""
    logged = SegmentChange.objects.filter(source__startswith=LOGBOOK, undoes=None)
    if not outcome.parts:
        same = Batch.objects.filter(is_logbook=True, author=batch.author, name=batch.name).only("pk")
        logged = logged.exclude(source__in=[each.source for each in same])
    unchanged = sorted(outcome.versions.keys() - outcome.parts.keys())
    return [pk for some in slices(unchanged) for pk in logged.filter(recording__in=some).values_list("pk", flat=True)]
