"""The real server and workers, as processes."""

import re
import socket
import stat
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import psutil
import pytest

from analysis.audio.reading import write_clip
from tests.running import ROOT, RunningSite, wait_for
from tests.simulated import box_round, scene

pytestmark = pytest.mark.slow

UNFINISHED_JOBS = "print(Job.objects.exclude(state='done').count())"


def draw_calls(site, folder, count):
    heard = scene(1)
    write_clip(folder / "tape.wav", heard.clip)
    recording = site.json("ingest", folder / "tape.wav")[0]["id"]
    site.add_people(volunteer="annotator")
    for number in range(count):
        box = {"recording": recording, **box_round(heard.calls[number % len(heard.calls)])}
        drawn = site.api("POST", "/api/annotations/", box, "volunteer")
        assert drawn.status_code == 201
        yield f"/api/annotations/{drawn.json()['id']}/analysis/"


def gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_the_site_outlives_its_workers_and_ctrl_c_stops_everything(tmp_path):
    with RunningSite(tmp_path).start() as site:
        assert "/first-admin/" in site.output
        assert stat.S_IMODE((site.home / "secret-key").stat().st_mode) == 0o600
        assert "DEBUG" not in site.api("GET", "/nowhere").text

        busy = site.run("serve", "--port", urlsplit(site.url).port)
        assert (busy.returncode, busy.stderr.count("\n")) == (1, 1)
        assert "is in use" in busy.stderr

        analyses = list(draw_calls(site, tmp_path, 20))
        for url in analyses:
            site.api("GET", url)
        wait_for(lambda: site.api("GET", analyses[0]).json()["state"] == "ready")
        killed = site.workers()
        for worker in killed:
            worker.kill()
        site.wait_until_idle()
        assert site.python(UNFINISHED_JOBS) == "0"
        assert {site.api("GET", url).json()["state"] for url in analyses} == {"ready"}
        workers = site.workers()
        assert (len(killed), len(workers), set(killed) & set(workers)) == (2, 2, set())
    assert site.process.returncode == 0
    assert all(map(gone, workers))
    assert "Traceback" not in site.output


def test_with_the_broker_down_calls_are_stored_and_analysed_and_workers_die_with_the_server(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        with RunningSite(tmp_path, REDIS_URL=f"redis://127.0.0.1:{refusing.getsockname()[1]}").start() as site:
            analyses = list(draw_calls(site, tmp_path, 2))
            wait_for(lambda: {site.api("GET", url).json()["state"] for url in analyses} == {"ready"})
            workers = site.workers()
            site.process.kill()
            wait_for(lambda: all(map(gone, workers)))


def test_the_wheel_serves_its_pages_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    with RunningSite(tmp_path, cwd=tmp_path, PYTHONPATH=str(tmp_path / "installed")).start() as site:
        assert site.python("import orchive; print(orchive.__file__)").startswith(str(tmp_path))
        stylesheet = re.search(r"/static/\S+/site.css", site.api("GET", "/").text)[0]
        for path in (stylesheet, "/accounts/login/", "/healthz", "/help/tutorial.md", "/help/pictures/annotator.webp"):
            assert site.api("GET", path).status_code == 200
