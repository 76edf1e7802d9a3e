"""Import and export on SQLite: rows a second, how long a save waits meanwhile, and memory. The rows are simulated.

Rates leave out the process's start-up.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from tests.sites import Site

TAPES, TAPE_S, RATE = 1000, 6 * 3600, 2000
# Neither command reads the audio, so one short file stands for many long ones.
COPY_TAPE = f"""
tape = Recording.objects.get()
tape.duration_s = {TAPE_S}
for number in range({TAPES + 3}):
    tape.pk, tape.name, tape.path, tape.sha256 = None, f"{{number}}.wav", f"{{number}}.wav", f"{{number:064}}"
    tape.save()
"""
TIMED = """
import io, re, time
from pathlib import Path
from django.core.management import call_command
call_command("check", stdout=io.StringIO())
clock_s, processor_s = time.perf_counter(), time.process_time()
call_command(*{arguments!r}, stdout=io.StringIO())
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
print(time.perf_counter() - clock_s, time.process_time() - processor_s, peak_kb)
"""


def write_table(path: Path, rows: int, tape_of: Callable[[int], int], shift_s: float = 0) -> str:
    """Calls of 0.3 s, spread evenly and in no order."""
    starts_s = np.random.default_rng(rows).permutation(rows) * (TAPE_S - 2) / rows + shift_s
    with path.open("w") as table:
        table.write("file,start,end,low,high,label,weather\n")
        for number, start_s in enumerate(starts_s):
            table.write(f"{tape_of(number)}.wav,{start_s:.4f},{start_s + 0.3:.4f},{100 + number % 700},900,orca,calm\n")
    return str(path)


def longest_waits(site: Site, table: str) -> None:
    """Of a save and of a page, each asked for ten times a second while the command imports."""
    box, saves_s, pages_s = {"recording": 1, "start_s": 0, "end_s": 0.01}, list[float](), list[float]()
    with site.start("--no-workers"), ThreadPoolExecutor() as pool:
        site.api("GET", "/recordings/")
        importing = pool.submit(site.json, "import_annotations", table)
        while not importing.done():
            for times_s, method, path in ((saves_s, "POST", "/api/annotations/"), (pages_s, "GET", "/")):
                started = time.perf_counter()
                site.api(method, path, box if method == "POST" else None, "ada").raise_for_status()
                times_s.append(time.perf_counter() - started)
            time.sleep(0.1)
    print(
        f"During an import of {importing.result()['counts']['new']:,} rows, the longest of {len(saves_s)} saves took "
        f"{max(saves_s):.2f} s (median {np.median(saves_s):.2f} s), and the longest page {max(pages_s):.2f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=200_000, help="the rows for the figures of memory; 0 for none")
    parser.add_argument("--run", type=int, metavar="ROWS", help="import only a detector's run of this many windows")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, table = Site(folder), folder / "in.csv"
        soundfile.write(folder / "tape.wav", np.random.default_rng(0).normal(0, 0.1, RATE), RATE)
        site.json("ingest", folder / "tape.wav")
        site.python(COPY_TAPE)
        site.add_people(ada="annotator")

        def report(what: str, rows: int, *arguments: str) -> None:
            clock_s, processor_s, peak_kb = map(float, site.python(TIMED.format(arguments=arguments)).split()[-3:])
            rates = f"{rows / clock_s:,.0f} rows a second, {rows / processor_s:,.0f} by processor time"
            print(f"{what}: {rates}; {peak_kb / 1024:.0f} MB", flush=True)

        def load(what: str, rows: int, tape_of: Callable[[int], int], shift_s: float = 0) -> None:
            report(
                f"import of {rows:,} rows {what}",
                rows,
                "import_annotations",
                write_table(table, rows, tape_of, shift_s),
            )

        if options.run:
            with table.open("w") as file:
                file.write("file,start,duration,label,score\n")
                file.writelines(
                    f"{n // 1000}.wav,{n % 1000 * 3},3,orca,{n * 0.618 % 1:.4f}\n" for n in range(options.run)
                )
            return report(f"import of a run of {options.run:,} rows", options.run, "import_annotations", str(table))
        load("on one tape", 50_000, lambda _: TAPES + 1)
        load(f"on {TAPES:,} tapes", TAPES, lambda number: number)
        load(f"on {TAPES:,} tapes that have other calls", TAPES, lambda number: number, 5)
        load(f"on {TAPES:,} tapes, each onto a call that is there", TAPES, lambda number: number, 0.01)
        load("on one tape, each onto a call that is there", 5000, lambda _: TAPES + 1, 0.01)
        longest_waits(site, write_table(table, 50_000, lambda _: TAPES + 2))
        if options.large:
            load(f"on {TAPES:,} tapes", options.large, lambda number: number * TAPES // options.large)
            rows = int(site.python("print(Call.objects.annotated().count())"))
            report(f"export of {rows:,} rows", rows, "export_annotations", str(folder / "all.csv"), "--no-measure")


if __name__ == "__main__":
    main()
