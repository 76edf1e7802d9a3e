"""Naming a group. The calls that the expert saw get a verdict each, through the one way in."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import uuid4, uuid5

from django.core.exceptions import PermissionDenied

from annotations.calls import dismissals, editing, sight
from annotations.calls.choices import CallStatus, Kind, Status
from annotations.calls.counter import count_change
from annotations.calls.edits import Conflict, Edit
from annotations.calls.exemplars import make_exemplar
from annotations.calls.limits import usable_label
from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.matching.groups.models import Decision, Group
from annotations.matching.groups.sheets import calls_of, members_of, unnamed
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label

NO_CALL = "background"
FIRST_EXEMPLARS = 3
_RESTORED = ("no_call", "checked", "wrong")


def name(group: Group, decision: Decision, asked: Mapping[str, Any]) -> None:
    """Giving a group the name that it has adds to its random sample. Another name starts the sample afresh."""
    seen = {each["call"]: each for each in asked["shown"]}
    members = list(members_of(group.sorting, decision.editor).filter(group=group, pk__in=seen).order_by("-typicality"))
    if not members:
        raise Refused("None of the calls that you were shown is in this group any more.")
    label, no_call = _label(group.sorting.collection, asked), asked["no_call"]
    decision.former_label, decision.before = group.label, {field: getattr(group, field) for field in _RESTORED}
    if (label, no_call) != (group.label, group.no_call):
        group.checked = group.wrong = 0
    group.label, group.no_call = label, no_call

    # Under these locks, nobody can judge a call between the look at it and its verdict.
    for recording in sorted({member.recording_id for member in members}):
        count_change(recording)
    calls = calls_of(group.sorting, decision.editor).filter(pk__in=[member.pk for member in members])
    open_calls = (unnamed(calls) | calls.verified().filter(label=decision.former_label)).with_sound().in_bulk()
    verdicts = []
    for member in members:
        call, saw = open_calls.get(member.pk), seen[member.pk]
        if saw["random"] and not member.shown:
            group.checked, group.wrong = group.checked + 1, group.wrong + member.dropped
        if member.dropped or (call and call.status == CallStatus.VERIFIED and call.label == label):
            continue
        if call and (call.key, call.status) == (saw["key"], saw["status"]):
            verdicts.append(_judge(call, group, _edit_of(decision, call.pk)))
        else:
            decision.left += 1
    decision.before |= {"verdicts": verdicts, "shown": [member.pk for member in members if not member.shown]}
    group.members.filter(pk__in=decision.before["shown"]).update(shown=True)
    for verdict in verdicts[:FIRST_EXEMPLARS] if asked["new_type"] else ():
        lead = Call.objects.get(pk=verdict["call"]).lead
        make_exemplar(lead, lead.version, decision.editor)


def _edit_of(decision: Decision, call: int) -> Edit:
    change_id = uuid5(decision.change_id, str(call))
    return Edit(decision.editor, change_id, suggestion_shown=True, comment=f"Named with {decision.group}.")


def _judge(call: Call, group: Group, edit: Edit) -> dict[str, Any]:
    """Returns what an undo needs."""
    box = call.lead
    verified = {"label": group.label, "status": Status.VERIFIED, "unsure": False}
    before = {"label": box.label_id, "status": box.status, "unsure": box.unsure}
    if box.kind != Kind.DETECTED:
        editing.change(box, box.version, {"status": Status.REJECTED} if group.no_call else verified, edit)
    elif group.no_call:
        dismissals.dismiss(box, edit)
    else:
        editing.draw(call.recording, verified, edit, accepting=box)
    return {"call": call.pk, "box": box.pk, "fields": before}


def unname(group: Group, decision: Decision) -> int:
    """Returns how many verdicts stay, because somebody has worked on their calls since or they are hidden."""
    verdicts, left = {each["box"]: each for each in decision.before["verdicts"]}, 0
    boxes = list(sight.unsealed(sight.boxes(decision.editor)).filter(pk__in=verdicts).order_by("recording", "pk"))
    for box in boxes:
        made = _edit_of(decision, verdicts[box.pk]["call"])
        edit = replace(made, change_id=uuid4(), undoes=made.change_id, comment="")
        try:
            if box.kind == Kind.DETECTED:
                dismissals.reopen(box, edit)
            else:
                editing.change(box, box.version, verdicts[box.pk]["fields"], edit)
        except (Conflict, Refused, PermissionDenied):
            left += 1
    group.members.filter(pk__in=decision.before["shown"]).update(shown=False)
    group.label = decision.former_label
    for field in _RESTORED:
        setattr(group, field, decision.before[field])
    return left + len(verdicts) - len(boxes)


def _label(collection: Collection, asked: Mapping[str, Any]) -> Label | None:
    if asked["no_call"]:
        return Label.objects.get(catalog=None, name=NO_CALL)
    if not asked["new_type"]:
        return usable_label(asked["label"], collection)
    catalog = _catalog(collection, " ".join(asked["catalog"].split()))
    # An undo leaves a type without calls, which may be used again. Two experts' "T1" must not become one by accident.
    for taken in Label.objects.usable_with(collection.applicable_catalogs()).spelled(asked["new_type"]):
        if taken.catalog != catalog or taken.calls.filter(status=CallStatus.VERIFIED).exists():
            raise Refused(f"There is a label {taken} already. Choose it, or give the new type another name.")
    return catalog.label_named(asked["new_type"])


def _catalog(collection: Collection, name: str) -> Catalog:
    """The collection's catalog of this name, which is started if there is none."""
    usable = Catalog.objects.named(name).filter(pk__in=collection.applicable_catalogs())
    return usable.first() or collection.start_catalog(name)
