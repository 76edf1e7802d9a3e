"""An expert's word on which boxes are round one call. It sticks until a box is moved clear of where it was."""

from uuid import UUID, uuid4

from django.db.models import Q
from django.utils import timezone

from annotations.calls.assignment.box_comparison import disagree, shared_s
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import LONGEST_CALL_S, Action, Status
from annotations.calls.models import Box, Revision
from annotations.calls.saving.box_changes import check_undoable
from annotations.calls.saving.edits import Edit, Saved, already_saved, atomic_edit, box_conflict, revision_of
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Refused
from annotations.people.models import Level

Pins = dict[str, str | None]
"""By each box's id."""


@atomic_edit
def regroup(seen: Box, version: int, into: Box | None, edit: Edit) -> Saved:
    """Join a box's whole call to the call of `into` or, with none, part the box from the rest of its call.

    An undo gives all the boxes their former pins, so it leaves no word of the expert's behind.
    """
    edit.require(Level.EXPERT)
    cursor = lock_recording(seen.recording_id)
    if saved := already_saved(edit, lambda stored: stored.pk == seen.pk):
        return saved
    if cursor.blinded:
        raise Refused("Calls can be joined and parted once the blind campaign on this recording is opened.")
    if into and (into.recording_id, into.channel) != (seen.recording_id, seen.channel):
        raise Refused("Only boxes on one channel of one recording can be round one call.")
    undone = Revision.objects.filter(box=seen, change_id=edit.undoes).first() if edit.undoes else None
    restored: Pins | None = undone.former_pins if undone else None
    concerned = Q(pk__in=[seen.pk, (into or seen).pk]) | Q(uuid__in=list(restored or ()), recording=seen.recording)
    near = NearbyCalls(seen.recording, cursor, Box.objects.filter(concerned))
    box = near.boxes[seen.uuid]
    if edit.undoes:
        check_undoable(box, edit.undoes, edit.editor)
    if box.version != version or box.deleted:
        raise box_conflict(box)
    if undone and restored:
        _check_not_regrouped_since(undone, restored, near)
    pins = restored or _new_pins(box, into, near)
    former = {uuid: _pin_for_undo(near.boxes[UUID(uuid)]) for uuid in pins if UUID(uuid) in near.boxes}
    for uuid in former:
        each, pin = near.boxes[UUID(uuid)], pins[uuid]
        # A box that was moved clear has lost its pin, and is not drawn back.
        has_left = restored and each.pin is None and shared_s(each, box) < -LONGEST_CALL_S
        each.pin = UUID(pin) if pin and not has_left and each.channel == box.channel else None
        near.place(each)
    box.version, box.updated_at = box.version + 1, timezone.now()
    near.save()
    revision = revision_of(box, box.pod_names, Action.JOINED if into else Action.PARTED, edit)
    revision.former_pins = former
    revision.save()
    return Saved(box, box.version, new=True)


def _new_pins(box: Box, into: Box | None, near: NearbyCalls) -> Pins:
    """One pin for all the boxes of two calls or, to part a box, one for it and another for the rest of its call."""
    own = near.group_of(box)
    target = near.group_of(into) if into else None
    if target and not target.present():
        raise Refused("The other box has been deleted.")
    if target and shared_s(own.call, target.call) < -LONGEST_CALL_S:
        raise Refused(f"These boxes are more than {LONGEST_CALL_S} s apart, so they are not round one call.")
    both_verified = target and own.call.status == target.call.status == Status.VERIFIED
    if target and both_verified and disagree(own.call.label, target.call.label):
        raise Refused(f"These are verified as {own.call.label} and {target.call.label}. Withdraw one verdict first.")
    if not target and not own.present(but=box):
        raise Refused("This is its call's only box.")

    together, apart = str(uuid4()), str(uuid4())
    boxes = [*own.present(), *(target.present() if target else [])]
    return {str(each.uuid): apart if each is box and not target else together for each in boxes}


def _pin_for_undo(box: Box) -> str | None:
    """The pin that would bring a box back as it is. The rule alone puts no box back under a rejection."""
    if box.call.status == Status.REJECTED:
        return str(box.call.lead_id)
    return str(box.pin) if box.pin else None


def _check_not_regrouped_since(undone: Revision, pins: Pins, near: NearbyCalls) -> None:
    """Refuse an undo if another expert has joined or parted these calls since."""
    boxes = [near.boxes[uuid] for uuid in map(UUID, pins) if uuid in near.boxes]
    later = Revision.objects.filter(
        box__call__in={box.call_id for box in boxes}, action__in=[Action.JOINED, Action.PARTED], pk__gt=undone.pk
    )
    if other := later.exclude(editor=undone.editor_id).values_list("editor__username").first():
        raise box_conflict(
            near.boxes[undone.box.uuid], f"{other[0] or 'Somebody'} has joined or parted this call since"
        )
