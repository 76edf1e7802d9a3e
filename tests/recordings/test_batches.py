"""Many files are added in one transaction, and still each has its own fate."""

import shutil
from datetime import timedelta

import pytest

from annotations.jobs.models import Job, State, stand_in
from annotations.pipeline.upkeep import every_2_seconds
from annotations.recordings.ingest import batches, new_files, watched_folders
from annotations.recordings.models import PendingChange, Recording, WatchedPath
from annotations.recordings.storage.derived_files import DerivedFiles
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import deploy
from tests.recordings.test_ingest import ingest


@pytest.fixture
def files(world, monkeypatch):
    """Four that make one batch."""
    monkeypatch.setattr(batches, "STORE_EVERY_S", 3600)
    return [write_noise(world.folder / f"{name}.wav", seed) for seed, name in enumerate("abcd")]


def names():
    return "".join(Recording.objects.order_by("name").values_list("name", flat=True)).replace(".wav", "")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_file_that_cannot_be_read_or_stored_loses_no_other_of_its_batch(world, files, monkeypatch, workers):
    (world.folder / "a2.wav").write_text("no sound")
    shutil.copy(files[1], world.folder / "e.wav")
    cut = new_files.cut_into_pieces
    monkeypatch.setattr(new_files, "cut_into_pieces", lambda x, pieces: 1 / 0 if x.name == "c.wav" else cut(x, pieces))
    status, rows, complaints = ingest(world.folder, "--workers", workers)
    assert [row["status"] for row in rows] == ["added", "refused", "added", "refused", "added", "known"]
    assert (status, len(complaints), names()) == (1, 2, "abd")
    assert sorted(PendingChange.objects.values_list("recording__name", flat=True)) == ["a.wav", "b.wav", "d.wav"]


def test_a_watched_file_that_kills_the_worker_takes_no_other_of_its_batch_with_it(world, files, monkeypatch):
    def build_or_die(derived, source, *arguments, **options):
        if source.name == "c.wav":
            raise SystemExit
        return build(derived, source, *arguments, **options)

    build = DerivedFiles.build
    monkeypatch.setattr(DerivedFiles, "build", build_or_die)
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    deployment = deploy(world, "North", folder=world.folder, watched=True)
    for _ in range(2):
        with pytest.raises(SystemExit):
            watched_folders.add_new_files(deployment, stand_in())
    watched_folders.add_new_files(deployment, stand_in())
    assert names() == "abd"
    refused = WatchedPath.objects.get(status=WatchedPath.Status.REFUSED)
    assert (refused.file.name, refused.reason) == ("c.wav", watched_folders.STOPPED)


def test_a_look_at_a_folder_that_fails_is_not_repeated_at_once(world, work, files, monkeypatch):
    monkeypatch.setattr(watched_folders, "list_changed_folders", lambda _: 1 / 0)
    deploy(world, "North", folder=world.folder, watched=True)
    looks = Job.objects.of("recordings.watch")
    for _ in range(3):
        every_2_seconds()
        work(allow_failure=True)
    assert looks.get().state == State.FAILED
    looks.update(finished_at=looks.get().finished_at - timedelta(minutes=2))
    every_2_seconds()
    assert looks.waiting().exists()
