import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.management import CommandParser
from django.db import Error, connection
from django.db.models import Q
from django.template.defaultfilters import pluralize

from annotations.core.commands import SiteCommand, add_workers, progress_bar
from annotations.core.processes import Pace
from annotations.detection.lab_models.scan_report import ModelScans
from annotations.detection.models import Scan, Stage
from annotations.detection.requests import grown_scans, request_scans, resume_scans
from annotations.detection.scanning.backlog import backlog, waiting_scans
from annotations.jobs.extra_workers import ExtraWorkers
from annotations.jobs.models import Job, Priority, Queue
from annotations.jobs.watch import run_undelivered, working_for_a_while
from annotations.recordings.models import Recording

LOOK_EVERY_S = 1


class Command(SiteCommand):
    help = "Find and type the calls of every recording that is waiting, on all cores. The site may be running or not."

    def add_arguments(self, parser: CommandParser) -> None:
        add_workers(parser)

    def run(self, **options: Any) -> dict[str, int]:
        resume_scans()
        models = ModelScans()
        unscanned = Recording.objects.in_archive().filter(Q(scan=None) | Q(scan__in=grown_scans()), deleted=False)
        request_scans(list(unscanned.values_list("pk", flat=True)), Priority.BACKLOG)
        waiting = set(waiting_scans().values_list("pk", flat=True))
        # Somebody's study, in the hands of the site's own worker, is nothing to wait for.
        unfinished = Job.objects.unfinished().on(Queue.BULK)
        awaited = unfinished.exclude(priority=Priority.LONG, owner__isnull=False)
        with self.managing_workers(options["workers"]), working_for_a_while(Queue.BULK):
            run_undelivered(Queue.BULK)
            while awaited.exists():
                time.sleep(0.1)
                run_undelivered(Queue.BULK)
        ended = Scan.objects.values_list("pk", "stage", "calls", "recording__name", "error")
        done = []
        for pk, stage, calls, name, error in ended.filter(recording__deleted=False).iterator():
            if pk in waiting and stage == Stage.DONE:
                done.append(calls)
            elif pk in waiting:
                self.refuse(error or "A job for it failed. The site's status page says why.", name)
        return {"recordings": len(done), "calls": sum(done), **models.report(self)}

    @contextmanager
    def managing_workers(self, most_workers: int) -> Iterator[None]:
        """While this process works, a thread keeps the other workers going and the bar moving."""
        first, over = backlog(), threading.Event()

        def manage() -> None:
            pace = Pace(LOOK_EVERY_S)
            while not over.wait(pace.wait_s):
                with suppress(Error):
                    with pace.looking():
                        left = backlog()
                    extra.keep(min(left.useful_workers, most_workers) - 1)
                    share = (left.to_scan_s + left.to_type_s / 3) / (first.to_scan_s + first.to_type_s / 3 or 1)
                    state = f"{left.recordings:,} to go; {left.time_left}" if left.recordings else "Finishing"
                    bar.update(task, completed=max(1 - share, 0), description=state)
            connection.close()

        with ExtraWorkers() as extra, progress_bar(own_estimate=True) as bar:
            task = bar.add_task("Scanning", total=1)
            extra.keep(min(first.useful_workers, most_workers) - 1)
            thread = threading.Thread(target=manage, daemon=True)
            thread.start()
            try:
                yield
            finally:
                over.set()
                thread.join()

    def show(self, result: dict[str, int]) -> None:
        recordings, calls = result["recordings"], result["calls"]
        if by_models := result.get("by_models"):
            self.stdout.write(f"Your own models went through {by_models:,} recording{pluralize(by_models)}.")
        if recordings or self.refused:
            self.stdout.write(f"{calls:,} call{pluralize(calls)} in {recordings:,} recording{pluralize(recordings)}.")
        elif not by_models:
            self.stdout.write("No recording is waiting to be scanned.")
