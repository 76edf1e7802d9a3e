"""The only ways to accept, dismiss or reopen a proposal. With no user, as for the game's consensus, rights are moot."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotations.calls import editing
from annotations.calls.editing import BOUNDS, Edit, Saved
from annotations.calls.models import Annotation
from annotations.core.errors import Refused
from annotations.detection.changes import announce, lock
from annotations.detection.models import Proposal, State
from annotations.people.models import Level, User


@transaction.atomic
def accept(proposal: Proposal, fields: Mapping[str, Any], edit: Edit, uuid: UUID | None = None) -> Saved:
    """Draw the proposal's box, or the bounds in `fields`. If it already has an annotation, that is a conflict."""
    edit.require(Level.ANNOTATOR)
    _refresh(proposal)
    earlier = proposal.annotation
    bounds = {name: getattr(proposal, name) for name in BOUNDS}
    saved = editing.draw(proposal.recording, {**bounds, **fields}, edit, uuid)
    if saved.new:
        if earlier and not earlier.deleted:
            raise editing.Conflict(earlier)
        _decide(proposal, State.ACCEPTED, edit.editor, saved.annotation)
    return saved


@transaction.atomic
def dismiss(proposal: Proposal, user: User | None) -> None:
    Edit(user).require(Level.ANNOTATOR)
    _refresh(proposal)
    if proposal.annotation and not proposal.annotation.deleted:
        raise Refused("Somebody has made an annotation of this sound. Delete that if it is not a call.")
    if proposal.state != State.DISMISSED:
        _decide(proposal, State.DISMISSED, user)


@transaction.atomic
def reopen(proposal: Proposal, user: User | None) -> None:
    """Undo a decision. Undoing an acceptance deletes its annotation, which stays in the history."""
    Edit(user).require(Level.ANNOTATOR)
    _refresh(proposal)
    if proposal.state in (State.OPEN, State.COVERED):
        return
    if user and user.level < Level.EXPERT and proposal.decided_by != user:
        raise PermissionDenied("Only the person who decided on this proposal, or an expert, can reopen it.")
    if (annotation := proposal.annotation) and not annotation.deleted:
        editing.change(annotation, annotation.version, {"deleted": True}, Edit(user))
    _decide(proposal, State.OPEN, None)


def _refresh(proposal: Proposal) -> None:
    lock(proposal.recording_id)
    try:
        proposal.refresh_from_db()
    except Proposal.DoesNotExist as error:
        raise Refused("A new scan has withdrawn this proposal. If it is a call, draw a box round it.") from error


def _decide(proposal: Proposal, state: State, user: User | None, annotation: Annotation | None = None) -> None:
    proposal.state, proposal.decided_by, proposal.annotation = state, user, annotation
    proposal.decided_at = None if state == State.OPEN else timezone.now()
    proposal.save(update_fields=["state", "decided_by", "annotation", "decided_at"])
    announce(proposal.recording, [proposal.pk])
