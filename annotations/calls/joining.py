"""An expert's word on which boxes are round one call. It sticks until a box is moved clear of where it was."""

from django.utils import timezone

from annotations.calls.choices import LONGEST_CALL_S, Action, Status
from annotations.calls.counter import count_change
from annotations.calls.editing import check_undoable
from annotations.calls.edits import Conflict, Edit, Saved, already_saved, atomic_edit, revision_of
from annotations.calls.grouping import disagree, shared_s
from annotations.calls.models import Box
from annotations.calls.neighbourhood import Neighbourhood
from annotations.core.errors import Refused
from annotations.people.models import Level


@atomic_edit
def regroup(seen: Box, version: int, into: Box | None, edit: Edit) -> Saved:
    """Join a box's whole call to the call of `into` or, with none, part the box from the rest of its call."""
    edit.require(Level.EXPERT)
    cursor = count_change(seen.recording_id)
    if saved := already_saved(edit, lambda stored: stored.pk == seen.pk):
        return saved
    if cursor.sealed:
        raise Refused("Calls can be joined and parted once the blind campaign on this recording is opened.")
    if into and (into.recording_id, into.channel) != (seen.recording_id, seen.channel):
        raise Refused("Only boxes on one channel of one recording can be round one call.")
    near = Neighbourhood(seen.recording, cursor, Box.objects.filter(pk__in=[seen.pk, (into or seen).pk]))
    box = near.boxes[seen.uuid]
    if edit.undoes:
        check_undoable(box, edit.undoes, edit.editor)
    if box.version != version or box.deleted:
        raise Conflict(box)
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

    for each in [*own.present(), *(target.present() if target else [])]:
        each.pinned = True
        near.put(each, target or (None if each is box else own))
    box.version, box.updated_at = box.version + 1, timezone.now()
    near.save()
    revision_of(box, box.pod_names, Action.JOINED if target else Action.PARTED, edit).save()
    return Saved(box, box.version, new=True)
