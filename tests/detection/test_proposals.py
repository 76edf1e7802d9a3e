from uuid import uuid4

import pytest

from annotations.calls.models import Box
from annotations.people.models import Level


def propose(world, start_s=1.0):
    box = {"start_s": start_s, "end_s": start_s + 0.5, "low_hz": 500, "high_hz": 3000}
    return world.propose(score=0.8, suggested_type=world.label(), **box)


@pytest.fixture
def url(world):
    return f"/api/proposals/{propose(world).uuid}/"


def test_accepting_twice_draws_one_unverified_annotation_with_only_the_label_sent(world, url):
    client, change = world.client(Level.ANNOTATOR), {"change_id": uuid4(), "end_s": 1.7}
    first, again = (client.post(f"{url}accept/", change) for _ in range(2))
    assert (first.status_code, again.status_code) == (201, 200)
    drawn = Box.objects.annotations().get()
    assert (drawn.start_s, drawn.end_s, drawn.band, drawn.label) == (1.0, 1.7, (500, 3000), None)
    assert (drawn.author.username, drawn.status) == ("annotator", "unverified")
    shown = client.get(url).json()
    assert (shown["state"], shown["annotation"]) == ("accepted", first.json()["id"])


def test_nobody_else_can_dismiss_an_accepted_proposal_or_take_the_acceptance_back(world, url):
    first = world.client(Level.ANNOTATOR).post(f"{url}accept/", {})
    colleague = world.client(Level.EXPERT)
    second = colleague.post(f"{url}dismiss/")
    assert (second.status_code, second.json()["current"]["id"]) == (409, first.json()["id"])
    assert colleague.post(f"{url}reopen/").status_code == 403
    assert Box.objects.annotations().present().count() == 1


def test_a_refused_acceptance_leaves_the_proposal_open(world, url):
    client = world.client(Level.ANNOTATOR)
    assert client.post(f"{url}accept/", {"end_s": 99}).status_code == 400
    assert client.post(f"{url}accept/", {"label": world.label().pk, "status": "verified"}).status_code == 403
    assert client.get(url).json()["state"] == "open"


def test_undoing_an_acceptance_deletes_its_annotation_and_a_late_repeat_does_not_redo_it(world, url):
    client, change = world.client(Level.ANNOTATOR), {"change_id": uuid4()}
    client.post(f"{url}accept/", change)
    assert client.post(f"{url}reopen/").json()["state"] == "open"
    assert client.post(f"{url}accept/", change).json()["deleted"]
    assert client.get(url).json()["state"] == "open"
    assert client.post(f"{url}accept/", {}).status_code == 201


def test_reopening_never_deletes_a_box_that_a_person_drew(world, url):
    drawn = world.draw(start_s=0.9, end_s=1.6)
    assert world.client(Level.EXPERT).post(f"{url}reopen/").json()["state"] == "covered"
    assert Box.objects.annotations().present().get() == drawn


def test_a_box_in_another_band_or_beside_a_proposal_does_not_cover_it(world, url):
    world.draw(start_s=1, end_s=1.5, low_hz=0, high_hz=300)
    world.draw(start_s=1.4, end_s=2.5)
    assert world.client().get(url).json()["state"] == "open"


def test_the_list_holds_the_open_proposals_in_a_fixed_number_of_queries(world, url, django_assert_num_queries):
    others = [str(propose(world, start_s).uuid) for start_s in (2, 3)]
    world.client(Level.ANNOTATOR).post(f"{url}dismiss/")
    listing = f"/api/recordings/{world.recording.pk}/proposals/"
    with django_assert_num_queries(2):
        listed = world.client().get(listing).json()["results"]
    assert [(row["id"], row["suggested_type_name"]) for row in listed] == [(uuid, "N4") for uuid in others]
    assert len(world.client().get(listing, {"state": "dismissed"}).json()["results"]) == 1
    world.client(Level.ANNOTATOR).post(f"{url}reopen/")
    assert len(world.client().get(listing).json()["results"]) == 3
