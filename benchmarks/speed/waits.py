"""How long urgent work waits behind long work, on a real site with the sample and more simulated, verified calls."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from analysis.audio.reading import write_clip
from analysis.simulation.scene import simulate_scene
from benchmarks.speed.exchange import write_table
from tests.sites import Site, wait_for

VISITORS_CALLS, TAPE_S = 100, 120
# A job that does nothing, as urgent as an upload, is sent twice a second for as long as the long work lasts.
BEHIND = """
import shutil, time
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.recordings.storage.derived_files import DerivedFiles
sample = Sample.objects.get()
def report(model, task, name, **choices):
    made = model.objects.create(catalog=sample.catalog, author=User.objects.get(username="ada"), **choices)
    made.collections.add(sample.collection)
    enqueue(task, Priority.LONG, **{{name: made.pk}})
def upload_waits_s():
    job, sent = enqueue("recordings.rebuild", Priority.SHORT, recording_id=0), time.perf_counter()
    while Job.objects.filter(pk=job.pk, state="queued").exists():
        time.sleep(0.02)
    return time.perf_counter() - sent
def table():
    batch = Batch.objects.create(name="long.csv")
    shutil.copy({table!r}, batch.file)
    enqueue("exchange.import", Priority.LONG, batch=batch.pk, good_rows_only=False)
def behind(what, start):
    began, waits = time.perf_counter(), []
    start()
    while Job.objects.unfinished().filter(priority__lte=Priority.LONG).exists():
        running = [f"{{job.task}} at {{job.progress:.0%}}" for job in Job.objects.running()]
        waits.append((upload_waits_s(), running))
        time.sleep(0.5)
    assert not (failed := list(Job.objects.failed().values_list("task", "error"))), failed
    spent_s, (longest_s, running) = time.perf_counter() - began, max(waits)
    print(f"Behind {{what}} ({{spent_s:.0f}} s), an upload waits up to {{longest_s:.1f}} s, for {{running}}.")
def until_one_worker_idles():
    while Job.objects.unfinished().exists() or Worker.objects.alive().filter(queue="bulk").count() > 1:
        time.sleep(0.5)
behind("a study", lambda: report(Study, "studies.study", "study", only_checked=False))
behind("an evaluation", lambda: report(Evaluation, "studies.evaluate", "evaluation", all_methods={all_methods}))
until_one_worker_idles()
# A job that waits for a file's lock stands for one that cannot pause.
tape = Recording.objects.first()
with DerivedFiles(tape.sha256).lock():
    enqueue("recordings.rebuild", Priority.LONG, recording_id=tape.pk)
    while not Job.objects.running().exists():
        time.sleep(0.02)
    print(f"Behind a job that cannot pause, an upload waits {{upload_waits_s():.1f}} s for a spare worker.")
until_one_worker_idles()
behind("an import of 50,000 rows and what follows it", table)
"""


def add_calls(site: Site, folder: Path, count: int) -> None:
    rows = list[str]()
    while len(rows) < count:
        scene, name = simulate_scene(TAPE_S, np.random.default_rng(100 + len(rows)), 22_050), f"more-{len(rows)}.flac"
        write_clip(folder / name, scene.clip)
        rows += [f"{name},{call.start_s:.3f},{min(call.end_s, TAPE_S):.3f},{call.type_name}" for call in scene.calls]
    site.json("ingest", *folder.glob("more-*.flac"), "--collection", "Simulated sample")
    (folder / "verified.csv").write_text("\n".join(["file,start,end,label", *rows[:count]]))
    site.json("import_annotations", folder / "verified.csv", "--verified")


def behind_visitors(site: Site) -> None:
    def suggestion_s(start_s: float) -> float:
        started, box = time.perf_counter(), {"recording": tape, "start_s": start_s, "end_s": start_s + 1.5}
        url = f"/api/annotations/{site.api('POST', '/api/annotations/', box, 'ada').json()['id']}/analysis/"
        site.api("POST", url, name="ada")
        wait_for(lambda: site.api("GET", url, name="ada").json()["ranking"])
        return time.perf_counter() - started

    tape = site.api("GET", "/api/recordings/").json()["results"][0]["id"]
    alone_s = [suggestion_s(start_s) for start_s in (1, 4, 7)][-1]
    for box in site.api("GET", f"/api/annotations/?page_size={VISITORS_CALLS}").json()["results"]:
        site.api("POST", f"/api/annotations/{box['id']}/analysis/").raise_for_status()
    longest_s = max(suggestion_s(start_s) for start_s in (11, 14, 17))
    left = site.python('print(Job.objects.unfinished().filter(task="matching.analyse").count())')
    print(f"A suggestion takes {alone_s:.1f} s alone, and up to {longest_s:.1f} s after a visitor has asked for")
    print(f"{VISITORS_CALLS} analyses, of which {left} were then still waiting.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=400, help="to verify, beside the sample's; default 400")
    parser.add_argument("--all-methods", action="store_true", help="evaluate the 27 contour methods too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Site(Path(name)).start("--sample") as site:
        folder = Path(name)
        site.add_people(ada="expert")
        add_calls(site, folder, options.calls)
        behind_visitors(site)
        write_clip(folder / "0.wav", simulate_scene(4, np.random.default_rng(0), 8000).clip)
        site.json("ingest", folder / "0.wav")
        # The import reads no audio, so the tape can be said to be long.
        site.python('Recording.objects.filter(name="0.wav").update(duration_s=6 * 3600)')
        table = write_table(folder / "long.csv", 50_000, lambda _: 0)
        print(site.python(BEHIND.format(table=table, all_methods=options.all_methods)))


if __name__ == "__main__":
    main()
