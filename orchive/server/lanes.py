"""Sharing the web threads out, by the kind of work and then among visitors. A request that waits holds no thread."""

import os
import re
import threading
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from waitress.task import ThreadedTaskDispatcher

_CORES_EACH = min(max((os.cpu_count() or 1) // 2, 2), 4)
LANES = {
    # name: (threads, of which one visitor may hold, what it takes). A request goes to the first that matches.
    "downloads": (3, 2, r"GET /api/exports/|GET .*(\.csv|\.zip|/problems/|/since/[^/]+/|[0-9]/agreement/)$"),
    "uploads": (2, 1, r"POST /(api/uploads|api/catalogs|imports)/$"),
    "sound": (4, 3, r"GET /api/.*/(audio|sound)/"),
    "computing": (
        _CORES_EACH + 2,
        _CORES_EACH,
        r"GET .*(/spectrogram/|/levels/|\.svg|\.png)$|\w+ .*/(snap|subunits)/$|POST /accounts/"
        r"|GET /deployments/(\d+/)?$|GET /types/\d+/$|GET /api/game/drill/$"
        r"|\w+ /detection/validations/(\d+/)?$",
    ),
    "polls": (3, 2, r"GET /api/recordings/\d+/changes/$"),
    "reads": (4, 3, "GET"),
    "saves": (4, 2, ""),
}


@dataclass(frozen=True, eq=False)
class _Turn:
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
    def __init__(self, threads: int, most_each: int) -> None:
        self.threads = ThreadedTaskDispatcher()
        self.threads.set_thread_count(threads)
        self._most, self._most_each = threads, most_each
        self._waiting: list[_Turn] = []
        self._running: list[_Turn] = []
        self._lock = threading.Lock()

    def add(self, channel: Any) -> None:
        headers, proxies = channel.requests[0].headers, settings.ALLAUTH_TRUSTED_PROXY_COUNT
        hops = [*headers.get("X_FORWARDED_FOR", "").split(","), channel.addr[0]]
        address = hops[-1 - min(proxies, len(hops) - 1)].strip()
        with self._lock:
            visitor = (address, headers.get("COOKIE", ""), headers.get("AUTHORIZATION", ""))
            self._waiting.append(_Turn(self, channel, address, visitor))
            self._start_next()

    def end(self, turn: _Turn) -> None:
        with self._lock:
            self._running.remove(turn)
            self._start_next()

    def _start_next(self) -> None:
        """Cookies tell apart the people of one address, but can be made up. So the least served address goes first."""
        if len(self._running) < self._most:
            held = Counter(key for turn in self._running for key in (turn.address, turn.visitor))
            allowed = (turn for turn in self._waiting if held[turn.visitor] < self._most_each)
            if turn := min(allowed, key=lambda turn: (held[turn.address], held[turn.visitor]), default=None):
                self._waiting.remove(turn)
                self._running.append(turn)
                self.threads.add_task(turn)  # type: ignore[arg-type]


class Lanes:
    """Stands in for waitress's one queue, in which a save waits behind every picture that was asked for before it."""

    def __init__(self) -> None:
        self._lanes = [(re.compile(takes), Lane(threads, most_each)) for threads, most_each, takes in LANES.values()]

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        line = "GET" if request.error else f"{request.command.replace('HEAD', 'GET')} {request.path}"
        next(lane for takes, lane in self._lanes if takes.match(line)).add(channel)

    def shutdown(self) -> None:
        for _, lane in self._lanes:
            lane.threads.shutdown(timeout=1)
