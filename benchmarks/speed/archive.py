"""What it costs to ingest, scan, type and count sound, beside decoding it once.

All is simulated, and goes through the real commands on SQLite, with a station and a catalog of 128 calls. Figures are
processor time, start-up included, and the files are in the system's cache.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import soundfile

from analysis.simulation.repertoire import REPERTOIRE
from benchmarks.speed.tapes import PIECE_S, write_archive_tape, write_pieces
from tests.databases import copy_empty_database
from tests.simulated import write_catalog
from tests.sites import Site

CATALOG_CALLS = 128
TAPE_MINUTES, PIECES, EARLIER_PIECES = 45, 3600, 315_000
START = datetime(2025, 6, 1, tzinfo=UTC)
# Linux reports a child's peak memory as at least its parent's at the fork, so the command reads its own.
COUNTED_COMMAND = """
import atexit, itertools, json, re
from pathlib import Path
from django.db.backends.utils import CursorWrapper
from orchive.cli import main
queries, execute = itertools.count(), CursorWrapper._execute_with_wrappers
CursorWrapper._execute_with_wrappers = lambda *args, **named: (next(queries), execute(*args, **named))[1]
peak_kb = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
atexit.register(lambda: print(json.dumps([next(queries), peak_kb() * 1024 / 1e6])))
main()
"""


@dataclass(frozen=True)
class Cost:
    processor_s: float
    queries: int
    peak_mb: float


def cost_of(site: Site, *arguments: object) -> Cost:
    """Run one of a site's commands in one process."""
    command = [sys.executable, "-c", COUNTED_COMMAND, *map(str, arguments), "--workers", "1"]
    before = os.times()
    output = subprocess.run(command, env=site.environment, check=True, capture_output=True, text=True).stdout
    after = os.times()
    processor_s = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(processor_s, *json.loads(output.splitlines()[-1]))


def prepared_site(folder: Path) -> Site:
    """A site with the catalog and one short recording, so that the analysis has been compiled."""
    site = Site(folder / "prepared")
    copy_empty_database(site.database)
    catalog = write_catalog(folder / "catalog", REPERTOIRE, CATALOG_CALLS // len(REPERTOIRE))  # type: ignore[no-untyped-call]
    site.json("import_catalog", catalog, "--name", "Simulated")
    site.json("ingest", write_archive_tape(folder / "20240101T000000Z.flac", 0.5, seed=1), "--station", "Buoy")
    site.json("scan")
    return site


def copy_of(site: Site, folder: Path) -> Site:
    copy = Site(folder)
    shutil.copytree(site.home, copy.home)
    return copy


def decoding_s(files: Iterable[Path]) -> float:
    """In blocks, which is the cheapest way: reading into one array also pays for that memory."""
    started = time.process_time()
    for file in files:
        for _ in soundfile.blocks(file, 1 << 18, dtype="float32"):
            pass
    return time.process_time() - started


def report(name: str, site: Site, sound: Path) -> None:
    """Add and scan a file or a folder, and print what that cost."""
    files = sorted(sound.iterdir()) if sound.is_dir() else [sound]
    once_s = decoding_s(files)
    ingest, scan = cost_of(site, "ingest", sound, "--station", "Buoy"), cost_of(site, "scan")
    once_s = (once_s + decoding_s(files)) / 2
    total_s, queries = ingest.processor_s + scan.processor_s, (ingest.queries + scan.queries) / len(files)
    derived_mb = sum(path.stat().st_size for path in site.home.glob("derived/recordings/*/*")) / 1e6
    print(
        f"{name}: ingest {ingest.processor_s:.1f} s + scan {scan.processor_s:.1f} s = {total_s / once_s:.1f} times",
        f"decoding ({once_s:.2f} s); {queries:.1f} queries a file; {max(ingest.peak_mb, scan.peak_mb):.0f} MB at most;",
        f"{derived_mb:.1f} MB derived; {site.python('print(Call.objects.count())')} calls in all",
    )


def time_tape(folder: Path) -> None:
    """One stereo FLAC, with 75 calls that both channels hear."""
    tape = write_archive_tape(folder / f"{START:%Y%m%dT%H%M%SZ}.flac", TAPE_MINUTES, seed=2)
    report(f"A tape of {TAPE_MINUTES} minutes", prepared_site(folder), tape)


def time_pieces(folder: Path) -> None:
    """Adjoining pieces of ten seconds, a twentieth with calls."""
    report(f"{PIECES:,} pieces", prepared_site(folder), write_pieces(folder / "pieces", PIECES, START))


def time_full_collection(folder: Path) -> None:
    """The same pieces, on an empty site and after a month of others. Those are copies of a first hour's rows."""
    site, pieces = prepared_site(folder), write_pieces(folder / "pieces", PIECES // 5, START)
    report("On an empty site", copy_of(site, folder / "empty"), pieces)
    first_hour = write_pieces(folder / "first", 360, START - timedelta(seconds=PIECE_S * EARLIER_PIECES), seed=3)
    site.json("ingest", first_hour, "--station", "Buoy")
    site.json("scan")
    site.python(f"from benchmarks.speed.copies import repeat_hour; repeat_hour('first', {EARLIER_PIECES // 360})")
    report(f"Among {EARLIER_PIECES:,}", site, pieces)


def time_cores(folder: Path) -> None:
    """Four tapes by the clock, on one core and on two, which must be idle."""
    prepared, cores = prepared_site(folder), sorted(os.sched_getaffinity(0))
    tapes = [write_archive_tape(folder / f"2025060{day}T000000Z.flac", 30, day) for day in range(1, 5)]
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        site, started = copy_of(prepared, folder / f"cores-{count}"), time.perf_counter()
        site.json("ingest", *tapes, "--station", "Buoy")
        site.json("scan")
        print(f"On {count} of the cores: {time.perf_counter() - started:.1f} s")


SHAPES: dict[str, Callable[[Path], None]] = {
    "tape": time_tape,
    "pieces": time_pieces,
    "full": time_full_collection,
    "cores": time_cores,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES, help=" ".join(f"{name}: {x.__doc__}" for name, x in SHAPES.items()))
    with tempfile.TemporaryDirectory() as name:
        SHAPES[parser.parse_args().shape](Path(name))


if __name__ == "__main__":
    main()
