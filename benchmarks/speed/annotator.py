"""The annotator in headless Chromium, on a simulated 45-minute stereo WAV with 5,000 boxes.

It measures the time from opening the page to the painted whole tape, frames per second while panning, the browser's
memory over a long journey, and how far the cursor is from the sound at minute 44 in each format.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import soundfile
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.speed.tapes import write_tape
from benchmarks.speed.windows import TAPE_S
from tests.sites import Site

BOXES = 5000
SETTLING_S = 20
"""For the workers to start. The bulk one is still scanning and describing while the page is measured."""
BEEP_S = 44 * 60
FORMATS = ("wav", "aiff", "flac", "mp3", "ogg")

ADD_BOXES = f"""
from annotations.calls.saving.bulk import add_imported
labels, step_s = [None, *Label.objects.all()], {TAPE_S / BOXES}
boxes = [
    Box(start_s=i * step_s, end_s=min(i * step_s + 1, {TAPE_S}), low_hz=500 + i % 7 * 900,
               high_hz=4000 + i % 7 * 900, label=labels[i % len(labels)])
    for i in range({BOXES})
]
add_imported(Recording.objects.get(name="tape.wav"), [(box, []) for box in boxes], None)
"""

FIRST_PICTURE = "performance.getEntriesByName('first picture')[0]"

PAN = """
const began = performance.now();
const stage = annotator.stage.canvas;
let paintings = 0;
annotator.stage.painted.on(() => paintings++);
for (let frame = 0; performance.now() - began < 5000; frame++) {
    stage.dispatchEvent(new WheelEvent("wheel", { deltaX: frame % 200 < 100 ? 12 : -12, cancelable: true }));
    await new Promise(requestAnimationFrame);
}
return (1000 * paintings) / (performance.now() - began);
"""

TRAVEL = """
for (let step = 0; step < 75; step++) {
    const { target } = annotator.viewport;
    annotator.viewport.jump({ ...target, start_s: target.end_s, end_s: target.end_s + 8 });
    do await new Promise(requestAnimationFrame); while (!annotator.spectrogram.complete);
}
"""

# The analyser holds the sound that has just been played, so the beep's place in it says how long ago it began.
LISTEN = """
const { player } = annotator;
const context = new AudioContext();
const analyser = new AnalyserNode(context, { fftSize: 32768 });
const { audio } = await import(new URL("toolkit/player.js", document.querySelector("script[src*='js/site']").src));
context.createMediaElementSource(audio).connect(analyser).connect(context.destination);
player.seek(BEEP_S - 1.5);
player.play();
const heard = new Float32Array(analyser.fftSize);
while (player.position_s < BEEP_S + 15) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    analyser.getFloatTimeDomainData(heard);
    const onset = heard.findIndex((sample) => Math.abs(sample) > 0.7);
    if (onset >= 0) return player.position_s - (heard.length - onset) / context.sampleRate - BEEP_S;
}
return NaN;
""".replace("BEEP_S", str(BEEP_S))


def write_beep(path: Path) -> Path:
    """45 minutes of a low hum, with a louder beep at minute 44. The site plays the hum with peaks of 0.28."""
    rate = 8000
    hum, beep = (np.sin(2 * np.pi * hz * np.arange(rate) / rate) for hz in (200, 700))
    with soundfile.SoundFile(path, "w", rate, 1) as tape:
        for second in range(TAPE_S):
            tape.write(0.05 * hum + 0.5 * beep * (second == BEEP_S))
    return path


@contextmanager
def served(folder: Path) -> Iterator[dict[str, str]]:
    """The annotator's address for each recording, by name."""
    site = Site(folder)
    tapes = [write_tape(folder / "tape.wav", TAPE_S / 60), *(write_beep(folder / f"beep.{end}") for end in FORMATS)]
    added = site.json("ingest", *tapes)
    site.python(ADD_BOXES)
    with site.start():
        time.sleep(SETTLING_S)
        yield {Path(row["path"]).name: f"{site.url}/recordings/{row['id']}/" for row in added}


def run(page: Page, script: str) -> Any:
    main = "document.querySelector('script[src*=\"annotator/main\"]').src"
    return page.evaluate(f"import({main}).then(async ({{ annotator }}) => {{ {script} }})")


@contextmanager
def opened(browser: Browser, url: str) -> Iterator[Page]:
    """A painted page with all its boxes, in a browser whose cache is empty."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(url)
        run(page, f"while (!annotator.store.loaded || !{FIRST_PICTURE}) await new Promise(requestAnimationFrame);")
        yield page


def page_megabytes() -> float:
    """What Chromium's page and graphics processes hold that is theirs alone."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(kind in " ".join(process.cmdline()) for kind in ("--type=renderer", "--type=gpu-process")):
                total += process.memory_full_info().uss
    return total / 1e6


def measure(browser: Browser, addresses: dict[str, str]) -> None:
    print(f"{os.cpu_count()} cores, load average {psutil.getloadavg()[0]:.1f}, Chromium {browser.version}")
    tape = addresses["tape.wav"]
    openings = []
    for _ in range(8):
        with opened(browser, tape) as page:
            openings.append(page.evaluate(f"{FIRST_PICTURE}.startTime"))
    first, later = openings[0], statistics.median(openings[1:])
    print(f"whole tape painted: {first:.0f} ms on the server's first visit, then a median of {later:.0f} ms")

    for length_s in (2400, 300, 120, 20):
        with opened(browser, f"{tape}?start=0&end={length_s}") as page:
            print(f"panning {length_s} s, {BOXES * length_s // TAPE_S} boxes in view: {run(page, PAN):.0f} fps")

    with opened(browser, f"{tape}?start=0&end=8") as page:
        sizes = [page_megabytes()]
        for _ in range(4):
            run(page, TRAVEL)
            sizes.append(page_megabytes())
        print("memory after 0, 75, 150, 225 and 300 new screenfuls:", ", ".join(f"{size:.0f} MB" for size in sizes))

    for end in FORMATS:
        with opened(browser, f"{addresses[f'beep.{end}']}?start={BEEP_S - 5}&end={BEEP_S + 5}") as page:
            print(f"cursor ahead of the sound at minute 44, {end}: {1000 * run(page, LISTEN):.0f} ms")


def main() -> None:
    program = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("No Chromium is on the PATH.")
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as addresses, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        measure(browser, addresses)


if __name__ == "__main__":
    main()
