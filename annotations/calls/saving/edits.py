"""What every change has: who makes it and how, its place in the history, and the ways in which it can fail."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import Action, Basis
from annotations.calls.models import Box, Opinion, Revision
from annotations.core.errors import Conflict, Refused
from annotations.core.prepared import first, prepared
from annotations.people.models import Level, User
from annotations.people.rights import lacking

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Edit:
    """Who makes a change, and how. There is no editor when a command does it, and then no limit on rights."""

    editor: User | None
    change_id: UUID = field(default_factory=uuid4)
    source: str = Basis.TYPED
    suggestion_shown: bool = False
    comment: str = ""
    call_status: str = ""
    """The call's status as the editor saw it. If it is another now, that is a conflict."""
    undoes: UUID | None = None
    """The editor's change that this takes back. If somebody else has worked on it since, that is a conflict."""
    moved_from: Box | None = None
    """The editor's box in an adjoining file whose place this one takes: see `annotations.calls.saving.moves`."""

    def may(self, level: Level) -> bool:
        return self.editor is None or self.editor.level >= level

    def require(self, level: Level) -> None:
        if not self.may(level):
            raise PermissionDenied(lacking(level))


class Saved(NamedTuple):
    box: Box
    version: int
    """The version that the change produced, which for a change sent again may no longer be the latest."""
    new: bool


def box_conflict(current: Box, what: str = "This call was changed after you last saw it") -> Conflict:
    """The error for a box, or its call, that is no longer as the editor saw it."""
    return Conflict(f"{what}, so your change was not applied.", current)


def atomic_edit(edit: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run an edit in one transaction. If its label is merged away just before the commit, a second try says so."""

    @wraps(edit)
    def attempt(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return transaction.atomic(edit)(*args, **kwargs)
        except IntegrityError:
            return transaction.atomic(edit)(*args, **kwargs)

    return attempt


@prepared
def _revision_made_by(change_id: UUID) -> QuerySet[Revision]:
    return Revision.objects.filter(change_id=change_id)


def already_saved(edit: Edit, fits: Callable[[Box], bool]) -> Saved | None:
    """The answer to a change that is sent again. `fits` says whether a box is the one that it is about."""
    revision = first(_revision_made_by(edit.change_id))
    if revision is None:
        return None
    if not fits(revision.box) or revision.editor_id != (edit.editor and edit.editor.pk):
        raise Refused("Another change has this change_id.")
    return Saved(revision.box, revision.version, new=False)


def state_of(box: Any, pods: Iterable[str]) -> dict[str, Any]:
    return {
        **{name: getattr(box, name) for name in (*BOUNDS, "unsure", "note", "status", "deleted")},
        "label": box.label_id,
        "label_name": box.label.name if box.label else "",
        "pods": list(pods),
        **box.field_values,
    }


def revision_of(box: Box, pods: Iterable[str], action: Action, edit: Edit) -> Revision:
    return Revision(
        box=box,
        version=box.version,
        change_id=edit.change_id,
        action=action,
        state=state_of(box, pods),
        comment=edit.comment,
        editor=edit.editor,
    )


def opinion_of(box: Box, edit: Edit, verdict: bool = False, *, blind: bool = False) -> Opinion:
    return Opinion(
        box=box,
        version=box.version,
        person=edit.editor,
        label_id=box.label_id,
        unsure=box.unsure,
        source=Basis.VERDICT if verdict else edit.source,
        verdict=box.status if verdict else "",
        suggestion_shown=edit.suggestion_shown or edit.source == Basis.SUGGESTION,
        blind=blind,
    )
