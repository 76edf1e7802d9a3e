"""The way in for one box. A save writes the box, its revision and opinion, its call, and one job."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.calls import lab_fields, visibility
from annotations.calls.assignment.box_assignment import fits
from annotations.calls.assignment.box_comparison import shared_s
from annotations.calls.assignment.call_summary import CallWithBoxes
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.bounded import BOUNDS, bounds_of
from annotations.calls.choices import Action, CallStatus, Kind, Status
from annotations.calls.models import Box, Exemplar, Revision
from annotations.calls.saving.edits import (
    Edit,
    Saved,
    already_saved,
    atomic_edit,
    box_conflict,
    opinion_of,
    revision_of,
    state_of,
)
from annotations.calls.saving.limits import check_bounds, check_unbroken, usable_label
from annotations.calls.saving.lock import RecordingLock, lock_recording
from annotations.calls.saving.moves import Move
from annotations.calls.saving.verdicts import overrule_others
from annotations.core.errors import Conflict, Refused
from annotations.core.prepared import first, prepared
from annotations.people.models import Level, User
from annotations.recordings.deployments.timeline import LONGEST_FILE
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Pod

_NOW: dict[str, str] = {
    CallStatus.VERIFIED: "An expert has verified this call",
    CallStatus.UNCERTAIN: "An expert has marked this call as uncertain",
    CallStatus.REJECTED: "An expert has rejected this call",
    CallStatus.DISMISSED: "Somebody has dismissed this proposal",
    CallStatus.UNVERIFIED: "Somebody has boxed this call, or withdrawn its verdict,",
}


@atomic_edit
def draw(
    recording: Recording, fields: Mapping[str, Any], edit: Edit, uuid: UUID | None = None, accepting: Box | None = None
) -> Saved:
    """Add a box. `accepting` a proposal draws it on that call, with its bounds unless `fields` has others."""
    edit.require(visibility.level_to_draw(recording.collection))
    cursor = lock_recording(recording.pk)
    box = Box(
        uuid=uuid or edit.change_id,
        recording=recording,
        author=edit.editor,
        source=f"person {edit.editor and edit.editor.pk}",
        kind=Kind.ACCEPTED if accepting else Kind.DRAWN,
        **(bounds_of(accepting) if accepting else {}),
    )
    if saved := already_saved(edit, lambda stored: (stored.uuid, stored.recording_id) == (box.uuid, recording.pk)):
        return saved
    if known := first(_stored_as(box.uuid)):
        raise box_conflict(known) if known.recording_id == recording.pk else Refused("Another annotation has this id.")
    _apply(box, fields, edit)
    near = NearbyCalls(recording, cursor, [box, accepting] if accepting else [box])
    if accepting and not near.blinded:
        _check_acceptable(box, near.group_of(accepting), edit)
    near.place(box)
    if not edit.moved_from:
        return _store(box, None, fields, edit, near)
    move = Move(edit.moved_from, box, edit)
    history = move.history()
    box.version = history[-1].version + 1 if history else 1
    saved = _store(box, {**history[-1].state, "pods": []} if history else None, fields, edit, near)
    move.store_history(history)
    move.carry_over()
    return saved


@prepared
def _stored_as(uuid: UUID) -> QuerySet[Box]:
    return Box.objects.filter(uuid=uuid)


def _check_acceptable(box: Box, group: CallWithBoxes, edit: Edit) -> None:
    """Refuse to accept a proposal twice, or over a decision that the editor has not seen."""
    call = group.call
    if own := [other for other in group.present() if other.source == box.source]:
        raise box_conflict(own[0], "You have boxed this call already")
    undecided = (CallStatus.PROPOSED, CallStatus.COVERED, CallStatus.GONE, CallStatus.UNVERIFIED)
    if call.status != edit.call_status and call.status not in undecided:
        raise _status_conflict(call.lead, call.status)


@atomic_edit
def change(seen: Box, version: int, fields: Mapping[str, Any], edit: Edit) -> Saved:
    """Change the version that the editor saw. Deleting, restoring and an expert's verdict are all changes."""
    cursor = lock_recording(seen.recording_id)
    if saved := already_saved(edit, lambda stored: stored.pk == seen.pk):
        return saved
    near = _around(seen, cursor, fields)
    box = near.boxes[seen.uuid]
    group = near.group_of(box)
    if near.blinded and edit.editor and box.author_id != edit.editor.pk:
        raise PermissionDenied("A blind campaign has just hidden this call.")
    if edit.undoes:
        check_undoable(box, edit.undoes, edit.editor)
    if box.version != version:
        raise _version_conflict(box, version)
    if edit.call_status and edit.call_status != group.call.status and not near.blinded:
        raise _status_conflict(box, group.call.status)
    if edit.editor and not visibility.may_change(edit.editor, box.author_id, box.status):
        if box.status == Status.VERIFIED:
            raise PermissionDenied("Only an expert can change a verified call.")
        raise PermissionDenied("Only its author or an expert can change this call.")

    held_verdict, was = box.status == group.call.status, SimpleNamespace(**bounds_of(box))
    before = state_of(box, (seen if seen.version == box.version else box).pod_names)
    box.version += 1
    box.author = seen.author
    _apply(box, fields, edit)
    changed = {name for name, value in state_of(box, before["pods"]).items() if value != before.get(name)}
    if changed & {*BOUNDS, "label", "unsure"} and not edit.may(Level.EXPERT):
        # A verdict is about the version that the expert saw, so a reworked box waits for a new one.
        box.status = Status.UNVERIFIED
    if box.channel != was.channel or shared_s(box, was) < 0:
        box.pin = None
    near.place(box)
    judged = "status" in changed and (box.status != Status.UNVERIFIED or held_verdict)
    vouched_for = box.status == Status.VERIFIED and changed & {"label", "unsure"}
    stays = not box.deleted and (box.pin or any(fits(box, other) for other in group.present(but=box)))
    if (judged or vouched_for) and edit.may(Level.EXPERT) and stays:
        overrule_others(box, edit, near)
    if edit.moved_from:
        Move(edit.moved_from, box, edit).carry_over()
    return _store(box, before, fields, edit, near)


def _around(seen: Box, cursor: RecordingLock, fields: Mapping[str, Any]) -> NearbyCalls:
    """The calls where a box is and where it is going. It may have been moved while this save waited for the lock."""
    recording = seen.recording
    for _ in range(2):
        moved = SimpleNamespace(**{name: fields.get(name, getattr(seen, name)) for name in ("start_s", "end_s")})
        is_place = 0 <= moved.start_s <= moved.end_s <= 2 * recording.duration_s + LONGEST_FILE.total_seconds()
        near = NearbyCalls(recording, cursor, [seen, moved] if is_place else [seen])
        if (box := near.boxes.get(seen.uuid)) and (box.call_id, bounds_of(box)) == (seen.call_id, bounds_of(seen)):
            break
        seen = Box.objects.get(pk=seen.pk)
    return near


def _version_conflict(current: Box, seen_version: int) -> Conflict:
    """The error for a box with a newer version, with the reason where one was given, as a merge of labels does."""
    changes = current.revisions.filter(version__gt=seen_version, action=Action.CHANGED)
    if explained := changes.exclude(comment="").order_by("version").last():
        return box_conflict(current, f"This call was changed after you last saw it ({explained.comment.rstrip('.')})")
    return box_conflict(current)


def _status_conflict(current: Box, status: str) -> Conflict:
    return box_conflict(current, f"{_NOW.get(status, 'This call was changed')} since you saw it")


def check_undoable(box: Box, undoes: UUID, editor: User | None) -> None:
    """Refuse to undo another's change, or one's own if somebody else has since worked on the box or judged its call."""
    mine = Revision.objects.filter(box=box, change_id=undoes, editor=editor).first()
    if mine is None:
        raise box_conflict(box, "The change that you are undoing is not one that you saved")
    judged = Q(box__call=box.call_id, action=Action.VERDICT, at__gt=mine.at)
    later = Revision.objects.filter(box__call=box.call_id).filter(Q(box=box, version__gt=mine.version) | judged)
    displayed = Exemplar.objects.filter(box=box, shown=True, chosen_at__gt=mine.at)
    for rows, name in ((later, "editor"), (displayed, "chosen_by"), (box.corrections.filter(at__gt=mine.at), "author")):
        if other := rows.exclude(**{name: editor}).values_list(f"{name}__username").first():
            raise box_conflict(box, f"{other[0] or 'Somebody'} has worked on this call since")


def _apply(box: Box, fields: Mapping[str, Any], edit: Edit) -> None:
    if "status" in fields:
        edit.require(Level.EXPERT)
    held_end_s, held_span = box.end_s or 0, (box.start_s, box.end_s)
    if own := {name: value for name, value in fields.items() if lab_fields.KEY.fullmatch(name)}:
        box.field_values = lab_fields.updated(box.field_values, own)
    for name, value in fields.items():
        if name == "label" and getattr(value, "pk", value) != box.label_id:
            box.label = usable_label(getattr(value, "pk", value), box.recording.collection)
        elif name not in ("label", "pods", *own):
            setattr(box, name, value)
    check_bounds(box, held_end_s)
    # A box that was there before the cut, be it a proposal, can still be labelled, accepted and put back.
    if (box.start_s, box.end_s) != held_span and not edit.undoes and (box.pk or box.kind != Kind.ACCEPTED):
        check_unbroken(box.recording, box.channel, box.start_s, box.end_s)
    if box.status == Status.VERIFIED and box.label is None:
        raise Refused("A verified call needs a label.")
    box.updated_at = timezone.now()
    if "status" in fields:
        box.judged_at = box.updated_at


def _store(box: Box, before: dict[str, Any] | None, fields: Mapping[str, Any], edit: Edit, near: NearbyCalls) -> Saved:
    pods = (
        Pod.objects.typed(fields["pods"], edit.editor, before["pods"] if before else ()) if "pods" in fields else None
    )
    names = [pod.name for pod in pods] if pods is not None else before["pods"] if before else []
    near.save()
    if pods is not None and names != (before["pods"] if before else []):
        box.pods.set(pods)
    box.pod_names = names

    state = state_of(box, names)
    changed = {name for name in state if before is None or state[name] != before.get(name)}
    relabelled = bool(changed & {"label", "unsure"})
    # An expert who relabels a verified call vouches for the new label.
    verdict = ("status" in fields and before is not None and "status" in changed) or (
        box.status != Status.UNVERIFIED and ("status" in fields or relabelled)
    )
    if before is None:
        action = Action.DRAWN
    elif "deleted" in changed:
        action = Action.DELETED if box.deleted else Action.RESTORED
    else:
        action = Action.VERDICT if verdict else Action.CHANGED
    revision_of(box, names, action, edit).save()
    if verdict or (relabelled and (before or box.label_id)):
        opinion_of(box, edit, verdict, blind=near.blinded).save()
    return Saved(box, box.version, new=True)
