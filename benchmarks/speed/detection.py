"""How fast a 45-minute stereo tape is scanned and in how much memory.

The figures are for the whole of `orchive detect`, start-up and decoding included, on one core.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.ingest import measured
from benchmarks.speed.tapes import write_tape

MINUTES, CHANNELS = 45, 2
ARCHIVE_HOURS = 20_000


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


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        time_command(Path(name))


if __name__ == "__main__":
    main()
