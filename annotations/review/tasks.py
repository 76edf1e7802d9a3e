from typing import Any

from annotations.jobs.models import Job, part_of
from annotations.jobs.running import job_task
from annotations.people.models import User
from annotations.review.catalogs import merges
from annotations.review.figures import report
from annotations.vocabulary.models import Label


@job_task(report.TASK)
def count_agreement(job: Job, reader: int) -> dict[str, Any] | None:
    """The figures, unless the reader has come to see other collections than the job's key stands for."""
    person = User.objects.get(pk=reader)
    figures = report.figures_for(person)
    return figures if report.audience_of(person) == job.key else None


@job_task(merges.TASK)
def merge(job: Job, source: int, target: int) -> None:
    labels = Label.objects.in_bulk([source, target])
    if len(labels) == 2:
        merges.merge(labels[source], labels[target], job.owner, part_of(job.checkpoint, job.progress))
