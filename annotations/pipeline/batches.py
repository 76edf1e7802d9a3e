"""Sharing the pending changes out among workers, so that no two have the same recording at once."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Min, Q, QuerySet

from annotations.jobs.models import Job, Priority
from annotations.recordings.changes import request_update
from annotations.recordings.models import PendingChange

CHANGES_AT_ONCE = 500
SOUND_AT_ONCE_S = 6 * 3600
"""A batch takes well under a second, so that urgent work never waits long for a checkpoint."""


def claim_batch(job: Job, besides: Sequence[int]) -> list[PendingChange] | None:
    """Take the oldest of the most urgent changes that are the job's to follow, and more of the same kind.

    None if there is none. It is empty if another worker has just taken those recordings.
    """
    free = _free(job).filter(priority__lte=job.priority).exclude(pk__in=besides).order_by("priority", "pk")
    next_up = list(free.values_list("pk", "change", "recording", "recording__duration_s")[:CHANGES_AT_ONCE])
    if not next_up:
        return None
    chosen, sound_s = [], dict[int, float]()
    for pk, change, recording, duration_s in next_up:
        if change == next_up[0][1] and (recording in sound_s or sum(sound_s.values()) < SOUND_AT_ONCE_S):
            chosen.append(pk)
            sound_s[recording] = duration_s
    with transaction.atomic():
        # Whoever claims any change to one of these recordings waits here, and then sees this claim.
        list(PendingChange.objects.select_for_update().filter(recording__in=sound_s).order_by("pk").values("pk"))
        _free(job).filter(pk__in=chosen).update(job=job, failed_step="")
        return list(PendingChange.objects.filter(pk__in=chosen, job=job).order_by("pk"))


def _free(job: Job | None) -> QuerySet[PendingChange]:
    """All but those whose recording another running job has, and those that wait for a failed job to be retried."""
    others = PendingChange.objects.filter(job__in=Job.objects.running().exclude(pk=job.pk if job else 0))
    retried = Q(failed_step="") | Q(job=None) | Q(job=job)
    return PendingChange.objects.filter(retried).exclude(
        recording__in=others.filter(failed_step="").values("recording")
    )


def request_remaining(job: Job | None = None, besides: Sequence[int] = ()) -> None:
    """Queue a job for the changes that are left, such as those passed over while `job` had their recording."""
    _request_job_for(_free(job).exclude(pk__in=besides))


def request_more_urgent(job: Job) -> None:
    """Queue a job for the changes that are too urgent to wait until `job`, which is pausing, has its turn again."""
    _request_job_for(_free(job).filter(priority__lt=job.priority))


def _request_job_for(changes: QuerySet[PendingChange]) -> None:
    """Queue a job that is as urgent as the most urgent of some changes, if there is any."""
    if (priority := changes.aggregate(first=Min("priority"))["first"]) is not None:
        request_update(Priority(priority))


def retry_failed_steps() -> None:
    """Have the changes at which a step failed followed again, and any whose job was lost."""
    PendingChange.objects.exclude(failed_step="").update(job=None, priority=Priority.LAST)
    request_remaining()
