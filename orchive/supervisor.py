"""Keeping one worker alive for each queue, and more bulk workers while recordings wait."""

import logging
import multiprocessing
import threading
import time
from multiprocessing.connection import wait

from django.db import Error, connection

from annotations.core.processes import start_command
from annotations.detection.backlog import backlog
from annotations.jobs.extra_workers import ExtraWorkers, stop_worker
from annotations.jobs.models import Queue
from annotations.jobs.watch import any_unfinished

log = logging.getLogger(__name__)

SHORTEST_LIFE_S = 2
"""The least time between two starts of a worker that dies at once."""
LOOK_EVERY_S = 2


class Supervisor:
    """Runs the workers for the length of a `with` block, or none if `bulk_workers` is 0."""

    def __init__(self, bulk_workers: int) -> None:
        self._stopping = threading.Event()
        # An event cannot be waited for together with a process, and polling both would keep an idle site awake.
        self._stop_signal, self._stop_sender = multiprocessing.Pipe(duplex=False)
        queues = Queue.values if bulk_workers else []
        self._threads = [threading.Thread(target=self._keep_alive, args=[queue], daemon=True) for queue in queues]
        if bulk_workers > 1:
            self._threads.append(threading.Thread(target=self._follow_backlog, args=[bulk_workers], daemon=True))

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

    def _follow_backlog(self, most: int) -> None:
        with ExtraWorkers() as extra:
            while not self._stopping.wait(LOOK_EVERY_S):
                try:
                    extra.keep(min(backlog().useful_workers, most) - 1 if any_unfinished() else 0)
                except (Error, OSError) as error:
                    log.warning("No more workers were started for the backlog: %s", error)
                    connection.close()
