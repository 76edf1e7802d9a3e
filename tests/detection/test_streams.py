"""Short files are scanned and typed many to a job, and a long file's calls are found as it is added."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from django.db.models import F
from django.utils import timezone

from analysis.clip import Clip
from analysis.detection.scanner import detect
from annotations.calls.models import Box
from annotations.detection import tasks
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import SCAN, scan_collection
from annotations.detection.scanning import scans, seams, streams
from annotations.jobs.models import MOST_ATTEMPTS, Job, Priority
from annotations.matching.models import Features
from annotations.presence.models import Encounter
from annotations.recordings.changes import FEW_RECORDINGS
from annotations.recordings.deployments.timeline import following
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import SegmentEdit, cut
from annotations.recordings.storage import derived_files
from annotations.recordings.storage.derived_files import DerivedFiles
from tests.detection.test_scanning import assert_one_each
from tests.recordings.test_ingest import ingest
from tests.simulated import RATE, cut_through_a_call, scene
from tests.world import run_pipeline

START = datetime(2025, 6, 18, 23, tzinfo=UTC)


def add_files(world, clips, starts_s, start=START):
    """Add them with one command, at one station."""
    names = [f"{start + timedelta(seconds=each):%Y%m%dT%H%M%SZ}.wav" for each in starts_s]
    for clip, name in zip(clips, names, strict=True):
        soundfile.write(world.folder / name, clip.samples, clip.rate)
    assert ingest(world.folder, "--station", "Buoy")[0] == 0
    return [Recording.objects.get(name=name) for name in names]


def sea(count, duration_s=2):
    return [Clip(np.random.default_rng(seed).normal(0, 0.05, duration_s * 8000), 8000) for seed in range(count)]


def boxes():
    found = Box.objects.present().order_by("recording", "channel", "start_s")
    return list(found.values_list("pk", "recording", "channel", "start_s", "end_s", "low_hz", "high_hz", "score"))


@pytest.mark.parametrize("every_s", [2, 60], ids=["adjoining", "a duty cycle"])
def test_a_short_file_is_added_scanned_and_counted_in_twenty_queries(
    world, work, home, django_assert_max_num_queries, every_s
):
    count = 40
    with django_assert_max_num_queries(20 * count):
        add_files(world, sea(count), range(0, count * every_s, every_s))
        work()
    assert list(Scan.objects.values_list("stage", flat=True)) == [Stage.DONE] * count
    assert Job.objects.of(SCAN).count() == 1
    assert not list(home.glob("derived/recordings/*/*"))


def test_a_call_across_two_files_of_a_stream_is_one_proposal_and_their_seam_is_heard_once(world, work, monkeypatch):
    call, halves = cut_through_a_call()
    monkeypatch.setattr(seams, "_join_at_seam", lambda *_: pytest.fail("It listened again."))
    first, second = add_files(world, [clip for _, clip in halves], [0, round(halves[0][1].duration_s)])
    work()
    across = Box.objects.present().get(recording=first, end_s__gt=first.duration_s)
    assert (across.start_s, across.end_s) == pytest.approx((call.start_s, call.end_s), abs=0.2)
    assert not Box.objects.present().filter(recording=second, start_s__lt=0.5).exists()
    assert Encounter.objects.get().calls == len(before := boxes()) == len(scene(1).calls)
    scan_collection(first.collection, again=True)
    work()
    assert boxes() == before


@pytest.mark.parametrize("upset", ["a turn ends", "the worker dies"])
def test_a_stream_that_is_broken_off_cuts_no_call_and_doubles_none(world, work, monkeypatch, upset):
    call, halves = cut_through_a_call()
    first, _ = add_files(world, [clip for _, clip in halves], [0, round(halves[0][1].duration_s)])
    if upset == "a turn ends":
        monkeypatch.setattr(streams, "LONGEST_TURN_S", -1)
    else:
        with patch.object(streams, "finish_finding", side_effect=SystemExit), pytest.raises(SystemExit):
            work()
        Job.objects.running().release()
    work()
    across = Box.objects.present().get(recording=first, end_s__gt=first.duration_s)
    assert (across.start_s, across.end_s) == pytest.approx((call.start_s, call.end_s), abs=0.2)
    assert len(boxes()) == len(scene(1).calls)


def test_no_call_is_joined_across_the_pause_of_a_duty_cycle(world, work):
    clips = [clip for _, clip in cut_through_a_call()[1]]
    files = add_files(world, clips, [0, 60])
    work()
    for file, clip in zip(files, clips, strict=True):
        assert_one_each(file.boxes.present().order_by("start_s"), detect(clip))
        assert not file.boxes.filter(end_s__gt=file.duration_s).exists()


@pytest.mark.parametrize("side", [0, 1], ids=["before the seam", "after the seam"])
def test_a_stream_joins_no_call_across_a_cut(world, work, side):
    call, halves = cut_through_a_call()
    first, second = add_files(world, [clip for _, clip in halves], [0, round(halves[0][1].duration_s)])
    from_seam_s = (call.end_s - call.start_s) / 4
    cut_s = first.duration_s + (from_seam_s if side else -from_seam_s)
    cut((first, second)[side], cut_s - side * first.duration_s, SegmentEdit(None), keep_clock=True)
    work()
    assert Job.objects.of(SCAN).count() == 1
    from_first = Box.objects.present().filter(recording=first)
    assert not from_first.filter(start_s__lt=cut_s - 0.01, end_s__gt=cut_s + 0.01).exists()
    assert from_first.filter(start_s__lt=cut_s, end_s__gt=call.start_s).exists()
    assert from_first.filter(end_s__gt=first.duration_s).count() == 1


def test_both_parts_of_a_call_are_kept_where_another_file_follows_than_the_streams_next(world, work):
    (name, head), (next_name, tail) = cut_through_a_call()[1]
    rival = world.add_recording(Clip(sea(1)[0].samples, RATE), name=f"rival_{next_name}")
    work()
    first, second = world.add_recording(head, name=name), world.add_recording(tail, name=next_name)
    work()
    assert following(first, 1) == rival
    assert second.boxes.present().filter(start_s=0).exists()
    assert len(boxes()) == len(scene(1).calls) + 1


def test_each_channel_of_a_stream_keeps_its_own_calls(world, work):
    call, halves = cut_through_a_call()
    hiss = [np.random.default_rng(0).normal(0, 0.01, len(clip.samples)) for _, clip in halves]
    for (name, clip), other in zip(halves, hiss, strict=True):
        soundfile.write(world.folder / name, np.column_stack([other, clip.samples]), RATE)
    ingest(world.folder, "--station", "Buoy")
    work()
    assert [channel for _, _, channel, *_ in boxes()] == [2] * len(scene(1).calls)
    assert Box.objects.present().filter(end_s__gt=F("recording__duration_s")).get().end_s == pytest.approx(
        call.end_s, abs=0.2
    )


def test_a_file_that_grows_while_its_stream_is_heard_is_scanned_to_its_new_end(world, work, monkeypatch):
    heard, store = scene(1), streams._store
    _, last = add_files(world, [Clip(heard.clip.samples[: RATE // 2], RATE), heard.clip.between(0, 5)], [0, 60])

    def grow_first(*arguments):
        monkeypatch.setattr(streams, "_store", store)
        soundfile.write(last.file, heard.clip.samples, RATE)
        assert "now has all its sound" in ingest(last.file)[1][0]["reason"]
        store(*arguments)

    monkeypatch.setattr(streams, "_store", grow_first)
    work()
    assert_one_each(last.boxes.present().order_by("start_s"), heard.calls)


def test_a_file_of_a_stream_that_is_gone_or_deleted_holds_up_no_other(world, work):
    files = add_files(world, sea(5), range(0, 10, 2))
    run_pipeline()
    files[1].file.unlink()
    world.set_deleted(files[3])
    work()
    stages = Scan.objects.order_by("recording").values_list("stage", flat=True)
    assert list(stages.all()) == [Stage.DONE, Stage.FAILED, Stage.DONE, Stage.FINDING, Stage.DONE]
    world.set_deleted(files[3], False)
    work()
    assert stages[3] == Stage.DONE


def test_a_job_that_has_twice_killed_its_worker_gives_each_file_a_job_of_its_own(world, work):
    add_files(world, sea(3), range(0, 6, 2))
    run_pipeline()
    Job.objects.of(SCAN).update(attempts=MOST_ATTEMPTS - 1)
    work()
    assert Scan.objects.filter(stage=Stage.DONE).values("job").distinct().count() == 3


def test_a_recording_that_breaks_typing_leaves_the_others_of_its_job_typed(world, work, monkeypatch):
    broken, sound = add_files(world, [scene(seed, duration_s=5).clip for seed in (1, 2)], [0, 60])
    predict = tasks.predict_recordings
    monkeypatch.setattr(
        tasks, "predict_recordings", lambda at, ids, *rest: predict(at, ids, *rest) if broken.pk not in ids else 1 / 0
    )
    work(allow_failure=True)
    assert Scan.objects.get(stage=Stage.DONE).recording == sound
    assert Features.objects.filter(call__recording=sound).exists()


@pytest.mark.parametrize(("age", "priority"), [(1, Priority.NEW), (60, Priority.BACKLOG), (-600, Priority.BACKLOG)])
def test_only_the_sound_of_the_last_minutes_goes_before_the_backlog(world, age, priority):
    add_files(world, sea(2), [0, 2], timezone.now() - timedelta(minutes=age))
    run_pipeline()
    assert Job.objects.of(SCAN).get().priority == priority


def test_a_crowd_of_new_files_is_counted_after_live_sound(world):
    add_files(world, sea(FEW_RECORDINGS + 1, 1), range(FEW_RECORDINGS + 1))
    assert min(Job.objects.values_list("priority", flat=True)) > Priority.NEW


@pytest.mark.parametrize("at_once", [500, 2])
def test_the_calls_found_as_a_long_file_is_added_are_those_of_a_scan(world, work, monkeypatch, at_once):
    monkeypatch.setattr(derived_files, "LONGEST_SHORT_S", 1)
    monkeypatch.setattr(scans, "CALLS_AT_ONCE", at_once)
    heard = [scene(seed) for seed in (1, 2)]
    soundfile.write(world.folder / "tape.flac", np.column_stack([each.clip.samples for each in heard]), RATE)
    ingest(world.folder)
    with monkeypatch.context() as deaf:
        deaf.setattr(scans, "read_channels", lambda *_: pytest.fail("It read the file again."))
        work()
    tape, at_ingest = Recording.objects.get(), boxes()
    assert len(at_ingest) == sum(len(each.calls) for each in heard)
    assert not DerivedFiles(tape.sha256).calls.exists()
    Box.objects.update(deleted=True)
    scan_collection(tape.collection, again=True)
    work()
    assert np.array(boxes())[:, 1:] == pytest.approx(np.array(at_ingest)[:, 1:], abs=1e-3)
