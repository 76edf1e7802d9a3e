"""The only ways to make or change an annotation. Each checks rights and bounds, and appends to the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotations.calls.bounds import check_band, checked_times
from annotations.calls.models import Action, Annotation, ChangeCounter, Opinion, Revision, Source, Status
from annotations.calls.signals import annotations_changed
from annotations.core.errors import Refused
from annotations.people.models import Level, User
from annotations.people.rights import lacking
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label, Pod

BOUNDS = ("channel", "start_s", "end_s", "low_hz", "high_hz")
BATCH = 500


@dataclass(frozen=True)
class Edit:
    """Who makes a change, and how. There is no editor when a command does it, and then no limit on rights."""

    editor: User | None
    change_id: UUID = field(default_factory=uuid4)
    source: str = Source.TYPED
    suggestion_shown: bool = False
    comment: str = ""

    def require(self, level: Level) -> None:
        if self.editor and self.editor.level < level:
            raise PermissionDenied(lacking(level))


class Saved(NamedTuple):
    annotation: Annotation
    version: int
    """The version that the change produced, which for a change sent again may no longer be the latest."""
    new: bool


class Conflict(Exception):
    """The annotation is no longer as the editor saw it."""

    def __init__(self, current: Annotation) -> None:
        super().__init__("This call was changed after you last saw it, so your change was not applied.")
        self.current = current


@transaction.atomic
def draw(recording: Recording, fields: Mapping[str, Any], edit: Edit, uuid: UUID | None = None) -> Saved:
    edit.require(Level.EXPERT if recording.collection.clips_of_id else Level.ANNOTATOR)
    counter = _lock(recording)
    annotation = Annotation(uuid=uuid or edit.change_id, recording=recording, author=edit.editor)
    if saved := _already_saved(annotation, edit):
        return saved
    if known := Annotation.objects.filter(uuid=annotation.uuid).first():
        raise Conflict(known) if known.recording_id == recording.pk else Refused("Another annotation has this id.")
    return _store(annotation, None, fields, edit, counter)


@transaction.atomic
def change(annotation: Annotation, version: int, fields: Mapping[str, Any], edit: Edit) -> Saved:
    """Change the version that the editor saw. Deleting, restoring and an expert's verdict are all changes."""
    counter = _lock(annotation.recording)
    current = Annotation.objects.select_for_update(no_key=True).get(pk=annotation.pk)
    current.recording = annotation.recording
    if saved := _already_saved(current, edit):
        return saved
    if current.version != version:
        raise Conflict(current)
    if edit.editor and not current.editable_by(edit.editor):
        if current.status == Status.VERIFIED:
            raise PermissionDenied("Only an expert can change a verified call.")
        raise PermissionDenied("Only its author or an expert can change this call.")
    before = _state(current, [pod.name for pod in current.pods.all()])
    current.version += 1
    return _store(current, before, fields, edit, counter)


@transaction.atomic
def add_imported(recording: Recording, rows: Sequence[tuple[Annotation, Sequence[Pod]]], editor: User | None) -> None:
    """Store many new annotations of one recording, each with its pods, in a fixed number of queries per batch."""
    edit = Edit(editor, source=Source.IMPORT)
    edit.require(Level.ANNOTATOR)
    counter = _lock(recording)
    annotations = [annotation for annotation, _ in rows]
    for annotation in annotations:
        if annotation.status != Status.UNVERIFIED:
            edit.require(Level.EXPERT)
        annotation.recording = recording
        _check_bounds(annotation)
        counter.count += 1
        annotation.cursor = counter.count
    counter.save()
    Annotation.objects.bulk_create(annotations, BATCH)
    link = Annotation.pods.through
    link.objects.bulk_create([link(annotation=new, pod=pod) for new, pods in rows for pod in pods], BATCH)
    revisions = [
        _revision(new, _state(new, [pod.name for pod in pods]), Action.IMPORTED, Edit(editor)) for new, pods in rows
    ]
    Revision.objects.bulk_create(revisions, BATCH)
    Opinion.objects.bulk_create([_opinion(new, edit, verdict=False) for new in annotations if new.label_id], BATCH)
    annotations_changed.send(Annotation, annotations=annotations, moved=True, imported=True)


def move_label(recording: Recording, old: Label, new: Label, editor: User | None) -> None:
    """Follow a merge of two labels."""
    edit = Edit(editor, comment=f"{old} was merged into {new}.")
    edit.require(Level.EXPERT)
    change_all(recording, recording.annotations.filter(label=old), {"label": new}, edit)


@transaction.atomic
def change_all(recording: Recording, picked: QuerySet[Annotation], fields: Mapping[str, Any], edit: Edit) -> int:
    """Give many of one recording's annotations the same label, or delete them, and say how many there were.

    That is nobody's judgement of a call, so it gives revisions but no opinions. The caller checks the rights.
    """
    counter = _lock(recording)
    ids = list(picked.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = recording.annotations.filter(pk__in=ids[start : start + BATCH])
        annotations, revisions = list(batch.select_related("label").prefetch_related("pods")), []
        for annotation in annotations:
            pods = [pod.name for pod in annotation.pods.all()]
            before = _state(annotation, pods)
            counter.count += 1
            stamp = {"version": annotation.version + 1, "cursor": counter.count, "updated_at": timezone.now()}
            for name, value in {**fields, **stamp}.items():
                setattr(annotation, name, value)
            state = _state(annotation, pods)
            action = _action(before, state, verdict=False)
            revisions.append(_revision(annotation, state, action, replace(edit, change_id=uuid4())))
        counter.save()
        batch.update(**fields, version=F("version") + 1, updated_at=timezone.now())
        Annotation.objects.bulk_update(annotations, ["cursor"])
        Revision.objects.bulk_create(revisions)
        annotations_changed.send(Annotation, annotations=annotations, moved=False, imported=False)
    return len(ids)


def _lock(recording: Recording) -> ChangeCounter:
    """Hold the recording's counter until the commit, so that its changes become visible in the order counted."""
    return ChangeCounter.objects.select_for_update().get_or_create(recording=recording)[0]


def _already_saved(annotation: Annotation, edit: Edit) -> Saved | None:
    revision = Revision.objects.select_related("annotation").filter(change_id=edit.change_id).first()
    if revision is None:
        return None
    stored = revision.annotation
    if (stored.uuid, stored.recording_id, revision.editor) != (annotation.uuid, annotation.recording_id, edit.editor):
        raise Refused("Another change has this change_id.")
    return Saved(stored, revision.version, new=False)


def _store(
    annotation: Annotation, before: dict[str, Any] | None, fields: Mapping[str, Any], edit: Edit, counter: ChangeCounter
) -> Saved:
    if "status" in fields:
        edit.require(Level.EXPERT)
    for name, value in fields.items():
        if name != "pods":
            setattr(annotation, name, value)
    _check_bounds(annotation)
    pods = Pod.objects.named(fields["pods"]) if "pods" in fields else None
    state = _state(annotation, [pod.name for pod in pods] if pods is not None else before["pods"] if before else [])
    changed = {name for name in state if before is None or state[name] != before[name]}
    moved, relabelled = bool(changed & set(BOUNDS)), bool(changed & {"label", "unsure"})
    if "label" in changed:
        _check_label(annotation)
    if (moved or relabelled) and edit.editor and edit.editor.level < Level.EXPERT:
        # A verdict is about the version that the expert saw, so a reworked call waits for a new one.
        annotation.status = state["status"] = Status.UNVERIFIED
    if annotation.status == Status.VERIFIED and annotation.label is None:
        raise Refused("A verified call needs a label.")

    counter.count += 1
    counter.save()
    annotation.cursor, annotation.updated_at = counter.count, timezone.now()
    annotation.save()
    if pods is not None:
        annotation.pods.set(pods)
    # An expert who relabels a verified call vouches for the new label.
    verdict = ("status" in fields and before is not None and "status" in changed) or (
        annotation.status != Status.UNVERIFIED and ("status" in fields or relabelled)
    )
    _revision(annotation, state, _action(before, state, verdict), edit).save()
    if verdict or (relabelled and (before or annotation.label_id)):
        _opinion(annotation, edit, verdict).save()
    annotations_changed.send(Annotation, annotations=[annotation], moved=moved, imported=False)
    return Saved(annotation, annotation.version, new=True)


def _check_bounds(annotation: Annotation) -> None:
    times = checked_times(annotation.recording, annotation.channel, annotation.start_s, annotation.end_s)
    annotation.start_s, annotation.end_s = times
    check_band(annotation.recording, annotation.low_hz, annotation.high_hz)


def _check_label(annotation: Annotation) -> None:
    label, collection = annotation.label, annotation.recording.collection
    if label and label.catalog_id and not collection.applicable_catalogs().filter(pk=label.catalog_id).exists():
        raise Refused(f"{label} is from a catalog that does not apply to the collection {collection}.")


def _state(annotation: Annotation, pods: list[str]) -> dict[str, Any]:
    return {
        **{name: getattr(annotation, name) for name in (*BOUNDS, "unsure", "note", "status", "deleted")},
        "label": annotation.label_id,
        "label_name": annotation.label.name if annotation.label else "",
        "pods": pods,
    }


def _action(before: dict[str, Any] | None, state: dict[str, Any], verdict: bool) -> Action:
    if before is None:
        return Action.DRAWN
    if before["deleted"] != state["deleted"]:
        return Action.DELETED if state["deleted"] else Action.RESTORED
    return Action.VERDICT if verdict else Action.CHANGED


def _revision(annotation: Annotation, state: dict[str, Any], action: Action, edit: Edit) -> Revision:
    return Revision(
        annotation=annotation,
        version=annotation.version,
        change_id=edit.change_id,
        action=action,
        state=state,
        comment=edit.comment,
        editor=edit.editor,
    )


def _opinion(annotation: Annotation, edit: Edit, verdict: bool) -> Opinion:
    return Opinion(
        annotation=annotation,
        version=annotation.version,
        person=edit.editor,
        label_id=annotation.label_id,
        unsure=annotation.unsure,
        source=Source.VERDICT if verdict else edit.source,
        verdict=annotation.status if verdict else "",
        suggestion_shown=edit.suggestion_shown or edit.source == Source.SUGGESTION,
    )
