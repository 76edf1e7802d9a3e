"""From releasing the mouse to seeing suggestions, in Chromium, through a real worker on the embedded default.

It is measured against a catalog, and against 100,000 references, idle and while an ingest runs. The many references are
copies of the catalog's: the work per query does not depend on what they hold.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from analysis.audio.reading import write_clip
from analysis.simulation.scene import PlacedCall, simulate_scene
from benchmarks.speed.tapes import write_tape
from tests.real_data import REAL_DATA
from tests.sites import Site

VIEW_S = 6
MULTIPLY = """
from copy import copy
from uuid import uuid4
from django.db import transaction
from django.db.models import F
originals = list(Features.objects.exclude(reference_type=None).select_related("call__lead"))
for done in range(len(originals), {count}, 2000):
    features = [copy(originals[number % len(originals)]) for number in range(done, min(done + 2000, {count}))]
    calls, boxes = [copy(each.call) for each in features], [copy(each.call.lead) for each in features]
    with transaction.atomic():
        IndexCounter.objects.update(count=F("count") + 1, references_changed=F("count") + 1)
        sequence = IndexCounter.objects.get().count
        for described, call, box in zip(features, calls, boxes):
            call.pk, box.pk, box.uuid, described.sequence = None, None, uuid4(), sequence
            call.lead_id = box.uuid
        for described, call, box in zip(features, Call.objects.bulk_create(calls), boxes):
            described.call = box.call = call
        Box.objects.bulk_create(boxes)
        Features.objects.bulk_create(features)
"""
TIME_TO_SUGGESTIONS = """() => {
  window.took = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
    const before = document.querySelector("#suggestions .best");
    const look = () => {
      const best = document.querySelector("#suggestions .best");
      if (best && best !== before) resolve((performance.now() - timeStamp) / 1000);
      else requestAnimationFrame(look);
    };
    look();
  }, { once: true, capture: true }));
}"""


def time_boxes(page: Page, recording: int, calls: list[PlacedCall], rng: np.random.Generator) -> list[float]:
    times_s = []
    for call in calls:
        start_s = max(call.start_s - 1, 0)
        page.goto(f"/recordings/{recording}/?start={start_s}&end={start_s + VIEW_S}")
        stage = page.wait_for_selector("#stage[aria-busy=false]")
        frame = stage and stage.bounding_box()
        assert frame
        page.wait_for_timeout(500)
        page.evaluate(TIME_TO_SUGGESTIONS)
        edges_s = (call.start_s - rng.uniform(0.1, 0.4), call.end_s + rng.uniform(0.1, 0.4))
        left, right = (frame["x"] + frame["width"] * (edge_s - start_s) / VIEW_S for edge_s in edges_s)
        page.mouse.move(left, frame["y"] + 0.1 * frame["height"])
        page.mouse.down()
        page.mouse.move(right, frame["y"] + 0.97 * frame["height"], steps=3)
        page.wait_for_timeout(100)
        page.mouse.up()
        times_s.append(page.evaluate("window.took"))
        # Out of the way of the next drag, which would otherwise move this box.
        with page.expect_response(lambda reply: reply.request.method == "PATCH"):
            page.keyboard.press("Delete")
    return times_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", type=Path, default=REAL_DATA / "catalog", help="default: in ORCHIVE_TEST_DATA")
    parser.add_argument("--boxes", type=int, default=40)
    parser.add_argument("--references", type=int, default=100_000)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        site, heard = Site(folder), simulate_scene(60, rng, 48_000)
        write_clip(folder / "tape.flac", heard.clip)
        site.json("import_catalog", options.catalog)
        recording = site.json("ingest", folder / "tape.flac")[0]["id"]
        site.add_people(volunteer="annotator")
        calls = list(islice(cycle(heard.calls[:-2]), options.boxes))
        with site.start():
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"),
                args=["--disable-background-networking"],
            )
            page = browser.new_page(base_url=site.url, viewport={"width": 1440, "height": 900})
            cookies = site.cookies("volunteer").items()
            page.context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in cookies])

            def report(name: str) -> None:
                time_boxes(page, recording, calls[:2], rng)
                median, p95 = np.percentile(time_boxes(page, recording, calls, rng), (50, 95))
                resident = max(worker.memory_info().rss for worker in site.workers()) / 2**20
                print(f"{name}: median {median:.2f} s, 95th percentile {p95:.2f} s; largest worker {resident:.0f} MB")

            site.wait_until_idle()
            report("the catalog")
            site.python(MULTIPLY.format(count=options.references))
            report(f"{options.references:,} references")
            ingest = start_ingest(site, folder)
            report(f"{options.references:,} references, during an ingest")
            if ingest.poll() is not None:
                sys.exit("The ingest ended before the measurement did.")
            ingest.terminate()


def start_ingest(site: Site, folder: Path) -> subprocess.Popen[bytes]:
    """Ingest one five-minute tape after another, each made new by its last bytes."""
    tape = write_tape(folder / "long.wav", 5)
    script = f"""
from pathlib import Path
from annotations.recordings.ingest.files import ingest_file
tape, collection = Path({str(tape)!r}), Collection.objects.create(name="Bulk")
sound = tape.read_bytes()
for number in range(400):
    path = tape.with_stem(str(number))
    path.write_bytes(sound[:-4] + number.to_bytes(4))
    ingest_file(path, collection)
    if number > 20:
        path.unlink()
"""
    return subprocess.Popen([sys.executable, "-m", "orchive", "shell", "-v", "0", "-c", script], env=site.environment)


if __name__ == "__main__":
    main()
