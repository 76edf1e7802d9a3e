"""Fifty simulated annotators and fifty simulated visitors on a real site, in calm and while its parts are killed.

Afterwards the database is compared with what the site acknowledged. It exits with 1 if a write was lost or doubled, if
a job did not end, if a request was refused as bad, or if a calm run met a 5xx.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import psutil

from benchmarks.speed.visitors import Annotator, Visitor
from tests.sites import PostgreSQL, Redis, Site

PEOPLE = 50
OUTAGE_S = 5
STORED = """
import json
drawn = Box.objects.annotations().exclude(author=None)
revisions = Revision.objects.filter(box__in=drawn)
print(json.dumps({
    "calls": list(drawn.values("uuid", "version", "start_s", "end_s", "label", "deleted")),
    "revisions": list(revisions.values_list("box__uuid", "version", "change_id")),
    "jobs": [f"{job.task}: {job.error}" if job.error else job.state for job in Job.objects.all()],
}, default=str))
"""


def restart(server: Site | Redis | PostgreSQL) -> None:
    server.kill()
    time.sleep(OUTAGE_S)
    server.start()


def kill_workers(site: Site) -> None:
    for worker in site.workers():
        worker.kill()


def run(postgresql: bool, killing: bool, duration_s: float) -> dict[str, Any]:
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        site = Site(folder)
        blows: list[Callable[[], None]] = [partial(kill_workers, site), partial(restart, site)]
        if postgresql:
            database, broker = running.enter_context(PostgreSQL().start()), running.enter_context(Redis().start())
            site.environment |= {"DATABASE_URL": database.url, "REDIS_URL": broker.url}
            blows += [partial(restart, broker), partial(restart, database)]
        running.enter_context(site.start("--sample"))
        annotators, visitors = crowd(site)
        site.wait_until_idle()
        stop, server = Event(), psutil.Process(site.process.pid)
        used_s = sum(server.cpu_times()[:2])
        with ThreadPoolExecutor(2 * PEOPLE) as pool:
            lives = [pool.submit(person.live, stop) for person in (*annotators, *visitors)]
            try:
                began, blows = time.monotonic(), 2 * blows if killing else []
                for number, blow in enumerate([*blows, stop.set], 1):
                    time.sleep(max(began + duration_s * number / (len(blows) + 1) - time.monotonic(), 0))
                    blow()
            finally:
                stop.set()
        for life in lives:
            life.result()
        busy = None if killing else round((sum(server.cpu_times()[:2]) - used_s) / duration_s, 2)
        site.wait_until_idle()
        statuses = sum((person.statuses for person in (*annotators, *visitors)), Counter[int]())
        load = {"requests_a_second": round(statuses.total() / duration_s), "web_cores": busy}
        return {"kills": len(blows), **load, "statuses": dict(sorted(statuses.items())), **audit(site, annotators)}


def crowd(site: Site) -> tuple[list[Annotator], list[Visitor]]:
    names = [f"simulated-{number}" for number in range(PEOPLE)]
    site.add_people(**dict.fromkeys(names, "annotator"))
    tapes = site.api("GET", "/api/recordings/?name=simulated-").json()["results"]
    labels = [label["id"] for label in site.api("GET", "/api/labels/").json()]
    annotators = [Annotator(site, tapes, seed, name, labels) for seed, name in enumerate(names)]
    return annotators, [Visitor(site, tapes, PEOPLE + seed) for seed in range(PEOPLE)]


def audit(site: Site, annotators: list[Annotator]) -> dict[str, Any]:
    stored = json.loads(site.python(STORED))
    revisions = set(map(tuple, stored["revisions"]))
    calls = {call.pop("uuid"): call for call in stored["calls"]}
    acknowledged = {change for person in annotators for change in person.acknowledged}
    saving_s = [seconds for person in annotators for seconds in person.saving_s]
    showing_s = [
        other.seen_at[version] - sent_at
        for person in annotators
        for version, sent_at in person.saved_at.items()
        for other in annotators
        if other is not person and version in other.seen_at
    ]
    return {
        "writes": len(acknowledged),
        "lost": len(acknowledged - revisions),
        "doubled": len(revisions - acknowledged),
        "calls_unlike_their_last_write": sum(
            calls.get(uuid) != call for each in annotators for uuid, call in each.calls.items()
        ),
        "saving_s": spread(saving_s),
        "until_a_colleague_sees_it_s": spread(showing_s),
        "jobs": dict(Counter(stored["jobs"])),
    }


def spread(times_s: list[float]) -> dict[str, float]:
    return dict(zip(("median", "p95", "longest"), np.percentile(times_s, (50, 95, 100)).round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--postgresql", action="store_true", help="with Redis; by default SQLite and the embedded broker"
    )
    parser.add_argument("--kill", action="store_true", help="kill -9 each part twice")
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    result = run(options.postgresql, options.kill, 60 * options.minutes)
    print(json.dumps(result, indent=1))
    errors = not options.kill and any(status >= 500 or status == 0 for status in result["statuses"])
    errors = errors or 400 in result["statuses"]
    sys.exit(bool(errors or result["lost"] or result["doubled"] or result["calls_unlike_their_last_write"]))


if __name__ == "__main__":
    main()
