"""`ingest` and `scan` on several cores."""

import io
import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from analysis.audio.reading import write_clip
from annotations.core import processes
from annotations.recordings.models import Recording
from annotations.recordings.storage import derived_files
from tests.databases import copy_empty_database
from tests.simulated import scene
from tests.sites import Site

LEFT_OVER = """
print(Job.objects.exclude(state="done").count(), Worker.objects.count(), Scan.objects.filter(stage="done").count())
"""


def test_files_are_read_once_side_by_side_and_added_in_order(command, tmp_path, monkeypatch):
    for seed, (name, length) in enumerate([("long.wav", 1_000_000), ("short.wav", 8000), ("last.flac", 9000)]):
        soundfile.write(tmp_path / name, np.random.default_rng([seed, 77]).normal(0, 0.1, length), 8000)
    shutil.copy(tmp_path / "long.wav", tmp_path / "copy.wav")
    (tmp_path / "text.wav").write_text("no sound")
    built, build = [], derived_files.DerivedFiles.build
    monkeypatch.setattr(
        derived_files.DerivedFiles, "build", lambda *given, **how: built.append(given[1].name) or build(*given, **how)
    )
    names = ["long.wav", "copy.wav", "text.wav", "short.wav", "long.wav", "last.flac"]
    code, rows, errors = command("ingest", *(tmp_path / name for name in names), "--workers", 3, "--json")
    assert [row["status"] for row in rows] == ["added", "known", "refused", "added", "known", "added"]
    assert (code, len(errors), len(built) - built.count("text.wav")) == (1, 1, 3)
    assert [each.name for each in Recording.objects.order_by("pk")] == ["long.wav", "short.wav", "last.flac"]
    stored = [derived_files.DerivedFiles(each.sha256).overview.exists() for each in Recording.objects.order_by("pk")]
    assert stored == [True, False, False]


@pytest.mark.parametrize(("limit", "text"), [("cpu.max", "50000 100000"), ("memory.max", "1500000000")])
def test_a_containers_limits_hold_the_workers_down(tmp_path, monkeypatch, limit, text):
    (tmp_path / limit).write_text(text)
    monkeypatch.setattr(processes, "_CONTAINER", tmp_path)
    assert processes.usable_cores() == 1


def test_the_memory_holds_the_workers_down(monkeypatch):
    monkeypatch.setattr(processes.psutil, "virtual_memory", lambda: SimpleNamespace(total=15 * 10**8))
    assert processes.usable_cores() == 1


def test_output_redirected_to_a_windows_code_page_takes_any_name(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    processes.write_utf8()
    print("Łódź", end="")
    assert written.getvalue().decode() == "Łódź"


def test_scan_does_all_that_waits_with_no_site_running_and_names_what_it_could_not(tmp_path):
    site, heard = Site(tmp_path), scene(1)
    copy_empty_database(site.database)
    write_clip(tmp_path / "calls.wav", heard.clip)
    # Enough sound for a second worker.
    soundfile.write(tmp_path / "quiet.wav", np.zeros((80 * 2000, 8)), 2000)
    soundfile.write(tmp_path / "away.wav", np.zeros(8000), 8000)
    site.json("ingest", *sorted(tmp_path.glob("*.wav")))
    (tmp_path / "away.wav").unlink()
    done = site.run("scan", "--workers", 2, "--json")
    assert json.loads(done.stdout) == {"recordings": 2, "calls": len(heard.calls)}
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:9]) == (1, 1, "away.wav:")
    assert site.python(LEFT_OVER) == "0 0 2"
