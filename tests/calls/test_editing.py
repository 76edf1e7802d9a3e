import threading
from uuid import uuid4

import pytest
from django.db import connection

from annotations.calls.models import Box, Opinion, Revision
from annotations.calls.saving.box_changes import change
from annotations.calls.saving.edits import Edit
from annotations.core.errors import Conflict
from annotations.people.models import Level
from annotations.vocabulary.models import Catalog, Pod


@pytest.fixture
def annotator(world):
    return world.client(Level.ANNOTATOR)


def url(annotation):
    return f"/api/annotations/{annotation.uuid}/"


def box(world, **fields):
    return {"recording": world.recording.pk, "start_s": 1, "end_s": 2, **fields}


def test_a_box_sent_twice_is_stored_once(world, annotator):
    Pod.objects.named(["A30"])
    sent = box(world, id=str(uuid4()), change_id=str(uuid4()), label=world.label().pk, pods=["a30 "])
    first, second = (annotator.post("/api/annotations/", sent) for _ in range(2))
    assert (first.status_code, second.status_code) == (201, 200)
    assert first.json() == second.json()
    assert (first.json()["id"], first.json()["pods"], first.json()["author"]) == (sent["id"], ["A30"], "annotator")
    assert (Box.objects.annotations().count(), Revision.objects.count(), Opinion.objects.count()) == (1, 1, 1)


def test_a_change_sent_again_after_a_later_one_undoes_nothing(world, annotator):
    sent = {"version": 1, "change_id": str(uuid4()), "end_s": 3}
    annotator.patch(url(world.annotation), sent)
    world.change(world.annotation, end_s=3.5)
    again = annotator.patch(url(world.annotation), sent).json()
    assert (again["end_s"], again["version"], again["saved_version"]) == (3.5, 3, 2)


def test_a_stale_change_is_answered_with_the_current_version(world, annotator):
    world.change(world.annotation, end_s=3.5)
    response = annotator.patch(url(world.annotation), {"version": 1, "end_s": 3})
    assert (response.status_code, response.json()["current"]["end_s"]) == (409, 3.5)


@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_changes_to_one_version_exactly_one_wins(world):
    annotation, expert, outcomes = world.annotation, world.user(Level.EXPERT), []

    def attempt(end_s):
        try:
            outcomes.append(change(annotation, 1, {"end_s": end_s}, Edit(expert)).box.end_s)
        except Conflict:
            outcomes.append(None)
        finally:
            connection.close()

    threads = [threading.Thread(target=attempt, args=[3 + number / 10]) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes.count(None) == 5
    assert Box.objects.annotations().get().end_s in outcomes


def test_an_annotator_changes_only_their_own_unverified_work(world, annotator):
    colleague = world.client(Level.ANNOTATOR, "colleague")
    assert colleague.patch(url(world.annotation), {"version": 1, "end_s": 3}).status_code == 403
    world.change(world.annotation, status="verified")
    assert annotator.patch(url(world.annotation), {"version": 2, "deleted": True}).status_code == 403
    assert annotator.post("/api/annotations/", box(world, label=world.label().pk, status="verified")).status_code == 403


def test_reworking_a_rejected_call_asks_for_a_new_verdict(world, annotator):
    world.change(world.annotation, status="rejected")
    assert annotator.patch(url(world.annotation), {"version": 2, "note": "Why?"}).json()["status"] == "rejected"
    assert annotator.patch(url(world.annotation), {"version": 3, "end_s": 3}).json()["status"] == "unverified"


def test_history_and_opinions_keep_what_each_person_said(world, annotator):
    call = world.draw()
    annotator.patch(url(call), {"version": 1, "label": world.label("N4").pk, "source": "suggestion"})
    verdict = {"version": 2, "label": world.label("N9").pk, "status": "verified", "comment": "See the upsweep"}
    expert = world.client(Level.EXPERT)
    expert.patch(url(call), verdict)
    expert.delete(f"{url(call)}?version=3")
    assert annotator.get("/api/annotations/").json()["results"] == []
    expert.patch(url(call), {"version": 4, "deleted": False})

    history = annotator.get(f"{url(call)}history/").json()
    assert [(entry["action"], entry["state"]["label_name"]) for entry in reversed(history)] == [
        ("drawn", ""),
        ("changed", "N4"),
        ("verdict", "N9"),
        ("deleted", "N9"),
        ("restored", "N9"),
    ]
    assert history[2]["comment"] == "See the upsweep"
    assert list(call.opinions.order_by("pk").values_list("label__name", "source", "suggestion_shown")) == [
        ("N4", "suggestion", True),
        ("N9", "verdict", False),
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"end_s": 4.5}, "after the recording ends"),
        ({"start_s": -1}, "before the recording"),
        ({"start_s": 3}, "before it starts"),
        ({"end_s": "NaN"}, "number"),
        ({"channel": 2}, "no channel 2"),
        ({"low_hz": 100}, "both"),
        ({"low_hz": 900, "high_hz": 100}, "upwards"),
        ({"low_hz": 0, "high_hz": 9000}, "above the recording's highest"),
        ({"note": "\0"}, "Null"),
        ({"label": 10**9}, "no such label"),
    ],
)
def test_a_box_that_cannot_be_is_refused_with_the_cause(world, annotator, fields, cause):
    response = annotator.post("/api/annotations/", box(world, **fields))
    assert response.status_code == 400
    assert cause in response.text
    assert not Box.objects.annotations().exists()


def test_an_instant_and_a_box_rounded_past_the_end_are_kept(world, annotator):
    assert annotator.post("/api/annotations/", box(world, end_s=1)).status_code == 201
    assert annotator.post("/api/annotations/", box(world, end_s=4.001)).json()["end_s"] == 4


def test_a_simulated_label_never_goes_on_a_real_recording(world, annotator):
    simulated = Catalog.objects.create(name="Simulated", simulated=True)
    world.collection.catalogs.add(simulated)
    response = annotator.post("/api/annotations/", box(world, label=simulated.label_named("SIM1").pk))
    assert "does not apply" in response.text


def test_a_verified_call_needs_a_label(world):
    response = world.client(Level.EXPERT).patch(url(world.draw()), {"version": 1, "status": "verified"})
    assert "needs a label" in response.text


def test_a_call_type_finds_its_subtypes(world, annotator):
    subtype = world.draw(label=world.catalog.label_named("n04", "ii"))
    world.draw(label=world.label("N40"))
    found = annotator.get("/api/annotations/", {"label": world.label("N4").pk}).json()["results"]
    assert [call["id"] for call in found] == [str(subtype.uuid)]


@pytest.mark.parametrize("path", ["/api/annotations/", "/api/labels/", "/api/recordings/{}/changes/"])
def test_lists_take_a_fixed_number_of_queries(world, path, django_assert_max_num_queries):
    for number in range(12):
        world.draw(label=world.label(f"N{number}"), pods=[f"A{number}"])
    with django_assert_max_num_queries(6):
        assert world.client().get(path.format(world.recording.pk)).status_code == 200


def test_a_made_up_cursor_is_refused(world):
    assert world.client().get("/api/annotations/?cursor=cD1hYmM=").status_code == 404
