"""What `benchmarks.speed.scale` asks for, and how it times the answers."""

import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

import psutil
from django.db import connection
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from annotations.calls.models import Box
from annotations.calls.saving.box_changes import draw
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.regrouping import regroup_boxes
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import run_job
from annotations.pages.tallying import count_tallies
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.review import tasks  # noqa: F401
from annotations.review.figures import report as agreement
from annotations.vocabulary.models import Label
from benchmarks.speed.scale_archive import CROWDED, ON_POSTGRESQL, QUIET, RECORDINGS

TARGET_MS = 200
VISITORS = {"public": None, "member": "person-1", "expert": "person-3", "admin": "person-2"}
NOT_PAGES = ("/accounts/", "/api/schema/")
"""django-allauth's forms and the API's description, neither of which reads the archive."""
# Label 1 is the commonest and 53 the rarest; the same holds for person-1 and person-297, and for the pods A1 and W.
BOX, PROPOSAL = UUID(int=5 * 30_001), UUID(int=5 * 30_001 - 1)
QUERIES = {
    "/recordings/": (
        *("page=1000", "year=1995", "year=2020&month=7&day=4", "collection=1", "station=Station+3", "label=1"),
        *("label=53", "pod=A1", "status=untouched", "status=done", "status=verified", "q=boat", "q=1995+12a"),
        *("sort=name&page=500", "sort=annotations", "sort=worked"),
        "q=boat&collection=1&station=Station+3&label=16&pod=A1&status=in-progress&year=1995",
    ),
    "/recordings/next/": ("year=1995",),
    "/calls/": (
        *("label=1", "label=16", "label=53", "pod=A1", "pod=W", "year=1980", "year=2024", "status=uncertain"),
        *("status=verified", "status=unverified", "label=3", "label=20", "author=person-2", "author=person-30"),
        *("collection=2", "author=person-1", "author=person-297", "author=nobody", "after=1-2500"),
        *("label=53&status=uncertain", "label=1&pod=A1&author=person-1", "label=53&pod=W&status=uncertain&year=1990"),
        *(
            "label=1&pod=A1&author=person-1&status=uncertain",
            "label=30&pod=A1",
            "label=30&author=person-1&status=verified",
        ),
    ),
    "/statistics/": ("collection=1",),
    "/catalogs/1/": ("", "pod=A1"),
    "/collections/1/": ("",),
    "/people/": ("q=person-2", "page=3"),
    "/recordings/1/": ("",),
    "/api/recordings/": ("collection=2", "year=2009", "name=12a", "station=Station+3", "damaged=true", "tape=12"),
    "/api/recordings/1/": ("",),
    "/api/recordings/1/changes/": ("since=0", "since=100000&proposals=true"),
    "/api/recordings/2/changes/": ("since=0", "since=0&proposals=true"),
    "/api/recordings/2/proposals/": ("", "state=dismissed"),
    "/api/recordings/2/scan/": ("",),
    f"/api/proposals/{PROPOSAL}/": ("",),
    **{f"/api/annotations/{BOX}/{part}": ("",) for part in ("", "history/", "analysis/", "contour/history/")},
    "/api/annotations/": (
        *("recording=1", "recording=26001", "recording=1&start=600&end=660", "collection=1", "collection=2"),
        *("collection=3", "collection=4", "year=1980", "year=2009", "year=2024", "year=1950", "label=1", "label=16"),
        *("label=53", "unlabelled=true", "unsure=true", "channel=2", "pod=A1", "pod=W", "pod=none"),
        *("author=person-1", "author=person-297", "author=nobody", "status=uncertain", "start=2690", "end=0.1"),
        *("changed_since={yesterday}", "label=53&status=uncertain&year=1990", "page_size=500"),
    ),
    "/api/exemplars/": ("collection=1",),
    # Label 16 is the commonest call type, and 55 the rarest.
    "/api/review/queue/": (
        *("after=0:900000", "after=-1300:900000", "uncertain=true", "type=16", "type=55", "person=person-1"),
        *("person=person-297", "recording=1", "recording=10", "source=import", "source=suggestion", "source=game"),
        *("source=detector", "type=16&person=person-1&source=suggestion", "type=55&source=detector"),
        *("type=16&source=game", "recording=7&source=typed", "type=16&source=import", f"call={BOX}"),
    ),
    "/api/review/grid/": ("type=16", "type=16&verified=true", "type=55"),
    "/labels/16/curate/": ("",),
    "/catalogs/1/curate/": ("",),
}


class Timing(NamedTuple):
    first_ms: float
    median_ms: float
    p95_ms: float
    processor_ms: float
    queries: set[int]


def asked_for() -> set[str]:
    yesterday = (timezone.now() - timedelta(days=1)).date()
    urls = (f"{path}?{query}".rstrip("?") for path, queries in QUERIES.items() for query in queries)
    return {url.format(yesterday=yesterday) for url in urls}


def addresses() -> list[str]:
    """Every URL that takes no argument, so that a new page is measured unasked, and then those of QUERIES."""
    entries: Any = get_resolver().reverse_dict.values()
    forms = (form for entry in entries for form in entry[0])
    plain = {f"/{path}" for path, arguments in forms if not arguments}
    return sorted(url for url in plain | asked_for() if not url.startswith(NOT_PAGES))


def work_on_a_tape() -> None:
    """Save a box, and count its tape again as a worker would."""
    recording = Recording.objects.get(pk=random.randrange(6, RECORDINGS, 5))
    fields = {"start_s": (start_s := random.uniform(0, 2690)), "end_s": start_s + 1, "label": Label.objects.get(pk=9)}
    draw(recording, fields, Edit(User.objects.get(username="person-1")))
    count_tallies(Recording.objects.filter(pk=recording.pk))


def processor_s() -> float:
    """Of this process and, where it is on this machine, of the one that serves it in PostgreSQL."""
    with suppress(psutil.Error):
        if ON_POSTGRESQL:
            return time.process_time() + float(sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()))
    return time.process_time()


def measure(action: Callable[[], object], rounds: int) -> Timing:
    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        queries[-1] += 1
        return execute(*arguments)

    times, used, queries = [], [], []
    for _ in range(rounds):
        work_on_a_tape()
        queries.append(0)
        with connection.execute_wrapper(count):
            before_s, started = processor_s(), time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - started))
            used.append(1000 * (processor_s() - before_s))
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return Timing(times[0], statistics.median(times), p95, statistics.median(used), set(queries))


def client_of(name: str | None) -> Client:
    client = Client(headers={"host": "localhost"})
    if name:
        client.force_login(User.objects.get(username=name))
    return client


def pages(visitor: str, pattern: str, rounds: int) -> Iterator[tuple[str, Timing]]:
    client = client_of(VISITORS[visitor])
    for url in filter(re.compile(pattern).search, addresses()):
        started = time.perf_counter()
        reply = client.get(url)
        first_ms = 1000 * (time.perf_counter() - started)
        if reply.status_code in (400, 404, 429) and url in asked_for():
            sys.exit(f"{url} answered {reply.status_code}")
        for job in Job.objects.unfinished().filter(task=agreement.TASK):
            run_job(job.pk)
            print(f"A worker counted the agreement figures in {time.perf_counter() - started:.1f} s.")
        if reply.status_code < 400 and "/accounts/login/" not in reply.get("Location", ""):
            yield f"{visitor} {url}", measure(partial(client.get, url), rounds)._replace(first_ms=first_ms)


def saves(rounds: int) -> Iterator[tuple[str, Timing]]:
    """Through the API, so with the queries for the session and the reply."""
    client, drawn = client_of("person-1"), []

    def draw_on(recording: int) -> None:
        start_s = random.uniform(0, 2690)
        box = {"recording": recording, "start_s": start_s, "end_s": start_s + 1, "label": 16}
        drawn.append(client.post("/api/annotations/", box, "application/json").json()["id"])

    def relabel() -> None:
        reply = client.patch(f"/api/annotations/{drawn.pop()}/", {"version": 1, "label": 10}, "application/json")
        assert reply.status_code == 200, reply.content

    for recording, boxes in ((5, QUIET), (1, CROWDED)):
        # The simulated boxes were stored a call each, where a site's have been put on their calls.
        ids = Box.objects.present().filter(recording=recording).order_by("start_s").values_list("pk", flat=True)
        regroup_boxes(Recording.objects.get(pk=recording), list(ids), Priority.LAST)
        yield f"saving a new box on the tape with {boxes:,}", measure(partial(draw_on, recording), rounds)
        yield f"saving a label on the tape with {boxes:,}", measure(relabel, rounds)


def report(visitors: list[str], pattern: str, rounds: int) -> None:
    print(f"{'first':>6} {'median':>6} {'p95':>6} {'CPU':>6}  queries")
    measured = {}
    for name, timing in chain(*(pages(visitor, pattern, rounds) for visitor in visitors), saves(rounds)):
        measured[name] = timing
        queries = "/".join(map(str, sorted(timing.queries)))
        print(*(f"{ms:6.0f}" for ms in timing[:4]), f" {queries:>7}  {name}", flush=True)
    slow = [name for name, timing in measured.items() if timing.p95_ms > TARGET_MS]
    print(f"{len(measured) - len(slow)} of {len(measured)} within {TARGET_MS} ms at the 95th percentile")
    for name in slow:
        print(f"too slow: {name}")
