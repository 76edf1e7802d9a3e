from annotations.calls.saving.regrouping import REGROUP, regroup_collection
from annotations.jobs.models import Job
from annotations.jobs.running import job_task


@job_task(REGROUP)
def regroup(job: Job, collection: int) -> dict[str, int]:
    return regroup_collection(collection, job)._asdict()
