"""A box that comes to start in another file keeps its history, contour and thread; and a correction can be undone."""

import pytest

from annotations.people.models import Level
from tests.calls.test_calls import Person
from tests.recordings.test_seams import add


@pytest.fixture
def ada(world):
    world.before, world.recording = add(world, 0), add(world, 1)
    return Person(world, "ada")


def contour_of(person, box):
    return person.client.get(f"/api/annotations/{box['id']}/contour/").json()


def correct(person, box, hz=700):
    seen, low = contour_of(person, box), [[0.3, hz], [0.31, hz], [0.32, hz]]
    sent = {"low": low, "high": [], "number": seen["number"], "key": seen["key"]}
    return person.send("post", f"/api/annotations/{box['id']}/contour/", sent, 201)


def thread_of(person, box):
    return str(person.client.get("/api/comments/", {"call": box["id"]}).json())


def test_a_box_takes_its_work_into_the_file_before_and_back(world, ada):
    old = ada.change(ada.draw("N9", 0.2, 0.8), label="N4")
    points = correct(ada, old)["contour"]["low"]
    Person(world, "ben").send("post", "/api/comments/", {"call": old["id"], "text": "Begins earlier"}, 201)

    new = ada.draw("N4", 5.4, 6.8, recording=world.before.pk, moved_from=old["id"])
    ada.change(old, deleted=True)
    moved = contour_of(ada, new)
    assert moved["contour"]["low"] == [[pytest.approx(time_s + 6), hz] for time_s, hz in points]
    assert (moved["correction"]["author"], moved["checked"]) == ("ada", False)
    assert "Begins earlier" in thread_of(ada, new)
    history = ada.client.get(f"/api/annotations/{new['id']}/history/").json()
    assert [(x["action"], x["state"]["label_name"], x["state"]["start_s"]) for x in history] == [
        ("changed", "N4", 5.4),
        ("changed", "N4", 6.2),
        ("drawn", "N9", 6.2),
    ]

    ada.change(new, deleted=True, undoes=new["change"])
    ada.change(old, deleted=False, moved_from=new["id"])
    back = contour_of(ada, old)
    assert (back["contour"]["low"], back["checked"], "Begins earlier" in thread_of(ada, old)) == (points, True, True)


def test_only_ones_own_unjudged_box_in_an_adjoining_file_hands_its_work_on(world, ada):
    old = ada.draw("N4")
    sent = {"recording": world.before.pk, "start_s": 5, "end_s": 8, "moved_from": old["id"]}
    Person(world, "ben").send("post", "/api/annotations/", sent, 403)
    elsewhere = {**sent, "recording": world.add_recording().pk, "start_s": 1, "end_s": 2}
    assert "adjoins" in ada.send("post", "/api/annotations/", elsewhere, 400)["detail"]
    Person(world, "expert", Level.EXPERT).change(old, status="uncertain")
    ada.send("post", "/api/annotations/", sent, 409)


def test_undoing_a_correction_brings_back_the_contour_before_it_unless_a_colleague_has_saved_since(world, ada):
    box = ada.draw("N4", 0.2, 0.8)
    url, first, second = f"/api/annotations/{box['id']}/contour/undo/", correct(ada, box), correct(ada, box, 900)
    for _ in range(2):
        assert ada.send("post", url, {"undoes": second["change"]}, 200)["contour"] == first["contour"]
    theirs = correct(Person(world, "expert", Level.EXPERT), box, 800)
    assert "expert has saved" in ada.send("post", url, {"undoes": first["change"]}, 409)["detail"]
    ada.send("post", url, {"undoes": theirs["change"]}, 400)
    assert contour_of(ada, box)["contour"] == theirs["contour"]
