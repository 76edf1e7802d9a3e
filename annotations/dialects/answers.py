"""Answering a question: at once where it is about few calls, and otherwise by a worker. Safe in the web process."""

from dataclasses import asdict
from datetime import timedelta

from django.db.models import Count, Sum
from django.utils import timezone

from annotations.calls.models import Call, blinded_recordings
from annotations.core.digests import digest
from annotations.core.errors import Unavailable
from annotations.dialects.findings import Findings
from annotations.dialects.questions import Question, Topic
from annotations.jobs.models import Job, Priority, stand_in
from annotations.jobs.sending import enqueue

ANSWER = "dialects.answer"
MOST_COMPARED_AT_ONCE = 150
MOST_READ_AT_ONCE = 1500
"""Each of these takes a request about half a second."""
MOST_WAITING = 20
KEPT = timedelta(minutes=10)
"""How long a worker's answer stands while its calls are unchanged. A corrected clock or encounter shows after that."""
FRESH = timedelta(seconds=30)
"""How long it stands in any case, so that whoever waits for it gets it while calls keep coming in."""


def work_out(question: Question, job: Job) -> Findings:
    """The answer to a question, however long that takes."""
    # These load SciPy, which the site can start without.
    from annotations.dialects.comparison import compare
    from annotations.dialects.repertoires import compare_repertoires
    from annotations.dialects.sequences import find_sequences

    answering = {Topic.COMPARISON: compare, Topic.REPERTOIRES: compare_repertoires, Topic.SEQUENCES: find_sequences}
    return answering[Topic(question.topic)](question, job)


def answer(question: Question) -> Findings | Job:
    """The answer to a question, or the job that is still working it out. Ask again until it is there."""
    blinded = blinded_recordings().aggregate(Count("recording"), Sum("recording"))
    key = digest(asdict(question), blinded)
    job = Job.objects.of(ANSWER, key=key).order_by("pk").last()
    if job and job.is_unfinished:
        return job
    if _is_small(question):
        return work_out(question, stand_in())
    stamp = digest(question.calls.aggregate(Count("pk"), Sum("cursor"), Count("trace")))
    if job and job.finished_at:
        is_unchanged = job.is_done and job.arguments["stamp"] == stamp
        if timezone.now() - job.finished_at < (KEPT if is_unchanged else FRESH):
            if job.has_failed:
                raise Unavailable(job.error)
            return dict(job.result)
    if Job.objects.of(ANSWER).waiting().count() >= MOST_WAITING:
        raise Unavailable("The workers have many comparisons to make. Try again in a few minutes.")
    Job.objects.of(ANSWER).done().filter(finished_at__lt=timezone.now() - KEPT).delete()
    return enqueue(ANSWER, Priority.LONG, key=key, question=asdict(question), stamp=stamp)


def _is_small(question: Question) -> bool:
    most = MOST_COMPARED_AT_ONCE if question.topic == Topic.COMPARISON else MOST_READ_AT_ONCE
    recordings = list(question.calls.values_list("recording", flat=True)[: most + 1])
    if len(recordings) > most or len(set(recordings)) > MOST_COMPARED_AT_ONCE:
        return False
    # The calls between those that are asked about are read too.
    others = Call.objects.filter(recording__in=set(recordings)).counted()
    return question.topic == Topic.COMPARISON or others[: 2 * most + 1].count() <= 2 * most
