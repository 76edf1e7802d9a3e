from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.threads import notices


@job_task(notices.MAIL)
def mail_notice(job: Job, notice: int) -> None:
    notices.mail(notice)
