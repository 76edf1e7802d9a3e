"""Saying that a proposal is no call, and taking a decision on a proposal back."""

from dataclasses import replace

from django.core.exceptions import PermissionDenied

from annotations.calls.assignment.nearby_boxes import standing_dismissals
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import Action, Basis, Kind, Status
from annotations.calls.models import Box
from annotations.calls.saving import box_changes
from annotations.calls.saving.edits import Edit, already_saved, atomic_edit, box_conflict, opinion_of, revision_of
from annotations.calls.saving.lock import lock_recording
from annotations.people.models import Level


@atomic_edit
def dismiss(proposal: Box, edit: Edit) -> None:
    near, box = _lock_proposal(proposal, edit)
    if box is None:
        return
    if box.call.status in Status.values:
        what = "An expert has verified" if box.call.status == Status.VERIFIED else "Somebody has boxed"
        raise box_conflict(box.call.lead, f"{what} this sound since you saw it")
    near.dismissed.add(box.uuid)
    _record(box, Action.DISMISSED, edit, near)
    opinion = opinion_of(box, replace(edit, source=Basis.DISMISSAL))
    opinion.label = None  # The box's label is the detector's guess, not this person's.
    opinion.save()


@atomic_edit
def reopen(proposal: Box, edit: Edit) -> None:
    """Take back one's own acceptance or dismissal. An expert who has made neither overrules the others' dismissals."""
    near, box = _lock_proposal(proposal, edit)
    if box is None:
        return
    group = near.group_of(box)
    for own in group.present():
        if own.kind == Kind.ACCEPTED and own.author == edit.editor:
            drawing = own.revisions.get(version=1).change_id
            box_changes.change(own, own.version, {"deleted": True}, replace(edit, undoes=drawing))
            return
    dismissals = standing_dismissals().filter(box__in=group.boxes)
    if not dismissals.filter(person=edit.editor).update(withdrawn=True):
        if edit.undoes or near.blinded:
            return
        if any(other.kind == Kind.ACCEPTED for other in group.present()):
            raise PermissionDenied("Somebody else has accepted this proposal. Only they can take that back.")
        if not dismissals.exists():
            return
        if not edit.may(Level.EXPERT):
            raise PermissionDenied("Only the person who dismissed this proposal, or an expert, can reopen it.")
        dismissals.update(withdrawn=True)
    if not dismissals.exists():
        near.dismissed -= {each.uuid for each in group.boxes}
    _record(box, Action.REOPENED, edit, near)


def _lock_proposal(proposal: Box, edit: Edit) -> tuple[NearbyCalls, Box | None]:
    """Lock a proposal's recording, and return the calls round it and the proposal, or None for a change sent again."""
    edit.require(Level.ANNOTATOR)
    cursor = lock_recording(proposal.recording_id)
    near = NearbyCalls(proposal.recording, cursor, [Box.objects.get(pk=proposal.pk)])
    repeated = already_saved(edit, lambda stored: stored.call_id == near.boxes[proposal.uuid].call_id)
    return near, None if repeated else near.boxes[proposal.uuid]


def _record(box: Box, action: Action, edit: Edit, near: NearbyCalls) -> None:
    box.version += 1
    if near.blinded:
        # Its call must not stir, or the others' pages would hear of it.
        box.save(update_fields=["version"])
    else:
        near.place(box)
        near.save()
    revision_of(box, [], action, edit).save()
