"""How fast `orchive ingest` adds a stereo tape with its overview, in how much memory, and what it stores.

Each figure is for the whole command, start-up included, on one core, with the file in the system's cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed.tapes import write_tape

TAPES = [("wav", 45), ("wav", 360), ("flac", 45), ("mp3", 15)]
# Linux reports a child's peak memory as at least its parent's at the fork, so the command reads its own.
_COMMAND = """
import atexit, re, sys
from pathlib import Path
from orchive.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]))
main()
"""


def measured(arguments: list[str], home: Path) -> tuple[float, float, float]:
    """Seconds by the clock and of the processor, and the peak of resident memory in MB."""
    environment = os.environ | {"ORCHIVE_HOME": str(home), "DATABASE_URL": ""}
    before, started = os.times(), time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, *arguments]
    output = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout
    clock_s, after = time.perf_counter() - started, os.times()
    processor_s = after.children_user + after.children_system - before.children_user - before.children_system
    return clock_s, processor_s, int(output.split()[-1]) * 1024 / 1e6


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("tape           x real time (clock, processor)   peak MB   overview MB per hour and channel")
    for suffix, minutes in TAPES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            measured(["ingest", str(write_tape(folder / "sets-up-the-site.wav", 0.5, seed=1))], folder / "home")
            tape = write_tape(folder / f"tape.{suffix}", minutes)
            os.sync()
            clock_s, processor_s, peak_mb = measured(["ingest", str(tape)], folder / "home")
            stored = sum(path.stat().st_size for path in folder.glob("home/derived/recordings/*/*.*-*"))
        speeds = f"{minutes * 60 / clock_s:11.0f} {minutes * 60 / processor_s:11.0f}"
        print(f"{minutes:3} min {suffix:5} {speeds} {peak_mb:18.0f} {stored / 1e6 / 2 / ((minutes + 0.5) / 60):12.2f}")


if __name__ == "__main__":
    main()
