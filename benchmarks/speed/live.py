"""How long after its HLS piece is written a live hydrophone's call is in an encounter, by the clock.

A real site watches a folder, or a prefix in a SeaweedFS on this machine. Simulated ten-second AAC pieces are written
as they would be heard, each with calls and followed by its playlist. The site has a catalog of 128 calls.
"""

import argparse
import io
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
import psutil

from analysis.simulation.scene import simulate_scene
from benchmarks.speed.archive import START, prepared_site
from benchmarks.speed.tapes import PIECE_S, write_tape
from tests.sites import Site
from tests.stores import PRIVATE, Store, store_environment

RATE = 48_000
LONGEST_WAIT_S = 120
BACKLOG_TAPES, BACKLOG_MINUTES = 12, 10
WATCH = """
collection, station = Collection.objects.create(name="Live"), Station.objects.create(name="Point")
Deployment.objects.create(collection=collection, station=station, folder={folder!r}, watched=True)
"""
LATEST_END = (
    "SELECT max(ends_at) FROM presence_encounter JOIN recordings_station AS station ON station.id = station_id "
    "WHERE station.name = 'Point' AND calls > 0"
)
WAITING_SCANS = "SELECT count(*) FROM detection_scan WHERE stage != 'done'"


def piece(seed: int) -> bytes:
    """Ten seconds with clear calls, none of which touches either end."""
    samples = simulate_scene(PIECE_S, np.random.default_rng(seed), RATE, snr_db=(18, 22)).clip.samples
    frame = av.AudioFrame.from_ndarray((0.5 * samples / np.abs(samples).max())[None].astype(np.float32), "fltp", "mono")
    frame.rate, frame.pts = RATE, 0
    with av.open(content := io.BytesIO(), "w", "mpegts") as container:
        stream = container.add_stream("aac", RATE, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return content.getvalue()


def ask(site: Site, query: str) -> str:
    with closing(sqlite3.connect(site.database, timeout=30)) as database:
        return str(database.execute(query).fetchone()[0] or "")


def processor_s(site: Site) -> float:
    """Of the web process and the workers, with those that have ended."""
    return float(sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(site.process.pid), *site.workers())))


def delays_s(site: Site, write: Callable[[str, bytes], object], count: int) -> list[float]:
    """Write a stream, and return how long each piece took until an encounter reached into it."""
    pieces = [piece(seed) for seed in range(count)]
    began = int(time.time()) - PIECE_S
    written: list[float] = []
    delays: list[float] = []
    while len(delays) < count:
        if len(written) < count and time.time() >= began + PIECE_S * (len(written) + 1):
            write(f"{began}/live{len(written):03}.ts", pieces[len(written)])
            written.append(time.time())
            entries = "".join(f"#EXTINF:{PIECE_S},\nlive{number:03}.ts\n" for number in range(len(written)))
            write(f"{began}/live.m3u8", f"#EXTM3U\n{entries}".encode())
        if len(delays) < len(written):
            waited_s, end = time.time() - written[len(delays)], ask(site, LATEST_END)
            # An encoder's padding lets a piece run a little into the next.
            if end and datetime.fromisoformat(end).replace(tzinfo=UTC).timestamp() > began + PIECE_S * len(delays) + 1:
                delays.append(waited_s)
            elif waited_s > LONGEST_WAIT_S:
                raise TimeoutError(f"Piece {len(delays)} is in no encounter after {LONGEST_WAIT_S} s.\n{site.output}")
        time.sleep(0.1)
    return delays


def write_backlog(folder: Path) -> Path:
    """Stereo tapes that are full of calls. They differ only in their last sample, which makes each a recording."""
    folder.mkdir()
    tape = write_tape(folder.with_suffix(".wav"), BACKLOG_MINUTES).read_bytes()
    for day in range(BACKLOG_TAPES):
        (folder / f"{START + timedelta(days=day):%Y%m%dT%H%M%SZ}.wav").write_bytes(tape[:-1] + bytes([day]))
    return folder


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".tmp").write_bytes(content)
    path.with_suffix(".tmp").replace(path)


def measure(folder: Path, *, in_bucket: bool, with_backlog: bool, count: int) -> None:
    site = prepared_site(folder)
    with ExitStack() as running:
        (stream := folder / "stream").mkdir()
        store = running.enter_context(Store(folder / "store").start()) if in_bucket else None
        site.environment |= store_environment(store.port) if store else {}
        site.python(WATCH.format(folder=f"s3://{PRIVATE}/point" if store else str(stream)))
        if with_backlog:
            site.json("ingest", write_backlog(folder / "backlog"), "--station", "Buoy")
        running.enter_context(site.start())
        if not with_backlog:
            site.wait_until_idle()

        def write(name: str, content: bytes) -> None:
            return store.put(f"point/{name}", content) if store else write_file(stream / name, content)

        before_s = processor_s(site)
        delays = delays_s(site, write, count)
        print(f"The site took {(processor_s(site) - before_s) / count:.1f} s of processor time for each piece.")
        print(f"Median {statistics.median(delays):.1f} s, longest {max(delays):.1f} s:", *(f"{x:.1f}" for x in delays))
        print(f"{ask(site, WAITING_SCANS) or 0} recordings still wait; the machine's load is {os.getloadavg()[0]:.1f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("watched", choices=["folder", "prefix"])
    parser.add_argument("--backlog", action="store_true", help="while two hours of busy stereo tapes are worked on")
    parser.add_argument("--pieces", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        in_bucket = options.watched == "prefix"
        measure(Path(name).resolve(), in_bucket=in_bucket, with_backlog=options.backlog, count=options.pieces)


if __name__ == "__main__":
    main()
