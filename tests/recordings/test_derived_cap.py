"""Derived files are a cache with a cap, and short files have none until somebody looks at them."""

import os
import shutil
import time

import soundfile

from annotations.detection.models import Scan, Stage
from annotations.jobs.models import Job
from annotations.matching.models import Features
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.media.sound import read_excerpt, summary_of
from annotations.recordings.models import Recording
from annotations.recordings.storage import derived_cap, derived_files, repairs
from annotations.recordings.storage.derived_cap import trim_derived_files
from annotations.recordings.storage.derived_files import DerivedFiles
from tests.recordings.test_delivery import get
from tests.simulated import RATE, cut_through_a_call, scene


def stored(home):
    return sorted(path.name for path in home.glob("derived/recordings/*/*"))


def make_old(path, hours):
    os.utime(path, (time.time() - 3600 * hours,) * 2)


def add_mp3(world, clip, name="tape.mp3"):
    soundfile.write(world.folder / name, clip.samples, RATE)
    return ingest_file(world.folder / name, world.collection).recording


def test_what_was_used_longest_ago_goes_first_but_nothing_in_use_and_no_calls_that_wait(home, settings):
    (folder := derived_cap.capped_folder() / "ab").mkdir(parents=True)
    for name, hours in {"a.calls.json": 9, "b": 3, "c": 2, "d": 1, "e": 0}.items():
        (folder / name).write_bytes(bytes(300_000))
        make_old(folder / name, hours)
    settings.ORCHIVE_DERIVED_MB = 1
    trim_derived_files()
    assert stored(home) == ["a.calls.json", "d", "e"]
    settings.ORCHIVE_DERIVED_MB = 0
    trim_derived_files()
    assert stored(home) == ["e"]


def test_a_new_file_pushes_out_one_that_nobody_has_used_which_is_then_made_again(world, home, settings, monkeypatch):
    monkeypatch.setattr(derived_files, "LONGEST_SHORT_S", 1)
    unused, used = world.add_recording(), world.add_recording()
    picture = get(world, unused, "spectrogram").content
    for path in home.glob("derived/recordings/*/*"):
        make_old(path, 1)
    summary_of(used)
    settings.ORCHIVE_DERIVED_MB = 0
    new = world.add_recording()
    assert [DerivedFiles(each.sha256).summary.exists() for each in (unused, used, new)] == [False, True, True]
    shutil.rmtree(home / "derived" / "tiles")
    assert get(world, unused, "spectrogram").content == picture


def test_short_lossy_files_are_scanned_joined_and_typed_with_no_derived_files(world, work, home):
    for name, clip in cut_through_a_call()[1]:
        last = add_mp3(world, clip, name.replace(".wav", ".mp3"))
        work()
    assert Features.objects.count() == len(scene(1).calls)
    assert stored(home) == []
    from_memory = read_excerpt(last, 1, 1, 2).samples
    assert get(world, last, "spectrogram").status_code == 200
    assert DerivedFiles(last.sha256).working_copy.exists()
    assert (read_excerpt(last, 1, 1, 2).samples == from_memory).all()


def test_a_job_makes_a_long_working_copy_again_itself(world, work, home, monkeypatch):
    monkeypatch.setattr(derived_files, "LONGEST_SHORT_S", 1)
    monkeypatch.setattr(repairs, "MOST_SAMPLES_WHILE_WAITING", 1000)
    add_mp3(world, scene(1).clip)
    shutil.rmtree(home / "derived")
    work()
    assert (Scan.objects.get().stage, Features.objects.count()) == (Stage.DONE, len(scene(1).calls))
    assert not Job.objects.of("recordings.rebuild").exists()
    shutil.rmtree(home / "derived")
    assert "being prepared" in get(world, Recording.objects.get(), "audio").json()["detail"]
