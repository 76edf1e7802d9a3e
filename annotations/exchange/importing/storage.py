"""Carrying out a plan, all of it or none, while people go on working."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.forms import model_to_dict
from django.template.defaultfilters import pluralize
from django.utils import timezone
from filelock import BaseFileLock, FileLock, Timeout

from annotations.calls.choices import Status
from annotations.calls.models import LONGEST_NOTE, Box, BoxQuerySet, blinded_recordings
from annotations.calls.saving.staging import NewBox, Staging, discard, group_revealed
from annotations.core.digests import digest
from annotations.core.errors import Conflict, Refused
from annotations.core.inserting import insert
from annotations.detection import runs
from annotations.detection.models import Coverage
from annotations.exchange.exporting.columns import COMPUTED
from annotations.exchange.importing.labels import label_as_json, label_from_json, stored_label
from annotations.exchange.importing.plan import ROWS_AT_ONCE, Plan, Planned, RowStatus
from annotations.exchange.importing.preview import Preview
from annotations.exchange.importing.undo import take_back_segments
from annotations.exchange.models import Batch, Origin, Repeat
from annotations.jobs.models import Job, stand_in
from annotations.presence.models import FileLabel
from annotations.recordings.changes import record_change
from annotations.recordings.models import Change, Collection, Recording
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.species import ORCA

MOST_TRIES = 5
STATUSES = frozenset(Status.values)


def nothing_imported(rows: int, first_problem: str) -> str:
    """Why a table was refused.

    >>> nothing_imported(1, "line 2: it has no start")
    'nothing was imported, since 1 row has a problem (line 2: it has no start)'
    """
    return f"nothing was imported, since {rows:,} {pluralize(rows, 'row has,rows have')} a problem ({first_problem})"


class HasProblems(Refused):
    def __init__(self, preview: Preview) -> None:
        first = (preview.problems + preview.file_problems())[0]
        super().__init__(nothing_imported(preview.counts[RowStatus.PROBLEM], first))
        self.preview = preview


def import_rows(batch: Batch, plan: Plan, job: Job, *, good_rows_only: bool) -> Preview | None:
    """Import a batch, and return what it came to, or None if it had been imported already."""
    finish_interrupted(besides=batch.pk)
    preview = None
    with import_lock(batch):
        if not Batch.objects.filter(pk=batch.pk).exclude(imported_at=None).exists():
            batch.unfinished = True
            batch.save()
            try:
                writer = _write(batch, plan, job, good_rows_only)
            except BaseException:
                tidy_up(batch.pk, stand_in())
                raise
            preview = writer.preview
    if preview and not writer.is_revealed:
        job.pause(writer.place())
    if preview:
        job.checkpoint()
    tidy_up(batch.pk, job)
    return preview


def drop_if_empty(batch: Batch, preview: Preview) -> None:
    """Forget an import that brought nothing new, and so has nothing to undo."""
    if not (preview.counts[RowStatus.NEW] or batch.repeats.exists() or Coverage.objects.filter(batch=batch.pk)):
        batch.delete()


def _write(batch: Batch, plan: Plan, job: Job, good_rows_only: bool) -> "_Writer":
    """Stage the rows and reveal them, or stage some and stop for an urgent job. After a conflict it starts again."""
    for _ in range(MOST_TRIES):
        writer = _Writer(batch, plan)
        # The database refuses a label that has been merged away, or an id that another import has taken.
        with suppress(Conflict, IntegrityError):
            if place := job.take_place():
                writer.go_on_from(place)
            else:
                discard(_boxes_of(batch))
            if writer.stage_rest(job, good_rows_only):
                writer.reveal(good_rows_only)
            return writer
    raise Refused("nothing was imported, since its recordings or labels kept changing meanwhile; try again")


def finish_interrupted(besides: int | None = None) -> None:
    """Tidy up after the imports that were killed. One that is running holds its lock, and a paused one has its job."""
    interrupted = Batch.objects.filter(unfinished=True).exclude(job__in=Job.objects.unfinished())
    for batch in list(interrupted.exclude(pk=besides or 0).only("uuid")):
        with suppress(Timeout), import_lock(batch).acquire(blocking=False):
            tidy_up(batch.pk, stand_in())


def import_lock(batch: Batch) -> BaseFileLock:
    return FileLock(batch.file.with_suffix(".lock"))


def _imported_batches() -> Iterable[int]:
    return Batch.objects.exclude(imported_at=None).values_list("pk", flat=True)


def _boxes_of(batch: Batch) -> BoxQuerySet:
    return Box.objects.filter(pk__in=batch.origins.values("box"))


def tidy_up(pk: int, job: Job) -> None:
    """Group an import's boxes into calls if they were revealed, and otherwise take back all that it wrote."""
    stored = Batch.objects.filter(pk=pk, unfinished=True)
    for batch in list(stored):
        boxes = Box.objects.filter(origin__batch=batch)
        if batch.imported_at:
            group_revealed(boxes, job)
        elif batch.is_logbook:
            take_back_segments(batch, batch.author)
        else:
            discard(boxes)
    stored.filter(preview__isnull=True).delete()
    stored.update(unfinished=False)


class _Writer:
    def __init__(self, batch: Batch, plan: Plan) -> None:
        self.batch, self.plan, self._run = batch, plan, plan.run()
        self._staging = Staging(batch.author, detected=bool(self._run))
        self._file_labels: list[tuple[FileLabel, Label | None]] = []
        self._named: dict[int, bool] = {}
        """The recordings that the table is about, and whether all their rows were good."""
        self._repeated: dict[str, set[int]] = {"box": set(), "file_label": set()}
        self._names_orcas = False
        self._pods = cache(lambda names: list(Pod.objects.named(names)))
        self._source = cache(lambda author: f"import {batch.pk} {digest(author)[:12]}")
        self._uses: dict[tuple[object, ...], tuple[Label, Collection, list[int]]] = {}
        """Each label in each collection and, for a new call type, the boxes that are waiting for it."""
        self._earlier = set(_imported_batches())
        self._plan_place: dict[str, Any] | None = None
        self.preview, self.is_revealed = Preview(), False

    def place(self) -> dict[str, Any]:
        """All that `go_on_from` needs, as plain data."""
        return {
            "plan": self.plan.place(),
            "preview": self.preview.place(),
            "earlier": list(self._earlier),
            "staged": list(self._staging.counts.items()),
            "named": list(self._named.items()),
            "repeated": {column: list(ids) for column, ids in self._repeated.items()},
            "names_orcas": self._names_orcas,
            "file_labels": [(model_to_dict(each), label_as_json(label)) for each, label in self._file_labels],
            "uses": [(label_as_json(label), collection.pk, ids) for label, collection, ids in self._uses.values()],
        }

    def go_on_from(self, place: dict[str, Any]) -> None:
        """Take over the rows that an earlier run has staged. Raises `Conflict` if they are not as it left them."""
        self._plan_place, self.preview = place["plan"], Preview.at(place["preview"])
        self._earlier, self._named = set(place["earlier"]), dict(place["named"])
        self._repeated = {column: set(ids) for column, ids in place["repeated"].items()}
        self._names_orcas = place["names_orcas"]
        self._staging.counts.update(dict(place["staged"]))
        labels, collections = Label.objects.select_related("catalog").in_bulk(), Collection.objects.in_bulk()
        lost_a_collection = any(collection not in collections for _, collection, _ in place["uses"])
        if lost_a_collection or self.batch.origins.count() != self._staging.counts.total():
            raise Conflict("The staged rows are no longer as they were left.")
        for fields, kept in place["file_labels"]:
            stored = FileLabel(recording_id=fields.pop("recording"), **fields)
            self._file_labels.append((stored, label_from_json(kept, labels)))
        for kept, collection, ids in place["uses"]:
            if label := label_from_json(kept, labels):
                self._waiting_for(label, collections[collection]).extend(ids)

    def stage_rest(self, job: Job, good_rows_only: bool) -> bool:
        """Plan and stage rows until the job should pause. Says whether it came to the end."""
        preview = self.preview
        for chunk in self.plan.chunks(self._plan_place):
            for row in chunk:
                preview.add(row)
                self._repeated["file_label" if row.selection.whole_file else "box"].update(row.repeats)
                self._names_orcas |= bool(row.meaning.label and row.meaning.label.species == ORCA)
                if row.recording:
                    self._named[row.recording.pk] = self._named.get(row.recording.pk, True) and not row.problem
            if good_rows_only or not preview.counts[RowStatus.PROBLEM]:
                new = [row for row in chunk if row.fate == RowStatus.NEW]
                self._stage([row for row in new if not row.selection.whole_file])
                self._file_labels += [self._file_label(row) for row in new if row.selection.whole_file]
            job.report(self.plan.progress)
            if job.should_pause():
                return False
        return True

    def reveal(self, good_rows_only: bool) -> None:
        """Show all the staged rows in one transaction."""
        preview = self.preview
        if preview.counts[RowStatus.PROBLEM] and not good_rows_only:
            raise HasProblems(preview)
        with transaction.atomic():
            # Imports are revealed in turn, so that the second of two at once finds the first one's rows.
            Label.objects.select_for_update(no_key=True).filter(catalog=None).order_by("pk").first()
            rivals = Origin.objects.filter(batch__in=set(_imported_batches()) - self._earlier).values("box__recording")
            free = (
                Recording.objects.visible_to(self.batch.author)
                .exclude(pk__in=rivals)
                .exclude(pk__in=blinded_recordings())
                .values_list("pk", flat=True)
            )
            if {*self._staging.counts, *(each.recording_id for each, _ in self._file_labels)} - set(free):
                raise Conflict("The site is no longer as it was when the rows were planned.")
            # A detector that is not known to listen for orcas cannot show that there were none.
            self._store_all(shows_absence=self._names_orcas or not preview.counts["unstated"])
            self._note_repeats()
            Batch.objects.filter(pk=self.batch.pk).update(
                other_columns=self._kept(self.plan.selections.other_headings),
                imported_at=timezone.now(),
                preview={**(self.batch.preview or {}), **preview.as_json()},
            )
        self.is_revealed = True

    def _store_all(self, *, shows_absence: bool) -> None:
        for planned, collection, waiting in self._uses.values():
            label = stored_label(planned)
            if label.catalog_id and not collection.applicable_catalogs().filter(pk=label.catalog_id).exists():
                raise Refused(f"{label} is from a catalog that does not apply to the collection {collection}")
            self._staging.give_label(waiting, label)
        if not self._staging.reveal(_boxes_of(self.batch)):
            raise Conflict("The site is no longer as it was when the rows were planned.")
        for each, planned_label in self._file_labels:
            each.label = planned_label and stored_label(planned_label)
        FileLabel.objects.bulk_create([each for each, _ in self._file_labels], 500, ignore_conflicts=True)
        record_change(Change.CLOCK, {each.recording_id for each, _ in self._file_labels})
        if self._run:
            whole = [pk for pk, is_whole in self._named.items() if is_whole and shows_absence]
            # One whose rows are all bad is named too, or it would pass for quiet. Naming it twice says nothing new.
            known = runs.named_by(self._run) - self._staging.counts.keys()
            partly = [
                pk for pk, is_whole in self._named.items() if not (is_whole and shows_absence) and pk not in known
            ]
            runs.add_table(self._run, self.batch.pk, whole, partly)
            Batch.objects.filter(pk=self.batch.pk).update(run=self._run)

    def _note_repeats(self) -> None:
        """Record the rows of other imports that this one holds too, unless it is just the same file sent again."""
        others = Batch.objects.values("pk")
        if not (self._staging.counts or self._file_labels):
            others = others.exclude(author=self.batch.author, name=self.batch.name)
        for column, model in (("box", Origin), ("file_label", FileLabel)):
            ids = iter(sorted(self._repeated[column]))
            while some := list(islice(ids, ROWS_AT_ONCE)):
                held = model.objects.filter(pk__in=some, batch__in=others).values_list("pk", flat=True)
                Repeat.objects.bulk_create([Repeat(batch=self.batch, **{f"{column}_id": pk}) for pk in held], 500)

    def _file_label(self, row: Planned) -> tuple[FileLabel, Label | None]:
        said = row.selection
        stored = FileLabel(recording=row.recording, batch=self.batch.pk, fingerprint=row.fingerprint, other=said.other)
        stored.label_as_typed, stored.unsure = said.label_as_typed, row.meaning.unsure
        stored.annotator, stored.note = said.text.get("author", ""), said.text.get("note", "")
        return stored, row.meaning.label

    def _kept(self, headings: list[str]) -> list[str]:
        """The headings whose cells are stored.

        An export of Orchive's has others, which are worked out anew each time.
        """
        dropped = {*self.plan.field_columns.fields, *(COMPUTED if self.plan.layout.is_own else ())}
        return [heading for heading in headings if heading not in dropped]

    def _stage(self, rows: list[Planned]) -> None:
        if not rows:
            return
        boxes, kept = list(map(self._box, rows)), self._kept(self.plan.selections.other_headings)
        self._keep_ids(rows, boxes)
        said = [row.selection for row in rows]
        origins: dict[str, list[object]] = {
            "fingerprint": [row.fingerprint for row in rows],
            "unclear": [row.meaning.unclear for row in rows],
            "label_as_typed": [each.label_as_typed for each in said],
            "author": [each.text.get("author", "") for each in said],
            "other": [{heading: each.other[heading] for heading in kept if heading in each.other} for each in said],
        }
        with transaction.atomic():
            ids = self._staging.add(boxes)
            insert(Origin, {"box": ids, **origins}, batch=self.batch.pk)
        for pk, box in zip(ids, boxes, strict=True):
            if box.label:
                waiting = self._waiting_for(box.label, box.recording.collection)
                if not box.label_id:
                    waiting.append(pk)

    def _waiting_for(self, label: Label, collection: Collection) -> list[int]:
        """Note that a label is used in a collection, and return the list of the boxes there that wait for it."""
        key = (collection.pk, label.pk or (label.name, str(label.catalog)))
        return self._uses.setdefault(key, (label, collection, []))[2]

    def _box(self, row: Planned) -> NewBox:
        assert row.recording, "a row without one is a problem"
        text, label = row.selection.text, row.meaning.label
        note = text.get("note", "")
        if row.meaning.unclear and row.selection.label not in note:
            note = f"Labelled “{row.selection.label}”. {note}".strip()[:LONGEST_NOTE]
        status = text.get("status", "")
        status = "verified" if self.plan.choices.verified and status != "rejected" else status
        if not self.plan.is_expert or status not in STATUSES or (status == "verified" and not label):
            status = "unverified"
        if self._run:
            status, score = "unverified", 1.0 if row.selection.score is None else row.selection.score
        return NewBox(
            row.recording,
            self._run.source if self._run else self._source(text.get("author", "")),
            **row.bounds,
            label=label,
            label_id=label.pk if label else None,
            unsure=row.meaning.unsure,
            note=note,
            status=status,
            pods=[] if self._run else self._pods(row.meaning.pods),
            score=score if self._run else None,
            field_values=row.field_values,
        )

    def _keep_ids(self, rows: list[Planned], boxes: list[NewBox]) -> None:
        """Give each box the id that it was exported with, where that is free."""
        wanted = {}
        for row, box in zip(rows, boxes, strict=True):
            if exported := row.selection.text.get("id"):
                with suppress(ValueError):
                    wanted[UUID(exported)] = box
        taken = set(Box.objects.filter(uuid__in=wanted).values_list("uuid", flat=True))
        for uuid in wanted.keys() - taken:
            wanted[uuid].uuid = uuid
