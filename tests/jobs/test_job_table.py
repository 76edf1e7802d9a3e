from contextlib import suppress
from datetime import timedelta

import pytest
from celery import current_app
from django.utils import timezone

from annotations.core.errors import Unavailable
from annotations.jobs.models import LONGEST_SILENCE, MOST_ATTEMPTS, Job, Priority, Queue, State, Worker
from annotations.jobs.running import job_task, run_job, run_waiting
from annotations.jobs.sending import enqueue
from annotations.jobs.watch import forget_worker, run_undelivered
from annotations.people.models import Level
from annotations.vocabulary.models import Pod

pytestmark = pytest.mark.django_db
runs = []


@job_task("test.double")
def double(job, number):
    runs.append(number)
    return 2 * number


@job_task("test.fail")
def fail(job, plainly):
    raise Unavailable("The folder is away.") if plainly else KeyError("/a/server/path")


@job_task("test.long")
def long(job, pausing=True):
    for step in range(job.saved.get("steps", 0), 3):
        runs.append(f"step {step}")
        if step == 0:
            enqueue("test.double", Priority.SHORT, number=1)
            enqueue("test.double", Priority.BACKLOG, number=2)
        job.checkpoint(step / 3, steps=step + 1) if pausing else job.report(step / 3)


@job_task("test.killed")
def killed(job, rows_in_a_run):
    for done, _ in enumerate(job.batches(Pod.objects.all())):
        if done == rows_in_a_run:
            raise SystemExit


@pytest.fixture(autouse=True)
def _no_runs_yet():
    runs.clear()


def old_job(**fields):
    job = enqueue("test.double", Priority.LONG, number=4)
    Job.objects.filter(pk=job.pk).update(created_at=timezone.now() - timedelta(seconds=5), **fields)
    return job


def outcome(job):
    job.refresh_from_db()
    return job.state


def test_a_job_announced_twice_runs_once():
    job = enqueue("test.double", Priority.LONG, number=4)
    run_job(job.pk)
    run_job(job.pk)
    assert (outcome(job), job.result, runs) == (State.DONE, 8, [4])


def test_a_waiting_job_is_not_queued_again_but_a_started_one_is():
    first = enqueue("test.double", Priority.LONG, key="same", number=1)
    assert enqueue("test.double", Priority.LONG, key="same", number=1) == first
    run_job(first.pk)
    assert enqueue("test.double", Priority.LONG, key="same", number=1) != first


def test_a_person_who_waits_goes_before_a_visitors_earlier_jobs():
    for number in range(3):
        enqueue("test.double", Priority.VISITOR, key=str(number), number=number)
    enqueue("test.double", Priority.WAITING, number=9)
    enqueue("test.double", Priority.WAITING, key="2", number=2)
    enqueue("test.double", Priority.SHORT, number=7)
    run_waiting(Queue.INTERACTIVE)
    assert runs == [2, 9, 0, 1]


def test_a_long_job_breaks_off_for_a_more_urgent_one_and_for_no_other():
    enqueue("test.long", Priority.LONG)
    run_waiting(Queue.BULK)
    assert runs == ["step 0", 1, "step 1", "step 2", 2]


def test_reporting_progress_runs_no_other_job():
    enqueue("test.long", Priority.LONG, pausing=False)
    run_waiting(Queue.BULK)
    assert runs == ["step 0", "step 1", "step 2", 1, 2]


def test_a_paused_job_is_queued_with_its_place_and_stands_for_no_new_one():
    job = enqueue("test.long", Priority.LONG, key="same")
    run_job(job.pk)
    assert (outcome(job), job.saved, job.attempts, runs) == (State.QUEUED, {"steps": 1}, 0, ["step 0"])
    assert enqueue("test.long", Priority.LONG, key="same") != job


def test_a_message_is_sent_only_to_a_living_worker_and_none_while_a_job_waits(
    monkeypatch, django_capture_on_commit_callbacks
):
    def messages_for(count):
        sent = []
        monkeypatch.setattr(current_app, "send_task", lambda name, **_: sent.append(name))
        with django_capture_on_commit_callbacks(execute=True):
            for number in range(count):
                enqueue("test.double", Priority.LONG, number=number)
        run_waiting(Queue.BULK)
        return len(sent)

    assert messages_for(3) == 0
    Worker.objects.create(name="other:1", queue=Queue.BULK, seen_at=timezone.now())
    assert [messages_for(3), messages_for(1)] == [1, 1]
    Worker.objects.update(seen_at=timezone.now() - 2 * LONGEST_SILENCE)
    assert messages_for(1) == 0


def test_with_the_broker_down_a_job_is_stored_and_still_runs(monkeypatch, django_capture_on_commit_callbacks):
    def refuse(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(current_app._get_current_object(), "send_task", refuse)
    with django_capture_on_commit_callbacks(execute=True) as sent:
        job = old_job()
    run_undelivered(Queue.BULK)
    assert (len(sent), outcome(job)) == (1, State.DONE)


@pytest.mark.parametrize(("silence", "state"), [(timedelta(0), State.RUNNING), (2 * LONGEST_SILENCE, State.DONE)])
def test_only_a_silent_workers_job_is_taken_over(silence, state):
    Worker.objects.create(name="elsewhere:1", queue=Queue.BULK, seen_at=timezone.now() - silence)
    job = old_job(state=State.RUNNING, worker="elsewhere:1", attempts=1)
    run_undelivered(Queue.BULK)
    assert outcome(job) == state


def test_a_job_that_keeps_killing_its_worker_ends_as_failed_and_can_be_retried():
    job = old_job(state=State.RUNNING, worker="dead:1", attempts=MOST_ATTEMPTS)
    run_undelivered(Queue.BULK)
    assert (outcome(job), runs) == (State.FAILED, [])
    Job.objects.retry()
    run_undelivered(Queue.BULK)
    assert outcome(job) == State.DONE


@pytest.mark.parametrize(("rows_in_a_run", "state"), [(1, State.DONE), (0, State.FAILED)])
def test_kills_count_against_a_job_only_while_it_gets_no_further(rows_in_a_run, state):
    Pod.objects.bulk_create(Pod(name=f"P{number}") for number in range(2 * MOST_ATTEMPTS))
    job = enqueue("test.killed", Priority.LONG, rows_in_a_run=rows_in_a_run)
    while outcome(job) == State.QUEUED:
        with suppress(SystemExit):
            run_job(job.pk)
        Job.objects.release()
    assert job.state == state


def test_stopping_the_site_never_uses_up_a_jobs_attempts():
    job = old_job(state=State.RUNNING, worker="stopped:1", attempts=MOST_ATTEMPTS)
    forget_worker("stopped:1", blameless=True)
    assert outcome(job) == State.QUEUED


@pytest.mark.parametrize(("plainly", "error"), [(True, "The folder is away."), (False, "An unexpected KeyError")])
def test_a_failure_is_told_in_plain_words(plainly, error):
    job = enqueue("test.fail", Priority.LONG, plainly=plainly)
    run_job(job.pk)
    assert outcome(job) == State.FAILED
    assert job.error.startswith(error)
    assert "/a/server" not in job.error


def test_each_person_sees_only_their_own_jobs(world):
    job = enqueue("test.double", Priority.LONG, owner=world.user(Level.EXPERT), number=1)
    statuses = [world.client(level).get(f"/api/jobs/{job.pk}/").status_code for level in Level]
    assert statuses == [401, 404, 404, 200, 404]
