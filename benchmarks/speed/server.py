"""One web server on SQLite: its first command, what common requests cost, and what a greedy visitor does to others.

It also gives what a site costs while nobody uses it. The tapes and calls are simulated.
"""

import argparse
import itertools
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import requests

from benchmarks.speed.tapes import write_tape
from tests.databases import ROOT
from tests.sites import Site

LARGE_PICTURES, ROUNDS = 32, 100
LISTS = ("/", "/recordings/", "/calls/", "/api/recordings/", "/api/annotations/")
JOB_DELAYS = """
import random, time
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
for _ in range(40):
    time.sleep(random.uniform(0.1, 0.3))
    job = enqueue("recordings.rebuild", Priority.WAITING, recording_id=0)
    sent = time.perf_counter()
    while Job.objects.filter(pk=job.pk, state="queued").exists():
        time.sleep(0.002)
    print(time.perf_counter() - sent)
"""


def timed(send: Callable[[], requests.Response]) -> float:
    started = time.perf_counter()
    send().raise_for_status()
    return time.perf_counter() - started


def report(name: str, times_s: list[float]) -> None:
    print(f"{name:55} median {statistics.median(times_s) * 1000:5.0f} ms, longest {max(times_s) * 1000:5.0f} ms")


def first_command(site: Site) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    site.run("prepare", check=True)
    used_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    print(f"the first command on an empty home: {used_s:.1f} s of processor time")


def costs(site: Site) -> None:
    """Print the server's processor time for each common request of an annotator, over one connection."""
    web, server, moments = requests.Session(), psutil.Process(site.process.pid), itertools.count()
    web.cookies.update(site.cookies("ada"))
    web.headers["X-CSRFToken"] = site.cookies("ada")["csrftoken"]
    tapes = web.get(f"{site.url}/api/recordings/").json()["results"]
    tape = max(tapes, key=lambda each: each["duration_s"])
    changes = f"/api/recordings/{tape['id']}/changes/?proposals=true"
    poll = f"{changes}&since={web.get(site.url + changes).json()['cursor']}"

    def save() -> requests.Response:
        start_s = next(moments) * (tape["duration_s"] - 1) / (ROUNDS + 5)
        box = {"recording": tape["id"], "start_s": start_s, "end_s": start_s + 0.2}
        return web.post(f"{site.url}/api/annotations/", json=box)

    paths = ("/healthz", poll, f"/recordings/{tape['id']}/", *LISTS)
    asked: dict[str, Callable[[], requests.Response]] = {path: partial(web.get, site.url + path) for path in paths}
    for name, send in (asked | {"a save": save}).items():
        for _ in range(5):
            send().raise_for_status()
        rounds, used_s = ROUNDS * (5 if name in paths[:2] else 1), sum(server.cpu_times()[:2])
        for _ in range(rounds):
            send().raise_for_status()
        print(f"{name:55} {(sum(server.cpu_times()[:2]) - used_s) / rounds * 1000:5.1f} ms of processor time")


def idle(site: Site, seconds: float) -> None:
    server = psutil.Process(site.process.pid)
    family = [server, *server.children(recursive=True)]
    before = [sum(process.cpu_times()[:2]) for process in family]
    time.sleep(seconds)
    shares = [(sum(process.cpu_times()[:2]) - used) / seconds for process, used in zip(family, before, strict=True)]
    print(f"idle: {sum(shares):.2%} of a core ({', '.join(f'{share:.2%}' for share in shares)})")
    report("from a job's message to its start", [float(line) for line in site.python(JOB_DELAYS).split()])


def under_load(site: Site, recording: int) -> None:
    pictures = f"/api/recordings/{recording}/spectrogram/"
    boxes = ({"recording": recording, "start_s": n * 7.3 % 170, "end_s": n * 7.3 % 170 + 1} for n in itertools.count())
    others = {
        "a save": lambda: site.api("POST", "/api/annotations/", next(boxes), "ada"),
        "a page": lambda: site.api("GET", "/recordings/"),
        "another person's new picture": lambda: site.api("GET", f"{pictures}?end={20 + time.time() % 1}", name="ada"),
    }
    for name, send in others.items():
        report(f"{name}, alone", [timed(send) for _ in range(30)])
    large = [f"{pictures}?start={start}&end={start + 120}&width=4096&height=2048" for start in range(LARGE_PICTURES)]
    decades = [f"/presence/{by}.svg?first=2015-01-01&last=2024-12-31" for by in ("grid", "day", "month", "hour")]
    for load, paths in (("large pictures", large), ("ten-year figures", 10 * decades)):
        times_s: dict[str, list[float]] = {name: [] for name in others}
        with ThreadPoolExecutor(len(paths)) as pool:
            asked = [pool.submit(requests.get, site.url + path, timeout=600) for path in paths]
            while not all(reply.done() for reply in asked):
                for name, send in others.items():
                    time.sleep(0.1)
                    times_s[name].append(timed(send))
        for name in others:
            report(f"{name}, during {load}", times_s[name])
        print(f"{sum(reply.result().ok for reply in asked)} of the visitor's {len(paths)} {load} came")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle-s", type=float, default=60)
    parser.add_argument("--only", choices=("costs", "load"))
    parser.add_argument("--checkout", type=Path, default=ROOT, help="take the costs of another release's source")
    options = parser.parse_args()
    if options.only != "load":
        with tempfile.TemporaryDirectory() as name:
            site = Site(Path(name), options.checkout, PYTHONPATH=str(options.checkout))
            first_command(site)
            with site.start("--sample"):
                site.add_people(ada="annotator")
                site.wait_until_idle()
            with site.start("--no-workers"):
                costs(site)
    if options.only == "costs":
        return
    with tempfile.TemporaryDirectory() as name, Site(Path(name)).start() as site:
        recording = site.json("ingest", write_tape(Path(name, "20200101T000000Z.wav"), 3), "--station", "Buoy")[0]["id"]
        site.add_people(ada="annotator")
        site.api("POST", "/api/annotations/", {"recording": recording, "start_s": 1, "end_s": 2}, "ada")
        site.wait_until_idle()
        idle(site, options.idle_s)
        under_load(site, recording)


if __name__ == "__main__":
    main()
