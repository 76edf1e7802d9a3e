from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from annotations.calls.models import Annotation
from annotations.jobs.models import Job
from annotations.jobs.running import job_task, tidying
from annotations.matching.models import Ranking
from annotations.people.models import User
from annotations.review import guessing, merging, report
from annotations.review.models import Waiting
from annotations.review.refreshing import rebuild_some, refresh_call, request_guesses
from annotations.vocabulary.models import Label


@job_task("review.refresh")
def refresh(job: Job, annotation: int) -> None:
    if call := Annotation.objects.filter(pk=annotation).first():
        refresh_call(call)


@job_task("review.rebuild")
def rebuild(job: Job, after: int) -> None:
    rebuild_some(after)


@job_task(report.TASK)
def count_agreement(job: Job, reader: int) -> dict[str, Any] | None:
    """The figures, unless the reader has come to see other collections than the job's key stands for."""
    person = User.objects.get(pk=reader)
    figures = report.figures_for(person)
    return figures if report.audience_of(person) == job.key else None


@job_task("review.guess")
def guess(job: Job) -> None:
    if guessing.guess_some():
        request_guesses()


@job_task(merging.TASK)
def merge(job: Job, source: int, target: int) -> None:
    labels = Label.objects.in_bulk([source, target])
    if len(labels) == 2:
        merging.merge(labels[source], labels[target], job.owner, job.report)


@receiver(post_save, sender=Ranking)
def follow_ranking(instance: Ranking, raw: bool, **kwargs: Any) -> None:
    if not instance.pod and not raw:
        transaction.on_commit(partial(guessing.keep_ranking, instance), robust=True)


@receiver(tidying)
def renew_guesses(**kwargs: Any) -> None:
    guessing.expire_guesses()
    if Waiting.objects.filter(guessed=False).exists():
        request_guesses()
