import gc
import os
from typing import Any

from celery import current_app
from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.jobs import broker
from annotations.jobs.models import Queue
from annotations.jobs.running import busy, worker_name, worker_starting
from annotations.jobs.watch import keep_watch

BULK_NICENESS = 10


class Command(SiteCommand):
    help = "Run one Celery worker on one queue. `serve` starts one for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def run(self, **options: Any) -> None:
        queue = Queue(options["queue"])
        if queue == Queue.BULK and hasattr(os, "nice"):
            os.nice(BULK_NICENESS)
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        broker.prepare()
        current_app.loader.import_default_modules()
        with busy:
            keep_watch(queue)
            worker_starting.send(None, queue=queue)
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
