"""The peak memory of the import and export commands on SQLite, each at two sizes. The rows are simulated."""

import argparse
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.speed.ingest import measured

TAPES, TAPE_S, RATE = 200, 60, 2000
# Copying rows is far quicker than importing a million.
COPY = """
INSERT INTO calls_annotation (uuid, recording_id, channel, start_s, end_s, low_hz, high_hz, label_id, unsure, note,
    status, deleted, version, cursor, created_at, updated_at)
SELECT lower(hex(randomblob(16))), recording_id, channel, start_s, end_s, low_hz, high_hz, label_id, unsure, note,
    status, deleted, version, cursor, created_at, updated_at FROM calls_annotation LIMIT ?
"""


def write_table(path: Path, rows: int, seed: int) -> str:
    starts_s = np.random.default_rng(seed).uniform(0, TAPE_S - 2, rows)
    with path.open("w") as table:
        table.write("file,start,end,low,high,label,weather\n")
        for number, start_s in enumerate(starts_s):
            table.write(
                f"{number * TAPES // rows}.wav,{start_s:.4f},{start_s + 1:.4f},{100 + number % 700},900,orca,calm\n"
            )
    return str(path)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = folder / "home"

        def report(what: str, *arguments: str) -> None:
            _, processor_s, peak_mb = measured(list(arguments), home)
            print(f"{what}: {peak_mb:.0f} MB at most, {processor_s:.0f} s of processor time", flush=True)

        for tape in range(TAPES):
            soundfile.write(folder / f"{tape}.wav", np.random.default_rng(tape).normal(0, 0.1, TAPE_S * RATE), RATE)
        measured(["ingest", *map(str, folder.glob("*.wav"))], home)
        for rows in (20_000, 200_000):
            report(f"import of {rows:,} rows", "import_annotations", write_table(folder / "in.csv", rows, rows))
            if rows == 20_000:
                report("export of 20,000 rows", "export_annotations", str(folder / "small.csv"), "--no-measure")
        with closing(sqlite3.connect(home / "orchive.sqlite3")) as database, database:
            while missing := 1_000_000 - database.execute("SELECT count(*) FROM calls_annotation").fetchone()[0]:
                database.execute(COPY, [missing])
        report("export of 1,000,000 rows", "export_annotations", str(folder / "large.csv"), "--no-measure")


if __name__ == "__main__":
    main()
