"""Giving a group's label to the calls that nobody was shown. It goes on the detector's box, never on a person's."""

from django.db import transaction
from django.db.models import F, Q

from annotations.calls import sight
from annotations.calls.bulk import catch_up_priority, slices
from annotations.calls.choices import CallStatus, Kind
from annotations.calls.counter import count_change
from annotations.calls.models import Box, Call
from annotations.calls.neighbourhood import Neighbourhood
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.matching.groups.models import Group, Member, MemberQuerySet
from annotations.recordings.models import Recording

SPREAD = "groups.spread"


def relabel_members(group: Group) -> None:
    """After a change to a group's label or its strays. A worker then tells the calls."""
    kept = group.members.filter(dropped=False).exclude(label=group.label)
    (sight.unsealed(kept) if group.label else kept).update(label=group.label)
    group.members.filter(dropped=True).exclude(label=None).update(label=None)
    if group.members.exclude(label=None, spread=None).exists():
        enqueue(SPREAD, Priority.SHORT, key=f"group {group.pk}", sorting=group.sorting_id)


def behind(members: MemberQuerySet) -> MemberQuerySet:
    """Those whose label has changed, and those whose label a new scan has wiped off."""

    def differs(field: str) -> Q:
        same = Q(**{f"{field}__isnull": False}, label__isnull=False) & Q(label=F(field))
        return ~(same | Q(**{field: None}, label=None))

    wiped = Q(label__isnull=False, call__status=CallStatus.PROPOSED) & differs("call__label")
    return members.filter(differs("spread") | wiped)


def spread_labels(recording: Recording, members: MemberQuerySet, priority: Priority = Priority.FOLLOW_UP) -> None:
    for some in slices(list(behind(members).order_by("call__start_s").values_list("pk", flat=True))):
        with transaction.atomic():
            cursor = count_change(recording.pk)
            labels = {each.pk: each.label for each in Member.objects.filter(pk__in=some).select_related("label")}
            found = list(Box.objects.present().filter(call__in=list(labels), kind=Kind.DETECTED))
            near = Neighbourhood(recording, cursor, found or list(Call.objects.filter(pk__in=some)[:1]))
            for box in (near.boxes[each.uuid] for each in found):
                box.label = labels[box.call_id]
                near.put(box, near.group_of(box))
            near.save(priority)
            Call.objects.filter(pk__in=some).update(cursor=cursor)
            for label in set(labels.values()):
                Member.objects.filter(pk__in=[pk for pk in labels if labels[pk] == label]).update(spread=label)


def spread_all(members: MemberQuerySet) -> None:
    recordings = list(Recording.objects.filter(pk__in=behind(members).values("recording")))
    for recording in recordings:
        spread_labels(recording, members.filter(recording=recording), catch_up_priority(len(recordings)))
