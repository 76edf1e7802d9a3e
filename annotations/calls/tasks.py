from typing import Any

from django.dispatch import receiver

from annotations.calls import counter
from annotations.calls.models import ChangeCounter
from annotations.calls.regrouping import REGROUP, recheck_overlaps, regroup_collection
from annotations.jobs.models import Job, Priority, State
from annotations.jobs.running import job_task, tidying

MOST_AT_ONCE = 2000
"""More changed calls than this, as after an import, are long work."""


@job_task(counter.CATCH_UP)
def catch_up(job: Job, recording: int, afresh: bool = False) -> None:
    """Bring all that is derived from a recording's calls up to its change counter."""
    counters = ChangeCounter.objects.filter(recording=recording)
    if afresh:
        counters.update(followed=0)
    for unread in counters.filter(followed=0).select_related("recording"):
        recheck_overlaps(unread.recording)
    for seen in counters.select_related("recording__collection"):
        changed = seen.recording.calls.filter(cursor__gt=seen.followed)
        if job.priority < Priority.LONG and changed[MOST_AT_ONCE:].exists():
            return counter.request_catch_up(recording, Priority.LONG)
        for done, follow in enumerate(counter.followers):
            follow(seen.recording, changed)
            job.report(done / len(counter.followers))
        # Another worker that has been here meanwhile knew more, and this one may have written over its rows.
        if not counters.filter(followed=seen.followed).update(followed=seen.count):
            counters.filter(followed__gt=seen.followed).update(followed=seen.followed)
            counter.request_catch_up(recording)


@job_task(REGROUP)
def regroup(job: Job, collection: int) -> dict[str, int]:
    return regroup_collection(collection, job.report)._asdict()


@receiver(tidying)
def catch_up_after_failures(**kwargs: Any) -> None:
    if not Job.objects.filter(task=counter.CATCH_UP, state=State.QUEUED).exists():
        counter.request_overdue()
