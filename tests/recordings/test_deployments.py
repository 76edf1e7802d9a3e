import io
from datetime import UTC, datetime, timedelta
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from django.apps import apps
from django.db import connection
from PIL import Image

from analysis.spectrogram.long_term import GAP, ROWS
from annotations.detection.models import Scan
from annotations.jobs.models import Job, Priority, stand_in
from annotations.pages.browsing import recordings as recordings_page
from annotations.people.models import Level
from annotations.pipeline.upkeep import every_2_seconds, hourly
from annotations.recordings.deployments import assignment
from annotations.recordings.deployments.timeline import TimeCoverage, TimelineFile, following, preceding
from annotations.recordings.ingest import watched_folders
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.media import long_term
from annotations.recordings.models import (
    Change,
    Collection,
    Deployment,
    LongTermColumns,
    LongTermDay,
    PendingChange,
    Recording,
    Station,
)
from annotations.recordings.storage.derived_files import DerivedFiles
from tests.recordings.audio_files import RATE, write_noise
from tests.world import run_pipeline

NOON = datetime(2020, 7, 1, 12, tzinfo=UTC)


def add(world, name, *stations, **options):
    path = write_noise(world.folder / name, list(name.encode()), **options)
    return ingest_file(path, world.collection, root=world.folder, stations=stations).recording


def post(world, url, level=Level.EXPERT, **data):
    return world.client(level).post(url, data, format="multipart", follow=True)


def deploy(world, station, level=Level.ADMIN, **data):
    reply = post(world, f"/collections/{world.collection.pk}/deployments/new/", level, station_name=station, **data)
    return reply.context.get("deployment") or reply.context["form"].errors


def fresh(recording):
    return Recording.objects.get(pk=recording.pk)


@pytest.mark.parametrize("at_once", [500, 1])
def test_rules_claim_old_and_new_files_and_the_rest_are_listed(world, work, monkeypatch, at_once):
    monkeypatch.setattr(assignment, "AT_ONCE", at_once)
    old, named = add(world, "north/a.wav"), add(world, "north/b.wav", "Elsewhere")
    world.collection.station_names = ["Stale"]
    world.collection.save()
    assert deploy(world, "North", folder=world.folder / "north") == deploy(
        world, "North", folder=world.folder / "north"
    )
    deploy(world, "South", name_pattern="S_*", ends_at="2021-01-01T00:00")
    work(task="recordings.apply_rules")
    names = ["S_20200701_120000.wav", "S_20210701_120000.wav", "north/S_1.wav", "northern/c.wav"]
    stations = [fresh(each).station_names[0] for each in (old, named, *(add(world, name) for name in names))]
    assert stations == ["North", "Elsewhere", "South", "", "", ""]
    rows = world.client(Level.EXPERT).get(f"/collections/{world.collection.pk}/unclaimed/").context["rows"]
    assert {each.name: len(claims) for each, claims in rows} == {names[1]: 0, "S_1.wav": 2, "c.wav": 0}


def test_a_stations_zone_serves_for_local_times_and_presence_is_told(world):
    local, zoned = add(world, "20200701_120000.wav", "North"), add(world, "20200701_120000Z.wav", "North")
    url = f"/deployments/{Deployment.objects.get().pk}/settings/"
    post(world, url, part="station", name="North", time_zone="America/Vancouver")
    later = add(world, "20200702_120000.wav", "North")
    assert [fresh(each).starts_at.hour for each in (local, zoned, later)] == [19, 12, 19]
    told = PendingChange.objects.filter(change=Change.CLOCK).values_list("recording", flat=True)
    assert sorted(told) == [local.pk, zoned.pk]
    post(world, url, part="station", name="North")
    assert fresh(local).starts_at == NOON


def test_drift_is_applied_once_holds_for_later_files_and_can_be_undone(world):
    middle = add(world, "20200701_120005.wav", "North")
    url = f"/deployments/{Deployment.objects.get().pk}/settings/"
    checks = {"first_check_at": "2020-06-30T12:00", "second_check_at": "2020-07-02T12:00"}
    for _ in range(2):
        post(world, url, part="drift", first_error_s=0, second_error_s=10, **checks)
        add(world, "20200701_120005.wav", "North")
    later = add(world, "20200703_120015.wav", "North")
    assert [fresh(middle).starts_at, fresh(later).starts_at] == [NOON, NOON + timedelta(days=2)]
    post(world, url, part="drift")
    assert fresh(middle).starts_at == NOON + timedelta(seconds=5)


def test_a_private_collections_position_is_neither_shown_nor_changed_through_a_public_one(world):
    navy, station = Collection.objects.create(name="Navy", private=True), Station.objects.create(name="Range")
    Station.objects.update(latitude=49.3125, longitude=-124.125, depth_m=417.5)
    Deployment.objects.create(collection=navy, station=station)
    url = deploy(world, "range", Level.EXPERT).get_absolute_url()
    for page in (url, f"{url}settings/"):
        shown = [world.client(level).get(page).text for level in (Level.EXPERT, Level.ADMIN)]
        assert [("49.3125" in text, "417.5" in text) for text in shown] == [(False, False), (True, True)]
    assert post(world, f"{url}settings/", part="station", name="Mine").status_code == 404


def test_only_an_admin_names_a_folder_that_is_new_or_holds_private_sound(world, tmp_path):
    add(world, "north/a.wav")
    (world.folder / "out").symlink_to(tmp_path)
    for folder in (tmp_path, world.folder / "..", world.folder / "out", tmp_path / "absent"):
        assert "Only an admin" in deploy(world, "North", Level.EXPERT, folder=folder)["folder"][0]
    assert deploy(world, "North", Level.EXPERT, folder=world.folder / "north").has_rule
    ingest_file(write_noise(world.folder / "navy/a.wav"), Collection.objects.create(name="Navy", private=True))
    assert "folder" in deploy(world, "South", Level.EXPERT, folder=world.folder / "navy")


def test_a_watched_file_is_added_once_it_stops_growing_and_a_bad_one_is_shown(world, work, monkeypatch):
    def look():
        every_2_seconds()
        due = Job.objects.unfinished().filter(task="recordings.watch").exists()
        work(task="recordings.watch")
        return due

    deployment = deploy(world, "North", folder=world.folder, watched=True)
    assert [look(), look()] == [True, False]
    write_noise(world.folder / "july/a.wav")
    (world.folder / "bad.wav").write_text("no sound")
    assert [look(), look()] == [True, False]
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    write_noise(world.folder / "july/a.wav", duration_s=2)
    assert look()
    assert not Recording.objects.exists()
    assert [look(), look()] == [True, False]
    assert [(each.duration_s, each.station_names) for each in Recording.objects.all()] == [(2, ["North"])]
    assert "bad.wav" in world.client(Level.EXPERT).get(deployment.get_absolute_url()).text
    assert str(world.folder) not in world.client().get(deployment.get_absolute_url()).text
    hourly()
    assert [look(), look()] == [True, False]
    write_noise(world.folder / "bad.wav", 1)
    assert [look(), look(), look(), Recording.objects.count()] == [True, True, False, 2]


@pytest.mark.parametrize(("count", "priority"), [(1, Priority.NEW), (2, Priority.BACKLOG)])
def test_the_scan_of_a_watched_file_is_urgent_only_if_it_came_alone(world, monkeypatch, count, priority):
    for seed in range(count):
        write_noise(world.folder / f"{seed}.wav", seed)
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    watched_folders.add_new_files(deploy(world, "North", folder=world.folder, watched=True), stand_in())
    run_pipeline()
    assert [scan.job.priority for scan in Scan.objects.all()] == [priority] * count


def test_a_watched_file_that_kills_the_worker_is_tried_twice(world, monkeypatch):
    def die(*args, **options):
        raise KeyboardInterrupt

    deployment = deploy(world, "North", folder=write_noise(world.folder / "a.wav").parent, watched=True)
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    monkeypatch.setattr(DerivedFiles, "build", die)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            watched_folders.add_new_files(deployment, stand_in())
    assert not watched_folders.has_changes(deployment)
    assert "worker stopped" in world.client(Level.EXPERT).get(deployment.get_absolute_url()).text


@pytest.mark.parametrize("while_waiting", [200, 0])
def test_many_recordings_are_changed_at_once_and_twice_is_once(world, work, monkeypatch, while_waiting):
    monkeypatch.setattr(recordings_page, "MOST_EDITED_WHILE_WAITING", while_waiting)
    one, two, other = add(world, "a_20200701_120000.wav"), add(world, "a_2.wav", "Old"), add(world, "b.wav")
    target = Collection.objects.create(name="South")
    assert "Select a_2.wav" in world.client(Level.EXPERT).get("/recordings/?view=table").text
    unseen = add(world, "a_3.wav")
    for _ in range(2):
        changes = {"station": "North", "collection": target.pk, "time_zone": "Etc/GMT+8"}
        post(world, "/recordings/edit/?q=a_&view=table", all=other.pk, **changes)
        work(task="recordings.edit_many")
    assert [fresh(each).station_names[0] for each in (one, two, other, unseen)] == ["North", "North", "", ""]
    assert (fresh(one).starts_at.hour, two.stations.get().deployment.collection) == (20, target)


def test_a_change_of_many_neither_publishes_unasked_nor_reaches_what_is_hidden(world):
    recording, target = add(world, "a.wav"), Collection.objects.create(name="Open")
    Collection.objects.exclude(pk=target.pk).update(private=True)
    for level in (Level.EXPERT, Level.ADMIN):
        reply = post(world, "/recordings/edit/", level, ids=recording.pk, collection=target.pk)
        assert "Nothing was changed" in reply.text
    post(world, "/recordings/edit/", Level.ADMIN, ids=recording.pk, collection=target.pk, publish=True)
    assert fresh(recording).collection == target


def test_files_follow_each_other_and_a_moment_opens_its_sound_or_says_there_is_none(world):
    first, second, third = (add(world, f"20200701_1200{s}.wav", "North", duration_s=9.6) for s in ("00", "10", "40"))
    add(world, "b_20200701_120020.wav", "South")
    assert [following(first, 1), following(second, 1), preceding(second, 1)] == [second, None, first]
    assert preceding(third, 1) is None
    url = f"/stations/{first.stations.get().station_id}/moment/?at=2020-07-01T"
    assert (
        world.client().get(f"{url}13:00:12+01:00")["Location"]
        == f"/recordings/{second.pk}/?start=2.0&end=9.6&channel=1"
    )
    assert f"/recordings/{third.pk}/" in world.client().get(f"{url}12:00:30").text
    assert world.client().get(f"{url}noon").status_code == 400


def test_a_duty_cycle_is_told_from_gaps_and_overlaps():
    coverage = TimeCoverage.of(TimelineFile(1, 1, start, start + 60) for start in (0, 300, 600, 900, 950, 5000))
    assert (coverage.schedule, coverage.recorded_s) == ((60, 240), 350)
    assert (coverage.unplanned_gaps, coverage.overlaps) == ([(1010, 5000)], [(950, 960)])


def picture(world, deployment, hours):
    span = {"from": NOON.isoformat(), "to": (NOON + timedelta(hours=hours)).isoformat(), "width": 120}
    reply = world.client().get(f"/deployments/{deployment.pk}/spectrogram/", span)
    return np.asarray(Image.open(io.BytesIO(reply.content)))[:ROWS][::-1]


@pytest.mark.parametrize("hours", [2, 10, 240])
def test_the_long_term_spectrogram_shows_a_tone_at_its_time_and_pitch_and_gaps_as_gaps(world, work, hours):
    add(world, "20200701_120000.wav", "North", duration_s=4)
    sound = np.random.default_rng(0).normal(0, 0.1, 4 * RATE) + 0.3 * np.sin(
        np.arange(4 * RATE) * 2 * np.pi * 1015 / RATE
    )
    soundfile.write(path := world.folder / f"{NOON + timedelta(hours=hours / 2):%Y%m%d_%H%M%S}.wav", sound, RATE)
    tone, deployment = ingest_file(path, world.collection, stations=["North"]).recording, Deployment.objects.get()
    LongTermColumns.objects.all().delete()
    LongTermDay.objects.all().delete()
    Job.objects.all().delete()
    hourly()
    work(task=long_term.TASK)
    shown = picture(world, deployment, hours)
    assert np.flatnonzero((shown != GAP).any(axis=0)).tolist() == [0, 60]
    assert shown[:, 60].argmax() == 1015 * ROWS // 4000
    post(world, f"/recordings/{tone.pk}/delete/")
    run_pipeline()
    work(task=long_term.TASK)
    assert (picture(world, deployment, hours)[:, 60] == GAP).all()


def test_an_existing_sites_stations_get_deployments(world):
    recording = add(world, "a.wav", "North", "South", channels=2)
    Deployment.objects.all().delete()
    migration = import_module("annotations.recordings.migrations.0004_deployment_rules")
    migration.deploy_stations(apps, SimpleNamespace(connection=connection, execute=lambda sql: None))
    assert [str(link.deployment) for link in recording.stations.order_by("channel")] == ["North", "South"]
