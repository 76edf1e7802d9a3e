"""A verdict on one box settles its whole call, so older ones on the call's other boxes make way for it."""

from dataclasses import replace
from uuid import uuid5

from django.utils import timezone

from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import Action, Status
from annotations.calls.models import Box
from annotations.calls.saving.edits import Edit, revision_of, state_of


def overrule_others(box: Box, edit: Edit, near: NearbyCalls) -> None:
    """Withdraw the verdicts that differ from this box's. An undo brings back those that its change withdrew."""
    for other in near.group_of(box).present(but=box):
        status = _status_before_undone(other, edit) if edit.undoes else _status_beside(other, box)
        if status != other.status:
            other.status, other.version, other.updated_at = status, other.version + 1, timezone.now()
            near.place(other)
            # By this id an undo finds what the change did to each other box.
            following = replace(edit, change_id=uuid5(edit.change_id, str(other.uuid)))
            revision_of(other, other.pod_names, Action.VERDICT, following).save()


def _status_beside(other: Box, judged: Box) -> str:
    agrees = (other.status, other.label_id, other.unsure) == (judged.status, judged.label_id, judged.unsure)
    return other.status if agrees else Status.UNVERIFIED


def _status_before_undone(other: Box, edit: Edit) -> str:
    """The verdict that a box had before the undone change overruled it.

    A box that has been reworked since keeps its present status, for a verdict is about what the expert saw.
    """
    assert edit.undoes
    overruled = other.revisions.filter(change_id=uuid5(edit.undoes, str(other.uuid))).first()
    if overruled is None or overruled.state != state_of(other, other.pod_names):
        return other.status
    return str(other.revisions.get(version=overruled.version - 1).state["status"])
