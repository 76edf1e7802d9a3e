from uuid import uuid4

import numpy as np
import pytest

from analysis.clip import Clip
from annotations.calls.models import Call
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.models import Trace
from annotations.people.models import Level

LINE = [[round(1.1 + frame / 200, 3), 900.0] for frame in range(100)]


class Contour:
    """One call's contour, as one person reaches it."""

    def __init__(self, world, call, level=Level.ANNOTATOR, name=None):
        self.client, self.url = world.client(level, name), f"/api/annotations/{call.uuid}/contour/"

    def get(self, path=""):
        return self.client.get(self.url + path).json()

    def body(self, **changes):
        seen = self.get()
        return {**seen["contour"], "number": seen["number"], "key": seen["key"], "change_id": uuid4(), **changes}

    def post(self, body, path=""):
        return self.client.post(self.url + path, body, format="json")

    def save(self, **changes):
        return self.post(self.body(**changes))


@pytest.fixture
def call(world):
    """Pulses at 700 Hz from 1.1 to 1.9 s."""
    times_s = np.arange(24_000) / 8000
    voice = sum(np.sin(2 * np.pi * 700 * k * times_s) for k in range(1, 5)) * (abs(times_s - 1.5) < 0.4)
    sound = 0.1 * voice + np.random.default_rng(0).normal(0, 0.01, len(times_s))
    drawn = world.draw(world.add_recording(Clip(sound.astype(np.float32), 8000)))
    CallAnalysis(Call.objects.get(boxes=drawn)).trace()
    return drawn


@pytest.fixture
def contour(world, call):
    return Contour(world, call)


def test_a_correction_changes_the_measurements_and_outlives_recomputation(world, call, contour):
    assert contour.get()["measurements"]["low_voice_highest_hz"] == pytest.approx(700, rel=0.03)
    assert contour.save(low=LINE).status_code == 201
    Trace.objects.all().delete()
    CallAnalysis(world.change(call, end_s=2.2).call).trace()
    now = contour.get()
    assert (now["contour"]["low"], now["measurements"]["low_voice_highest_hz"]) == (LINE, 900)


def test_the_history_names_who_checked_corrected_and_restored(world, call, contour):
    contour.save()
    Contour(world, call, Level.EXPERT).save(low=LINE)
    contour.save(**contour.get("history/")[1]["contour"])
    *corrections, traced = contour.get("history/")
    assert [(each["correction"]["kind"], each["correction"]["author"]) for each in corrections] == [
        ("restored", "annotator"),
        ("corrected", "expert"),
        ("checked", "annotator"),
    ]
    assert (traced["correction"], traced["contour"]["low"]) == (None, contour.get()["contour"]["low"])


def test_a_resent_correction_counts_once_and_a_stale_one_overwrites_nothing(world, call, contour):
    first, stale = contour.body(low=LINE), contour.body(low=[])
    assert [contour.post(first).status_code for _ in range(2)] == [201, 200]
    conflict = contour.post(stale)
    assert (conflict.status_code, conflict.json()["current"]["contour"]["low"]) == (409, LINE)
    before_the_move = contour.body(low=[])
    world.change(call, start_s=0.9)
    assert "box has been changed" in contour.post(before_the_move).json()["detail"]
    assert call.corrections.count() == 1


def test_only_those_who_may_edit_a_call_correct_it(world, call, contour):
    assert Contour(world, call, name="colleague").save().status_code == 403
    world.change(call, label=world.label(), status="verified")
    assert contour.save().status_code == 403
    assert Contour(world, call, Level.EXPERT).save().status_code == 201


def test_impossible_contours_are_refused(call, contour):
    for low in ([[1.5, "NaN"]], [[1.5]], [[1.5, 5000]], [[0.1, 700]], [[1.5, -1]], [[1.5, 700]] * 10_001):
        assert contour.save(low=low).status_code == 400, low[:2]
    assert not call.corrections.exists()


def test_a_rough_line_snaps_to_the_ridge(contour):
    points = contour.post({"voice": "low", "points": [[1.2, 760], [1.8, 650]]}, "snap/").json()["points"]
    assert (points[0][0], points[-1][0]) == pytest.approx((1.2, 1.8), abs=0.006)
    assert [hz for _, hz in points] == pytest.approx([700] * len(points), rel=0.01)


def test_a_persons_boundaries_replace_the_found_ones(contour):
    subunits = contour.save(low=LINE, cuts={"low": [1.3]}).json()["subunits"]
    assert [(part["start_s"], part["end_s"]) for part in subunits] == [(1.1, 1.295), (1.3, 1.595)]


def test_a_check_lapses_when_the_box_grows_and_returns_when_that_is_undone(world, call, contour):
    CallAnalysis(world.change(call, end_s=1.5).call).trace()
    assert contour.save().json()["checked"]
    grown = world.change(call, end_s=2)
    assert contour.get()["contour"] is None
    CallAnalysis(Call.objects.get(boxes=grown)).trace()
    now = contour.get()
    assert (now["checked"], now["correction"]) == (False, None)
    assert now["measurements"]["call_duration_s"] == pytest.approx(0.8, abs=0.05)
    world.change(call, end_s=1.5, note="back")
    assert contour.get()["checked"]


def test_a_check_lapses_when_the_band_grows_and_not_when_it_shrinks(world, call, contour):
    CallAnalysis(world.change(call, low_hz=1000, high_hz=3000).call).trace()
    contour.save()
    world.change(call, high_hz=2500)
    assert contour.get()["checked"]
    world.change(call, low_hz=500)
    assert not contour.get()["checked"]


def test_the_tracker_fills_in_what_a_corrected_calls_box_has_gained(world, call, contour):
    CallAnalysis(world.change(call, end_s=1.6).call).trace()
    contour.save(low=LINE)
    CallAnalysis(world.change(call, end_s=2).call).trace()
    now = contour.get()
    assert (now["checked"], now["correction"]["kind"], now["contour"]["low"][:100]) == (False, "corrected", LINE)
    assert now["contour"]["low"][-10] == pytest.approx([1.85, 700], rel=0.03)
    assert contour.save().json()["checked"]
