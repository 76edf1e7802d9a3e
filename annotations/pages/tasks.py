from annotations.jobs.models import Job, part_of
from annotations.jobs.running import job_task
from annotations.pages.pods import REMOVE_POD, remove_pod
from annotations.vocabulary.models import Pod


@job_task(REMOVE_POD)
def remove_pod_everywhere(job: Job, pod: int, into: int | None) -> None:
    if job.owner and (found := Pod.objects.filter(pk=pod).first()):
        remove_pod(found, Pod.objects.get(pk=into) if into else None, job.owner, part_of(job.checkpoint, job.progress))
