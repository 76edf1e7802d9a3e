"""Files that were added while their writer had only paused. The sound is simulated."""

import io
from datetime import timedelta

import numpy as np
import pytest
import soundfile

from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.recordings.ingest import watched_folders
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Recording
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.usable.spans import unusable_spans
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import deploy
from tests.simulated import RATE, scene


def encoded(samples, form="WAV"):
    soundfile.write(file := io.BytesIO(), samples, RATE, format=form)
    return file.getvalue()


@pytest.mark.parametrize("pause", ["minutes", "hours"])
def test_a_watched_file_that_grows_on_is_the_same_recording_scanned_again(world, work, monkeypatch, pause):
    def settle():
        while watched_folders.has_changes(deployment):
            watched_folders.add_new_files(deployment, stand_in())
        work(task__in=["calls.catch_up", "detection.scan"])
        return Recording.objects.get()

    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    deployment, heard = deploy(world, "North", folder=world.folder, watched=True), scene(1)
    path, whole = world.folder / "20200701T120000Z.wav", encoded(heard.clip.samples)
    path.write_bytes(whole[: len(whole) // 3])
    (world.folder / "card.sud").write_text("packed")
    box = world.draw(short := settle())
    assert "cut off" in short.damage
    if pause == "hours":
        monkeypatch.setattr(watched_folders, "FOLLOWED_FOR", timedelta(0))
        watched_folders.list_everything_again()
        settle()
    path.write_bytes(whole)
    if pause == "hours":
        watched_folders.list_everything_again()
    finished = settle()
    assert (finished.pk, finished.duration_s, finished.damage) == (short.pk, heard.clip.duration_s, "")
    assert finished.boxes.filter(pk=box.pk, deleted=False).exists()
    assert finished.boxes.filter(start_s__gt=heard.calls[-1].start_s - 0.5).exists()
    assert world.client().get(f"/api/recordings/{short.pk}/audio/?start=10&end=12").status_code == 200
    assert "card.sud" in world.client(Level.EXPERT).get(deployment.get_absolute_url()).text


@pytest.mark.parametrize("writer", ["FLAC", "MP3", "mends its header", "makes room first", "lost its overview"])
def test_ingest_run_again_takes_the_finished_file(world, writer):
    samples, path = scene(2).clip.samples, world.folder / "a.wav"
    whole, third = encoded(samples, writer if writer.isupper() else "WAV"), len(samples) // 3
    partial = {
        "mends its header": encoded(samples[:third]),
        "makes room first": encoded(np.pad(samples[:third], (0, len(samples) - third))),
    }
    path.write_bytes(partial.get(writer, whole[: len(whole) // 3]))
    short = ingest_file(path, world.collection).recording
    if writer == "lost its overview":
        DerivedFiles(short.sha256).delete()
    path.write_bytes(whole)
    outcome = ingest_file(path, world.collection)
    assert (outcome.status, outcome.recording.pk, "unfinished" in outcome.reason) == ("known", short.pk, True)
    assert (round(Recording.objects.get().duration_s), unusable_spans([short.pk])) == (14, {})


def test_a_longer_file_of_other_noise_does_not_replace_a_recording(world):
    old = ingest_file(write_noise(world.folder / "a.wav", 1, duration_s=3), world.collection).recording
    new = ingest_file(write_noise(world.folder / "a.wav", 2, duration_s=6), world.collection)
    assert (new.status, Recording.objects.get(pk=old.pk).duration_s) == ("added", 3)
