"""A deployment of 105,000 five-minute files: painting its timeline in Chromium, and watching its folder.

The files are rows that share the sound of a few simulated ones: the work for a view does not depend on what they hold.
"""

import argparse
import shutil
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.speed.tapes import write_tape
from tests.databases import copy_empty_database
from tests.sites import Site

START = datetime(2023, 1, 1, tzinfo=UTC)
SPANS_H = {"a year": 8860, "a month": 720, "three days": 72, "a day": 24, "two hours": 2, "a minute": 1 / 60}
MULTIPLY = """
import time
from copy import copy
from datetime import timedelta
from django.db import transaction
from annotations.jobs.models import stand_in
from annotations.recordings.ingest import watched_folders
from annotations.recordings.media import long_term
deployment = Deployment.objects.get()
long_term.refresh(deployment)
originals = list(LongTermColumns.objects.select_related("link__recording__storage").order_by("pk"))
first = originals[0].link.recording
with transaction.atomic():
    Job.objects.all().delete()
    for done in range(len(originals), {files}, 5000):
        numbers = range(done, min(done + 5000, {files}))
        sources = [originals[number // 7 % len(originals)] for number in numbers]
        files = [copy(source.link.recording) for source in sources]
        for number, file in zip(numbers, files):
            lost = timedelta(days=5 * (number > {files} // 3))
            file.pk, file.path, file._state.adding = None, f"{{number}}.wav", True
            vars(file).pop("_segments", None)
            file.set_start(first.starts_at + timedelta(minutes=5 * number) + lost)
            file.file.touch()
        links = ChannelStation.objects.bulk_create(
            ChannelStation(
                recording=file, segment=file.first_segment, channel=1, station=deployment.station, deployment=deployment
            )
            for file in Recording.objects.bulk_create(files)
        )
        LongTermColumns.objects.bulk_create(
            LongTermColumns(link=link, levels=source.levels) for link, source in zip(links, sources)
        )
def timed(name, action):
    before = time.process_time()
    action()
    print(f"{{name}}: {{time.process_time() - before:.4f}} s of processor time")
timed("pooling every day", lambda: long_term.refresh(deployment))
timed("finding that no day has changed", lambda: long_term.refresh(deployment))
deployment.folder = str(first.storage.path)
timed("listing the folder", lambda: watched_folders.add_new_files(deployment, stand_in()))
timed("looking at the unchanged folder", lambda: watched_folders.has_changes(deployment))
"""
PAINTED = """() => performance.getEntriesByType("resource").some(({ name }) => name.includes("/spectrogram/"))
  && !document.getElementById("state").textContent"""


def build(site: Site, folder: Path, files: int) -> None:
    copy_empty_database(site.database)
    folder.mkdir()
    for number in range(4):
        name = f"{START + timedelta(minutes=5 * number):%Y%m%d_%H%M%S}.wav"
        write_tape(folder / name, 5, seed=number)
    site.run("ingest", folder, "--station", "Simulated Point", check=True)
    print(site.python(MULTIPLY.format(files=files)))


def measure(site: Site) -> None:
    server = psutil.Process(site.process.pid)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell")).new_page(
            viewport={"width": 1440, "height": 900}
        )
        # The browser's first page, and the server's first picture, load code.
        page.goto(f"{site.url}/deployments/1/timeline/?from=2023-01-01&to=2023-01-02")
        page.wait_for_function(PAINTED)
        for name, hours in SPANS_H.items():
            start = START + timedelta(days=0 if hours > 1000 else 200)
            span = f"from={start:%Y-%m-%dT%H:%M}&to={start + timedelta(hours=hours):%Y-%m-%dT%H:%M}"
            began, used = time.perf_counter(), sum(server.cpu_times()[:2])
            page.goto(f"{site.url}/deployments/1/timeline/?{span}")
            page.wait_for_function(PAINTED)
            took, used = time.perf_counter() - began, sum(server.cpu_times()[:2]) - used
            print(f"{name}: {took:.2f} s from opening the page to its picture, {used:.2f} s of the server's processor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=105_000)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        build(site, Path(folder, "audio"), files)
        with site.start():
            # They would spend hours scanning these files for calls.
            workers = site.workers()
            for worker in workers:
                worker.suspend()
            try:
                measure(site)
            finally:
                for worker in workers:
                    worker.resume()


if __name__ == "__main__":
    main()
