from django.core.mail import EmailMessage

from annotations.core.errors import Unavailable
from annotations.jobs.models import Job
from annotations.jobs.running import job_task


@job_task("orchive.send_mail")
def send_mail(job: Job, subject: str = "", body: str = "", to: list[str] | None = None) -> None:
    """Send a mail, and have the job forget it, with its address and its link. A second run then sends nothing."""
    try:
        EmailMessage(subject, body, to=to).send()
    except OSError as error:
        raise Unavailable(f"The mail server did not take the message: {error}") from error
    Job.objects.filter(pk=job.pk).update(arguments={})
