import gc
import os
import time
from typing import Any

from celery import current_app
from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.core.processes import lower_priority
from annotations.jobs import broker
from annotations.jobs.models import Queue, worker_name
from annotations.jobs.running import busy, is_remote_worker, is_spare_worker, jobs_for
from annotations.jobs.watch import keep_watch, repeat, run_undelivered, working_for_a_while

LINGER_S = 10
"""Starting again costs seconds, and during an ingest the next recording is never far off."""


class Command(SiteCommand):
    help = "Run one Celery worker on one queue. `serve` starts one for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=Queue.values)
        parser.add_argument("--until-idle", action="store_true", help="exit once no job has waited for ten seconds")
        parser.add_argument("--spare", action="store_true", help="take only jobs that less urgent ones hold up")
        parser.add_argument(
            "--own-home", action="store_true", help="without the site's home folder: only ingest and scan buckets"
        )

    def run(self, **options: Any) -> None:
        queue = Queue(options["queue"])
        if options["own_home"]:
            if queue != Queue.BULK:
                raise Refused("Only a bulk worker can do without the site's home folder.")
            is_remote_worker.set()
        if options["spare"]:
            is_spare_worker.set()
        if options["until_idle"]:
            return work_until_idle(queue)
        if queue == Queue.BULK:
            lower_priority()
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        broker.prepare()
        current_app.loader.import_default_modules()
        with busy:
            keep_watch(queue)
            start_upkeep(queue)
        gc.freeze()
        current_app.Worker(
            hostname=worker_name(),
            queues=[queue.value],
            pool_cls="solo",
            concurrency=1,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()


def start_upkeep(queue: Queue) -> None:
    """Do what a lasting worker does besides its jobs."""
    from annotations.matching.tasks import warm_up  # It loads the analysis, which `--help` can do without.
    from annotations.pipeline.upkeep import every_2_seconds, every_30_seconds, hourly

    if queue == Queue.INTERACTIVE:
        warm_up()
    elif not is_remote_worker.is_set():
        repeat(hourly, 3600)
        repeat(every_2_seconds, 2, paced=True)
        repeat(every_30_seconds, 30)


def work_until_idle(queue: Queue) -> None:
    with working_for_a_while(queue):
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < LINGER_S:
            if jobs_for(queue).exists():
                run_undelivered(queue)
                busy_at = time.monotonic()
            time.sleep(0.25)
