"""Against a real store."""

import io
import logging
import math
import os
import socketserver
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from itertools import product
from select import select
from shutil import rmtree
from socket import create_connection

import numpy as np
import pytest
import soundfile
from celery import current_app
from django.urls import reverse

from analysis.audio.errors import UnreadableAudio
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import resume_scans
from annotations.jobs.models import Job, Queue, State
from annotations.jobs.running import is_remote_worker, run_waiting
from annotations.matching.models import Features
from annotations.matching.predictions import complete_catalogs
from annotations.people.models import Level
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.recordings.ingest import watched_folders
from annotations.recordings.media.sound import read_excerpt
from annotations.recordings.models import Recording
from annotations.recordings.storage import buckets
from annotations.recordings.tasks import look_at_watched_folders
from annotations.vocabulary.models import Catalog
from tests.recordings.test_deployments import deploy
from tests.running import program_called
from tests.simulated import RATE, scene
from tests.stores import KEY_ID, PUBLIC, SECRET_KEY, Store, store_environment

pytestmark = pytest.mark.slow


class Line(socketserver.ThreadingTCPServer):
    """The way to the store. It counts the bytes that come back, and goes dead after `cut_at` of them."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.store_port, self.fetched, self.cut_at = port, 0, math.inf

    def finish_request(self, site, address):
        with suppress(OSError), create_connection(("127.0.0.1", self.store_port)) as store:
            while data := (source := select([site, store], [], [])[0][0]).recv(65536):
                self.fetched += len(data) * (source is store)
                if self.fetched >= self.cut_at:
                    return
                (site if source is store else store).sendall(data)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    program_called("weed")
    with Store(tmp_path_factory.mktemp("store")).start() as store:
        yield store


@pytest.fixture(autouse=True)
def line(store, monkeypatch):
    with Line(store.port) as line:
        threading.Thread(target=line.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in (store_environment(line.server_address[1]) | {"AWS_MAX_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
        buckets.client.cache_clear()
        yield line
        line.shutdown()


def noise(seed=0, duration_s=1, rate=8000, form="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, np.random.default_rng(seed).normal(0, 0.1, duration_s * rate), rate, subtype, format=form)
    return file.getvalue()


def ingest(command, address):
    return command("ingest", address, "--json")[1]


def fetch(world, recording, kind, start_s=0, end_s=1):
    return world.client().get(f"/api/recordings/{recording}/{kind}/?start={start_s}&end={end_s}")


def test_every_page_of_a_listing_is_read_and_a_repeat_fetches_no_audio(store, line, command, home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: store.put(f"many/m{count:04}.txt", b""), range(1050)))
    for seed, key in enumerate(["a/20200101_120000.wav", "z/ü +%#?.wav", ".hidden/b.wav", "../many-more/c.wav"]):
        store.put(os.path.normpath(f"many/{key}"), noise(seed, 60))
    rows = ingest(command, "s3://tapes/many/")
    assert [(row["path"], row["status"], row["starts_at"]) for row in rows] == [
        ("s3://tapes/many/a/20200101_120000.wav", "added", "2020-01-01T12:00:00Z"),
        ("s3://tapes/many/z/ü +%#?.wav", "added", None),
    ]
    assert not list(home.glob("audio/**/*.wav"))
    rmtree(home / "derived")
    line.fetched = 0
    assert [row["status"] for row in ingest(command, "s3://tapes/many")] == ["known", "known"]
    assert line.fetched < len(noise(0, 60))


@pytest.mark.parametrize("form", ["WAV", "AIFF", "FLAC", "MP3"])
def test_an_object_sounds_like_its_file(store, world, command, form):
    store.put(f"forms/a.{form}", content := noise(1, 5, form=form))
    recording = Recording.objects.get(pk=ingest(command, f"s3://tapes/forms/a.{form}")[0]["id"])
    heard, expected = read_excerpt(recording, 1, 2, 3).samples, soundfile.read(io.BytesIO(content))[0][16000:24000]
    np.testing.assert_allclose(heard, expected, atol=1e-4)
    assert not recording.damage


@pytest.mark.django_db(transaction=True)
def test_everything_works_from_a_bucket_and_nothing_holds_the_key(store, world, command, work, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    store.put("whole/a.wav", noise(2, 6))
    recording = Recording.objects.get(pk=ingest(command, "s3://tapes/whole")[0]["id"])
    world.change(world.draw(recording, label=world.label()), status="verified")
    work()
    assert Scan.objects.get().stage == Stage.DONE
    admin = world.client(Level.ADMIN)
    replies = [fetch(world, recording.pk, "audio"), fetch(world, recording.pk, "spectrogram")]
    replies += [admin.get(url) for url in (recording.get_absolute_url(), reverse("status"))]
    assert [reply.status_code for reply in replies] == [200] * 4
    assert "In a store" in replies[-1].text
    assert command("verify", "--json")[1] == {"checked": 1, "problems": []}
    assert command("backup", tmp_path / "backup.zip")[0] == 0
    assert command("release", "First", tmp_path / "release.zip", "--licence", "CC0")[::2] == (0, [])
    assert command("export_annotations", tmp_path / "calls.csv")[0] == 0
    seen = [*(reply.content for reply in replies), caplog.text.encode(), (tmp_path / "calls.csv").read_bytes()]
    for name in ("backup.zip", "release.zip"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            seen += map(archive.read, archive.namelist())
    assert any(each.startswith(b"RIFF") or each.startswith(b"fLaC") for each in seen[4:])
    assert any(b"s3://tapes/whole" in each for each in seen[6:])
    assert not [each for each in seen if KEY_ID.encode() in each or SECRET_KEY.encode() in each]


@pytest.mark.parametrize(("rate", "subtype"), [(4000, "PCM_16"), (48000, "PCM_16"), (48000, "PCM_24")])
def test_an_unseen_window_fetches_at_most_twice_its_bytes(store, line, world, command, home, rate, subtype):
    store.put("long/a.wav", content := noise(3, 130, rate, subtype=subtype))
    pk = ingest(command, "s3://tapes/long")[0]["id"]
    rmtree(home / "derived/blocks")
    for start_s in (11, 57.3, 95):
        line.fetched = 0
        for kind in ("spectrogram", "audio"):
            assert fetch(world, pk, kind, start_s, start_s + 20).status_code == 200
        assert 0.5 < line.fetched / (len(content) / 6.5) <= 2
    line.fetched = 0
    assert fetch(world, pk, "audio", 95, 115).status_code == 200
    assert line.fetched < 10_000


def test_the_cache_keeps_to_its_cap(store, command, home, settings):
    settings.ORCHIVE_BUCKET_CACHE_MB = 5
    # Many small objects, since SeaweedFS is slow to answer for a little of a large one.
    for number in range(30):
        store.put(f"capped/{number}.wav", noise(number, 15))
    assert [row["status"] for row in ingest(command, "s3://tapes/capped")] == ["added"] * 30
    for number, start in product(range(30), range(0, 240_000, 2**14)):
        with buckets.BucketPath(f"s3://tapes/capped/{number}.wav").open_remote() as file:
            file.seek(start)
            file.read(1)
    assert 2e6 < sum(block.stat().st_size for block in home.glob("derived/blocks/*/*")) <= 5e6


def test_a_changed_object_is_never_played_under_the_old_boxes(store, world, command):
    store.put("changed/a.wav", noise(5))
    pk = ingest(command, "s3://tapes/changed")[0]["id"]
    box = world.draw(Recording.objects.get(), start_s=0.2, end_s=0.6)
    opened = Recording.objects.get().file.open_remote()
    store.put("changed/a.wav", noise(6))
    with pytest.raises(UnreadableAudio, match="changed in the store"):
        buckets.BucketPath("s3://tapes/changed/a.wav").fetch(opened._version, 0, 10)
    assert "has changed" in fetch(world, pk, "audio").text
    assert command("verify", "--json")[1]["problems"][0]["problem"] == "changed"
    assert f"overwritten the file of recording {pk}" in ingest(command, "s3://tapes/changed")[0]["reason"]
    store.owner.delete_object(Bucket="tapes", Key="changed/a.wav")
    assert command("verify", "--json")[1]["problems"][0]["problem"] == "missing"
    store.put("changed/a.wav", noise(5))
    assert fetch(world, pk, "audio").status_code == 200
    assert Recording.objects.get(pk=pk).boxes.get() == box


def test_a_folder_moves_into_a_bucket_and_an_outage_is_named_as_the_cause(store, line, world, command):
    recording = world.recording
    store.put(f"moved/{recording.path}", recording.file.read_bytes())
    line.cut_at = 0
    assert "the store does not answer" in command("move_storage", recording.storage.name, "s3://tapes/moved")[2][0]
    line.cut_at = math.inf
    assert command("move_storage", recording.storage.name, "s3://tapes/moved")[0] == 0
    rmtree(world.folder)
    assert fetch(world, recording.pk, "audio").status_code == 200


def test_a_refused_key_is_said_so_and_no_key_reads_only_what_is_public(store, world, command, monkeypatch):
    store.put("keyed/a.wav", noise(7))
    store.put("a.wav", noise(8), PUBLIC)
    pk = ingest(command, "s3://tapes/keyed")[0]["id"]
    assert "no such bucket" in ingest(command, "s3://absent")[0]["reason"]
    assert "no audio" in ingest(command, "s3://tapes/absent")[0]["reason"]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    buckets.client.cache_clear()
    assert "refused access" in ingest(command, "s3://tapes/keyed")[0]["reason"]
    assert "refused access" in fetch(world, pk, "audio").text
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    buckets.client.cache_clear()
    assert "refused access" in ingest(command, "s3://tapes/keyed")[0]["reason"]
    assert ingest(command, f"s3://{PUBLIC}")[0]["status"] == "added"
    code, _, errors = command("ingest", f"s3://{KEY_ID}:{SECRET_KEY}@tapes")
    assert (code, "s3://bucket/prefix" in errors[0], SECRET_KEY in errors[0]) == (1, True, False)
    monkeypatch.setitem(sys.modules, "botocore", None)
    assert "needs boto3" in ingest(command, "s3://tapes/keyed")[0]["reason"]


@pytest.mark.parametrize("form", ["WAV", "FLAC", "MP3"])
def test_an_outage_in_the_middle_of_a_file_is_not_taken_for_damage(store, line, command, settings, form):
    settings.ORCHIVE_BUCKET_CACHE_MB = 0
    store.put(f"cut/a.{form}", content := noise(9, 200, form=form))
    line.cut_at = 1.6 * len(content)
    assert "the store does not answer" in ingest(command, f"s3://tapes/cut/a.{form}")[0]["reason"]
    assert not Recording.objects.exists()
    line.cut_at = math.inf
    (row,) = ingest(command, f"s3://tapes/cut/a.{form}")
    assert (row["status"], row["damaged"], round(row["duration_s"])) == ("added", False, 200)


def test_pages_and_scans_outlast_an_outage(store, line, world, command, work):
    store.put("away/a.wav", noise(10, 5))
    pk = ingest(command, "s3://tapes/away")[0]["id"]
    line.cut_at = 0
    work(allow_failure=True)
    assert "the store does not answer" in Scan.objects.get().error
    reply = fetch(world, pk, "audio")
    assert (reply.status_code, "annotations are safe" in reply.text) == (503, True)
    for url in (reverse("annotator", args=[pk]), reverse("recording-settings", args=[pk]), reverse("status")):
        assert world.client(Level.ADMIN).get(url).status_code == 200
    assert "does not answer" in command("verify", "--json")[1]["problems"][0]["problem"]
    line.cut_at = math.inf
    resume_scans()
    work()
    assert Scan.objects.get().stage == Stage.DONE


def test_an_admin_alone_has_a_prefix_watched_and_it_outlasts_an_outage(store, line, world, work, monkeypatch):
    def look():
        look_at_watched_folders()
        work()
        return sorted(deployment.channels.values_list("recording__name", flat=True))

    store.put("buoy/20200101_120000.wav", noise(11))
    store.put("buoy/bad.wav", b"no sound")
    assert "no such bucket" in deploy(world, "North", folder="s3://absent")["folder"][0]
    deployment = deploy(world, "North", folder="s3://tapes/buoy/", watched=True)
    assert look() == ["20200101_120000.wav"]
    assert not watched_folders.has_changes(deployment)
    assert "Only an admin" in deploy(world, "South", Level.EXPERT, folder="s3://tapes/buoy/july")["folder"][0]
    assert "s3://" not in world.client().get(deployment.get_absolute_url()).text
    monkeypatch.setattr(watched_folders, "PREFIX_LISTED_EVERY", timedelta(0))
    store.put("buoy/july/b.wav", noise(12))
    line.cut_at = 0
    assert len(look()) == 1
    page = world.client(Level.ADMIN).get(deployment.get_absolute_url()).text
    assert ("store does not answer" in page, "bad.wav" in page) == (True, True)
    line.cut_at = math.inf
    store.put("buoy/bad.wav", noise(13))
    assert look() == ["20200101_120000.wav", "b.wav", "bad.wav"]
    assert not deployment.watched_paths.exclude(reason="").exists()


def test_a_worker_with_its_own_home_takes_only_what_needs_no_file_of_the_sites(store, world, command, catalog_folder):
    def taken():
        before = set(Job.objects.filter(state=State.DONE))
        is_remote_worker.set()
        try:
            run_waiting(Queue.BULK)
        finally:
            is_remote_worker.clear()
        return sorted(job.task for job in set(Job.objects.done().exclude(task=UPDATE_DERIVED)) - before)

    current_app.loader.import_default_modules()
    soundfile.write(calling := io.BytesIO(), scene(1, duration_s=6).clip.samples, RATE, format="WAV")
    store.put("shared/a.wav", calling.getvalue())
    local = world.recording
    deploy(world, "North", folder="s3://tapes/shared/", watched=True)
    command("import_catalog", catalog_folder, "--name", "Simulated")
    Features.objects.all().delete()
    look_at_watched_folders()
    assert taken() == ["detection.scan", "recordings.watch"]
    assert Scan.objects.get(recording=local).stage == Stage.FINDING
    complete_catalogs(Catalog.objects.all())
    assert taken() == ["matching.predict"]
    assert Scan.objects.get(recording__name="a.wav").stage == Stage.DONE
