"""Working stored boxes' calls out again, in short transactions. No box changes, and so no label or verdict does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.template.defaultfilters import pluralize

from annotations.calls.assignment.nearby_boxes import boxes_round_many
from annotations.calls.assignment.nearby_calls import NearbyCalls, store_changes
from annotations.calls.choices import Status
from annotations.calls.models import Box, Call, CallQuerySet
from annotations.calls.saving.bulk import slices
from annotations.calls.saving.lock import lock_recordings
from annotations.jobs.models import Job, Priority
from annotations.recordings.changes import priority_for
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
    return sum(regroup_together({recording: some}, priority, joining=joining) for some in slices(ids))


@transaction.atomic
def regroup_together(ids: Mapping[Recording, Sequence[int]], priority: Priority, *, joining: bool = True) -> int:
    """`regroup_boxes` for up to a batch of boxes on any number of recordings, in one transaction and a few queries."""
    locks, places = lock_recordings({recording.pk: 1 for recording in ids}), defaultdict(list)
    boxes = Box.objects.filter(pk__in=[pk for some in ids.values() for pk in some])
    for place in boxes.values_list("recording", "uuid", "call_id", "start_s", "end_s", named=True):
        places[place.recording].append(place)
    read, changed = boxes_round_many(places) if places else {}, []
    for recording in ids:
        if here := places.get(recording.pk):
            near = NearbyCalls(recording, locks[recording.pk], here, read=read.get(recording.pk))
            near.reconsider(place.uuid for place in here)
            if (changes := near.work_out(joining=joining)).groups:
                changed.append((near, changes))
    store_changes([changes for _, changes in changed], priority)
    # A count that rose for nothing would have every open page ask again.
    transaction.set_rollback(not changed)
    return sum(len(each.groups) + near.follow_chains(each, priority, joining=joining) for near, each in changed)


def recheck_overlaps(calls: CallQuerySet) -> None:
    """Work out again which of these calls are held back or are twins, as after a label's species changed."""
    here = Call.objects.filter(recording=OuterRef("pk"))
    has_both = Exists(here.filter(status__in=Status.values)) & Exists(here.exclude(score=None))
    concerned = Recording.objects.filter(
        has_both | Exists(here.filter(channel__gt=1)), pk__in=calls.values("recording")
    )
    for recording in concerned:
        boxes = recording.boxes.present().filter(call__in=calls).order_by("start_s")
        regroup_boxes(recording, list(boxes.values_list("pk", flat=True)), Priority.LONG, joining=False)


def regroup_in_steps(recording: Recording, ids: Sequence[int], priority: Priority, job: Job) -> None:
    """`regroup_boxes` with checkpoints. `job.saved["changed"]` counts the recordings in which a call changed."""
    pk, last, changed = job.saved.get("boxes", (None, None, False))
    # If the last box that was done has gone during a pause, the recording is done again.
    first = ids.index(last) + 1 if last in ids else 0
    changed = changed and pk == recording.pk
    for some in slices(ids[first:]):
        is_first_change = bool(regroup_boxes(recording, some, priority)) and not changed
        changed = changed or is_first_change
        job.checkpoint(boxes=[recording.pk, some[-1], changed], changed=job.saved.get("changed", 0) + is_first_change)


def regroup_collection(collection: int, job: Job) -> Regrouped:
    """Put every box of a collection on the call that the rule gives it. It is safe to run again."""
    boxed = Call.objects.visible_to(None).filter(recording__collection=collection, status__in=Status.values)
    recordings = Recording.objects.filter(collection=collection, change_counter__count__gt=0)
    if not job.saved:
        job.checkpoint(before=boxed.count(), recordings=recordings.count())
    for [recording] in job.batches(recordings):
        regroup_in_steps(recording, _box_ids(recording), priority_for(job.saved["recordings"]), job)
    return Regrouped(job.saved["before"], boxed.count(), job.saved.get("changed", 0))


def _box_ids(recording: Recording) -> list[int]:
    return list(recording.boxes.present().order_by("start_s", "pk").values_list("pk", flat=True))
