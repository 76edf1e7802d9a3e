import re
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest
from django.urls import reverse
from onnx import numpy_helper

from analysis.clip import Clip
from analysis.onnx_models import runner
from annotations.calls.models import Box, Call
from annotations.detection.lab_models import adding, requests, running
from annotations.detection.models import Coverage, LabModel, ModelFile, ModelPass, Run, Threshold
from annotations.detection.runs import BY_MODEL, choose_threshold
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from orchive.backup.writing import backed_up_models
from tests.detection.onnx_models import LOUDNESS, loudness_model, model_file, tones
from tests.pages.archive import words
from tests.world import run_pipeline, run_waiting_jobs

FOREVER = """
    count = Constant <value = int64 {1000000000000}> ()
    go = Constant <value = bool {1}> ()
    scores = Loop(count, go, loud) <body = again (int64 n, bool on, float[N, 1] was) => (bool still, float[N, 1] now) {
        still = Identity(on)
        now = Tanh(was)
    }>
"""
HUNGRY = """
    shape = Constant <value = int64[3] {10000, 1, 8000}> ()
    wide = Expand(sound, shape)
    bent = Sin(wide)
    flat = ReduceMax <axes = [0], keepdims = 0> (bent)
    most = ReduceMax <axes = [1]> (flat)
    scores = Abs(most)
"""
STEADY_IS_NAN = """
    level = ReduceMin <axes = [1]> (sound)
    below = Neg(level)
    root = Sqrt(below)
    scores = Mul(root, loud)
"""


@pytest.fixture
def add(command, tmp_path):
    def run(path=None, name="Loud", labels="orca", window=1):
        options = ("--name", name, "--rate", 8000, "--window", window, "--labels", labels, "--json")
        return command("add_detector", path or loudness_model(tmp_path), *options)

    return run


def work():
    run_pipeline()
    run_waiting_jobs(task__endswith="_model")


def boxed(recording=None):
    boxes = Box.objects.present().filter(source__startswith="run ", **({"recording": recording} if recording else {}))
    return sorted(boxes.values_list("start_s", "end_s", "label__name"))


def test_a_model_runs_over_past_and_future_recordings_once_however_often_it_is_added(world, add, command):
    past = world.add_recording(tones(4.5, 1, 4))
    assert add()[:2] == (0, {"name": "Loud", "waiting": 1, "labels": {"orca": "orca call"}})
    assert command("scan", "--workers", 1, "--json")[1]["by_models"] == 1
    assert boxed(past) == [(1, 2, "orca call"), (4, 4.5, "orca call")]
    assert Box.objects.get(source="run Loud", start_s=1).score == pytest.approx(0.91, abs=0.01)
    assert add(name="loud")[1]["waiting"] == 0
    assert "has been added already, as Loud" in add(name="Again")[2][0]
    assert "another model named Loud" in add(labels="boat")[2][0]
    later = world.add_recording(tones(3, 2))
    work()
    assert (boxed(later), len(boxed()), LabModel.objects.count()) == ([(2, 3, "orca call")], 3, 1)
    assert ModelFile in backed_up_models()

    expert, run = world.client(Level.EXPERT), Run.objects.get()
    sample = {"collection": world.collection.pk, "run": run.pk, "each": 5}
    drawn = expert.post(reverse("draw-validation"), sample, format="multipart")
    page = expert.get(drawn.url.removesuffix("judge/"), {"beside": "own"})
    assert {"Loud", "Orchive&#x27;s detector"} <= set(re.findall("Loud|Orchive&#x27;s detector", page.text))
    assert expert.post(reverse("remove-run", args=[run.pk])).status_code == 403


def external(folder):
    model = onnx.load(model_file(folder, "scores = MatMul(sound, weights)"))
    model.graph.initializer.append(numpy_helper.from_array(np.zeros((8000, 1), np.float32), "weights"))
    onnx.save(model, folder / "split.onnx", save_as_external_data=True, location="weights.bin")
    return folder / "split.onnx"


def written(folder, content):
    (folder / "odd.onnx").write_bytes(content)
    return folder / "odd.onnx"


UNFIT = {
    "is no ONNX model": lambda at: written(at, loudness_model(at).read_bytes()[:-20]),
    "no valid ONNX model": lambda at: written(at, b""),
    "too large": lambda at: written(at, bytes(2**20)),
    "external data": external,
    "has 4,000 samples": lambda at: loudness_model(at, takes="float[N, 4000]"),
    "must be float32": lambda at: loudness_model(at, takes="float[N, 1, 8000]", gives="float[N, 1, S]"),
    "2 score": lambda at: loudness_model(at, "scores = Concat <axis = 1> (loud, loud)"),
    "output's shape": lambda at: loudness_model(at, "scores = ReduceMax <axes = [0]> (loud)"),
    "NaN": lambda at: loudness_model(at, "less = Neg(loud)\nscores = Sqrt(less)"),
    "from 0 to 1": lambda at: loudness_model(at, "scores = Log(loud)"),
    "too slow": lambda at: loudness_model(at, FOREVER),
    "too much memory": lambda at: model_file(at, HUNGRY),
    "No such file": lambda at: at / "missing.onnx",
}


@pytest.mark.parametrize("cause", UNFIT)
def test_an_unfit_model_is_refused_with_the_cause_and_leaves_nothing(add, tmp_path, monkeypatch, cause):
    monkeypatch.setattr(adding, "LARGEST_MODEL", 100_000)
    monkeypatch.setattr(runner, "MOST_MEMORY", 250 * 2**20)
    monkeypatch.setattr(runner, "SPARE_S", -0.5 if cause == "too slow" else 5)
    monkeypatch.chdir(tmp_path)
    code, _, [line] = add(path := UNFIT[cause](tmp_path))
    assert (code, line.startswith(f"{path}: "), cause in line) == (1, True, True), line
    assert not Run.objects.exists()
    assert not [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


def test_without_the_extra_or_with_odd_options_the_message_says_so(world, add, monkeypatch, tmp_path):
    path = loudness_model(tmp_path)
    assert "--window" in add(window="nan")[2][0]
    assert "--labels" in add(labels="orca,,boat")[2][0]
    monkeypatch.setattr(runner, "find_spec", lambda _: None)
    assert "install Orchive with its extra, onnx" in add(path)[2][0]
    assert "needs onnxruntime" in words(world.client(Level.ADMIN).get(reverse("lab-models")))


def test_a_fault_on_real_sound_costs_that_recording_and_three_in_a_row_stop_the_model(world, add, command, tmp_path):
    steady = [Clip(np.full(16_000, level, np.float32), 8000) for level in (0.2, 0.3, 0.4, 0.5)]
    bad, good = world.add_recording(steady[0]), world.add_recording(tones(2, 0))
    add(model_file(tmp_path, LOUDNESS + STEADY_IS_NAN))
    code, result, errors = command("scan", "--workers", 1, "--json")
    assert (code, result["by_models"], len(boxed(good))) == (1, 1, 1)
    assert errors == [f"{bad.name}: the model Loud failed: some of its scores are NaN or infinite"]
    assert list(Coverage.objects.values_list("recording", "whole")) == [(good.pk, True)]
    for clip in steady[1:]:
        world.add_recording(clip)
    work()
    assert "failed on 3 recordings in a row" in words(world.client(Level.ADMIN).get(reverse("lab-models")))
    assert LabModel.objects.get().state == "stopped"


def test_windows_end_at_cuts_and_follow_the_tape_speed_and_a_later_pass_doubles_nothing(world, add):
    side = world.add_recording(tones(6, 1, 4))
    add()
    work()
    first = Box.objects.get(source="run Loud", start_s=1)
    cut(side, 3.5, SegmentEdit(None))
    fill_in(side, 3.5, SegmentEdit(None), speed=2)
    work()
    assert [box[:2] for box in boxed()] == [(1, 2), (4, 4.5), (4.5, 5)]
    assert Box.objects.present().filter(pk=first.pk).exists()


def test_only_a_model_that_listens_for_orcas_shows_their_presence_or_absence(world, add, command, tmp_path):
    for hour, starts_s in ((10, [3]), (11, [])):
        name_stations(world.add_recording(tones(12, *starts_s), name=f"20210714T{hour}0000Z.wav"), ["Lime Kiln"])

    def states(name):
        work()
        choose_threshold(world.collection, Run.objects.get(name=name), 0.5, quiet=True)
        return [row["state"] for row in command("presence", "--json")[1] if row["state"] != "unrecorded"]

    three = loudness_model(tmp_path, "scores = Concat <axis = 1> (loud, loud, loud)", name="three")
    labels = add(three, "Others", "not_orca,humpback,call")[1]["labels"]
    assert labels == {"not_orca": "no box", "humpback": "humpback", "call": "unknown"}
    assert states("Others") == ["unexamined"] * 2
    assert not Call.objects.of_orcas().exists()
    add(labels="SRKW")
    assert states("Loud") == ["detected", "absent"]


def test_audio_that_is_away_is_tried_again_and_a_site_with_no_model_pays_one_query(
    world, add, django_assert_num_queries
):
    recording = world.add_recording(tones(2, 1))
    with django_assert_num_queries(1):
        requests.request_model_runs(Recording.objects.all())
    add()
    away = recording.file.rename(recording.file.with_suffix(".away"))
    work()
    assert (ModelPass.objects.get().audio_away, boxed(), LabModel.objects.get().faults_in_a_row) == (True, [], 0)
    away.rename(recording.file)
    running.model_path(LabModel.objects.get()).unlink()
    requests.resume_model_runs()
    work()
    assert len(boxed()) == 1


def test_an_admin_adds_stops_starts_and_removes_a_model_on_the_page(world, tmp_path):
    admin, page = world.client(Level.ADMIN), reverse("lab-models")

    def upload(path):
        with path.open("rb") as file:
            form = {"file": file, "name": "Loud", "rate": 8000, "window": 1, "labels": "orca"}
            assert admin.post(page, form, format="multipart").status_code == 302
        assert "is being tried out" in words(admin.get(page))
        run_waiting_jobs(allow_failure=True, task=requests.ADD)
        return words(admin.get(page))

    def press(action):
        admin.post(
            reverse("change-lab-model", args=[LabModel.objects.get().pk]), {"action": action}, format="multipart"
        )
        work()

    recording = world.add_recording(tones(4, 0, 2))
    assert "Loud was not added: it is no ONNX model" in upload(written(tmp_path, b"name,score\n"))
    assert "0 recordings done, 1 waiting" in upload(loudness_model(tmp_path, takes="float[1, 8000]"))
    press("stop")
    assert boxed() == []
    press("start")
    assert len(boxed()) == 2
    posted = {"run": "loud", "boxes": [], "recordings": [recording.pk]}
    assert "only its own model" in admin.post(reverse("run-boxes"), posted).json()["detail"]
    own = world.draw(recording, start_s=0, end_s=1)
    choose_threshold(world.collection, Run.objects.get(), 0.5)
    press("remove")
    assert list(Box.objects.present()) == [own]
    assert not any(model.objects.exists() for model in (LabModel, ModelFile, Coverage, Threshold))
    assert "1 waiting" in upload(loudness_model(tmp_path))
    assert not list(world.folder.parent.glob("home/*/model-*"))


def test_the_manuals_recipe_wraps_a_model_that_takes_spectrograms(world, add, tmp_path, monkeypatch):
    """The network scores the mean level at 1 kHz, which is bin 32 of 129."""
    body = """
        means = ReduceMean <axes = [3], keepdims = 0> (sound)
        flat = Flatten(means)
        logit = MatMul(flat, weights)
        scores = Identity(logit)
    """
    network = onnx.load(model_file(tmp_path, body, takes="float[N, 1, 129, T]"))
    network.graph.initializer.append(numpy_helper.from_array(np.eye(129, 1, -32, np.float32) / 10, "weights"))
    onnx.save(network, tmp_path / "network.onnx")
    manual = (Path(__file__).parents[2] / "docs/reference/detectors.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(import numpy.*?)```", manual, re.DOTALL)[0], {})
    wanted, other = world.add_recording(tones(3, 1)), world.add_recording(tones(3, 1, hz=2500))
    assert add(tmp_path / "detector.onnx")[0] == 0
    work()
    assert (boxed(wanted), boxed(other)) == ([(1, 2, "orca call")], [])
    # A tone of amplitude 0.5 under a Hann window of 256 samples has a level of 30.1 dB.
    assert Box.objects.get(source="run Loud").score == pytest.approx(1 / (1 + np.exp(-3.01)), abs=0.002)


def test_a_file_that_grows_shows_no_absence_until_the_model_has_heard_the_rest(world, add):
    recording = world.add_recording(tones(4, 1, 3))
    Recording.objects.update(frames=32_000, duration_s=2)
    add()
    ModelPass.objects.create(model=LabModel.objects.get(), recording=recording, frames=32_000, segments_version=0)
    Coverage.objects.create(run=Run.objects.get(), recording=recording, batch=BY_MODEL)
    Recording.objects.update(frames=64_000, duration_s=4)
    run_pipeline()
    assert not Coverage.objects.get().whole
    work()
    assert (Coverage.objects.get().whole, len(boxed())) == (True, 2)
