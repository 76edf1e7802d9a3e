"""What one visitor's costly requests do to other people's, and what a site costs while nobody uses it."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import requests

from benchmarks.speed.tapes import write_tape
from tests.sites import Site

LARGE_PICTURES = 32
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
    box = {"recording": recording, "start_s": 1, "end_s": 2}
    others = {
        "a save": lambda: site.api("POST", "/api/annotations/", box, "ada"),
        "a page": lambda: site.api("GET", "/recordings/"),
        "another person's new picture": lambda: site.api("GET", f"{pictures}?end={20 + time.time() % 1}", name="ada"),
    }
    for name, send in others.items():
        report(f"{name}, alone", [timed(send) for _ in range(10)])
    large = [f"{pictures}?start={start}&end={start + 120}&width=4096&height=2048" for start in range(LARGE_PICTURES)]
    decades = [f"/presence/{by}.svg?first=2015-01-01&last=2024-12-31" for by in ("grid", "day", "month", "hour")]
    for load, paths in (("large pictures", large), ("ten-year figures", 3 * decades)):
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
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Site(Path(name)).start() as site:
        recording = site.json("ingest", write_tape(Path(name, "20200101T000000Z.wav"), 3), "--station", "Buoy")[0]["id"]
        site.add_people(ada="annotator")
        site.api("POST", "/api/annotations/", {"recording": recording, "start_s": 1, "end_s": 2}, "ada")
        site.wait_until_idle()
        idle(site, options.idle_s)
        under_load(site, recording)


if __name__ == "__main__":
    main()
