from annotations.calls.counter import follower
from annotations.calls.models import CallQuerySet
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.pages.pods import REMOVE_POD, remove_pod
from annotations.pages.tallying import recount
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Pod


@follower
def follow_calls(recording: Recording, changed: CallQuerySet) -> None:
    recount(recording)


@job_task(REMOVE_POD)
def remove_pod_everywhere(job: Job, pod: int, into: int | None) -> None:
    if job.owner and (found := Pod.objects.filter(pk=pod).first()):
        remove_pod(found, Pod.objects.get(pk=into) if into else None, job.owner, job.report)
