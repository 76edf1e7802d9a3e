"""Every change that an expert makes to a group, and its undoing."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from annotations.calls.assignment.nearby_calls import BATCH
from annotations.calls.saving.edits import atomic_edit
from annotations.core.errors import Conflict, Refused
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.matching.groups import names
from annotations.matching.groups.machine_labels import relabel_members
from annotations.matching.groups.models import Clustering, Decision, Group, Step
from annotations.people.models import User

SPLIT, OFFER = "groups.split", "groups.offer"


@atomic_edit
def decide(seen: Group, editor: User, asked: Mapping[str, Any]) -> Decision:
    clustering = Clustering.lock(seen.clustering_id)
    if stored := Decision.objects.filter(change_id=asked["change_id"]).first():
        if (stored.group_id, stored.editor) != (seen.pk, editor):
            raise Refused("Another change has this change_id.")
        return stored
    if (group := clustering.groups.filter(pk=seen.pk).first()) is None:
        raise Conflict("The calls have been sorted again since you saw this group.")
    step = asked["step"]
    decision = Decision(change_id=asked["change_id"], group=group, step=step, editor=editor)
    if step == Step.UNDO:
        _undo(group, decision, asked["undoes"])
    else:
        _check_none(_standing(group, asked["version"]).exclude(editor=editor))
    if step == Step.NAME:
        names.name(group, decision, asked)
        if group.label != decision.former_label:
            enqueue(OFFER, Priority.BACKLOG, key=f"sorting {clustering.pk} again", sorting=clustering.pk, again=True)
    elif step in (Step.DROP, Step.KEEP):
        members = group.members.with_twins([asked["call"]]).filter(dropped=step == Step.KEEP)
        decision.before = {"members": list(members.values_list("pk", flat=True))}
        members.update(dropped=step == Step.DROP)
    elif step in (Step.SPLIT, Step.MERGE):
        _divide_or_join(group, decision, asked["into"])
    decision.save()
    if step == Step.SPLIT:
        group.split_job = enqueue(SPLIT, Priority.SHORT, owner=editor, decision=decision.pk)
    group.version = decision.pk
    group.save()
    clustering.groups.filter(pk=decision.other_id or 0).update(version=decision.pk)
    relabel_members(group)
    return decision


def _standing(group: Group, after: int) -> QuerySet[Decision]:
    return Decision.objects.filter(Q(group=group) | Q(other=group), pk__gt=after, undone=False).exclude(step=Step.UNDO)


def _check_none(later: QuerySet[Decision]) -> None:
    if last := later.order_by("pk").last():
        now = f", and it is now named {last.group.name}" if last.group.label else ""
        raise Conflict(f"{last.editor} has worked on this group since{now}.")


def _divide_or_join(group: Group, decision: Decision, into: UUID | None) -> None:
    groups = group.clustering.groups
    if group.label:
        raise Refused("A named group cannot be split or merged. Drop its strays, or give it another name.")
    if decision.step == Step.SPLIT:
        number = groups.aggregate(last=Max("number"))["last"] + 1
        decision.other = groups.create(number=number, offered_for=group.offered_for)
        return
    other = groups.exclude(pk=group.pk).filter(uuid=into).first() if into else None
    if other is None or other.label or not other.members.exists():
        raise Conflict("The group to merge this one into has since been named or merged.")
    decision.other, decision.before = other, {"members": list(group.members.values_list("pk", flat=True))}
    group.members.update(group=other)


def _undo(group: Group, undoing: Decision, change_id: UUID) -> None:
    mine = group.decisions.filter(change_id=change_id, editor=undoing.editor).exclude(step=Step.UNDO).first()
    if mine is None or mine.undone:
        raise Conflict("The change that you are undoing is not one of yours that still stands.")
    other = undoing.other = mine.other
    for each in (group, other) if other else (group,):
        _check_none(_standing(each, mine.pk))
    members = mine.before.get("members", [])
    if mine.step == Step.NAME:
        undoing.left = names.unname(group, mine)
    elif mine.step in (Step.DROP, Step.KEEP):
        group.members.filter(pk__in=members).update(dropped=mine.step == Step.KEEP)
    elif other and mine.step == Step.SPLIT:
        other.members.update(group=group)
        group.split_job = None
    elif other:
        for first in range(0, len(members), BATCH):
            other.members.filter(pk__in=members[first : first + BATCH]).update(group=group)
    mine.undone = True
    mine.save(update_fields=["undone"])
