import io
import shutil
import zipfile
from datetime import timedelta
from importlib import import_module

import numpy as np
import pytest
import soundfile
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotations.calls.models import Box
from annotations.exchange import sample, tasks, uploads
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.models import Batch, Release, Sample
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog, Pod


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return SimpleUploadedFile("calls.zip", data.getvalue())


def upload(world, *files):
    return world.client(Level.EXPERT).post("/api/catalogs/", {"name": "Sent", "files": files}, format="multipart")


def test_a_repeat_adds_nothing_and_the_site_keeps_its_own_copies(world, command, catalog_folder, tmp_path):
    folder = shutil.copytree(catalog_folder, tmp_path / "calls")
    for _ in range(2):
        code, result, _ = command("import_catalog", folder, "--json")
        assert (code, result["types"], result["exemplars"], result["problems"]) == (0, 4, 8, [])
    shutil.rmtree(folder)
    exemplar = world.client().get("/api/exemplars/").json()[0]
    assert [world.client().get(exemplar[part]).status_code for part in ("picture", "sound")] == [200, 200]
    assert world.client().get("/api/annotations/").json()["results"] == [], "clips are no part of the archive"


def test_bad_clips_are_named_and_do_not_stop_the_rest(command, catalog_folder, tmp_path):
    folder = shutil.copytree(catalog_folder, tmp_path / "calls")
    (folder / "T1-empty.wav").touch()
    shutil.copy(min(folder.iterdir()), folder / "T2-twin.wav")
    code, result, errors = command("import_catalog", folder, "--json")
    assert (code, result["types"], result["exemplars"]) == (1, 4, 8)
    assert [error.split(":")[0] for error in errors] == ["T1-empty.wav", "T2-twin.wav"]


def test_a_folder_with_nothing_usable_leaves_nothing_behind(command, tmp_path):
    (tmp_path / "calls").mkdir()
    (tmp_path / "calls" / "N1.wav").write_text("not sound")
    code, _, errors = command("import_catalog", tmp_path / "calls")
    assert (code, len(errors), Catalog.objects.count(), Collection.objects.count()) == (1, 1, 0, 0)


def test_the_real_catalog_is_read_whole(command, shared_data):
    code, result, _ = command("import_catalog", shared_data / "catalog", "--json")
    assert (code, result["types"], result["exemplars"]) == (0, 26, 128)


@pytest.mark.parametrize("as_zip", [False, True])
def test_an_expert_uploads_a_catalog(world, work, home, catalog_folder, as_zip):
    clips = {path.name: path.read_bytes() for path in catalog_folder.iterdir()}
    files = [zipped(clips)] if as_zip else [SimpleUploadedFile(*clip) for clip in clips.items()]
    job = upload(world, *files).json()
    work()
    assert world.client(Level.EXPERT).get(f"/api/jobs/{job['id']}/").json()["result"]["exemplars"] == 8
    assert not list((home / "incoming").iterdir())


def test_an_uploaded_catalogs_progress_goes_on_while_its_calls_are_described(world, work, catalog_folder, monkeypatch):
    shares, report = [], Job.report
    monkeypatch.setattr(Job, "report", lambda job, share: (shares.append(share), report(job, share)))
    upload(world, zipped({path.name: path.read_bytes() for path in catalog_folder.iterdir()}))
    work(task="exchange.import_catalog")
    assert shares == sorted(shares)
    assert shares[-1] > 0.95


@pytest.mark.parametrize("name", ["../N1.wav", "/N1.wav", "..\\N1.wav", "C:/N1.wav"])
def test_a_zip_cannot_write_outside_its_folder(world, home, name):
    assert upload(world, zipped({name: b"x"})).status_code == 400
    assert not list(home.parent.rglob("*N1.wav"))


def test_a_zip_that_unpacks_past_the_limit_is_refused(world, monkeypatch):
    monkeypatch.setattr(uploads, "LARGEST_CATALOG", 1000)
    assert "once unpacked" in upload(world, zipped({"N1.wav": bytes(2000)})).text


def test_the_sample_is_marked_simulated_and_can_be_removed(
    world, home, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(sample, "TAPE_S", 8)
    monkeypatch.setattr(sample, "HOURS", {sample.BANK: [1]})
    kept = world.annotation
    sample.add_sample()
    assert not Collection.objects.exclude(pk=world.collection.pk).filter(simulated=False).exists()
    cassette = Recording.objects.get(tape="9001")
    assert [str(each.start) for each in cassette.all_segments()] == [
        "12 Aug 1987, 14:05:00 PDT",
        "15 Aug 1987",
        "Sep 1987",
    ]
    for each in cassette.all_segments():
        hum = world.client(Level.EXPERT).get(
            f"/api/recordings/{cassette.pk}/hum/?start={each.start_s}&end={each.end_s}"
        )
        assert (each.speed, hum.json()["speed"]) == (1, pytest.approx(1.03, rel=0.002))
    assert list(world.collection.applicable_catalogs()) == [world.catalog]
    admin = world.client(Level.ADMIN)
    assert "Remove the sample" in admin.get("/catalogs/").text
    release = Release.objects.create(name="Trial", slug="trial", sha256="0" * 64)
    release.recordings.add(cassette)
    assert "Releases made from it stay" in admin.get("/sample/remove/").text
    world.change(kept, pods=["Y"])
    assert [pod.name for pod in Pod.objects.all()] == ["X", "Y", "Z"]
    with django_capture_on_commit_callbacks(execute=True):
        admin.post("/sample/remove/")
    assert [pod.name for pod in Pod.objects.all()] == ["Y"]
    assert release.get_absolute_url() in world.client().get("/releases/").text
    assert "Remove the sample" not in admin.get("/catalogs/").text
    assert (list(Box.objects.annotations().all()), list(Recording.objects.all())) == ([kept], [world.recording])
    assert (Catalog.objects.count(), Sample.objects.count(), Batch.objects.count()) == (1, 1, 0)
    assert not list(home.rglob("*.flac"))


def test_the_hallo_index_finds_its_clips_by_name_and_names_what_does_not_fit(command, catalog_folder, tmp_path):
    first, second, *unlisted = sorted(path.name for path in catalog_folder.iterdir())
    entries = [("N7ii", "N", first), ("N9", "", second), ("N9", "A", "gone.wav")]
    lines = [
        f"- call-type: {kind}\n  pod: {pod}\n  matrilines:\n  wav-file: media/{name}" for kind, pod, name in entries
    ]
    (tmp_path / "index.yaml").write_text("\n".join(["calls:", *lines]))
    assert "--clips" in command("import_catalog", tmp_path / "index.yaml")[2][0]
    _, result, errors = command("import_catalog", tmp_path / "index.yaml", "--clips", catalog_folder, "--json")
    assert (result["types"], result["exemplars"], len(errors)) == (2, 2, 1 + len(unlisted))
    assert "line 10: no file is named media/gone.wav" in errors[0]
    assert Box.objects.annotations().get(label__name="N7ii").pods.get().name == "N"


def test_an_upload_accounts_for_every_file_and_keeps_none_that_it_left_out(world, work, home, catalog_folder):
    first, second, third = (path.read_bytes() for path in sorted(catalog_folder.iterdir())[:3])
    soundfile.write(tape := io.BytesIO(), np.zeros(31 * 8000), 8000, format="WAV")
    files = {"N1.wav": first, "N1_2.wav": first, "N2.wav": second, "N3.wav": third[: len(third) // 2]}
    files |= {"N4.wav": tape.getvalue(), "N5.m4a": b"x", "notes.txt": b"x", ".DS_Store": b"x"}
    job = upload(world, zipped(files)).json()
    work()
    result = world.client(Level.EXPERT).get(f"/api/jobs/{job['id']}/").json()["result"]
    problems, notes = (dict(line.split(": ", 1) for line in result[name]) for name in ("problems", "notes"))
    assert (result["added"], set(problems), set(notes)) == (
        2,
        {"N3.wav", "N4.wav", "N5.m4a"},
        {"N1_2.wav", "notes.txt"},
    )
    assert "cut off" in problems["N3.wav"]
    assert sorted(clip.name for clip in Recording.objects.all()) == ["N1.wav", "N2.wav"]
    assert len(list(home.rglob("*.wav"))) == 2


def test_tidying_erases_a_clip_that_an_earlier_upload_left_out(world, catalog_folder):
    left_out = world.add_recording(collection=import_catalog(catalog_folder, "Calls").catalog.clips)
    assert world.recording
    Recording.objects.update(added_at=timezone.now() - timedelta(days=1))
    tasks.remove_old_uploads()
    assert (Recording.objects.count(), Recording.objects.filter(pk=left_out.pk).exists()) == (9, False)


def test_a_catalog_is_renamed_and_is_the_same_in_any_letter_case(world, catalog_folder):
    catalog, expert = import_catalog(catalog_folder, "Île Nord").catalog, world.client(Level.EXPERT)
    assert import_catalog(catalog_folder, "île  NORD").catalog == catalog

    def rename(name):
        return expert.post(f"/catalogs/{catalog.pk}/edit/", {"name": name}, format="multipart")

    assert "Another catalog is named" in rename(world.catalog.name.upper()).text
    assert rename("Southern").status_code == 302
    assert Collection.objects.get(clips_of__name="Southern").name == "Southern (catalog)"


def test_catalogs_that_differed_only_in_letter_case_are_numbered_by_the_upgrade(db):
    Catalog.objects.bulk_create(Catalog(name=name) for name in ("Île", "Île ", "île (2)"))
    import_module("annotations.vocabulary.migrations.0002_one_catalog_per_name").number_namesakes(apps, None)
    assert [catalog.name for catalog in Catalog.objects.order_by("pk")] == ["Île", "Île  (3)", "île (2)"]


def test_a_catalog_is_deleted_with_its_clips_unless_the_archive_uses_it(
    world, work, home, catalog_folder, django_capture_on_commit_callbacks
):
    used, slip = (import_catalog(catalog_folder, name).catalog for name in ("Used", "Slip"))
    call = world.draw(label=used.labels.first())
    work()

    def delete(catalog, **form):
        with django_capture_on_commit_callbacks(execute=True):
            return world.client(Level.EXPERT).post(f"/catalogs/{catalog.pk}/delete/", form, format="multipart")

    replies = [delete(slip), delete(used, sure="on"), delete(slip, sure="on"), delete(slip, sure="on")]
    assert [reply.status_code for reply in replies] == [400, 400, 302, 302]
    assert (Catalog.objects.get(), Box.objects.annotations().count(), len(list(home.rglob("*.wav")))) == (used, 9, 8)
    world.change(call, end_s=2.5)
    work()
