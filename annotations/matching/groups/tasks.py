from annotations.jobs.models import Job, Priority, part_of
from annotations.jobs.running import job_task
from annotations.jobs.sending import enqueue
from annotations.matching.groups.api import SORT
from annotations.matching.groups.clustering import offer_later_calls, sort_calls, split
from annotations.matching.groups.decisions import OFFER, SPLIT
from annotations.matching.groups.machine_labels import SPREAD, spread_all
from annotations.matching.groups.models import Clustering, Decision, Member
from annotations.matching.groups.sheets import later_calls
from annotations.recordings.models import RecordingQuerySet


@job_task(OFFER)
def offer(job: Job, sorting: int, again: bool = False) -> None:
    for found in Clustering.objects.filter(pk=sorting).exclude(job__in=Job.objects.unfinished()):
        offer_later_calls(found, job, again=again)


@job_task(SORT)
def sort(job: Job, sorting: int) -> None:
    for found in Clustering.objects.filter(pk=sorting):
        sort_calls(found, job)


@job_task(SPLIT)
def split_group(job: Job, decision: int) -> None:
    for found in Decision.objects.filter(pk=decision, undone=False):
        split(found, job)


@job_task(SPREAD)
def spread(job: Job, sorting: int) -> None:
    spread_all(Member.objects.filter(group__clustering=sorting), part_of(job.checkpoint, job.progress))


def request_group_offers(recordings: RecordingQuerySet) -> None:
    """Queue the offer of new unnamed calls to named groups. It waits in the backlog, so that one job takes many."""
    for named in Clustering.objects.filter(
        pk__in=recordings.values("collection"), groups__label__isnull=False
    ).distinct():
        if later_calls(named).filter(recording__in=recordings).exists():
            enqueue(OFFER, Priority.BACKLOG, key=f"sorting {named.pk}", sorting=named.pk)
