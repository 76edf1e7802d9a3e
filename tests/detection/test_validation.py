"""Validating simulated runs whose true precision is known."""

import csv
import io
from datetime import UTC, datetime

import numpy as np
import pytest
from django.urls import reverse

from analysis.clip import Clip
from analysis.detection.precision import Band, precision
from annotations.calls.models import Stretch
from annotations.detection import runs
from annotations.detection.models import Coverage, Scan, Stage, Threshold, Validation
from annotations.exchange.models import Batch
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Recording

SIZES = [20_000, 5000, 2000, 900, 500, 300, 300, 200, 400, 900]


@pytest.mark.parametrize("first", [0, 3, 5, 9])
@pytest.mark.parametrize("shares", [np.linspace(0.02, 0.98, 10), np.full(10, 0.995), np.geomspace(0.001, 0.9, 10)])
def test_the_weighted_estimate_is_unbiased_and_its_interval_holds_the_truth(shares, first):
    generator, sizes = np.random.default_rng(first), np.array(SIZES[first:])
    right = np.round(sizes * shares[first:]).astype(int)
    truth = right.sum() / sizes.sum()
    samples = generator.hypergeometric(right, sizes - right, 20, (400, len(sizes)))
    found = [precision([Band(size, 20, hits) for size, hits in zip(sizes, each, strict=True)]) for each in samples]
    assert np.mean([each.value for each in found]) == pytest.approx(truth, abs=0.01)
    assert np.mean([each.low - 1e-9 <= truth <= each.high + 1e-9 for each in found]) >= 0.89
    assert np.mean([each.high - each.low for each in found]) < 0.3


@pytest.fixture
def simulated(world, command, tmp_path):
    """Two hours' turn: 120 low boxes of which none is right, 40 middling of which all are, and 8 high."""
    recording = world.add_recording(Clip(np.random.default_rng(0).normal(0, 0.05, 200 * 4000).astype("f4"), 4000))
    recording.set_start(datetime(2021, 7, 14, 16, 58, tzinfo=UTC))
    recording.save_start()
    name_stations(recording, ["Lime Kiln"])
    scores = [0.55] * 120 + [0.75] * 40 + [0.95] * 8
    rows = [f"{second},{second + 0.9},{score}" for second, score in enumerate(scores)]
    (tmp_path / "run.csv").write_text("\n".join(["start,end,score", *rows]))
    command(
        "import_annotations",
        tmp_path / "run.csv",
        "--recording",
        recording.pk,
        "--detector",
        "Simulated",
        "--holds",
        "orca",
    )
    return recording


def sample(world, **more):
    run = world.collection.recordings.get().boxes.first().origin.batch.run_id
    form = {"collection": world.collection.pk, "run": run, "each": 10, **more}
    return world.client(Level.EXPERT).post("/detection/validations/", form, format="multipart", follow=True)


def curves(world, query=""):
    response = world.client(Level.EXPERT).get(f"{Validation.objects.get().get_absolute_url()}curves.csv{query}")
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_a_judged_sample_gives_the_true_curves(world, simulated):
    sample(world)
    page, expert = sample(world), world.client(Level.EXPERT)
    assert all(box.keys() == {"id", "recording", "picture", "sound", "answer"} for box in page.context["boxes"])
    starts = dict(Validation.objects.get().judgements.values_list("uuid", "start_s"))
    shown = [starts[box["id"]] for box in page.context["boxes"]]
    assert len(shown) == 28
    assert [start >= 120 for start in shown] not in (
        sorted(x >= 120 for x in shown),
        sorted(x >= 120 for x in shown)[::-1],
    )
    assert curves(world)[5]["precision"] == ""
    for uuid, start_s in starts.items():
        expert.patch(f"/api/judgements/{uuid}/", {"answer": start_s >= 120})
    for start_s in (130, 165, 180, 195):
        world.draw(simulated, start_s=start_s, end_s=start_s + 0.5, label=world.label())
    Stretch.objects.create(recording=simulated, author=world.user(Level.EXPERT), start_s=120, end_s=190)
    figures = [float(curves(world)[band][name]) for name in ("precision", "recall") for band in (5, 7, 9)]
    assert figures == pytest.approx([48 / 168, 1, 1, 2 / 3, 2 / 3, 1 / 3], abs=1e-4)
    assert expert.get(f"{Validation.objects.get().get_absolute_url()}curves.svg").content.count(b"Simulated: ") == 2


def test_using_a_run_asks_about_the_recordings_that_its_tables_do_not_name(world, simulated, command, tmp_path):
    def use(**answer):
        expert.post(reverse("choose-threshold", args=[validation.pk]), {"score": "0.5", **answer}, format="multipart")
        return Threshold.objects.exists(), quiet in runs.covered(validation.run, Recording.objects.all())

    sample(world)
    expert, validation = world.client(Level.EXPERT), Validation.objects.get()
    quiet = world.add_recording(name="quiet.wav")
    assert "do not name 1 of" in expert.get(validation.get_absolute_url()).text
    answers = [{}, {"quiet": "true"}, {"quiet": "true"}, {"quiet": "false"}, {"quiet": "true"}]
    assert [use(**each) for each in answers] == [
        (False, False),
        (True, True),
        (True, True),
        (True, False),
        (True, True),
    ]
    (tmp_path / "quiet.csv").write_text(
        f"Start (s),End (s),Scientific name,Common name,Confidence,File\n0,1,0,0,0,{quiet.name}"
    )
    command("import_annotations", tmp_path / "quiet.csv", "--detector", "Simulated", "--holds", "orca")
    assert "do not name" not in expert.get(validation.get_absolute_url()).text
    assert use(quiet="false") == (True, True)
    unnamed = world.add_recording()
    use(quiet="true")
    assert unnamed in runs.covered(validation.run, Recording.objects.all())
    for batch in Batch.objects.all():
        command("import_annotations", "--undo", batch.pk)
    assert not Coverage.objects.exists()


def test_the_first_experts_answer_stands(world, simulated):
    url = f"/api/judgements/{sample(world).context['boxes'][0]['id']}/"
    first, second = world.client(Level.EXPERT), world.client(Level.EXPERT, "second")
    assert [first.patch(url, {"answer": True}).status_code for _ in range(2)] == [200, 200]
    assert second.patch(url, {"answer": False}).status_code == 400
    assert second.patch(url, {"answer": None}).json() == {"answer": True}
    first.patch(url, {"answer": None})
    assert second.patch(url, {"answer": False}).json() == {"answer": False}


def test_the_chosen_threshold_feeds_presence_until_its_run_is_removed(world, simulated, command, work):
    def hours():
        rows = command("presence", "--json")[1]
        work(task="calls.catch_up")
        page = expert.get("/presence/grid.csv")
        stored = csv.DictReader(io.StringIO(b"".join(page.streaming_content).decode("utf-8-sig")))
        recorded = [(int(x["calls"]), x["state"], x["detected_by"]) for x in stored if x["state"] != "unrecorded"]
        assert recorded == [(x["calls"], x["state"], x["detected_by"]) for x in rows]
        return [(x["calls"], x["state"]) for x in rows], rows[0]["detected_by"]

    expert = world.client(Level.EXPERT)
    world.propose(simulated, start_s=190, end_s=191)
    work(task="calls.catch_up")
    Scan.objects.update_or_create(recording=simulated, defaults={"stage": Stage.DONE})
    sample(world)
    validation = Validation.objects.get()
    assert hours() == ([(120, "detected"), (49, "detected")], "Orchive's detector or Simulated at 0.5 or more")
    compared = expert.get(validation.get_absolute_url(), {"against": "own"}).context["hours"]
    assert [count for _, count in compared] == [1, 1, 0, 0]
    expert.post(f"{validation.get_absolute_url()}threshold/", {"score": "0.7"}, format="multipart")
    assert hours() == ([(0, "absent"), (48, "detected")], "Simulated at 0.7 or more")
    expert.post(f"/detection/runs/{validation.run_id}/remove/")
    work(task="exchange.remove_run")
    assert hours() == ([(0, "absent"), (1, "detected")], "Orchive's detector at 0.5 or more")
    assert not Validation.objects.exists()
