"""Working stored boxes' calls out again, in short transactions. No box changes, and so no label or verdict does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db import transaction
from django.template.defaultfilters import pluralize

from annotations.calls import sight
from annotations.calls.bulk import catch_up_priority, slices
from annotations.calls.choices import Status
from annotations.calls.counter import count_change
from annotations.calls.models import Box
from annotations.calls.neighbourhood import Neighbourhood
from annotations.jobs.models import Priority
from annotations.recordings.models import Recording

REGROUP = "calls.regroup"


class Regrouped(NamedTuple):
    """How many calls people had boxed before and after, and in how many recordings something changed."""

    before: int
    after: int
    recordings: int

    def __str__(self) -> str:
        if not self.recordings:
            return "Every box was on its call already."
        where = f"{self.recordings:,} recording{pluralize(self.recordings)}"
        return f"Calls changed in {where}. People's boxes made {self.before:,}, and now make {self.after:,}."


def regroup_boxes(recording: Recording, ids: Sequence[int], priority: Priority, *, joining: bool = True) -> int:
    """Work out the calls of some boxes, which are given in order of time. Returns how many calls changed."""
    changed = 0
    for some in slices(ids):
        with transaction.atomic():
            cursor, count = count_change(recording.pk), 0
            places = Box.objects.filter(pk__in=some).values_list("uuid", "call_id", "start_s", "end_s", named=True)
            if places:
                near = Neighbourhood(recording, cursor, places)
                near.reconsider(place.uuid for place in places)
                count = near.save(priority, joining=joining)
            # A count that rose for nothing would set all the workers going.
            transaction.set_rollback(not count)
            changed += count
    return changed


def recheck_overlaps(recording: Recording) -> None:
    """Work out again which proposals are held back and which calls are twins, as after a label's species changed."""
    calls = recording.calls.all()
    has_both = calls.filter(status__in=Status.values).exists() and calls.exclude(score=None).exists()
    if has_both or (recording.channels > 1 and calls.filter(channel__gt=1).exists()):
        regroup_boxes(recording, _box_ids(recording), Priority.FOLLOW_UP, joining=False)


def regroup_collection(collection: int, report: Callable[[float], None] = lambda _: None) -> Regrouped:
    """Put every box of a collection on the call that the rule gives it. It is safe to run again."""
    boxed = sight.calls(None).filter(recording__collection=collection, status__in=Status.values)
    recordings = list(Recording.objects.filter(collection=collection, change_counter__count__gt=0).order_by("pk"))
    before, changed = boxed.count(), 0
    for done, recording in enumerate(recordings):
        changed += bool(regroup_boxes(recording, _box_ids(recording), catch_up_priority(len(recordings))))
        report(done / len(recordings))
    return Regrouped(before, boxed.count(), changed)


def _box_ids(recording: Recording) -> list[int]:
    return list(recording.boxes.present().order_by("start_s").values_list("pk", flat=True))
