import pytest
from django.urls import reverse

from annotations.calls.models import Box, Call, ChangeCounter
from annotations.detection.models import Coverage
from annotations.exchange.models import Batch
from annotations.people.models import Level
from tests.pages.archive import tape


@pytest.fixture
def post(world):
    def send(boxes, level=Level.ANNOTATOR, name=None, **more):
        return world.client(level, name).post(reverse("run-boxes"), {"run": "Ketos 2", "boxes": boxes, **more})

    return send


def box(recording, start_s, **more):
    return {
        "recording": recording.pk,
        "start_s": start_s,
        "end_s": start_s + 1,
        "label": "orca",
        "score": 0.875,
        **more,
    }


def test_posted_boxes_are_a_run_which_is_safe_to_send_twice_and_can_be_undone(world, post, work, home):
    heard, quiet = tape(world, "a.wav"), tape(world, "a.wav")
    world.draw(heard, start_s=1.234, end_s=2.2)
    boxes = [box(heard, 1.234, low_hz=500, high_hz=1500.125), box(heard, 1000, label="N4"), box(heard, 9, label="=x")]
    world.label("N4")
    first = post(boxes, recordings=[heard.pk, quiet.pk]).json()
    assert (first["added"], first["labels"]) == (3, {"orca": "orca call", "N4": "N4", "=x": "unknown"})
    stored = Box.objects.proposals().order_by("start_s").values_list("start_s", "high_hz", "score", "source", "author")
    assert stored[0] == (1.234, 1500.125, 0.875, "run Ketos 2", None)
    assert Call.objects.counted().count() == 3
    assert set(Coverage.objects.values_list("recording", "whole")) == {(heard.pk, True), (quiet.pk, True)}
    again = post(boxes, recordings=[heard.pk, quiet.pk]).json()
    assert (again["added"], again["known"], again["batch"], Batch.objects.count()) == (0, 3, None, 1)
    assert not list(home.glob("incoming/*"))
    client = world.client(Level.ANNOTATOR)
    assert client.get(reverse("import", args=[first["batch"]])).status_code == 200
    client.post(reverse("undo-import", args=[first["batch"]]))
    work(task="exchange.undo")
    assert (Box.objects.proposals().present().count(), Coverage.objects.count()) == (0, 0)


def test_one_bad_box_stores_nothing_and_is_named(world, post):
    recording = tape(world, duration_s=60)
    good = box(recording, 1)
    assert "boxes[1]: There is no channel 2" in post([good, box(recording, 5, channel=2)]).json()["detail"]
    assert "no recording with the ID 999" in post([good], recordings=[999]).json()["detail"]
    assert [post([good | odd]).status_code for odd in ({"score": 2}, {"end_s": 0.5}, {"start_s": "NaN"})] == [400] * 3
    assert post([]).status_code == 400
    ChangeCounter.objects.create(recording=recording, blinded=True)
    assert "blind campaign" in post([good]).json()["detail"]
    assert not any(model.objects.exists() for model in (Box, Batch, Coverage))


def test_only_its_author_or_an_expert_adds_to_a_run(world, post):
    recording = tape(world)
    assert post([box(recording, 1)]).status_code == 200
    assert "somebody else's run" in post([box(recording, 3)], name="other").json()["detail"]
    assert post([box(recording, 3)], Level.EXPERT).json()["added"] == 1


def test_no_run_has_a_name_that_looks_like_anothers(world, post):
    boxes = [box(tape(world), 1)]
    assert [post(boxes, run=name).json()["added"] for name in ("Ren\u00e9", " Rene\u0301")] == [1, 0]
    assert "the site's own" in post(boxes, run="orchive’s  Detector").json()["detail"]
