"""Carrying out a plan in one transaction, and undoing it."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from annotations.calls.bulk import add_imported, change_all
from annotations.calls.choices import Status
from annotations.calls.edits import Edit
from annotations.calls.models import LONGEST_NOTE, Box
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.exchange.exporting.columns import COMPUTED
from annotations.exchange.importing.plan import ROWS_AT_ONCE, Fate, Plan, Planned, stored_label
from annotations.exchange.importing.preview import Preview
from annotations.exchange.models import Batch, Origin
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label, Pod


class HasProblems(Refused):
    def __init__(self, preview: Preview) -> None:
        super().__init__(f"nothing was imported, since {preview.counts[Fate.PROBLEM]:,} row(s) have a problem")
        self.preview = preview


@transaction.atomic
def import_rows(batch: Batch, plan: Plan, *, good_rows_only: bool) -> Preview:
    # Two imports at once would each miss the other's rows, and could take recordings' locks in opposite orders.
    Label.objects.select_for_update(no_key=True).filter(catalog=None).order_by("pk").first()
    batch.save()
    preview, writer, rows = Preview(), _Writer(batch, plan), iter(plan)
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        for row in chunk:
            preview.add(row)
        if good_rows_only or not preview.counts[Fate.PROBLEM]:
            writer.write([row for row in chunk if row.fate == Fate.NEW])
    if preview.counts[Fate.PROBLEM] and not good_rows_only:
        raise HasProblems(preview)
    batch.other_columns = writer.kept(plan.selections.other_headings)
    batch.imported_at, batch.preview = timezone.now(), {**(batch.preview or {}), **preview.as_json()}
    batch.save()
    return preview


class _Writer:
    def __init__(self, batch: Batch, plan: Plan) -> None:
        self.batch, self.plan = batch, plan
        self._pods = cache(Pod.objects.named)
        self._labels: dict[tuple[object, ...], Label] = {}

    def kept(self, headings: list[str]) -> list[str]:
        """An export of Orchive's has columns that are worked out anew each time."""
        is_own = "recording_sha256" in self.plan.layout.columns
        return [heading for heading in headings if not (is_own and heading in COMPUTED)]

    def write(self, rows: list[Planned]) -> None:
        calls = [self._annotation(row) for row in rows]
        self._keep_ids(rows, calls)
        by_recording = defaultdict(list)
        for row, call in zip(rows, calls, strict=True):
            by_recording[call.recording].append((call, self._pods(row.meaning.pods)))
        for recording, annotations in by_recording.items():
            add_imported(recording, annotations, self.batch.author)
        Origin.objects.bulk_create(self._origin(row, call) for row, call in zip(rows, calls, strict=True))

    def _annotation(self, row: Planned) -> Box:
        text, label = row.selection.text, self._label(row)
        note = text.get("note", "")
        if row.meaning.unclear and row.selection.label not in note:
            note = f"Labelled “{row.selection.label}”. {note}".strip()[:LONGEST_NOTE]
        status = Status.VERIFIED if self.plan.choices.verified else text.get("status", "")
        if not self.plan.is_expert or status not in Status.values or (status == Status.VERIFIED and not label):
            status = Status.UNVERIFIED
        fields = {"label": label, "unsure": row.meaning.unsure, "note": note, "status": status, **row.bounds}
        source = f"import {self.batch.pk} {digest(text.get('author', ''))[:12]}"
        return Box(source=source, recording=row.recording, author=self.batch.author, **fields)

    def _label(self, row: Planned) -> Label | None:
        label, recording = row.meaning.label, row.recording
        if not (label and recording):
            return None
        key = (recording.collection_id, label.pk or (label.name, str(label.catalog)))
        if key not in self._labels:
            label = self._labels[key] = stored_label(label)
            if label.catalog_id and not recording.collection.applicable_catalogs().filter(pk=label.catalog_id).exists():
                raise Refused(f"{label} is from a catalog that does not apply to the collection {recording.collection}")
        return self._labels[key]

    def _keep_ids(self, rows: list[Planned], calls: list[Box]) -> None:
        """A call keeps the id that it was exported with, where that is free."""
        wanted = {}
        for row, call in zip(rows, calls, strict=True):
            with suppress(ValueError):
                wanted[UUID(row.selection.text.get("id", ""))] = call
        taken = set(Box.objects.filter(uuid__in=wanted).values_list("uuid", flat=True))
        for uuid in wanted.keys() - taken:
            wanted[uuid].uuid = uuid

    def _origin(self, row: Planned, call: Box) -> Origin:
        text, other = row.selection.text, row.selection.other
        return Origin(
            box=call,
            batch=self.batch,
            fingerprint=row.fingerprint,
            label_as_typed=text.get("label_as_typed", row.selection.label),
            unclear=row.meaning.unclear,
            author=text.get("author", ""),
            other={heading: other[heading] for heading in self.kept(list(other))},
        )


def undo(batch: Batch, editor: User | None) -> int:
    """Delete what an import added, and say how many calls stay because somebody has worked on them since."""
    if editor and (refusal := batch.undo_refusal(editor)):
        raise Refused(refusal)
    untouched = (
        Box.objects.present().filter(origin__batch=batch, version=1, corrections=None).exclude(exemplar__shown=True)
    )
    edit = Edit(editor, comment=f"The import of {batch.name} was undone.")
    for recording in Recording.objects.filter(pk__in=untouched.values("recording")).order_by("pk"):
        change_all(recording, untouched.filter(recording=recording), {"deleted": True}, edit)
    batch.origins.filter(box__deleted=True).update(undone=True)
    batch.undone_at = timezone.now()
    batch.save()
    return batch.origins.filter(undone=False).count()
