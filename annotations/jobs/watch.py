"""What a worker does beside taking messages, so that every job ends whatever the broker loses."""

import gc
import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from celery import current_app
from django.core.management import call_command
from django.db import close_old_connections, connection
from django.db.models import F
from django.utils import timezone

from annotations.core.processes import Pace, lower_priority
from annotations.jobs.models import Job, Queue, State, Worker, worker_name
from annotations.jobs.running import busy, run_waiting
from annotations.jobs.scratch import scratch_folder

log = logging.getLogger(__name__)

REPORT_EVERY_S = 5
KEEP_DONE = timedelta(days=1)
KEEP_FAILED = timedelta(days=30)


def report_alive(queue: Queue) -> None:
    seen = {"queue": queue, "seen_at": timezone.now()}
    if not Worker.objects.filter(name=worker_name()).update(**seen):
        Worker.objects.create(name=worker_name(), **seen)


def forget_worker(name: str, *, blameless: bool = False) -> None:
    """Take back at once the job of a worker that is known to be dead. A planned stop costs the job no attempt."""
    Worker.objects.filter(name=name).delete()
    if blameless:
        Job.objects.running().filter(worker=name).update(state=State.QUEUED, attempts=F("attempts") - 1)
    Job.objects.filter(worker=name).release()


def any_unfinished() -> bool:
    """Whether any job waits or runs.

    It is plain SQL, since building the query would be most of an idle worker's work.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT 1 FROM {Job._meta.db_table} WHERE state IN (%s, %s) LIMIT 1", [State.QUEUED, State.RUNNING]
        )
        return bool(cursor.fetchall())


def run_undelivered(queue: Queue) -> None:
    """While this worker is idle, take back dead workers' jobs and run those that no message has announced."""
    if any_unfinished() and busy.acquire(blocking=False):
        try:
            (Job.objects.abandoned() | Job.objects.filter(worker=worker_name())).release()
            run_waiting(queue)
        finally:
            busy.release()


def remove_old_jobs() -> None:
    """Delete the rows of old jobs and dead workers, the folders of jobs that have ended, and expired sessions."""
    now = timezone.now()
    Job.objects.done().filter(finished_at__lt=now - KEEP_DONE).delete()
    Job.objects.failed().filter(finished_at__lt=now - KEEP_FAILED).delete()
    Worker.objects.filter(seen_at__lt=now - KEEP_DONE).delete()
    if folders := set(scratch_folder().glob("*")):
        for folder in folders - {job.scratch for job in Job.objects.unfinished().only("created_at").iterator()}:
            shutil.rmtree(folder, ignore_errors=True)
    call_command("clearsessions")


def repeat(
    action: Callable[[], object], every_s: float, until: threading.Event | None = None, *, paced: bool = False
) -> threading.Thread:
    """Call `action` in a thread, at once and for ever or, with `until`, after a first wait and up to that event.

    If it is `paced`, it is called less often while it takes much of the processor.
    """

    def loop() -> None:
        # By the clock, a look is slow whenever the worker is busy with a backlog.
        pace = Pace(every_s, time.thread_time)
        while not (until and until.wait(every_s)):
            try:
                close_old_connections()
                with pace.looking():
                    action()
            except Exception as error:
                log.warning("The worker's watch will try again: %r", error)
                connection.close()
            if not until:
                time.sleep(pace.wait_s if paced else every_s)
        connection.close()

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread


@contextmanager
def working_for_a_while(queue: Queue) -> Iterator[None]:
    """Make this process a worker that listens to no broker, and leaves the upkeep to the lasting ones."""
    lower_priority()
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    current_app.loader.import_default_modules()
    gc.freeze()
    forget_worker(worker_name())
    report_alive(queue)
    over = threading.Event()
    reporting = repeat(lambda: report_alive(queue), REPORT_EVERY_S, over)
    try:
        yield
    finally:
        over.set()
        reporting.join()
        forget_worker(worker_name(), blameless=True)


def keep_watch(queue: Queue) -> None:
    """Make this process a lasting worker, which shows signs of life and looks for jobs that no message announced."""
    # A restarted container gives its worker the name that the dead one had.
    forget_worker(worker_name())
    report_alive(queue)
    repeat(lambda: report_alive(queue), REPORT_EVERY_S)
    repeat(lambda: run_undelivered(queue), 1)
