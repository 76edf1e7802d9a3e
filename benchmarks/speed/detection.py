"""How fast a 45-minute stereo tape is scanned and in how much memory, and how two bulk workers compare with one.

The figures for `orchive detect` are for the whole command, start-up and decoding included, on one core. Those for
workers are for finding calls on a site with the default database, without suggesting types.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.ingest import measured
from benchmarks.speed.tapes import write_tape

MINUTES, CHANNELS = 45, 2
TAPES_FOR_WORKERS = 4
ARCHIVE_HOURS = 20_000
_ORCHIVE = [sys.executable, "-m", "orchive"]
_TIME_THE_WORKERS = """
import time
from annotations.detection.models import Scan
from annotations.detection.requests import scan_collection
from annotations.jobs.models import Worker
from annotations.recordings.models import Collection

while Worker.objects.alive().count() < {workers}:
    time.sleep(0.2)
time.sleep(5)  # They have reported, and are still loading.
started = time.perf_counter()
scan_collection(Collection.objects.in_archive().get(), again=True)
while Scan.objects.filter(stage="finding").exists():
    time.sleep(0.1)
assert not Scan.objects.filter(stage="failed").exists()
print(time.perf_counter() - started)
"""
_EMPTY_THE_QUEUE = """
from annotations.detection.models import Scan
from annotations.jobs.models import Worker
Scan.objects.all().delete()
Worker.objects.all().delete()
"""


def _long_mp3(folder: Path) -> Path:
    """One minute's frames over and over, since MP3 is slow to encode."""
    tape = write_tape(folder / "tape.mp3", 1)
    tape.write_bytes(tape.read_bytes() * MINUTES)
    return tape


def time_command(folder: Path) -> None:
    print("tape   x real time per channel (clock, processor)   peak MB   core-hours for the archive in stereo")
    for suffix in ("wav", "flac", "mp3"):
        tape = _long_mp3(folder) if suffix == "mp3" else write_tape(folder / f"tape.{suffix}", MINUTES)
        clock_s, processor_s, peak_mb = measured(["detect", str(tape), "--json"], folder / "home")
        tape.unlink()
        by_clock, by_processor = (MINUTES * 60 * CHANNELS / spent_s for spent_s in (clock_s, processor_s))
        core_hours = ARCHIVE_HOURS * CHANNELS / by_processor
        print(f"{suffix:5} {by_clock:24.0f} {by_processor:12.0f} {peak_mb:15.0f} {core_hours:12.0f}")


def time_workers(folder: Path) -> None:
    tapes = [str(write_tape(folder / f"{seed}.wav", MINUTES, seed)) for seed in range(TAPES_FOR_WORKERS)]
    spent_s = []
    for count in (1, 2):
        environment = os.environ | {"ORCHIVE_HOME": str(folder / f"home-{count}"), "DATABASE_URL": "", "REDIS_URL": ""}
        _run(["ingest", *tapes], environment)
        _run(["shell", "-c", _EMPTY_THE_QUEUE], environment)
        workers = [subprocess.Popen([*_ORCHIVE, "worker", "bulk"], env=environment) for _ in range(count)]
        try:
            output = _run(["shell", "-c", _TIME_THE_WORKERS.format(workers=count)], environment)
            spent_s.append(float(output.split()[-1]))
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
        speed = len(tapes) * MINUTES * 60 * CHANNELS / spent_s[-1]
        print(f"{count} at work: {spent_s[-1]:.1f} s, {speed:.0f} x real time per channel", flush=True)
    print(f"two workers are {spent_s[0] / spent_s[1]:.2f} times as fast as one")


def _run(arguments: list[str], environment: dict[str, str]) -> str:
    return subprocess.run([*_ORCHIVE, *arguments], env=environment, check=True, capture_output=True, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", action="store_true", help="time the site's workers; needs two idle cores")
    timing = time_workers if parser.parse_args().workers else time_command
    with tempfile.TemporaryDirectory() as name:
        timing(Path(name))


if __name__ == "__main__":
    main()
