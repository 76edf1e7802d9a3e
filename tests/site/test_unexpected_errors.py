"""A fault in the code or in a library costs the file that met it, and never the rest of the batch."""

import av
import pytest

from annotations.jobs.models import Job
from annotations.recordings.models import Recording
from tests.recordings.test_curating import send
from tests.simulated import TYPES, write_call


@pytest.fixture
def files(monkeypatch, tmp_path):
    """Three calls. The second is a FLAC file, on which FFmpeg's wrapper now fails."""

    def fail(*arguments, **options):
        raise TypeError("open() got an unexpected keyword argument")

    monkeypatch.setattr(av, "open", fail)
    names = ("SIM01-J-7.wav", "SIM01-J-8.flac", "SIM01-J-9.wav")
    return [write_call(tmp_path / "batch" / name, TYPES[0], seed) for seed, name in enumerate(names)]


def test_ingest_goes_on(command, files):
    code, rows, [error] = command("ingest", files[0].parent, "--json")
    assert (code, [row["status"] for row in rows]) == (1, ["added", "refused", "added"])
    assert "8.flac: an unexpected TypeError" in error


def test_suggest_goes_on(command, files, catalog_folder):
    command("import_catalog", catalog_folder)
    code, answers, [error] = command("suggest", *files, "--json")
    assert (code, [answer["file"] for answer in answers]) == (1, [str(files[0]), str(files[2])])
    assert "8.flac: an unexpected TypeError" in error


def test_a_catalog_import_goes_on(command, files):
    code, _, [error] = command("import_catalog", files[0].parent)
    assert (code, Recording.objects.count()) == (1, 2)
    assert "8.flac: an unexpected TypeError" in error


def test_uploads_go_on(world, work, files):
    jobs = [send(world, file.read_bytes(), file.name).json()["job"] for file in files]
    work(allow_failure=True)
    assert set(Recording.objects.values_list("name", flat=True)) == {files[0].name, files[2].name}
    assert "unexpected TypeError" in Job.objects.get(pk=jobs[1]).error
