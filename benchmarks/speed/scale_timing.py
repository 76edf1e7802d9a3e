"""What `benchmarks.speed.scale` asks for, and how it times the answers."""

import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from django.db import connection
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from annotations.calls.editing import draw
from annotations.calls.edits import Edit
from annotations.people.models import User
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label
from benchmarks.speed.scale_archive import RECORDINGS

TARGET_MS = 200
VISITORS = {"public": None, "member": "person-1", "admin": "person-2"}
NOT_PAGES = ("/accounts/", "/api/schema/")
"""django-allauth's forms and the API's description, neither of which reads the archive."""
# Label 1 is the commonest and 53 the rarest; the same holds for person-1 and person-297, and for the pods A1 and W.
QUERIES = {
    "/recordings/": (
        *("page=1000", "year=1995", "year=2020&month=7&day=4", "collection=1", "station=Station+3", "label=1"),
        *("label=53", "pod=A1", "status=untouched", "status=done", "status=verified", "q=boat", "q=1995+12a"),
        *("sort=name&page=500", "sort=annotations", "sort=worked"),
        "q=boat&collection=1&station=Station+3&label=9&pod=A1&status=in-progress&year=1995",
    ),
    "/recordings/next/": ("year=1995",),
    "/calls/": (
        *("label=1", "label=9", "label=53", "pod=A1", "pod=W", "year=1980", "year=2024", "status=uncertain"),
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
    "/people/": ("q=person-2",),
    "/recordings/1/": ("",),
    "/api/recordings/": ("collection=2", "year=2009", "name=12a", "station=Station+3", "damaged=true", "tape=12"),
    "/api/recordings/1/": ("",),
    "/api/recordings/1/changes/": ("since=0", "since=4990"),
    "/api/recordings/2/changes/": ("since=0",),
    "/api/annotations/": (
        *("recording=1", "recording=26001", "recording=1&start=600&end=660", "collection=1", "collection=2"),
        *("collection=3", "collection=4", "year=1980", "year=2009", "year=2024", "year=1950", "label=1", "label=9"),
        *("label=53", "unlabelled=true", "unsure=true", "channel=2", "pod=A1", "pod=W", "pod=none"),
        *("author=person-1", "author=person-297", "author=nobody", "status=uncertain", "start=2690", "end=0.1"),
        *("changed_since={yesterday}", "label=53&status=uncertain&year=1990", "page_size=500"),
    ),
    "/api/exemplars/": ("collection=1",),
}


class Timing(NamedTuple):
    first_ms: float
    median_ms: float
    p95_ms: float
    queries: set[int]


def addresses() -> list[str]:
    """Every URL that takes no argument, so that a new page is measured unasked, and then those of QUERIES."""
    entries: Any = get_resolver().reverse_dict.values()
    forms = (form for entry in entries for form in entry[0])
    plain = {f"/{path}" for path, arguments in forms if not arguments}
    asked = {f"{path}?{query}".rstrip("?") for path, queries in QUERIES.items() for query in queries}
    yesterday = (timezone.now() - timedelta(days=1)).date()
    return sorted(url.format(yesterday=yesterday) for url in plain | asked if not url.startswith(NOT_PAGES))


def save_box(recording: int) -> None:
    fields = {"start_s": 1, "end_s": 2, "label": Label.objects.get(pk=9)}
    draw(Recording.objects.get(pk=recording), fields, Edit(User.objects.get(username="person-1")))


def measure(action: Callable[[], object], rounds: int) -> Timing:
    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        queries[-1] += 1
        return execute(*arguments)

    times, queries = [], []
    for _ in range(rounds):
        # Ids that end in 1 or 6 are of tapes that have been worked on.
        save_box(random.randrange(6, RECORDINGS, 5))
        queries.append(0)
        with connection.execute_wrapper(count):
            started = time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - started))
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return Timing(times[0], statistics.median(times), p95, set(queries))


def timings(pattern: str, rounds: int) -> Iterator[tuple[str, Timing]]:
    for visitor, name in VISITORS.items():
        client = Client(headers={"host": "localhost"})
        if name:
            client.force_login(User.objects.get(username=name))
        for url in filter(re.compile(pattern).search, addresses()):
            started = time.perf_counter()
            reply = client.get(url)
            first_ms = 1000 * (time.perf_counter() - started)
            if reply.status_code in (400, 404, 429) and url.partition("?")[0] in QUERIES:
                sys.exit(f"{url} answered {reply.status_code}")
            if reply.status_code < 400 and "/accounts/login/" not in reply.get("Location", ""):
                yield f"{visitor} {url}", measure(partial(client.get, url), rounds)._replace(first_ms=first_ms)
    yield "saving a box on the tape with 5,000", measure(partial(save_box, 1), rounds)


def report(pattern: str, rounds: int) -> None:
    print(f"{'first':>6} {'median':>6} {'p95':>6}  queries")
    measured = {}
    for name, timing in timings(pattern, rounds):
        measured[name] = timing
        queries = "/".join(map(str, sorted(timing.queries)))
        print(f"{timing.first_ms:6.0f} {timing.median_ms:6.0f} {timing.p95_ms:6.0f}  {queries:>7}  {name}", flush=True)
    slow = [name for name, timing in measured.items() if timing.p95_ms > TARGET_MS]
    print(f"{len(measured) - len(slow)} of {len(measured)} within {TARGET_MS} ms at the 95th percentile")
    for name in slow:
        print(f"too slow: {name}")
