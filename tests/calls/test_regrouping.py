"""Calls that an earlier rule stored, and experts' joins."""

import pytest

from annotations.calls.models import Box, Call, Revision
from annotations.calls.saving.blinding import set_blinded
from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Recording
from tests.calls.test_calls import Person, standing
from tests.world import run_pipeline, run_waiting_jobs


@pytest.fixture
def expert(world):
    return Person(world, "expert", Level.EXPERT)


@pytest.fixture
def stored_apart(world, expert):
    """Three boxes round one sound, each on a call of its own, of which two are verified; and two that were parted."""
    boxes = [Person(world, name).draw("N4", n / 4, n / 4 + 0.1) for n, name in enumerate(("ada", "ben", "cy"))]
    expert.change(boxes[0], status="verified"), expert.change(boxes[1], status="verified")
    for rows in (Box.objects, Call.objects):
        rows.update(start_s=1, end_s=2)
    Person(world, "ada").draw("N9", 3, 4)
    expert.regroup(Person(world, "ben").draw("N9", 3, 4), None)


@pytest.mark.parametrize("by", ["page", "command"])
def test_regrouping_is_asked_for_and_changes_no_box(world, expert, stored_apart, command, by):
    def boxes():
        return list(Box.objects.order_by("pk").values_list("status", "label", "version")), Revision.objects.count()

    before, url = boxes(), f"/collections/{world.collection.pk}/regroup/"
    Job.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    run_pipeline()
    assert len(standing()) == 5
    if by == "page":
        expert.client.post(url, format="multipart")
        run_waiting_jobs(task="calls.regroup")
        assert "made 5, and now make 3" in expert.client.get(url).text
    else:
        assert "made 5, and now make 3" in command("regroup")[1]
    assert (standing(), boxes()) == ([("N4", "verified"), ("N9", "unverified"), ("N9", "unverified")], before)


def test_undoing_a_join_leaves_no_word_of_the_experts_behind(world, expert):
    ada, ben, cy = (Person(world, name) for name in ("ada", "ben", "cy"))
    first, _, late = ada.draw("N4"), ben.draw("N4"), cy.draw("N4", 1.8, 2.8)
    sent = {"into": None, "undoes": expert.regroup(first, late)["change"], "version": 2}
    expert.send("post", f"/api/annotations/{first['id']}/regroup/", sent, 200)
    assert (len(standing()), Box.objects.exclude(pin=None).count()) == (2, 0)
    cy.change(late, start_s=1, end_s=2)
    assert len(standing()) == 1


def test_blinding_keeps_joins_and_partings_of_proposals_too(world, expert):
    joined, parted = world.propose(start_s=0.1, end_s=0.4), world.propose(start_s=3, end_s=4)
    ada, ben = Person(world, "ada"), Person(world, "ben")
    near, apart = ada.draw("N4"), ada.draw("N4", 3, 4)
    expert.regroup(ben.draw("N9"), None)
    expert.regroup(near, {"id": joined.uuid})
    expert.regroup(apart, None)

    def calls():
        return sorted(sorted(box.pk for box in call.boxes.all()) for call in Call.objects.exclude(status="gone"))

    before = calls()
    assert [parted.pk] in before
    set_blinded(world.recording, lambda: True)
    assert Call.objects.proposed().count() == 2
    set_blinded(world.recording, lambda: False)
    assert calls() == before
