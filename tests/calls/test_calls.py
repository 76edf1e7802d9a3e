"""Which boxes are one call, and what stands for it, through the API that the pages use."""

from uuid import uuid4

import numpy as np
import pytest
import soundfile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotations.calls.models import Box, Call
from annotations.calls.saving.bulk import add_imported
from annotations.people.models import Level
from annotations.recordings.ingest.files import ingest_file


class Person:
    def __init__(self, world, name, level=Level.ANNOTATOR):
        self.world, self.client = world, world.client(level, name)

    def draw(self, label=None, start_s=1.0, end_s=2.0, **fields):
        sent = {"recording": self.world.recording.pk, "start_s": start_s, "end_s": end_s, **fields}
        return self.send("post", "/api/annotations/", {**sent, "label": label and self.world.label(label).pk}, 201)

    def change(self, box, status_code=200, **fields):
        if "label" in fields:
            fields["label"] = self.world.label(fields["label"]).pk
        return self.send(
            "patch", f"/api/annotations/{box['id']}/", {"version": self.see(box)["version"], **fields}, status_code
        )

    def regroup(self, box, into, status_code=200):
        sent = {"version": self.see(box)["version"], "into": into and into["id"]}
        return self.send("post", f"/api/annotations/{box['id']}/regroup/", sent, status_code)

    def decide(self, proposal, decision, status_code=200, **fields):
        return self.send("post", f"/api/proposals/{proposal.uuid}/{decision}/", fields, status_code)

    def see(self, box):
        return self.client.get(f"/api/annotations/{box['id']}/").json()

    def state_of(self, proposal):
        return self.client.get(f"/api/proposals/{proposal.uuid}/").json()["state"]

    def send(self, method, url, body, status_code):
        body = {"change_id": str(uuid4()), **body}
        reply = getattr(self.client, method)(url, body)
        assert reply.status_code == status_code, reply.text
        return {**reply.json(), "change": body["change_id"]}


@pytest.fixture
def ada(world):
    return Person(world, "ada")


@pytest.fixture
def ben(world):
    return Person(world, "ben")


@pytest.fixture
def expert(world):
    return Person(world, "expert", Level.EXPERT)


def standing():
    calls = Call.objects.annotated().without_twins().order_by("start_s", "pk")
    return [(call.label and call.label.name, call.status) for call in calls]


def test_three_peoples_boxes_are_one_call_with_the_label_that_most_gave(world, ada, ben):
    boxes = [ada.draw("N9"), ben.draw("N4", 0.9, 2.1), Person(world, "cy").draw("N4", 1.2, 1.8)]
    assert len({box["call"] for box in boxes}) == 1
    assert standing() == [("N4", "unverified")]
    assert (ada.see(boxes[0])["label_name"], ada.see(boxes[0])["lead"]) == ("N9", boxes[1]["id"])


def test_two_boxes_by_one_person_are_two_whales_and_another_persons_go_to_the_one_in_their_band(ada, ben):
    low, high = ada.draw(low_hz=100, high_hz=1500), ada.draw(low_hz=1000, high_hz=3500)
    assert low["call"] != high["call"]
    assert ben.draw(low_hz=1100, high_hz=3000)["call"] == high["call"]
    assert ben.draw(low_hz=0, high_hz=1400)["call"] == low["call"]


@pytest.mark.parametrize(
    ("start_s", "end_s", "same"),
    [(1.5, 2.5, True), (1.6, 2.6, False), (0, 4, True), (1.4, 1.6, False), (1.5, 1.5, True)],
)
def test_boxes_are_one_call_if_they_share_enough_time(ada, ben, start_s, end_s, same):
    assert (ada.draw()["call"] == ben.draw(None, start_s, end_s)["call"]) == same


def test_a_box_that_is_moved_away_and_back_leaves_its_call_and_rejoins_it(ada, ben):
    first, second = ada.draw("N4"), ben.draw("N9")
    assert ada.change(first, start_s=3, end_s=4)["call"] != second["call"]
    assert standing() == [("N9", "unverified"), ("N4", "unverified")]
    assert ada.change(first, start_s=1, end_s=2)["call"] == second["call"]
    assert standing() == [("N4", "unverified")]


def test_one_verdict_settles_the_call_and_leaves_the_others_labels(ada, ben, expert):
    first, second = ada.draw("N4"), ben.draw("N9")
    expert.change(second, status="verified")
    assert standing() == [("N9", "verified")]
    assert (ada.see(first)["label_name"], ada.see(first)["call_status"]) == ("N4", "verified")
    ada.change(first, deleted=True)
    assert standing() == [("N9", "verified")]


def test_a_verdict_on_a_call_that_another_expert_judged_by_another_box_is_a_conflict(world, ada, ben, expert):
    first, second = ada.draw("N4"), ben.draw("N9")
    expert.change(second, status="verified")
    told = Person(world, "other", Level.EXPERT).change(first, 409, status="verified", call_status="unverified")
    assert "An expert has verified" in told["detail"]
    assert standing() == [("N9", "verified")]


def test_rejecting_a_call_leaves_no_older_verdict_standing(ada, ben, expert):
    first, second = ada.draw("N4"), ben.draw("N4")
    expert.change(first, status="verified")
    expert.change(second, status="verified")
    assert expert.change(second, status="rejected")["call_status"] == "rejected"
    assert standing() == []


@pytest.mark.parametrize(
    ("older", "newer"), [("verified", "rejected"), ("verified", "uncertain"), ("uncertain", "rejected")]
)
def test_a_verdict_on_any_box_overrules_an_older_one_until_it_is_undone(ada, ben, expert, older, newer):
    first, second = ada.draw("N4"), ben.draw("N9")
    expert.change(first, status=older)
    overruled = expert.change(second, status=newer, call_status=older)
    assert overruled["call_status"] == newer
    undone = expert.change(second, status="unverified", undoes=overruled["change"])
    assert standing() == [("N4", older)]
    assert expert.change(second, status=newer, undoes=undone["change"])["call_status"] == newer


def test_relabelling_either_of_two_verified_boxes_relabels_the_call(ada, ben, expert):
    first, _ = (expert.change(person.draw("N4"), status="verified") for person in (ada, ben))
    expert.change(first, label="N9")
    assert standing() == [("N9", "verified")]


def test_an_exemplar_stays_on_show_when_another_box_is_verified_alike(ada, ben, expert):
    first, second = expert.change(ada.draw("N4"), status="verified"), ben.draw("N4")
    expert.client.put(f"/api/annotations/{first['id']}/exemplar/", {"version": 2})
    expert.change(second, status="verified")
    assert len(ada.client.get("/api/exemplars/").json()) == 1


def test_an_import_does_not_take_over_a_verified_call(world, ada, expert):
    box = expert.change(ada.draw("N4"), status="verified")
    imported = Box(start_s=0.8, end_s=2.4, label=world.label("N4"), unsure=True, status="verified")
    add_imported(world.recording, [(imported, [])], None)
    assert (imported.call_id, ada.see(box)["lead"]) == (box["call"], box["id"])


@pytest.mark.parametrize("change", [{"deleted": True}, {"end_s": 1.2}])
def test_two_sounds_under_a_long_box_stay_two_calls_when_it_goes(world, ada, ben, change):
    long = ada.draw("N4", 0, 4)
    ben.draw("N4", 0, 1.2), Person(world, "cy").draw("N9", 2.8, 4)
    assert len(standing()) == 2
    ada.change(long, **change)
    assert standing() == [("N4", "unverified"), ("N9", "unverified")]


def test_a_rejection_does_not_hide_a_box_that_is_drawn_afterwards(ada, ben, expert):
    expert.change(ada.draw("N4"), status="rejected")
    ben.draw("N9")
    assert standing() == [("N9", "unverified")]


def test_a_rejected_box_that_is_brought_back_does_not_hide_one_that_was_drawn_meanwhile(world, ada, ben, expert):
    proposal = world.propose()
    rejected = expert.change(ada.decide(proposal, "accept", 201), status="rejected")
    ada.change(rejected, deleted=True)
    ben.decide(proposal, "accept", 201, label=world.label("N9").pk)
    ada.change(rejected, deleted=False)
    assert standing() == [("N9", "unverified")]


def test_parting_and_joining_stick_through_later_edits(ada, ben, expert):
    first, second, late = ada.draw("N4"), ben.draw("N9"), ada.draw("N4", 2.1, 2.6)
    expert.regroup(second, None)
    assert ben.change(second, end_s=2.05)["call"] != ada.change(first, end_s=2.05)["call"]
    expert.regroup(late, first)
    assert ada.change(late, end_s=2.7)["call"] == ada.see(first)["call"]
    assert sorted(standing()) == [("N4", "unverified"), ("N9", "unverified")]
    assert ada.change(late, start_s=3.2, end_s=3.9)["call"] != ada.see(first)["call"]


def test_calls_that_are_verified_as_different_types_cannot_be_joined(ada, expert):
    first, second = (expert.change(ada.draw(label), status="verified") for label in ("N4", "N9"))
    assert "Withdraw one verdict" in expert.regroup(first, second, 400)["detail"]
    assert "only box" in expert.regroup(first, None, 400)["detail"]


@pytest.fixture
def stereo(world):
    soundfile.write(world.folder / "stereo.wav", np.random.default_rng(0).normal(0, 0.05, (150_000, 2)), 1000)
    world.recording = ingest_file(world.folder / "stereo.wav", world.collection).recording


def test_a_sound_on_two_channels_counts_once_as_the_one_that_most_is_known_of(stereo, ada, expert):
    left, right = ada.draw("N4"), ada.draw("N4", channel=2)
    assert (left["call"] != right["call"], right["twin_of"]) == (True, left["id"])
    expert.change(right, status="verified")
    assert (standing(), ada.see(left)["twin_of"]) == ([("N4", "verified")], right["id"])
    ada.change(left, label="N9")
    assert len(standing()) == 2


def test_of_verified_twins_the_sure_one_is_the_reference(stereo, ada, expert):
    expert.change(ada.draw("N4", unsure=True), status="verified")
    expert.change(ada.draw("N4", channel=2), status="verified")
    assert [call.channel for call in Call.objects.references()] == [2]


def test_a_box_within_long_twins_leaves_them_twins(stereo, ada):
    ada.draw("N4", 0, 140)
    twin = ada.draw("N4", 75, 140, channel=2)
    ada.draw("N9", 100, 101)
    assert ada.see(twin)["twin_of"] == twin["twin_of"] is not None


def test_a_call_finds_its_twin_when_a_box_elsewhere_comes_to_stand_for_it(stereo, ada, ben, expert):
    first, second = ada.draw("N4"), ben.draw("N4", 10, 11)
    expert.regroup(second, first)
    ada.draw("N4", 10, 11, channel=2)
    ada.change(first, deleted=True)
    assert len(standing()) == 1


def test_a_proposal_counts_again_while_its_twin_is_held_back(world, stereo, ada):
    world.propose(start_s=20, end_s=26)
    world.propose(start_s=23.7, end_s=26, channel=2, score=0.8)
    box = ada.draw("N4", 5, 23.1)
    assert [call.channel for call in Call.objects.proposed().without_twins()] == [2]
    ada.change(box, deleted=True)
    assert [call.channel for call in Call.objects.proposed().without_twins()] == [1]


def test_two_people_who_accept_one_proposal_make_one_call(world, ada, ben):
    proposal = world.propose()
    first, second = ada.decide(proposal, "accept", 201), ben.decide(proposal, "accept", 201)
    assert (first["call"], second["call"]) == (proposal.call_id, proposal.call_id)
    assert ada.decide(proposal, "accept", 409)["current"]["id"] == first["id"]
    ada.decide(proposal, "reopen")
    assert (ada.state_of(proposal), ben.see(second)["deleted"]) == ("accepted", False)
    ben.change(second, deleted=True)
    assert ada.state_of(proposal) == "open"


def test_of_a_dismissal_and_a_verdict_the_second_is_told(world, expert):
    other, verdict = Person(world, "other", Level.EXPERT), {"label": world.label().pk, "status": "verified"}
    dismissed, verified = world.propose(), world.propose(start_s=0, end_s=1)
    expert.decide(dismissed, "dismiss", comment="A mooring chain")
    assert "dismissed" in other.decide(dismissed, "accept", 409, **verdict)["detail"]
    history = other.client.get(f"/api/annotations/{dismissed.uuid}/history/").json()
    assert [(each["editor"], each["action"], each["comment"]) for each in history] == [
        ("expert", "dismissed", "A mooring chain")
    ]
    other.decide(dismissed, "accept", 201, call_status="dismissed", **verdict)
    other.decide(verified, "accept", 201, **verdict)
    assert "verified" in expert.decide(verified, "dismiss", 409)["detail"]


def test_undoing_a_dismissal_leaves_another_persons(world, ada, ben, expert):
    proposal = world.propose()
    mine = ada.decide(proposal, "dismiss")
    ben.decide(proposal, "dismiss")
    assert ada.decide(proposal, "reopen", undoes=mine["change"])["state"] == "dismissed"
    ada.decide(proposal, "reopen", 403)
    assert expert.decide(proposal, "reopen")["state"] == "open"


def test_a_late_repeat_of_a_dismissal_does_not_undo_its_undoing(world, ada):
    proposal = world.propose()
    sent = ada.decide(proposal, "dismiss")
    ada.decide(proposal, "reopen")
    assert ada.decide(proposal, "dismiss", change_id=sent["change"])["state"] == "open"


def test_a_long_box_holds_back_every_proposal_under_it_until_it_goes(world, ada):
    proposals = [world.propose(start_s=start_s, end_s=start_s + 0.4) for start_s in (0.5, 1.5, 3.5)]
    box = ada.draw("N4", 0, 3)
    assert [ada.state_of(each) for each in proposals] == ["covered", "covered", "open"]
    ada.change(box, start_s=1.2)
    assert [ada.state_of(each) for each in proposals] == ["open", "covered", "open"]


def test_undo_goes_back_through_ones_own_changes(ada):
    box = ada.draw()
    moved, labelled = ada.change(box, end_s=2.5), ada.change(box, unsure=True)
    ada.change(box, unsure=False, undoes=labelled["change"])
    ada.change(box, end_s=2, undoes=moved["change"])
    assert ada.change(box, deleted=True, undoes=box["change"])["deleted"]


@pytest.mark.parametrize("verdict", ["uncertain", "rejected"])
def test_a_volunteers_undo_never_wipes_a_verdict(ada, expert, verdict):
    moved = ada.change(ada.draw("N4"), end_s=2.5)
    expert.change(moved, status=verdict)
    assert "expert has worked on" in ada.change(moved, 409, end_s=2, undoes=moved["change"])["detail"]
    assert ada.see(moved)["status"] == verdict


def test_undo_spares_a_call_that_a_colleague_has_made_an_exemplar(world, expert):
    proposal, other = world.propose(), Person(world, "other", Level.EXPERT)
    box = expert.decide(proposal, "accept", 201, label=world.label().pk, status="verified")
    assert other.client.put(f"/api/annotations/{box['id']}/exemplar/", {"version": 1}).status_code == 204
    expert.change(box, 409, deleted=True, undoes=box["change"])
    expert.decide(proposal, "reopen", 409)
    other.change(box, 409, deleted=True, undoes=box["change"])
    assert standing() == [("N4", "verified")]


def test_a_relabelled_exemplar_is_not_shown_as_its_new_type_until_it_is_chosen_again(ada, expert):
    def shown():
        return [call["label_name"] for call in ada.client.get("/api/exemplars/").json()]

    box = expert.change(ada.draw("N4"), status="verified")
    expert.client.put(f"/api/annotations/{box['id']}/exemplar/", {"version": 2})
    relabelled = expert.change(box, label="N9")
    assert shown() == []
    expert.change(box, label="N4", undoes=relabelled["change"])
    assert shown() == ["N4"]


def test_a_label_that_was_merged_meanwhile_is_refused_by_name(world, ada, expert):
    old, new, box = world.label("N4"), world.label("N9"), ada.draw()
    expert.client.post(f"/labels/{old.pk}/merge/", {"target": new.pk, "sure": "on"}, format="multipart")
    refused = ada.send("patch", f"/api/annotations/{box['id']}/", {"version": 1, "label": old.pk}, 400)
    assert "N4 was merged into N9" in refused["detail"]


def test_an_edit_that_a_merge_has_overtaken_is_told_of_the_merge(world, ada, expert):
    old, new, box = world.label("N4"), world.label("N9"), ada.draw("N4")
    expert.client.post(f"/labels/{old.pk}/merge/", {"target": new.pk, "sure": "on"}, format="multipart")
    refused = ada.send("patch", f"/api/annotations/{box['id']}/", {"version": 1, "note": "Faint"}, 409)
    assert "N4 was merged into N9" in refused["detail"]


def test_a_save_takes_at_most_fifteen_queries(world, ada, ben):
    label, proposal, box = world.label().pk, world.propose(), ben.draw("N4")
    saves = [
        ("post", "/api/annotations/", {"recording": world.recording.pk, "start_s": 1, "end_s": 2, "label": label}, 201),
        ("post", f"/api/proposals/{proposal.uuid}/accept/", {"label": label}, 201),
    ]
    edits = [{"label": world.label("N9").pk}, {"start_s": 0, "end_s": 0.5}, {"deleted": True}]
    saves += [
        ("patch", f"/api/annotations/{box['id']}/", {"version": n, **edit}, 200) for n, edit in enumerate(edits, 1)
    ]
    for method, url, body, code in saves:
        with CaptureQueriesContext(connection) as captured:
            (ben if method == "patch" else ada).send(method, url, body, code)
        assert len([query for query in captured if "SAVEPOINT" not in query["sql"]]) <= 15, url


STEPS = st.tuples(
    st.sampled_from(["ada", "ben", "detector"]), st.integers(0, 5), st.integers(0, 6), st.integers(1, 2), st.booleans()
)


@given(st.lists(STEPS, min_size=2, max_size=10))
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_whatever_is_drawn_moved_and_deleted_each_call_agrees_with_its_boxes(world, stereo, steps):
    Call.objects.all().delete()
    drawn = []
    for who, which, start, channel, deleted in steps:
        place = {"start_s": start / 3, "end_s": start / 3 + 1, "channel": channel}
        if who == "detector":
            world.propose(**place)
        elif which < len(drawn):
            world.change(drawn[which], deleted=deleted, **place)
        else:
            drawn.append(world.draw(by=world.user(Level.ANNOTATOR, who), **place))
    leads = set(Call.objects.exclude(status="gone").values_list("lead", flat=True))
    for call in Call.objects.all():
        boxes = list(call.boxes.present())
        assert len({box.source for box in boxes}) == len(boxes)
        assert (call.status == "gone") == (not boxes)
        assert (call.status == "unverified") == any(box.score is None for box in boxes)
        if boxes:
            lead = Box.objects.get(uuid=call.lead_id)
            assert (lead in boxes, lead.channel, lead.start_s) == (True, call.channel, call.start_s)
            assert call.twin_of in {None, *leads}


def test_a_calls_history_holds_every_box_round_it(world):
    ada, ben = Person(world, "ada"), Person(world, "ben")
    first, second = ada.draw("N4"), ben.draw("N9")
    ada.draw("N4", 3.0, 3.5)
    history = ada.client.get(f"/api/annotations/{first['id']}/history/?call=true").json()
    assert [(each["box"], each["editor"]) for each in history] == [(second["id"], "ben"), (first["id"], "ada")]
