"""What it costs to ingest, scan and type a stereo FLAC, beside decoding it once, and what a second core gains.

The tape has 75 calls in 45 minutes, on both channels, and the catalog 128. It has a station and a start, so that
presence and the long-term spectrogram follow. All is simulated, and goes through the real commands and jobs.
"""

import argparse
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import soundfile

from analysis.simulation.repertoire import REPERTOIRE
from benchmarks.speed.ingest import measured
from benchmarks.speed.tapes import write_archive_tape
from tests.databases import copy_empty_database
from tests.simulated import write_catalog
from tests.sites import Site

CATALOG_CALLS = 128
TAPES_FOR_CORES, MINUTES_FOR_CORES = 4, 30


def prepared_site(folder: Path) -> Site:
    site = Site(folder / "prepared")
    copy_empty_database(site.database)
    catalog = write_catalog(folder / "catalog", REPERTOIRE, CATALOG_CALLS // len(REPERTOIRE))  # type: ignore[no-untyped-call]
    site.json("import_catalog", catalog, "--name", "Simulated")
    site.json("scan")
    return site


def copy_of(site: Site, folder: Path) -> Site:
    copy = Site(folder)
    shutil.copytree(site.home, copy.home)
    return copy


def ingesting(*tapes: Path) -> list[str]:
    return ["ingest", *map(str, tapes), "--station", "Buoy"]


def decoding_s(tape: Path) -> float:
    """In blocks, which is the cheapest way: reading it into one array also pays for that memory."""
    started = time.process_time()
    for _ in soundfile.blocks(tape, 1 << 18, dtype="float32"):
        pass
    return time.process_time() - started


def time_cost(folder: Path, minutes: float) -> None:
    site = prepared_site(folder)
    spent_s = []
    for day, length in ((1, 0.5), (2, minutes)):
        tape = write_archive_tape(folder / f"2025060{day}T000000Z.flac", length, day)
        runs = [measured(command, site.home) for command in (ingesting(tape), ["scan", "--workers", "1"])]
        spent_s.append([processor_s for _, processor_s, _ in runs])
    once_s = (decoding_s(tape) + decoding_s(tape)) / 2
    started = time.process_time()
    soundfile.read(tape)
    print(f"decoding: {once_s:.2f} s of processor time in blocks, {time.process_time() - started:.2f} s into one array")
    print("calls:", site.python("print(Scan.objects.latest('pk').calls)"), f"peak: {max(x[2] for x in runs):.0f} MB")
    # Start-up is what the same commands take for half a minute of tape.
    further_s = [(long - short) * minutes / (minutes - 0.5) for short, long in zip(*spent_s, strict=True)]
    for name, (ingest_s, scan_s) in (("with start-up", spent_s[1]), ("each further tape", further_s)):
        total_s = ingest_s + scan_s
        print(f"{name}: ingest {ingest_s:.1f} s + scan {scan_s:.1f} s = {total_s / once_s:.1f} x decoding,", end=" ")
        print(f"{minutes * 60 / total_s:.0f} x real time")


@contextmanager
def watching_memory() -> Iterator[list[float]]:
    """The most that any one process under this one held, in MB."""
    peak, over = [0.0], threading.Event()

    def watch() -> None:
        while not over.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                with suppress(OSError, IndexError):
                    status = Path(f"/proc/{child.pid}/status").read_text()
                    peak[0] = max(peak[0], int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    over.set()


def clocked(action: Callable[..., object], *arguments: str) -> tuple[float, float]:
    with watching_memory() as peak:
        started = time.perf_counter()
        action(*arguments)
        return time.perf_counter() - started, peak[0]


def time_cores(folder: Path, minutes: float) -> None:
    prepared, cores = prepared_site(folder), sorted(os.sched_getaffinity(0))
    sound = write_archive_tape(folder / "tape.flac", minutes).read_bytes()
    tapes = [folder / f"2025060{day + 1}T000000Z.flac" for day in range(TAPES_FOR_CORES)]
    for number, tape in enumerate(tapes):
        # Another encoder's name makes it another file.
        tape.write_bytes(sound.replace(b"libFLAC", b"libFLA%d" % number, 1))
    brief, short = copy_of(prepared, folder / "brief"), write_archive_tape(folder / "20250501T000000Z.flac", 0.5, 1)
    start_up_s = {"ingest": clocked(brief.json, *ingesting(short))[0], "scan": clocked(brief.json, "scan")[0]}
    start_up_s["serve"] = start_up_s["scan"]
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in start_up_s}
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        site = copy_of(prepared, folder / f"scan-{count}")
        runs["ingest"].append(clocked(site.json, *ingesting(*tapes)))
        with copy_of(site, folder / f"serve-{count}").start() as serving:
            runs["serve"].append(clocked(serving.wait_until_idle))
        runs["scan"].append(clocked(site.json, "scan"))
    print(
        f"{len(tapes)} tapes of {minutes:g} min   one core   two cores   speed-up   without start-up   largest process"
    )
    for name, ((one_s, one_mb), (two_s, two_mb)) in runs.items():
        steady = (one_s - start_up_s[name]) / (two_s - start_up_s[name])
        figures = f"{one_s:8.1f} s {two_s:9.1f} s {one_s / two_s:10.2f} {steady:18.2f} {max(one_mb, two_mb):14.0f} MB"
        print(f"{name:17} {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", action="store_true", help="by the clock, on one core and two; they must be idle")
    parser.add_argument("--minutes", type=float, help="of each tape")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.cores:
            time_cores(Path(name), options.minutes or MINUTES_FOR_CORES)
        else:
            time_cost(Path(name), options.minutes or 45)


if __name__ == "__main__":
    main()
