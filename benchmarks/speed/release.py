"""The time and memory that freezing a release takes, on SQLite. The calls are simulated, and last 0.3 s at 2 kHz."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.speed.exchange import RATE, TIMED
from tests.sites import Site

CALLS_PER_TAPE = 2500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000, help="it also freezes a tenth of them")
    tapes = parser.parse_args().clips // CALLS_PER_TAPE
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, rows = Site(folder), ["file,start,end,label"]
        (folder / "tapes").mkdir()
        for number in range(tapes):
            tape = (
                folder
                / "tapes"
                / f"{2000 if number % 10 else 1999}{1 + number // 28:02}{1 + number % 28:02}T120000Z.wav"
            )
            soundfile.write(tape, np.random.default_rng(number).normal(0, 0.1, RATE * CALLS_PER_TAPE // 2), RATE)
            rows += [f"{tape.name},{call / 2},{call / 2 + 0.3},orca" for call in range(CALLS_PER_TAPE)]
        (folder / "calls.csv").write_text("\n".join(rows))
        site.json("ingest", folder / "tapes")
        site.run("import_annotations", folder / "calls.csv", "--verified", check=True)
        for release, clips, only in (("few", (tapes + 9) // 10, ["--year", "1999"]), ("all", tapes, [])):
            arguments = ("release", release, str(folder / f"{release}.zip"), "--licence", "CC0", *only)
            _, processor_s, peak_kb = map(float, site.python(TIMED.format(arguments=arguments)).split()[-3:])
            print(f"{clips * CALLS_PER_TAPE:,} clips: {processor_s:.0f} s of processor time, {peak_kb / 1024:.0f} MB")


if __name__ == "__main__":
    main()
