"""Audio that goes missing, folders that move, and disks that fill."""

import errno
import shutil

import pytest
from django.db import connection

from annotations.calls.models import Box
from annotations.jobs.models import Job, State
from annotations.people.models import Level
from annotations.recordings.models import Recording
from tests.simulated import TYPES, write_call


def test_verify_names_missing_and_changed_audio(world, command):
    _, missing, changed = (world.add_recording() for _ in range(3))
    missing.file.unlink()
    changed.file.write_bytes(changed.file.read_bytes()[:-2] + b"!!")
    code, result, errors = command("verify", "--json")
    assert (code, result["checked"], len(errors)) == (1, 3, 2)
    assert [(each["id"], each["problem"]) for each in result["problems"]] == [
        (missing.pk, "missing"),
        (changed.pk, "changed"),
    ]


def test_an_unmounted_folder_is_explained_and_a_moved_one_is_one_setting(world, command, work, tmp_path):
    call, admin = world.annotation, world.client(Level.ADMIN)
    moved = world.folder.rename(tmp_path / "moved")
    away = admin.get(call.sound_url)
    assert (away.status_code, "annotations are safe" in away.text) == (503, True)
    admin.post(f"/api/annotations/{call.uuid}/analysis/")
    work(allow_failure=True)
    assert "cannot be reached" in admin.get("/status/").text
    assert "matching.analyse" in admin.get("/status/").text

    assert command("move_storage", "audio", tmp_path)[0] == 1
    assert command("move_storage", "audio", moved)[0] == 0
    admin.post("/status/jobs/retry/")
    work()
    assert admin.get(call.sound_url).status_code == 200
    assert not Job.objects.filter(state=State.FAILED).exists()


@pytest.mark.django_db(transaction=True)
def test_a_full_database_disk_is_explained_and_damages_nothing(world):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite can be given a size limit")
    client, box = world.client(Level.ANNOTATOR), {"recording": world.recording.pk, "start_s": 1, "end_s": 2}
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA max_page_count = 1")
        replies = [client.post("/api/annotations/", {**box, "note": "x" * 5000})]
        while replies[-1].status_code == 201:
            replies.append(client.post("/api/annotations/", {**box, "note": "x" * 5000}))
        cursor.execute("PRAGMA max_page_count = 1000000000")
        assert cursor.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert (replies[-1].status_code, "disk is full" in replies[-1].text) == (503, True)
    assert Box.objects.annotations().count() == len(replies) - 1
    assert client.post("/api/annotations/", box).status_code == 201


def test_a_full_audio_disk_is_explained_and_leaves_nothing_behind(world, home, work, monkeypatch, tmp_path):
    def fill_disk(source, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    expert = world.client(Level.EXPERT)
    with write_call(tmp_path / "call.wav", TYPES[0], 1).open("rb") as file:
        job = expert.post("/api/uploads/", {"collection": world.collection.pk, "file": file}, format="multipart")
    monkeypatch.setattr(shutil, "copyfile", fill_disk)
    work(allow_failure=True)
    assert "disk is full" in expert.get(f"/api/jobs/{job.json()['job']}/").json()["error"]
    assert (Recording.objects.count(), [path for path in (home / "audio").rglob("*") if path.is_file()]) == (0, [])
    monkeypatch.undo()
    Job.objects.retry()
    work()
    assert Recording.objects.count() == 1
