"""Each long job can be paused at every checkpoint, and what cannot be paused gets a spare worker."""

import shutil
from datetime import timedelta

import pytest
from celery import current_app
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from filelock import BaseFileLock

from annotations.detection.models import Scan
from annotations.jobs import models, running
from annotations.jobs.models import Job, Priority, Queue, State
from annotations.jobs.scratch import scratch_folder
from annotations.jobs.sending import enqueue
from annotations.jobs.watch import remove_old_jobs
from annotations.people.models import Level
from annotations.recordings.ingest import watched_folders
from annotations.recordings.models import Recording, Upload
from annotations.recordings.storage.derived_files import DerivedFiles
from orchive.supervisor import SparesWanted
from tests.jobs.long_jobs import CASES, SMALL_STEPS
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import deploy

MOST_RUNS = 100
WITH_FILES = ["exchange.freeze", "exchange.import", "exchange.preview", "studies.evaluate", "studies.study"]


@pytest.fixture
def held_locks(monkeypatch):
    """Call it for the file locks that this process holds."""
    taken, acquire = [], BaseFileLock.acquire
    monkeypatch.setattr(BaseFileLock, "acquire", lambda lock, *a, **k: taken.append(lock) or acquire(lock, *a, **k))
    return lambda: [lock for lock in taken if lock.is_locked]


@pytest.mark.parametrize(("task", "files_lost"), [*((x, False) for x in CASES), *((x, True) for x in WITH_FILES)])
def test_a_job_that_pauses_at_every_checkpoint_ends_as_an_unbroken_one(
    world, home, tmp_path, monkeypatch, held_locks, task, files_lost
):
    current_app.loader.import_default_modules()
    for name, value in SMALL_STEPS.items():
        monkeypatch.setattr(name, value)
    arguments, made = CASES[task](world)
    job = Job.objects.create(task=task, arguments=arguments, owner=world.user(Level.EXPERT), priority=Priority.LONG)
    Scan.objects.filter(job=None).update(job=job)
    before = None if task == "exchange.freeze" else made()

    def run(*, pausing):
        monkeypatch.setattr(Job, "should_pause", lambda _: pausing)
        running.run_job(job.pk)
        job.refresh_from_db()
        assert not job.has_failed, job.error

    def outcome():
        """A scan's result is only the pace of its last run."""
        return None if task == "detection.scan" else job.result, made()

    shutil.copytree(home, tmp_path / "as it was")
    with transaction.atomic():
        run(pausing=False)
        unbroken = outcome()
        transaction.set_rollback(True)
    shutil.rmtree(home)
    shutil.copytree(tmp_path / "as it was", home)
    assert unbroken[1] != before

    depth, pauses = len(connection.atomic_blocks), []
    monkeypatch.setattr(
        models.Paused, "__init__", lambda _: pauses.append((len(connection.atomic_blocks) - depth, held_locks()))
    )
    for runs in range(MOST_RUNS):
        run(pausing=True)
        if job.is_done:
            break
        if files_lost and runs == 2:
            shutil.rmtree(next(home.glob("releases/*.part"), job.scratch))
        remove_old_jobs()
    assert job.is_done
    assert outcome() == unbroken
    assert len(pauses) > 1
    assert all(pause == (0, []) for pause in pauses)
    assert not any(scratch_folder().glob("*"))


def test_a_watched_folder_is_listed_once_however_often_its_job_pauses(world, monkeypatch):
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    monkeypatch.setattr(Job, "should_pause", lambda _: True)
    listed, listing = [], watched_folders.list_changed_folders
    monkeypatch.setattr(watched_folders, "list_changed_folders", lambda each: listed.append(listing(each)))
    current_app.loader.import_default_modules()
    job = enqueue("recordings.watch", Priority.LONG, **CASES["recordings.watch"](world)[0])
    for _ in range(10):
        running.run_job(job.pk)
    assert (len(listed), Recording.objects.count()) == (1, 4)


def test_a_file_that_the_watcher_is_adding_can_be_uploaded(world, work, monkeypatch):
    file, build, uploads = write_noise(world.folder / "a.wav"), DerivedFiles.build, []

    def build_while_it_is_uploaded(files, *arguments, **options):
        monkeypatch.setattr(DerivedFiles, "build", build)
        form = {"file": SimpleUploadedFile("a.wav", file.read_bytes()), "collection": world.collection.pk}
        uploads.append(world.client(Level.EXPERT).post("/api/uploads/", form, format="multipart"))
        return build(files, *arguments, **options)

    monkeypatch.setattr(models, "LOOK_UP_EVERY_S", 0)
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    monkeypatch.setattr(DerivedFiles, "build", build_while_it_is_uploaded)
    deployment = deploy(world, "North", folder=world.folder, watched=True)
    enqueue("recordings.watch", Priority.LONG, deployment_id=deployment.pk)
    work()
    assert [reply.status_code for reply in uploads] == [202]
    assert (Upload.objects.get().recording, Upload.objects.get().status) == (Recording.objects.get(), "known")


def test_a_job_that_is_slow_to_resume_works_for_as_long_again(db, monkeypatch):
    enqueue("test.double", Priority.SHORT)
    job, now = Job(), [5]
    job.ahead, job.resumed_at = Job.objects.waiting(), 0
    monkeypatch.setattr(models.time, "monotonic", lambda: now[0])
    assert [now.insert(0, at) or job.should_pause() for at in (5, 8, 9)] == [False, False, True]


def test_a_spare_worker_is_kept_for_urgent_work_that_stays_held_up_and_takes_nothing_else(db, monkeypatch):
    wanted = SparesWanted()
    Job.objects.create(task="groups.sort", priority=Priority.LONG, state=State.RUNNING, worker="busy:1")
    for priority in (Priority.LONG, Priority.BACKLOG):
        enqueue("test.double", priority)
    assert [wanted(), wanted()] == [0, 0]
    upload = enqueue("test.double", Priority.SHORT)
    assert [wanted(), wanted()] == [0, 1]
    monkeypatch.setattr(running.is_spare_worker, "is_set", lambda: True)
    assert list(running.jobs_for(Queue.BULK)) == [upload]
    Job.objects.running().update(state=State.DONE)
    assert (wanted(), list(running.jobs_for(Queue.BULK))) == (0, [])
