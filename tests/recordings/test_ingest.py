import errno
import io
import json
import os
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.management import call_command

from annotations.core.errors import Unavailable
from annotations.people.models import Level
from annotations.recordings.ingest.erasing import erase_collection
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.media.sound import read_excerpt
from annotations.recordings.models import Change, Collection, PendingChange, Recording
from annotations.recordings.storage import fingerprints
from tests.recordings.audio_files import files_under, write_noise
from tests.world import SECRET


def ingest(*arguments, as_json=True):
    """The exit status, the output and the lines of complaint."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    try:
        call_command("ingest", *map(str, arguments), json=as_json, stdout=out, stderr=err)
    except SystemExit as stop:
        status = stop.code
    return status, json.loads(out.getvalue() or "null") if as_json else out.getvalue(), err.getvalue().splitlines()


def statuses(rows):
    return [(os.path.basename(row["path"]), row["status"]) for row in rows]  # noqa: PTH119


def test_a_folder_is_walked_by_content_and_its_sidecars_are_passed_over(world):
    folder = world.folder
    write_noise(folder / "2005" / "449A.WAV", 1, format="WAV")
    write_noise(folder / "2006" / "449A.WAV", 2, format="FLAC")
    write_noise(folder / "odd.dat", 3, format="MP3")
    write_noise(folder / ".Trashes" / "old.wav", 4)
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    for sidecar in ("labels.csv", ".DS_Store", "._449A.WAV", "broken.wav", "phone.m4a"):
        (folder / sidecar).write_text("not sound")
    (folder / "empty.log").touch()
    status, rows, complaints = ingest(folder)
    assert statuses(rows) == [
        ("449A.WAV", "added"),
        ("449A.WAV", "added"),
        ("broken.wav", "refused"),
        ("odd.dat", "added"),
        ("phone.m4a", "refused"),
    ]
    assert (status, len(complaints)) == (1, 2)
    passed_over = [os.path.basename(each["path"]) for row in rows for each in row["passed_over"]]  # noqa: PTH119
    assert passed_over == [".DS_Store", ".Trashes", "._449A.WAV", "empty.log", "labels.csv", "loop", "pipe"]
    assert "labels.csv" in ingest(folder, as_json=False)[1]
    tape = Recording.objects.get(pk=rows[0]["id"])
    assert (tape.year, tape.tape, tape.side, tape.path, rows[0]["duration_s"]) == (2005, "449", "A", "2005/449A.WAV", 1)


def test_refused_inputs_are_named_with_their_cause_and_leave_nothing_behind(world, home):
    (world.folder / "empty.wav").touch()
    (world.folder / "notes.txt").write_text("not sound")
    (world.folder / "hollow").mkdir()
    write_noise(world.folder / "header.wav", duration_s=0)
    causes = {"notes.txt": "not WAV", "empty.wav": "empty", "gone.wav": "no such", "hollow": "no audio files"}
    causes["header.wav"] = "holds no audio"
    status, rows, complaints = ingest(*(world.folder / name for name in causes))
    assert (status, statuses(rows)) == (1, [(name, "refused") for name in causes])
    for (name, cause), line in zip(causes.items(), complaints, strict=True):
        assert name in line
        assert cause in line
    assert not Collection.objects.exists()
    assert not files_under(home)


def test_a_name_that_is_not_unicode_is_refused_without_stopping_the_rest(world):
    write_noise(world.folder / "a.wav", 1).rename(world.folder / os.fsdecode(b"caf\xe9.wav"))
    write_noise(world.folder / "d.wav", 2)
    status, table, complaints = ingest(world.folder, as_json=False)
    assert status == 1
    assert "rename" in complaints[0]
    assert "1 added, 0 known, 1 refused" in table


def test_the_same_bytes_are_known_under_any_name_in_any_collection(world):
    first = write_noise(world.folder / "a.wav")
    copy = shutil.copy(first, world.folder / "b.wav")
    status, rows, _ = ingest(first, copy)
    assert (status, statuses(rows)) == (0, [("a.wav", "added"), ("b.wav", "known")])
    assert ingest(copy, "--collection", "Other")[1][0]["id"] == rows[0]["id"]
    assert Recording.objects.get().file == first


def test_a_catalogs_clips_are_a_scope_of_their_own(world):
    path = write_noise(world.folder / "a.wav")
    clips = Collection.objects.create(name="Clips", clips_of=world.catalog)
    outcomes = [ingest_file(path, where, keep_copy=True) for where in (clips, world.collection, clips)]
    assert [outcome.status for outcome in outcomes] == ["added", "added", "known"]


def test_private_audio_is_never_put_in_a_public_collection(world):
    ingest(write_noise(world.folder / "open.wav", 1), "--collection", "Strait")
    secret = write_noise(world.folder / "secret.wav", 2)
    status, _, complaints = ingest(secret, "--collection", "strait", "--private")
    assert (status, Recording.objects.count()) == (1, 1)
    assert "is public" in complaints[0]
    assert Recording.objects.get(pk=ingest(secret, "--private")[1][0]["id"]).collection.private
    assert ingest(secret)[1][0]["status"] == "known"
    assert world.client().get("/api/recordings/").json()["results"][-1]["name"] == "open.wav"


def test_an_outsider_cannot_learn_what_a_private_collection_holds(world):
    Collection.objects.filter(pk=world.recording.collection_id).update(private=True)
    mine = Collection.objects.create(name="Mine")
    outcome = ingest_file(world.recording.file, mine, keep_copy=True, name="a.wav", by=world.user(Level.EXPERT))
    assert (outcome.status, outcome.recording.collection) == ("added", mine)
    assert SECRET not in str(outcome.as_json())


@pytest.mark.parametrize("replaced", [False, True], ids=["gone", "replaced"])
def test_moved_audio_is_reported_plainly_and_relinked(world, tmp_path, replaced):
    recording = world.recording
    before = read_excerpt(recording, 1, 1, 2).samples
    moved = recording.file.rename(tmp_path / "moved.wav")
    if replaced:
        write_noise(recording.file)
    with pytest.raises(Unavailable, match="has changed" if replaced else "no such file") as failure:
        read_excerpt(recording, 1, 1, 2)
    assert str(tmp_path) not in str(failure.value)
    assert ingest(moved)[1][0]["status"] == "known"
    np.testing.assert_array_equal(read_excerpt(Recording.objects.get(), 1, 1, 2).samples, before)


@pytest.mark.parametrize("form", ["WAV", "W64", "AIFF", "FLAC"])
def test_a_cut_off_file_is_added_as_damaged_and_plays_to_its_end(world, form):
    path = write_noise(world.folder / "tape", duration_s=10, format=form)
    os.truncate(path, path.stat().st_size // 2)
    status, [row], _ = ingest(path)
    assert (status, row["status"]) == (0, "added")
    assert "cut off" in row["reason"]
    assert row["duration_s"] == pytest.approx(5, abs=0.52)
    assert read_excerpt(Recording.objects.get(), 1, 4, 99).duration_s == pytest.approx(row["duration_s"] - 4)


def test_a_full_disk_refuses_the_file_and_leaves_nothing(world, home, monkeypatch):
    def fill(source, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill)
    with pytest.raises(OSError, match="No space"):
        ingest_file(write_noise(world.folder / "a.wav"), world.collection, keep_copy=True)
    assert not files_under(home)
    assert not Recording.objects.exists()


def test_the_pipeline_is_told_of_a_new_recording_once(world):
    ingest(*[write_noise(world.folder / "a.wav")] * 2)
    assert list(PendingChange.objects.values_list("change", "recording__name")) == [(Change.NEW, "a.wav")]


def test_erasing_a_collection_removes_the_sites_files_and_no_others(world, home, django_capture_on_commit_callbacks):
    in_place = world.recording.file
    kept = ingest_file(write_noise(world.folder / "a.mp3"), world.collection, keep_copy=True).recording
    assert world.client().get(f"/api/recordings/{kept.pk}/spectrogram/").status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        erase_collection(world.collection)
    assert not files_under(home)
    assert not Collection.objects.exists()
    assert in_place.exists()


def test_real_recorders_files_get_their_lengths_and_start_times(world, shared_data):
    assert ingest(shared_data / "odd-audio")[0] == 0
    found = {recording.name: recording for recording in Recording.objects.all()}
    assert found["audiomoth.wav"].starts_at == datetime(2020, 4, 4, 10, 25, tzinfo=UTC)
    assert found["STClip.180320152506.wav"].starts_at == datetime(2018, 3, 20, 15, 25, 6, tzinfo=UTC)
    assert found["20181202_25sec.wav"].duration_s == pytest.approx(25.1, abs=0.1)
    assert (found["whale_.aiff"].rate, found["steno.wav"].rate) == (2000, 500_000)


@pytest.mark.parametrize("subtype", ["PCM_24", "FLOAT", "IMA_ADPCM"])
def test_wave64_is_read_whole_even_if_its_header_was_never_finished(world, subtype):
    path = write_noise(world.folder / "a.w64", duration_s=3, subtype=subtype)
    whole = path.read_bytes()
    size_at = whole.index(b"data") + 16
    (world.folder / "b.w64").write_bytes(whole[:size_at] + bytes(8) + whole[size_at + 8 :])
    rows = ingest(world.folder)[1]
    assert [(row["duration_s"], row["damaged"]) for row in rows] == [
        (pytest.approx(3, abs=0.1), d) for d in (False, True)
    ]


def test_a_repeat_reads_only_the_files_that_changed(world, monkeypatch):
    paths = [write_noise(world.folder / f"{name}.wav", seed) for name, seed in (("a", 1), ("b", 2), ("copy", 1))]
    ingest(world.folder)
    os.utime(paths[1], (0, 0))
    read, open_file = [], fingerprints.open_file
    monkeypatch.setattr(fingerprints, "open_file", lambda path: read.append(path) or open_file(path))
    for _ in range(2):
        assert [row["status"] for row in ingest(world.folder)[1]] == ["known"] * 3
    assert read == [paths[1]]


@pytest.mark.parametrize("large", [False, True])
def test_an_overwritten_file_is_never_played_under_the_old_boxes(world, home, work, monkeypatch, large):
    old, public = world.annotation.recording, world.client()
    work()
    original, sound = old.file.read_bytes(), f"/api/recordings/{old.pk}/audio/"
    write_noise(old.file, 99, duration_s=4)
    if large:
        os.utime(old.file, (0, old.added_at.timestamp() + 1))
        monkeypatch.setattr("annotations.recordings.models.recordings.MOST_BYTES_HASHED_WHILE_WAITING", 1000)
        assert "being prepared" in public.get(sound).json()["detail"]
        work()
    assert "has changed" in public.get(sound).json()["detail"]
    assert "has been overwritten" in public.get(old.get_absolute_url()).text
    [row] = ingest(old.file)[1]
    assert (row["status"], row["id"] != old.pk) == ("added", True)
    assert f"overwritten the file of recording {old.pk}" in row["reason"]
    (world.folder / "found.wav").write_bytes(original)
    ingest(world.folder / "found.wav")
    assert public.get(sound).status_code == 200


def test_a_file_whose_header_was_edited_stays_the_same_recording(world):
    recording = world.recording
    with recording.file.open("ab") as file:
        file.write(b"LIST\4\0\0\0INFO")
    [row] = ingest(recording.file)[1]
    assert (row["status"], row["id"]) == ("known", recording.pk)
    assert world.client().get(f"/api/recordings/{recording.pk}/audio/").status_code == 200


def test_stations_are_named_for_all_channels_or_for_each(world):
    path = write_noise(world.folder / "a.wav", channels=2)
    ingest(path, "--station", "Lime Kiln")
    assert Recording.objects.get().station_names == ["Lime Kiln", "Lime Kiln"]
    ingest(path, "--station", "North", "--station", "South")
    assert Recording.objects.get().station_names == ["North", "South"]
