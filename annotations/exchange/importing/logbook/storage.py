"""Carrying out a logbook's plan, all of it or none, in short transactions so that people can go on saving."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from annotations.calls.saving.bulk import slices
from annotations.core.errors import Conflict, Refused
from annotations.exchange.importing.logbook.plan import LogOutcome, LogPlan
from annotations.exchange.importing.storage import (
    MOST_TRIES,
    finish_interrupted,
    import_lock,
    nothing_imported,
    tidy_up,
)
from annotations.exchange.models import LOGBOOK, Batch, Repeat
from annotations.jobs.models import stand_in
from annotations.recordings.models import SegmentChange
from annotations.recordings.segments.edits import SegmentEdit, replace_segments


class LogHasProblems(Refused):
    def __init__(self, outcome: LogOutcome) -> None:
        first = outcome.problems[0]
        super().__init__(nothing_imported(len(outcome.problems), f"line {first.line}: {first.problem}"))
        self.outcome = outcome


def import_log(batch: Batch, plan: LogPlan, *, good_rows_only: bool) -> LogOutcome:
    """Import a logbook, and return what it came to. An unsaved batch is saved only if it adds something."""
    finish_interrupted(besides=batch.pk)
    with import_lock(batch):
        for _ in range(MOST_TRIES):
            # What a killed try left would otherwise be planned as already there.
            tidy_up(batch.pk, stand_in())
            outcome = plan.outcome()
            if outcome.problems and not good_rows_only:
                raise LogHasProblems(outcome)
            with suppress(Conflict):
                _store(batch, outcome)
                return outcome
    raise Refused("nothing was imported, since its tapes' segments kept changing meanwhile; try again")


def _store(batch: Batch, outcome: LogOutcome) -> None:
    """Write the tapes' segments some at a time, and take them back unless all are written."""
    repeated, is_new = _repeated_changes(batch, outcome), batch.pk is None
    if is_new and not (outcome.parts or repeated):
        return
    if is_new:
        batch.unfinished = True
        batch.save()
    waiting = Batch.objects.filter(pk=batch.pk, imported_at=None)
    if not waiting.update(unfinished=True):
        return
    try:
        for some in slices(sorted(outcome.parts)):
            parts = {pk: outcome.parts[pk] for pk in some}
            replace_segments(parts, SegmentEdit(batch.author, source=batch.source), outcome.versions)
        with transaction.atomic():
            Repeat.objects.bulk_create([Repeat(batch=batch, segment_change_id=pk) for pk in repeated], 500)
            preview = {**(batch.preview or {}), **outcome.as_json()}
            waiting.update(imported_at=timezone.now(), preview=preview, unfinished=False)
    except BaseException:
        tidy_up(batch.pk, stand_in())
        batch.pk = None if is_new else batch.pk
        raise


def _repeated_changes(batch: Batch, outcome: LogOutcome) -> list[int]:
    """The earlier logs' changes to the tapes that this one leaves as they are, unless it is the same file again."""
    logged = SegmentChange.objects.filter(source__startswith=LOGBOOK, undoes=None)
    if not outcome.parts:
        same = Batch.objects.filter(is_logbook=True, author=batch.author, name=batch.name).only("pk")
        logged = logged.exclude(source__in=[each.source for each in same])
    unchanged = sorted(outcome.versions.keys() - outcome.parts.keys())
    return [pk for some in slices(unchanged) for pk in logged.filter(recording__in=some).values_list("pk", flat=True)]
