"""Bulk workers that are there only while there is a backlog, or while urgent work is held up."""

import logging
import time
from multiprocessing.process import BaseProcess
from typing import Self

from django.db import Error

from annotations.core.processes import start_command
from annotations.jobs.models import Queue, worker_name
from annotations.jobs.watch import forget_worker

log = logging.getLogger(__name__)

PAUSE_AFTER_A_DEATH_S = 5


class ExtraWorkers:
    """Bulk workers with these command-line options. Each ends once it is idle, or else with the `with` block."""

    def __init__(self, *options: str) -> None:
        self._options = options
        self._workers: list[BaseProcess] = []
        self._paused_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._workers:
            stop_worker(worker, blameless=True)

    def keep(self, count: int) -> None:
        """Start as many as are lacking. Call it every second or so, to take back the job of one that died."""
        for worker in [worker for worker in self._workers if not worker.is_alive()]:
            self._workers.remove(worker)
            stop_worker(worker, blameless=False)
            if worker.exitcode:
                log.warning("A bulk worker stopped (exit code %s). Another takes its job.", worker.exitcode)
                self._paused_until = time.monotonic() + PAUSE_AFTER_A_DEATH_S
        while len(self._workers) < count and time.monotonic() >= self._paused_until:
            self._workers.append(start_command("worker", Queue.BULK.value, "--until-idle", *self._options))


def stop_worker(worker: BaseProcess, *, blameless: bool) -> None:
    """Kill a worker and take its job back. Jobs are safe to run again, so nobody has to wait for a long one to end."""
    worker.kill()
    worker.join()
    try:
        forget_worker(worker_name(worker.pid), blameless=blameless)
    except Error as error:
        log.warning("The next worker will take back the last one's job: %s", error)
