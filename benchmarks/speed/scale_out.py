"""Bulk workers with home folders of their own, which share only PostgreSQL, Redis and a store, on a watched prefix.

They ingest and scan simulated stereo tapes: the site's worker alone, then with a second, then with a second that is
killed while it ingests. The time is by the clock, from the watcher's job to the end of the last job. It needs
SeaweedFS's `weed` on PATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import psutil
import psycopg2

from benchmarks.speed.tapes import write_archive_tape
from tests.sites import PostgreSQL, Redis, Server, Site, wait_for
from tests.stores import PRIVATE, Store, store_environment

_WATCH = """
from annotations.recordings.tasks import look_at_watched_folders
collection, station = Collection.objects.create(name="Buoy"), Station.objects.create(name="Buoy")
Deployment.objects.create(collection=collection, station=station, folder="s3://{bucket}/buoy", watched=True)
look_at_watched_folders()
"""
_UNFINISHED = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"
_INGESTING = "SELECT 1 FROM jobs_job WHERE task = 'recordings.watch' AND state = 'running'"
_OUTCOME = """
SELECT r.name, s.stage, (SELECT count(*) FROM calls_box b WHERE b.recording_id = r.id AND NOT b.deleted)
FROM recordings_recording r LEFT JOIN detection_scan s ON s.recording_id = r.id ORDER BY r.name
"""
_SPAN = """
SELECT extract(epoch FROM max(finished_at) - min(created_at) FILTER (WHERE task = 'recordings.watch')) FROM jobs_job
"""


def ask(url: str, query: str) -> list[tuple[Any, ...]]:
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else []


class Worker(Server):
    def __init__(self, site: Site, *options: str) -> None:
        command = [sys.executable, "-m", "orchive", "worker", "bulk", *options]
        self.process = subprocess.Popen(command, env=site.environment, cwd=site.cwd)
        self.usage = psutil.Process(self.process.pid)

    def stop(self) -> None:
        if self.process.poll() is None:
            self.kill()


def run(folder: Path, environment: dict[str, str], count: int, kill_after: int = 0) -> tuple[float, float, list[Any]]:
    """Seconds by the clock, the workers' seconds of processor time, and each recording's stage and count of boxes."""
    url = environment["DATABASE_URL"]
    with ExitStack() as stack:
        site, other = (Site(folder / name, **environment) for name in ("site", "other"))  # type: ignore[arg-type]
        workers = [stack.enter_context(Worker(other, "--own-home"))] if count == 2 else []
        # The one that is to be killed starts alone, so that the ingest is its job.
        workers += [] if kill_after else [stack.enter_context(Worker(site))]
        wait_for(lambda: len(ask(url, "SELECT 1 FROM jobs_worker")) == len(workers))
        wait_for(lambda: all(worker.usage.cpu_percent(0.5) < 10 for worker in workers))
        spent_s = -sum(sum(worker.usage.cpu_times()[:2]) for worker in workers)
        site.python(_WATCH.format(bucket=PRIVATE))
        if kill_after:
            wait_for(lambda: ask(url, _INGESTING))
            workers.append(stack.enter_context(Worker(site)))
            wait_for(lambda: len(ask(url, "SELECT 1 FROM recordings_recording")) >= kill_after)
            workers.pop(0).kill()
            if not ask(url, _INGESTING):
                sys.exit("The ingest was over before the kill. Give it more files.")
        with closing(psycopg2.connect(url)) as connection:
            connection.autocommit, cursor = True, connection.cursor()
            cursor.execute(_UNFINISHED)
            while cursor.fetchall():
                time.sleep(0.5)
                cursor.execute(_UNFINISHED)
        spent_s += sum(sum(worker.usage.cpu_times()[:2]) for worker in workers)
    if failed := ask(url, "SELECT task, error FROM jobs_job WHERE state = 'failed'"):
        sys.exit(f"Jobs failed: {failed}")
    return float(ask(url, _SPAN)[0][0]), spent_s, ask(url, _OUTCOME)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=24)
    parser.add_argument("--minutes", type=int, default=10, help="of each file")
    parser.add_argument("--format", choices=["flac", "wav"], default="flac")
    options = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres, redis = stack.enter_context(PostgreSQL().start()), stack.enter_context(Redis().start())
        server = postgres.url.rpartition("/")[0]
        ask(postgres.url, "CREATE DATABASE empty")
        with ThreadPoolExecutor() as pool:
            migrated = pool.submit(Site(folder, DATABASE_URL=f"{server}/empty").run, "verify", check=True)
            starts = (f"202007{1 + hour // 24:02}_{hour % 24:02}0000" for hour in range(options.files))
            names = [folder / f"{start}.{options.format}" for start in starts]
            tapes = pool.submit(list, (write_archive_tape(x, options.minutes, seed) for seed, x in enumerate(names)))
            store = stack.enter_context(Store(folder / "store").start())
            migrated.result()
            tapes.result()
        for tape in names:
            store.put(f"buoy/{tape.name}", tape.read_bytes())
            tape.unlink()
        os.sync()
        print(f"{options.files} files of {options.minutes} minutes\nworkers       clock s  processor s  speed  boxes")
        alone_s, expected = 0.0, None
        for number, (count, kill_after) in enumerate([(1, 0), (2, 0), (2, max(options.files // 3, 1))]):
            ask(postgres.url, f"CREATE DATABASE run{number} TEMPLATE empty")
            shared = {"DATABASE_URL": f"{server}/run{number}", "REDIS_URL": f"{redis.url[:-1]}{number}"}
            clock_s, spent_s, outcome = run(
                folder / f"run{number}", store_environment(store.port) | shared, count, kill_after
            )
            alone_s, expected = alone_s or clock_s, expected or outcome
            spent, boxes = "–" if kill_after else f"{spent_s:.1f}", sum(row[2] for row in outcome)
            title = "2, one killed" if kill_after else str(count)
            print(f"{title:13} {clock_s:7.1f} {spent:>12} {alone_s / clock_s:6.2f} {boxes:6}", flush=True)
            if [row[:2] for row in outcome] != [(tape.name, "done") for tape in names] or outcome != expected:
                sys.exit(f"Not every recording was done exactly once: {outcome}, against {expected}")
        print("In each run, every recording was added once and got the same number of boxes.")


if __name__ == "__main__":
    main()
