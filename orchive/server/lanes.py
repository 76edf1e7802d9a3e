"""Sharing the web threads out, by the kind of work and then among visitors. A request that waits holds no thread."""

import os
import threading
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from django.conf import settings
from django.urls import Resolver404, resolve
from waitress.task import ThreadedTaskDispatcher

from annotations.recordings.media.ranges import requested_range


class LaneSize(NamedTuple):
    threads: int
    per_visitor: int


_CORES_EACH = min(max((os.cpu_count() or 1) // 2, 2), 4)
LANES = {
    "computing": LaneSize(_CORES_EACH + 2, _CORES_EACH),
    # These run in Python throughout, and each slows all other threads while it does.
    "figures": LaneSize(2, 1),
    "sound": LaneSize(4, 3),
    "downloads": LaneSize(3, 2),
    "uploads": LaneSize(2, 1),
    "polls": LaneSize(3, 2),
    "reads": LaneSize(4, 3),
    "saves": LaneSize(4, 2),
}
READ_LANES = {
    "computing": {
        *("recording-spectrogram", "recording-levels", "recording-figure-svg", "recording-figure-png"),
        *("recording-figure-csv", "recording-cut-offers", "recording-hum"),
        *("deployment-spectrogram", "timeline-file", "study-picture", "call-type-file"),
        *("comparison", "comparison-file", "repertoires", "repertoires-file", "sequences", "sequences-file"),
        *("catalog-repertoires", "catalog-sequences"),
        *("call-type", "game-drill", "study-figure", "validation", "scanned-page-image"),
    },
    "figures": {
        *("presence", "presence-file", "presence-marks", "makara", "deployments", "deployment"),
        *("encounter-file", "statistics-file", "validation-file", "evaluation-figure"),
    },
    "sound": {"recording-audio", "annotation-sound"},
    "downloads": {
        *("export-file", "import-problems", "release-file", "release-changes", "release-changes-file"),
        *("campaign-agreement", "campaign-table", "encounter-table", "makara-file"),
        *("evaluation-report", "study-table"),
    },
    "polls": {"recording-changes"},
}
"""The names of the URLs whose GETs are slow or many, by lane. Any other goes to "reads"."""
WRITE_LANES = {
    "computing": {
        *("contour-snap", "contour-subunits", "draw-validation", "validation", "attach-offered-pages"),
        # These hash a password.
        *("account_login", "account_signup", "account_reauthenticate"),
        *("account_change_password", "account_set_password", "account_reset_password_from_key"),
    },
    "uploads": {
        *("recording-upload", "catalog-list", "imports", "logbook-imports", "scanned-page-upload"),
        *("lab-models", "run-boxes"),
    },
}
"""The same for the other methods. Any other goes to "saves"."""


LONGEST_KEPT_PATH = 200


@lru_cache(2000)
def _url_name(path: str) -> str | None:
    try:
        # Waitress drops extra leading slashes before Django sees a path.
        return resolve("/" + path.lstrip("/")).url_name
    except Resolver404:
        return None


def lane_of(method: str, path: str, range_header: str = "") -> str:
    """The name of the lane that serves a request."""
    name = (_url_name if len(path) < LONGEST_KEPT_PATH else _url_name.__wrapped__)(path)
    if method == "GET" and name == "recording-audio" and requested_range(range_header, 0) is None:
        # Players ask for ranges. A whole tape holds its thread for as long as it takes to download.
        return "downloads"
    lanes, otherwise = (READ_LANES, "reads") if method in ("GET", "HEAD") else (WRITE_LANES, "saves")
    return next((lane for lane, names in lanes.items() if name in names), otherwise)


@dataclass(frozen=True, eq=False)
class _QueuedRequest:
    """A connection with a request that is ready, as a task for waitress's threads."""

    lane: "Lane"
    channel: Any
    address: str
    visitor: tuple[str, ...]

    def service(self) -> None:
        try:
            self.channel.service()
        finally:
            self.lane.end(self)

    def cancel(self) -> None:
        self.channel.cancel()


class Lane:
    """Some threads, and the requests that wait for them."""

    def __init__(self, size: LaneSize) -> None:
        self.threads = ThreadedTaskDispatcher()
        self.threads.set_thread_count(size.threads)
        self._size = size
        self._waiting: list[_QueuedRequest] = []
        self._running: list[_QueuedRequest] = []
        self._lock = threading.Lock()

    def add(self, channel: Any) -> None:
        headers, proxies = channel.requests[0].headers, settings.ALLAUTH_TRUSTED_PROXY_COUNT
        hops = [*headers.get("X_FORWARDED_FOR", "").split(","), channel.addr[0]]
        address = hops[-1 - min(proxies, len(hops) - 1)].strip()
        with self._lock:
            visitor = (address, headers.get("COOKIE", ""), headers.get("AUTHORIZATION", ""))
            self._waiting.append(_QueuedRequest(self, channel, address, visitor))
            self._start_next()

    def end(self, queued: _QueuedRequest) -> None:
        with self._lock:
            self._running.remove(queued)
            self._start_next()

    def _start_next(self) -> None:
        """Give a free thread to the least served address, and then visitor, since cookies can be made up."""
        if len(self._running) < self._size.threads:
            held = Counter(key for queued in self._running for key in (queued.address, queued.visitor))
            allowed = (queued for queued in self._waiting if held[queued.visitor] < self._size.per_visitor)
            if queued := min(allowed, key=lambda each: (held[each.address], held[each.visitor]), default=None):
                self._waiting.remove(queued)
                self._running.append(queued)
                self.threads.add_task(queued)  # type: ignore[arg-type]


class Lanes:
    """Hands each request to its lane. In waitress's one queue, a save would wait behind every earlier picture."""

    def __init__(self) -> None:
        self._lanes = {name: Lane(size) for name, size in LANES.items()}

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        name = "reads" if request.error else lane_of(request.command, request.path, request.headers.get("RANGE", ""))
        self._lanes[name].add(channel)

    def shutdown(self) -> None:
        for lane in self._lanes.values():
            lane.threads.shutdown(timeout=1)
