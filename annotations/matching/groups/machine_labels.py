"""Giving a group's label to the calls that nobody was shown. It goes on the detector's box, never on a person's."""

from functools import partial

from django.db import transaction
from django.db.models import F, Q

from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import CallStatus, Kind
from annotations.calls.models import Box, Call, CallQuerySet
from annotations.calls.saving.bulk import slices
from annotations.calls.saving.lock import RecordingLock, lock_recording
from annotations.jobs.models import Checkpoint, Priority, no_checkpoint
from annotations.jobs.sending import enqueue
from annotations.matching.groups.models import Group, Member, MemberQuerySet, OwnLabel
from annotations.recordings.changes import priority_for, record_changed_calls
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

SPREAD = "groups.spread"


def relabel_members(group: Group) -> None:
    """Give a group's label to its members, and take it from the dropped ones. A worker then tells their calls."""
    kept = group.members.filter(dropped=False).exclude(label=group.label)
    members = kept.not_blinded().filter(recording__collection=group.clustering_id)
    members.update(label=group.label)
    kept.exclude(label=None).update(label=None)  # Those out of reach must not keep a former name.
    group.members.filter(dropped=True).exclude(label=None).update(label=None)
    if group.members.exclude(label=None, spread=None).exists():
        enqueue(SPREAD, Priority.SHORT, key=f"group {group.pk}", sorting=group.clustering_id)


def out_of_date(members: MemberQuerySet) -> MemberQuerySet:
    """The members whose call lacks their label, since the label has changed or a new scan has wiped it off."""

    def differs(field: str) -> Q:
        same = Q(**{f"{field}__isnull": False}, label__isnull=False) & Q(label=F(field))
        return ~(same | Q(**{field: None}, label=None))

    wiped = Q(label__isnull=False, call__status=CallStatus.PROPOSED) & differs("call__label")
    return members.not_blinded().filter(differs("spread") | wiped)


def spread_labels(
    recording: Recording,
    members: MemberQuerySet,
    priority: Priority = Priority.FOLLOW_UP,
    checkpoint: Checkpoint = no_checkpoint,
) -> None:
    for some in slices(list(out_of_date(members).order_by("call__start_s").values_list("pk", flat=True))):
        with transaction.atomic():
            if (cursor := lock_recording(recording.pk)).blinded:
                return
            labels = {each.pk: each.label for each in Member.objects.filter(pk__in=some).select_related("label")}
            found = list(Box.objects.present().filter(call__in=list(labels), kind=Kind.DETECTED))
            _relabel(recording, cursor, {box: labels[box.call_id] for box in found}, priority)
            record_changed_calls({recording.pk: cursor}, priority)
            Call.objects.filter(pk__in=some).update(cursor=cursor)
            for label in set(labels.values()):
                Member.objects.filter(pk__in=[pk for pk in labels if labels[pk] == label]).update(spread=label)
        checkpoint()


def remove_group_labels(recording: Recording) -> None:
    """Take groups' labels off a blinded recording, since they are an expert's word. Its opening spreads them again."""
    labelled = recording.boxes.filter(own_label__isnull=False).order_by("start_s")
    for some in slices(list(labelled.values_list("pk", flat=True))):
        _relabel(recording, lock_recording(recording.pk), dict.fromkeys(Box.objects.filter(pk__in=some)), Priority.LONG)
    Member.objects.filter(recording=recording).update(spread=None)


def _relabel(recording: Recording, cursor: RecordingLock, labels: dict[Box, Label | None], priority: Priority) -> None:
    """Put groups' labels on detectors' boxes. A box that is to have none gets its own back."""
    if not labels:
        return
    kept = [OwnLabel(box=box, label_id=box.label_id) for box, label in labels.items() if label]
    OwnLabel.objects.bulk_create(kept, ignore_conflicts=True)
    freed = OwnLabel.objects.filter(box__in=[box for box, label in labels.items() if not label])
    own = {each.pk: each.label for each in freed.select_related("label")}
    freed.delete()
    near = NearbyCalls(recording, cursor, labels)
    for box in (near.boxes[each.uuid] for each in labels):
        box.label = labels[box] or own.get(box.pk, box.label)
        near.place(box)
    near.save(priority)


def spread_all(members: MemberQuerySet, checkpoint: Checkpoint = no_checkpoint) -> None:
    recordings = list(Recording.objects.filter(pk__in=out_of_date(members).values("recording")))
    for done, recording in enumerate(recordings):
        at_this_point = partial(checkpoint, done / len(recordings))
        spread_labels(recording, members.filter(recording=recording), priority_for(len(recordings)), at_this_point)


def restore_group_labels(changed: CallQuerySet) -> None:
    """Put groups' labels back on calls that have lost them, as when a new scan wrote its own guess on a box."""
    spread_all(Member.objects.filter(call__in=changed))
