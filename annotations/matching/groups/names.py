"""Naming a group. The calls that the expert saw get a verdict each, through the one way in."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import uuid4, uuid5

from django.core.exceptions import PermissionDenied

from annotations.calls.choices import CallStatus, Kind, Status
from annotations.calls.models import Box, Call, Exemplar
from annotations.calls.saving import box_changes, dismissals
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.exemplars import make_exemplar
from annotations.calls.saving.limits import usable_label
from annotations.calls.saving.lock import lock_recording
from annotations.core.errors import Refused
from annotations.matching.groups.models import Decision, Group, Step
from annotations.matching.groups.sheets import calls_of, judged_as, members_of, unnamed
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label

NO_CALL = "background"
FIRST_EXEMPLARS = 3
_RESTORED = ("no_call", "checked", "wrong")


def name(group: Group, decision: Decision, asked: Mapping[str, Any]) -> None:
    """Name a group, and give that verdict to the calls that the expert saw.

    The name that it has already adds to its random sample. Another name starts the sample afresh, and also corrects
    every verdict that the former name gave, on the screen or not.
    """
    seen = {each["call"]: each for each in asked["shown"]}
    in_group = members_of(group.clustering, decision.editor).filter(group=group)
    if not in_group.filter(pk__in=seen).exists():
        raise Refused("None of the calls that you were shown is in this group any more.")
    label, no_call = _label(group.clustering.collection, asked), asked["no_call"]
    is_new_name = (label, no_call) != (group.label, group.no_call)
    earlier = _judged_by_naming(group) if is_new_name else set()
    members = list(in_group.filter(pk__in={*seen, *earlier}).order_by("-typicality"))

    # Under these locks, nobody can judge a call between the look at it and its verdict.
    for recording in sorted({member.recording_id for member in members}):
        lock_recording(recording)
    calls = calls_of(group.clustering, decision.editor).filter(pk__in=[member.pk for member in members])
    named = judged_as(group, calls).with_sound().in_bulk()
    open_calls = unnamed(calls).with_sound().in_bulk() | named
    decision.former_label, decision.before = group.label, {field: getattr(group, field) for field in _RESTORED}
    if is_new_name:
        group.checked = group.wrong = 0
    group.label, group.no_call = label, no_call
    already = set(judged_as(group, calls).values_list("pk", flat=True))
    verdicts = []
    for member in members:
        call, saw = open_calls.get(member.pk), seen.get(member.pk)
        if saw and saw["random"] and not member.shown:
            group.checked, group.wrong = group.checked + 1, group.wrong + member.dropped
        if member.dropped or member.pk in already:
            continue
        if call and ((call.key, call.status) == (saw["key"], saw["status"]) if saw else member.pk in named):
            verdicts.append(_judge(call, group, _edit_of(decision, call.pk)))
        else:
            decision.left += 1
    decision.before |= {"verdicts": verdicts, "shown": [member.pk for member in members if not member.shown]}
    group.members.filter(pk__in=decision.before["shown"]).update(shown=True)
    for verdict in verdicts[:FIRST_EXEMPLARS] if asked["new_type"] else ():
        lead = Call.objects.get(pk=verdict["call"]).lead
        former = Exemplar.objects.filter(box=lead).values("label", "shown", "chosen_by", "chosen_at").first()
        verdict["exemplar"] = former and {**former, "chosen_at": former["chosen_at"].isoformat()}
        make_exemplar(lead, lead.version, decision.editor)


def _judged_by_naming(group: Group) -> set[int]:
    """The calls that have had a verdict from a naming of this group that still stands."""
    namings = group.decisions.filter(step=Step.NAME, undone=False).values_list("before", flat=True)
    return {verdict["call"] for before in namings for verdict in before["verdicts"]}


def _edit_of(decision: Decision, call: int) -> Edit:
    change_id = uuid5(decision.change_id, str(call))
    return Edit(decision.editor, change_id, suggestion_shown=True, comment=f"Named with {decision.group}.")


def _judge(call: Call, group: Group, edit: Edit) -> dict[str, Any]:
    """Give a call the verdict that its group's name means, and return what an undo needs."""
    box = call.lead
    verified = {"label": group.label, "status": Status.VERIFIED, "unsure": False}
    before = {"label": box.label_id, "status": box.status, "unsure": box.unsure}
    if box.kind != Kind.DETECTED:
        box_changes.change(box, box.version, {"status": Status.REJECTED} if group.no_call else verified, edit)
    elif group.no_call:
        dismissals.dismiss(box, edit)
    else:
        box_changes.draw(call.recording, verified, replace(edit, call_status=call.status), accepting=box)
    return {"call": call.pk, "box": box.pk, "fields": before}


def unname(group: Group, decision: Decision) -> int:
    """Undo a naming's verdicts. Returns how many stay, since somebody has worked on their calls or they are hidden."""
    verdicts, left = {each["box"]: each for each in decision.before["verdicts"]}, 0
    boxes = list(
        Box.objects.visible_to(decision.editor).not_blinded().filter(pk__in=verdicts).order_by("recording", "pk")
    )
    for box in boxes:
        made = _edit_of(decision, verdicts[box.pk]["call"])
        edit = replace(made, change_id=uuid4(), undoes=made.change_id, comment="")
        try:
            if box.kind == Kind.DETECTED:
                dismissals.reopen(box, edit)
            else:
                box_changes.change(box, box.version, verdicts[box.pk]["fields"], edit)
        except (Refused, PermissionDenied):
            left += 1
        else:
            _restore_exemplar(box, verdicts[box.pk])
    group.members.filter(pk__in=decision.before["shown"]).update(shown=False)
    group.label = decision.former_label
    for field in _RESTORED:
        setattr(group, field, decision.before[field])
    return left + len(verdicts) - len(boxes)


def _restore_exemplar(box: Box, verdict: Mapping[str, Any]) -> None:
    """Where a new type took a box as its exemplar, make it what it was before: another type's, or none."""
    if "exemplar" not in verdict:
        return
    exemplar = Exemplar.objects.filter(box=box)
    if former := verdict["exemplar"]:
        exemplar.update(**{**former, "label": Label.objects.filter(pk=former["label"]).first()})
    else:
        exemplar.delete()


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
