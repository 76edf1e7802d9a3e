"""Keeping one worker alive for each queue, more bulk workers while recordings wait, and a spare for urgent work."""

import logging
import multiprocessing
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait

from django.db import Error, connection

from annotations.core.processes import Pace, start_command
from annotations.detection.scanning.backlog import backlog
from annotations.jobs.extra_workers import ExtraWorkers, stop_worker
from annotations.jobs.models import Queue
from annotations.jobs.running import held_up, jobs_for
from annotations.jobs.watch import any_unfinished

log = logging.getLogger(__name__)

SHORTEST_LIFE_S = 2
"""The least time between two starts of a worker that dies at once."""
LOOK_EVERY_S = 2


def workers_for_backlog(most: int) -> int:
    """How many bulk workers the waiting recordings can use beside the lasting one."""
    return min(backlog().useful_workers, most) - 1


class SparesWanted:
    """Call it at each look: 1 if the same urgent job was held up at the last look too, and otherwise 0.

    A job that can pause does so sooner. What cannot is one huge file's ingest, one clustering or one fit.
    """

    def __init__(self) -> None:
        self._first: int | None = None

    def __call__(self) -> int:
        earlier, self._first = self._first, held_up(jobs_for(Queue.BULK)).values_list("pk", flat=True).first()
        return int(self._first is not None and self._first == earlier)


class Supervisor:
    """Runs the workers for the length of a `with` block, or none if `bulk_workers` is 0."""

    def __init__(self, bulk_workers: int) -> None:
        self._stopping = threading.Event()
        # An event cannot be waited for together with a process, and polling both would keep an idle site awake.
        self._stop_signal, self._stop_sender = multiprocessing.Pipe(duplex=False)
        queues = Queue.values if bulk_workers else []
        self._threads = [threading.Thread(target=self._keep_alive, args=[queue], daemon=True) for queue in queues]
        extras: list[list[object]] = [[SparesWanted(), "--spare"]] if bulk_workers else []
        if bulk_workers > 1:
            extras.append([partial(workers_for_backlog, bulk_workers)])
        self._threads += [threading.Thread(target=self._keep_extra, args=extra, daemon=True) for extra in extras]

    def __enter__(self) -> None:
        for thread in self._threads:
            thread.start()

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._stop_sender.send(None)
        for thread in self._threads:
            thread.join()

    def _keep_alive(self, queue: str) -> None:
        while not self._stopping.is_set():
            started = time.monotonic()
            worker = start_command("worker", queue)
            wait([worker.sentinel, self._stop_signal])
            interrupted = self._stopping.is_set()
            stop_worker(worker, blameless=interrupted)
            connection.close()
            if not interrupted:
                log.warning("The %s worker stopped (exit code %s) and is being restarted.", queue, worker.exitcode)
                self._stopping.wait(SHORTEST_LIFE_S - (time.monotonic() - started))

    def _keep_extra(self, wanted: Callable[[], int], *options: str) -> None:
        with ExtraWorkers(*options) as extra:
            pace = Pace(LOOK_EVERY_S)
            while not self._stopping.wait(pace.wait_s):
                try:
                    with pace.looking():
                        count = wanted() if any_unfinished() else 0
                    extra.keep(count)
                except (Error, OSError) as error:
                    log.warning("No more workers were started: %s", error)
                    connection.close()
