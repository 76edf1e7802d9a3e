"""How long the review pages take with a million simulated annotations."""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module

import django

from tests.sites import PostgreSQL

REPEATS = 5
REBUILT_TAPES = 100


def requests() -> list[tuple[str, str]]:
    """Who asks, and for what. N1 is the commonest type, and person-1 the busiest."""
    from annotations.vocabulary.models import Label

    common, rare = (Label.objects.get(name=name).pk for name in ("N1", "N40"))
    filters = [
        *("", "after=2:0:900000", "uncertain=true", f"type={common}", f"type={rare}", "person=person-1"),
        *("recording=7", "recording=10", "source=import", "source=suggestion", "source=game", "source=detector"),
        *(f"type={common}&person=person-1&source=suggestion", f"type={rare}&source=detector"),
        *(f"type={common}&source=game", "recording=7&source=typed"),
    ]
    pages = ["/review/", f"/api/review/grid/?type={common}", f"/api/review/grid/?type={common}&verified=true"]
    pages += ["/review/agreement/", f"/labels/{common}/curate/"]
    experts = [*(f"/api/review/queue/?{query}" for query in filters), *pages]
    return [*(("expert", path) for path in experts), ("admin", "/people/?page=7"), ("person-1", "/my-work/")]


def measure() -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from annotations.people.models import User

    print(f"{'request':<76}{'median ms':>10}{'CPU ms':>8}{'queries':>9}")
    for name, path in requests():
        client = Client(headers={"host": "localhost"})
        client.force_login(User.objects.get(username=name))
        times = []
        for _ in range(REPEATS):
            with CaptureQueriesContext(connection) as queries:
                wall, cpu = time.perf_counter(), time.process_time()
                status = client.get(path).status_code
                times.append((time.perf_counter() - wall, time.process_time() - cpu))
            if status != 200:
                raise RuntimeError(f"{path} answered {status}")
        wall_ms, cpu_ms = (1000 * statistics.median(column) for column in zip(*times, strict=True))
        print(f"{path:<76}{wall_ms:>10.0f}{cpu_ms:>8.0f}{len(queries):>9}", flush=True)


def count_agreement() -> None:
    """As the bulk worker would, so that the page has figures to show."""
    from annotations.jobs.models import Job
    from annotations.jobs.running import run_job
    from annotations.people.models import User
    from annotations.review import report

    import_module("annotations.review.tasks")
    report.report_for(User.objects.get(username="expert"))
    started = time.perf_counter()
    run_job(Job.objects.get(task=report.TASK).pk)
    print(f"Counting the agreement figures takes a worker {time.perf_counter() - started:.1f} s.")


def measure_rebuilding() -> None:
    from annotations.recordings.models import Recording
    from annotations.review.refreshing import refresh_recording

    started = time.process_time()
    for recording in Recording.objects.order_by("pk")[:REBUILT_TAPES]:
        refresh_recording(recording)
    minutes = (time.process_time() - started) / REBUILT_TAPES * Recording.objects.count() / 60
    print(f"Rebuilding everything would take {minutes:.1f} CPU minutes, going by {REBUILT_TAPES} tapes.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="on a new PostgreSQL server, and not on SQLite")
    with ExitStack() as stack:
        url = stack.enter_context(PostgreSQL().start()).url if parser.parse_args().postgresql else ""
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=url, REDIS_URL="", DJANGO_SETTINGS_MODULE="orchive.settings")
        django.setup()
        from annotations.core.commands import prepare_site
        from benchmarks.speed.review_archive import fill

        prepare_site()
        fill()
        count_agreement()
        measure()
        measure_rebuilding()


if __name__ == "__main__":
    main()
