"""Keeping one worker alive for each queue."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

SHORTEST_LIFE_S = 2
"""A worker that dies at once is restarted no more often than this."""


def work(queue: str) -> None:
    """Be a worker for as long as the server lives, even one that is killed without a chance to stop it."""
    import django
    from django.core.management import call_command

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Out of the terminal's process group, Ctrl-C reaches the server alone, which then stops its workers.
    if hasattr(os, "setpgrp"):
        os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
    django.setup()
    call_command("worker", queue)


class Supervisor:
    """Runs the workers for the length of a `with` block."""

    def __init__(self, queues: list[str]) -> None:
        self._stopping = threading.Event()
        # An event cannot be waited for together with a process, and polling both would keep an idle site awake.
        self._stop_signal, self._stop_sender = multiprocessing.Pipe(duplex=False)
        self._threads = [threading.Thread(target=self._keep_alive, args=[queue], daemon=True) for queue in queues]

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
            worker = multiprocessing.get_context("spawn").Process(target=work, args=[queue], name=queue)
            worker.start()
            wait([worker.sentinel, self._stop_signal])
            interrupted = self._stopping.is_set()
            # Jobs are safe to run again, so nobody has to wait for a long one to end.
            worker.kill()
            worker.join()
            self._take_back_job(worker, interrupted)
            if not interrupted:
                log.warning("The %s worker stopped (exit code %s) and is being restarted.", queue, worker.exitcode)
                self._stopping.wait(SHORTEST_LIFE_S - (time.monotonic() - started))

    def _take_back_job(self, worker: BaseProcess, interrupted: bool) -> None:
        from django.db import Error, connection

        from annotations.jobs.running import worker_name
        from annotations.jobs.watch import forget_worker

        try:
            forget_worker(worker_name(worker.pid), blameless=interrupted)
        except Error as error:
            log.warning("The next worker will take back the last one's job: %s", error)
        finally:
            connection.close()
