"""A detector's run: its boxes, the recordings that it has been through, and whether presence counts it."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.calls.choices import DEFAULT_THRESHOLD, OWN_DETECTOR
from annotations.calls.models import Box, BoxQuerySet
from annotations.calls.saving.bulk import slices
from annotations.detection.models import Coverage, Run, Stage, Threshold, Validation, name_of
from annotations.recordings.changes import record_change
from annotations.recordings.models import Change, Collection, Recording
from annotations.vocabulary.species import ORCA

DECLARED = 0
"""The `batch` of a `Coverage` that no import made: an expert has said that the run heard nothing there."""
BY_MODEL = -1
"""The `batch` of one that a lab's own model made."""


def orca_boxes(run: Run | None) -> BoxQuerySet:
    """A run's boxes whose score is for an orca. Orchive's always is, whatever other sound it guesses at."""
    boxes = Box.objects.proposals().present().filter(source=run.source if run else OWN_DETECTOR)
    # By the run's own label, or it would look better for each false box that a group has since named.
    as_it_is = Q(own_label=None) & (Q(label=None) | Q(label__species=ORCA))
    as_it_was = Q(own_label__isnull=False) & (Q(own_label__label=None) | Q(own_label__label__species=ORCA))
    return boxes.filter(as_it_is | as_it_was) if run else boxes


def covered(run: Run | None, recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Those of the recordings that a run has been all the way through."""
    if run:
        return recordings.filter(Exists(run.coverage.filter(recording=OuterRef("pk"), whole=True)))
    return recordings.filter(scan__stage__in=[Stage.TYPING, Stage.DONE])


def unnamed_in(collection: Collection, run: Run) -> QuerySet[Recording]:
    """The recordings that no table of the run names. A model of the site's own records all that it has heard."""
    if run.is_of_a_model:
        return collection.recordings.none()
    named = run.coverage.filter(recording=OuterRef("pk")).exclude(batch=DECLARED)
    return collection.recordings.filter(~Exists(named), deleted=False)


def named_by(run: Run) -> set[int]:
    """The ids of the recordings that a run's tables name so far. The run need not be stored yet."""
    return set(Coverage.objects.filter(run__name=run.name).exclude(batch=DECLARED).values_list("recording", flat=True))


def add_table(run: Run, batch: int, recordings: Sequence[int], partly: Sequence[int] = ()) -> None:
    """Record that an imported table of a run covers these recordings.

    Only a recording's first table covers it, so that undoing that one leaves no false absence behind.

    Of the recordings in `partly`, some rows were left out.
    """
    run.pk = Run.objects.get_or_create(name=run.name, defaults={"author": run.author})[0].pk
    for some in slices([*recordings, *partly]):
        run.coverage.filter(batch=DECLARED, recording__in=some).delete()
    known = set(run.coverage.filter(whole=True).values_list("recording", flat=True))
    new = {pk: whole for some, whole in ((recordings, True), (partly, False)) for pk in some if pk not in known}
    Coverage.objects.bulk_create([Coverage(run=run, recording_id=pk, batch=batch, whole=new[pk]) for pk in new], 500)
    record_change(Change.CLOCK, sorted(new))


def remove_table(run: Run, batch: int) -> None:
    """Forget what an imported table of a run covered.

    A collection in which nothing is left of the run loses its validations, and counts every detector again.
    """
    rows = run.coverage.filter(batch=batch)
    record_change(Change.CLOCK, list(rows.values_list("recording", flat=True)))
    # A table of mended rows covered a recording only together with this one.
    run.coverage.filter(recording__in=rows.values("recording"), batch__gt=batch).update(whole=False)
    rows.delete()
    left = run.coverage.exclude(batch=DECLARED).values("recording__collection")
    run.coverage.exclude(recording__collection__in=left).delete()
    Validation.objects.filter(run=run).exclude(collection__in=left).delete()
    for chosen in Threshold.objects.filter(run=run).exclude(collection__in=left):
        choose_threshold(chosen.collection, None, None)


@transaction.atomic
def choose_threshold(collection: Collection, run: Run | None, score: float | None, *, quiet: bool = False) -> None:
    """Set the run and the least score that presence counts in a collection.

    With no score, every detector counts again. With `quiet`, the run has also been through the recordings that its
    tables do not name.
    """
    Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk).first()
    if run and score is not None:
        run.coverage.filter(batch=DECLARED, recording__collection=collection).delete()
        silent = unnamed_in(collection, run).values_list("pk", flat=True) if quiet else ()
        Coverage.objects.bulk_create([Coverage(run=run, recording_id=pk, batch=DECLARED) for pk in silent], 500)
    if score is None:
        Threshold.objects.filter(collection=collection).delete()
    else:
        Threshold.objects.update_or_create(collection=collection, defaults={"run": run, "score": score})
    in_order = collection.recordings.with_start().order_by("first_start", "pk")
    record_change(Change.CLOCK, in_order.values_list("pk", flat=True))


def counted_in(collection: Collection) -> str:
    """In words, whose proposals presence counts."""
    if chosen := Threshold.objects.filter(collection=collection).select_related("run").first():
        return str(chosen)
    return runs_in_words([None, *Run.objects.on(collection.recordings.all()).order_by("name")], DEFAULT_THRESHOLD)


def runs_in_words(runs: Sequence[Run | None], score: float) -> str:
    return f"{' or '.join(map(name_of, runs))} at {score:g} or more"
