import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from django.contrib.auth.models import AnonymousUser
from django.template import Context, Template
from django.urls import reverse
from django.utils import timezone

from analysis.clip import Clip
from analysis.detection import scanner
from analysis.detection.scanner import detect
from annotations.calls.models import Box, Opinion
from annotations.calls.saving.box_changes import draw
from annotations.calls.saving.dismissals import dismiss
from annotations.calls.saving.edits import Edit
from annotations.detection import models
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import renew_scans, resume_scans, scan_collection
from annotations.detection.scanning import scans, streams
from annotations.exchange.catalogs import import_catalog
from annotations.jobs.models import Job, Priority, Queue, State, Worker
from annotations.jobs.running import run_waiting
from annotations.matching.models import Features, Prediction
from annotations.matching.requests import request_predictions
from annotations.matching.web.serializers import with_states
from annotations.people.models import Level
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label
from tests.scoring.nuisances import moans
from tests.simulated import RATE, box_round, scene
from tests.world import run_pipeline, run_waiting_jobs


@pytest.fixture(scope="module")
def heard():
    return scene(1)


@pytest.fixture
def tape(world, work, heard):
    recording = world.add_recording(heard.clip)
    work()
    return recording


@pytest.fixture
def short_steps(monkeypatch):
    """Each step stores one block of four seconds."""
    monkeypatch.setattr(scans, "STORE_EVERY_S", 0)
    monkeypatch.setattr(scans, "SAMPLES_AT_ONCE", RATE)
    monkeypatch.setattr(scanner, "BLOCK_S", 4)


def proposals(recording):
    return list(with_states(recording.boxes.present(), AnonymousUser()).order_by("channel", "start_s"))


def assert_one_each(found, calls):
    assert len(found) == len(calls)
    for box, call in zip(found, calls, strict=True):
        assert box.start_s < (call.start_s + call.end_s) / 2 < box.end_s


def run_next_job():
    """Run the next job besides the pipeline's, with no pause."""
    run_pipeline()
    run_waiting_jobs(pk=Job.objects.in_turn().first().pk)


def test_every_channel_of_a_new_recording_is_scanned(world, work, heard):
    other = scene(2)
    soundfile.write(world.folder / "two.wav", np.column_stack([heard.clip.samples, other.clip.samples]), RATE)
    recording = ingest_file(world.folder / "two.wav", world.collection).recording
    work()
    for channel, truth in ((1, heard), (2, other)):
        assert_one_each(recording.calls.filter(score__gte=0.5).filter(channel=channel).order_by("start_s"), truth.calls)
    assert not recording.boxes.annotations().exists()


def test_other_sounds_are_kept_by_name_and_count_as_no_calls(world, work):
    recording = world.add_recording(moans(12, RATE))
    work()
    listed = world.client(Level.ANNOTATOR).get(f"/api/recordings/{recording.pk}/proposals/").json()["results"]
    assert {(each["label_name"], each["score"] < 0.5) for each in listed} == {("humpback", True)}
    assert (recording.calls.counted().count(), Scan.objects.get().calls) == (0, 0)
    dismiss(recording.boxes.first(), Edit(world.user(Level.ANNOTATOR)))
    assert Opinion.objects.get().label is None


def test_a_guess_at_another_sound_does_not_hide_an_orca_on_the_next_channel(world):
    soundfile.write(world.folder / "two.wav", np.zeros((40_000, 2)), 8000)
    recording = ingest_file(world.folder / "two.wav", world.collection).recording
    world.propose(recording, channel=1, score=0.1, label=Label.objects.get(name="humpback"))
    world.propose(recording, channel=2, score=0.9)
    assert recording.calls.without_twins().counted().of_orcas().get().channel == 2


@pytest.mark.parametrize(
    ("obsolete", "score", "renewed"), [(True, 0.3, True), (False, 0.51, True), (False, 0.3, False)]
)
def test_an_older_detectors_scan_is_renewed_unasked_where_presence_rests_on_it(
    world, tape, work, obsolete, score, renewed
):
    Scan.objects.update(detector="ridges 1" if obsolete else "ridges 2", obsolete=obsolete)
    tape.boxes.update(score=score)
    assert "1 by an older detector" in world.client(Level.EXPERT).get("/detection/").text
    renew_scans()
    assert Scan.objects.get().obsolete == obsolete
    work()
    assert (tape.boxes.filter(score=score).exists(), Scan.objects.get().obsolete) == (not renewed, False)
    assert scan_collection(world.collection, again=False) == (not renewed)


def test_proposals_get_their_types_even_when_the_catalog_comes_later(tape, work, heard, catalog_folder):
    assert {proposal.suggested_type for proposal in proposals(tape)} == {None}
    import_catalog(catalog_folder, "Calls")
    work()
    assert [each.suggested_type_name for each in proposals(tape)] == [call.type_name for call in heard.calls]
    assert Scan.objects.get().recording == tape, "catalog clips are not scanned"


def test_features_and_suggested_types_come_back_by_themselves_after_a_restore(tape, work, heard, catalog_folder):
    import_catalog(catalog_folder, "Calls")
    work()
    for model in (Features, Prediction):
        model.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    work()
    assert [each.suggested_type_name for each in proposals(tape)] == [call.type_name for call in heard.calls]
    assert Features.objects.filter(call__recording=tape, search_code__isnull=False).count() == len(heard.calls)


def test_after_a_restore_only_the_references_go_before_a_study(world, tape, work, heard):
    reference = world.change(world.draw(tape, label=world.label(), **box_round(heard.calls[0])), status="verified")
    work()
    for model in (Features, Prediction):
        model.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    run_pipeline()
    work(priority__lt=Priority.LONG)
    assert list(Features.objects.values_list("pk", flat=True)) == [reference.call_id]
    work()
    assert Features.objects.filter(search_code__isnull=False).count() == len(heard.calls)


def test_a_scan_in_many_steps_finds_each_call_once_and_shows_progress(world, work, short_steps, monkeypatch):
    long = scene(3, duration_s=30)
    recording = world.add_recording(long.clip)
    progress = []
    with monkeypatch.context() as patch:
        patch.setattr(Job, "report", lambda job, done: progress.append(Scan.objects.get().progress))
        run_next_job()
    assert len(set(progress)) > 3
    assert progress == sorted(progress)
    assert_one_each(proposals(recording), long.calls)

    before = [row.pk for row in proposals(recording)]
    scan_collection(world.collection, again=True)
    work()
    assert [row.pk for row in proposals(recording)] == before


def test_a_scan_whose_worker_died_carries_on_where_it_was(world, work, short_steps, monkeypatch):
    long = scene(3, duration_s=30)
    recording = world.add_recording(long.clip)
    with monkeypatch.context() as patch:
        patch.setattr(Job, "report", lambda job, done: sys.exit())
        with pytest.raises(SystemExit):
            run_next_job()
    assert 0 < len(proposals(recording)) < len(long.calls)
    Job.objects.release()
    work()
    assert_one_each(proposals(recording), long.calls)


@pytest.mark.parametrize("together", [1, 2])
def test_channels_are_scanned_together_and_a_death_at_every_step_cuts_no_call(
    world, work, short_steps, monkeypatch, together
):
    monkeypatch.setattr(models, "CHANNELS_AT_ONCE", together)
    scenes = [scene(seed, duration_s=24) for seed in (3, 4, 5)]
    soundfile.write(world.folder / "three.wav", np.column_stack([each.clip.samples for each in scenes]), RATE)
    recording = ingest_file(world.folder / "three.wav", world.collection).recording
    run_pipeline()
    job = Scan.objects.get().job
    with monkeypatch.context() as patch:
        patch.setattr(Job, "report", lambda job, done: sys.exit())
        while Scan.objects.get().channels:
            with suppress(SystemExit):
                scans.find_calls(Scan.objects.get(), job)
    for channel, truth in enumerate(scenes, 1):
        found = recording.boxes.present().filter(channel=channel, score__gte=0.5).order_by("start_s")
        assert_one_each(found, truth.calls)
        unbroken = [box.start_s for box in detect(truth.clip) if box.score >= 0.5]
        assert [box.start_s for box in found] == pytest.approx(unbroken, abs=0.1)


@pytest.mark.parametrize("stations", [["One"], ["One", "Two"]])
def test_twins_are_typed_once_and_described_again_only_for_another_station(
    world, work, heard, catalog_folder, stations
):
    import_catalog(catalog_folder, "Calls")
    soundfile.write(world.folder / "two.wav", np.column_stack([heard.clip.samples] * 2), RATE)
    recording = ingest_file(world.folder / "two.wav", world.collection, stations=stations).recording
    work()
    assert [each.suggested_type_name for each in proposals(recording)] == [call.type_name for call in heard.calls] * 2
    described = Features.objects.filter(call__recording=recording)
    assert described.count() == len(heard.calls) * len(stations)
    dismiss(recording.calls.without_twins().first().lead, Edit(None))
    work()
    assert not recording.calls.without_twins().proposed().filter(features=None).exists()


def test_the_backlog_shows_its_time_left_at_the_measured_pace_and_hides_private_recordings(world, tape):
    Job.objects.filter(task="detection.scan").update(result={"sound_s": 1, "spent_s": 100})
    Job.objects.filter(task="matching.predict").update(result={"sound_s": 1, "spent_s": 50})
    world.add_recording()
    world.add_recording(collection=Collection.objects.create(name="Navy", private=True))
    run_pipeline()
    assert "no bulk worker is running" in world.client(Level.EXPERT).get("/detection/").text
    for name in "abc":
        Worker.objects.create(name=name, queue=Queue.BULK, seen_at=timezone.now())
    Scan.objects.filter(stage=Stage.FINDING).update(done_s=3)
    assert "1 recording (4.0\xa0s) to scan or type; about 5 minutes left" in (
        world.client(Level.EXPERT).get("/detection/").text
    )
    assert "2 recordings (8.0\xa0s) to scan or type; about 5 minutes left" in (
        world.client(Level.ADMIN).get(reverse("status")).text
    )


def test_a_worker_leaves_a_recordings_backlog_to_the_one_that_has_it_in_hand(world):
    recording = world.add_recording()
    run_pipeline()
    Job.objects.filter(task="detection.scan").update(state=State.RUNNING, worker="elsewhere:1")
    request_predictions([recording.pk], Priority.LAST)
    run_waiting(Queue.BULK)
    assert [job.task for job in Job.objects.in_turn()] == ["matching.predict"]


def test_a_recording_that_comes_alone_goes_before_a_crowd_which_is_all_scanned_before_it_is_typed(world):
    for seed in range(4):
        world.add_recording(scene(seed, duration_s=6).clip)
    upload = world.add_recording(scene(9, duration_s=6).clip, Collection.objects.create(name="Uploads"))
    run_pipeline()
    while Scan.objects.get(recording=upload).stage != Stage.DONE:
        run_next_job()
    assert Scan.objects.filter(stage=Stage.FINDING, job__priority=Priority.BACKLOG).count() == 4
    while Scan.objects.filter(stage=Stage.FINDING).exists():
        run_next_job()
    assert Scan.objects.filter(stage=Stage.TYPING).count() == 4


def test_a_rescan_leaves_decisions_and_annotations_alone_and_withdraws_what_is_no_longer_found(world, tape, work):
    dismissed, accepted, kept, *_ = proposals(tape)
    annotator = world.user(Level.ANNOTATOR)
    dismiss(dismissed, Edit(annotator))
    draw(tape, {}, Edit(annotator), accepting=accepted)

    def rows():
        return [(box.uuid, box.start_s, box.score, box.state) for box in proposals(tape)]

    before = rows()
    Box.objects.filter(pk=kept.pk).update(start_s=kept.start_s + 0.3, score=0.1)
    world.propose(tape, start_s=0, end_s=0.2, score=0.7)

    world.client(Level.ADMIN).post(f"/detection/scan/{world.collection.pk}/", {"again": ""}, format="multipart")
    work()
    assert rows() == before
    assert tape.boxes.annotations().get().version == 1


@pytest.mark.parametrize("drawn_first", [True, False])
def test_a_call_that_a_person_has_boxed_is_not_proposed_until_the_box_goes(world, work, heard, drawn_first):
    recording = world.add_recording(heard.clip)
    if not drawn_first:
        work()
    annotation = world.draw(recording, **box_round(heard.calls[0]))
    work()
    assert_one_each(recording.calls.proposed().order_by("start_s"), heard.calls[1:])
    world.change(annotation, deleted=True)
    assert_one_each(recording.calls.proposed().order_by("start_s"), heard.calls)


def test_a_scan_waits_for_missing_audio_and_holds_up_no_other(world, work, heard):
    away, here = world.add_recording(heard.clip), world.add_recording()
    moved = away.file.rename(world.folder / "elsewhere")
    work()
    assert [Scan.objects.get(recording=each).stage for each in (away, here)] == [Stage.FAILED, Stage.DONE]
    assert f"The audio of {away.name} cannot be read" in world.client(Level.EXPERT).get("/detection/").text
    moved.rename(away.file)
    resume_scans()
    work()
    assert_one_each(proposals(away), heard.calls)


def test_a_recording_that_breaks_the_detector_fails_alone(world, work, monkeypatch):
    broken, sound = world.add_recording(Clip(np.zeros(500, np.float32), 4000)), world.add_recording()
    faulty = replace(scans.DETECTOR, scanner=lambda rate, from_s: scanner.Scanner(rate * (rate > 4000), from_s))
    for module in (scans, streams):
        monkeypatch.setattr(module, "DETECTOR", faulty)
    work(allow_failure=True)
    assert [Scan.objects.get(recording=each).stage for each in (broken, sound)] == [Stage.FAILED, Stage.DONE]


def test_activity_shows_where_the_calls_are_without_those_turned_down(world, tape, heard, django_assert_num_queries):
    def state():
        run_pipeline()
        return world.client().get(f"/api/recordings/{tape.pk}/scan/").json()

    first, before = heard.calls[0], state()
    part = int((first.start_s + first.end_s) / 2 / tape.duration_s * 120)
    assert (before["stage"], before["progress"], before["threshold"]) == ("done", 1, 0.5)
    assert (before["calls"], before["activity"][0], before["activity"][part]) == (len(heard.calls), 0, 255)
    dismiss(proposals(tape)[0], Edit(None))
    after = state()
    assert (after["calls"], after["activity"][part]) == (len(heard.calls) - 1, 0)
    assert after["changes"] > before["changes"]
    accepted = draw(tape, {}, Edit(None), accepting=proposals(tape)[1]).box
    assert state()["calls"] == after["calls"]
    world.change(accepted, label=Label.objects.get(name="voice-over"))
    assert state()["calls"] == after["calls"] - 1

    world.add_recording()
    run_pipeline()
    rows = Template("{% load activity %}{% for row in rows %}{% activity row %}{% endfor %}")
    with django_assert_num_queries(1):
        drawn = rows.render(Context({"rows": Recording.objects.select_related("scan")}))
    assert f"<title>{after['calls'] - 1} calls detected</title>" in drawn
    assert "Waiting to be scanned" in drawn


def test_the_site_proposes_what_the_detector_finds_in_memory(tape, heard):
    assert [row.start_s for row in proposals(tape)] == pytest.approx(
        [box.start_s for box in detect(heard.clip)], abs=0.03
    )
