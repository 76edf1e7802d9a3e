from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.jobs.models import MOST_ATTEMPTS, Job, Priority, State
from annotations.jobs.running import run_job
from annotations.jobs.sending import enqueue
from annotations.pages.models import RecordingTally
from annotations.people.models import Level
from annotations.pipeline import batches, steps, tasks
from annotations.pipeline.batches import claim_batch
from annotations.pipeline.upkeep import retry_failed_steps
from annotations.recordings.changes import UPDATE_DERIVED, rebuild_derived
from annotations.recordings.curation.corrections import shift_clock
from annotations.recordings.models import Change, PendingChange, Recording
from tests.pages.archive import words
from tests.presence.conftest import Lab
from tests.presence.test_presence import rows, states
from tests.world import run_pipeline, run_waiting_jobs


@pytest.fixture
def lab(world):
    return Lab(world)


@pytest.fixture
def first_step(monkeypatch):
    """Call it to put a step on recordings before those that follow a changed call."""

    def put(step):
        usual = steps.AFTER_A_CHANGED_CALL
        monkeypatch.setitem(steps.STEPS, Change.CALLS, steps.Steps(usual.on_calls, [step, *usual.on_recordings]))

    return put


@pytest.mark.parametrize("retry", [Job.objects.retry, retry_failed_steps], ids=["by an admin", "hourly"])
def test_a_failing_step_holds_up_no_other_step_or_recording_and_is_tried_again(lab, first_step, retry):
    bad, good = lab.file(0), lab.file(60)
    done, broken = set(), {bad.pk}

    def brittle(recordings):
        ids = set(recordings.values_list("pk", flat=True))
        if ids & broken:
            raise KeyError
        done.update(ids)

    first_step(brittle)
    lab.settle()
    lab.verify(bad, 10, "S01"), lab.world.draw(good, label=lab.label("S01"))
    run_waiting_jobs(allow_failure=True, task=UPDATE_DERIVED)
    assert Job.objects.get(state=State.FAILED).error.startswith("brittle failed: An unexpected KeyError")
    assert (done, RecordingTally.objects.filter(total=1).count()) == ({good.pk}, 2)
    assert states(lab, 2) == ["confirmed", "detected"]
    broken.clear()
    retry()
    run_pipeline()
    assert (done, PendingChange.objects.count()) == ({bad.pk, good.pk}, 0)


@pytest.mark.parametrize(("batches_in_a_run", "state"), [(1, State.DONE), (0, State.FAILED)])
def test_a_job_that_changes_keep_busy_outlives_any_kills_unless_one_batch_causes_them(
    lab, first_step, monkeypatch, batches_in_a_run, state
):
    files = [lab.file(minute, 1) for minute in range(2 * MOST_ATTEMPTS)]
    lab.settle()
    monkeypatch.setattr(batches, "CHANGES_AT_ONCE", 1)
    for file in files:
        lab.world.draw(file, start_s=0, end_s=0.5)
    job, done = Job.objects.of(UPDATE_DERIVED).in_turn().first(), []

    def be_killed(recordings):
        if len(done) == batches_in_a_run:
            done.clear()
            raise SystemExit
        done.append(recordings)

    first_step(be_killed)
    while job.is_unfinished:
        with suppress(SystemExit):
            run_job(job.pk)
        Job.objects.release()
        job.refresh_from_db()
    assert (job.state, PendingChange.objects.exists()) == (state, state == State.FAILED)


def test_recordings_with_nothing_to_do_cost_no_queries_of_their_own(lab):
    def queries(files):
        for minute in range(Recording.objects.count(), files):
            lab.file(minute, 1)
        lab.settle()
        rebuild_derived(Recording.objects.all())
        with CaptureQueriesContext(connection) as asked:
            run_pipeline()
        return len(asked)

    assert queries(3) == queries(30)


def test_many_changed_calls_are_taken_a_part_at_a_time_and_a_save_does_not_wait_for_them(lab, monkeypatch, first_step):
    monkeypatch.setattr(tasks, "CALLS_AT_ONCE", 2)
    file, seen = lab.file(0), []
    monkeypatch.setitem(
        steps.STEPS, Change.CALLS, steps.Steps([lambda calls: seen.append(sorted(x.start_s for x in calls))])
    )
    for start_s in range(0, 50, 10):
        lab.propose(file, start_s)
    run_waiting_jobs(task=UPDATE_DERIVED, priority=Priority.FOLLOW_UP)
    lab.propose(file, 100)
    run_waiting_jobs(task=UPDATE_DERIVED, priority=Priority.FOLLOW_UP)
    assert seen == [[0, 10], [100]]
    run_pipeline()
    assert seen[2:] == [[20, 30], [40, 100]]


def test_no_two_workers_have_one_recording_and_what_one_passes_over_is_not_lost(lab):
    shared, other = lab.file(0), lab.file(60)
    lab.settle()
    lab.propose(shared, 10)
    first = Job.objects.in_turn().get(task=UPDATE_DERIVED)
    Job.objects.filter(pk=first.pk).update(state=State.RUNNING)
    assert [row.recording for row in claim_batch(first, [])] == [shared]
    lab.propose(shared, 20), lab.propose(other, 10)
    run_pipeline()
    assert {row.recording for row in PendingChange.objects.all()} == {shared}
    Job.objects.release()
    assert [row["calls"] for row in rows(lab.get("/presence/grid.csv"))[:2]] == ["2", "1"]


def test_a_long_rebuild_pauses_between_batches_for_an_upload(lab, monkeypatch):
    monkeypatch.setattr("annotations.pipeline.batches.CHANGES_AT_ONCE", 10)
    for hour in range(25):
        lab.file(60 * hour)
    lab.settle()
    rebuild_derived(Recording.objects.all())
    rebuild = Job.objects.in_turn().get(task=UPDATE_DERIVED)
    enqueue("recordings.rebuild", Priority.SHORT, recording_id=0)
    run_job(rebuild.pk)
    assert (Job.objects.get(pk=rebuild.pk).state, PendingChange.objects.count()) == (State.QUEUED, 15)


def test_hours_that_are_still_being_counted_are_unexamined_and_every_figure_says_so(lab, world):
    def now(url, **query):
        return world.client(Level.PUBLIC).get(url, query)

    def hours():
        return [(row["state"], row["still_counting"]) for row in rows(now("/presence/grid.csv"))[:3]]

    waiting, quiet, unrecorded = ("unexamined", "yes"), ("absent", "no"), ("unrecorded", "no")
    file = lab.file(0)
    assert hours() == [waiting, unrecorded, unrecorded]
    lab.settle()
    assert hours() == [quiet, unrecorded, unrecorded]
    lab.verify(file, 10, "S01")
    assert hours() == [waiting, unrecorded, unrecorded]
    for url in ("/", "/presence/", "/encounters/", "/statistics/", "/calls/", "/presence/day.svg"):
        page = words(now(url))
        assert ("still being counted" in page, "No calls have been" in page, "No station has" in page) == (
            True,
            False,
            False,
        ), url
    lab.settle()
    shift_clock(world.collection, timedelta(hours=2))
    assert hours() == [waiting, unrecorded, waiting]
    lab.settle()
    assert hours() == [unrecorded, unrecorded, ("confirmed", "no")]
    assert "still being counted" not in words(now("/statistics/"))


def test_a_job_in_which_a_step_has_failed_still_pauses_and_then_ends_as_failed(lab, first_step, monkeypatch):
    file, tries = lab.file(0), []
    lab.settle()

    def broken(recordings):
        tries.append(1)
        raise KeyError

    first_step(broken)
    lab.world.draw(file)
    job = Job.objects.waiting().get(task=UPDATE_DERIVED)
    monkeypatch.setattr(Job, "should_pause", lambda _: True)
    run_job(job.pk)
    tried = len(tries)
    assert Job.objects.get(pk=job.pk).state == State.QUEUED
    run_job(job.pk)
    assert (Job.objects.get(pk=job.pk).state, len(tries)) == (State.FAILED, tried)
