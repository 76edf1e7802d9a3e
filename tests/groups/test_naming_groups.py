"""The Groups page's API, from sorting to undo."""

import csv
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest

from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import simulate_scene
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.models import Box, Call, ChangeCounter, Opinion
from annotations.calls.saving.lock import lock_recording
from annotations.campaigns import blinding
from annotations.detection.models import Run
from annotations.detection.runs import orca_boxes
from annotations.exchange.catalogs import import_catalog
from annotations.game.models import wants_a_type
from annotations.jobs.models import Job
from annotations.matching.groups.models import Clustering, Group, Member
from annotations.matching.models import Prediction
from annotations.people.models import Level
from annotations.vocabulary.models import Label
from tests.simulated import write_call
from tests.world import run_pipeline, run_waiting_jobs


def settle():
    """Without the scans, which would withdraw the made-up proposals."""
    Job.objects.filter(task="detection.scan").delete()
    run_waiting_jobs(task__startswith="groups.")
    run_pipeline()


class Page:
    def __init__(self, world, name=None):
        self.client, self.url = world.client(Level.EXPERT, name), f"/api/collections/{world.collection.pk}/groups/"

    def groups(self):
        return self.client.get(self.url).json()["groups"]

    def sort(self, **period):
        assert self.client.post(self.url, period).status_code == 202
        settle()
        return self.groups()

    def open(self, uuid):
        self.uuid, self.sheet = uuid, self.client.get(f"/api/groups/{uuid}/").json()
        self.shown = [{**x, "random": part == "random"} for part, some in self.sheet["parts"].items() for x in some]
        return self

    def send(self, step, status=200, **fields):
        self.last = {"change_id": uuid4(), "version": self.sheet["version"], "step": step, **fields}
        return self.again(status)

    def again(self, status=200):
        reply = self.client.post(f"/api/groups/{self.uuid}/", self.last)
        assert reply.status_code == status, reply.content
        settle()
        return reply.json()

    def name(self, status=200, **fields):
        return self.send("name", status, **{"shown": self.shown, **fields})

    def undo(self, status=200):
        return self.send("undo", status, undoes=self.last["change_id"])


@pytest.fixture
def page(world):
    """Open at a group of 30 calls. The most typical and the 11th are people's, and the rest are proposals."""
    group = Clustering.objects.create(collection=world.collection).groups.create(number=1)
    for n in range(30):
        box = (world.draw if n in (0, 10) else world.propose)(start_s=n / 8, end_s=n / 8 + 0.1)
        Member.objects.create(call=box.call, recording=world.recording, group=group, typicality=-n, lot=-n)
    return Page(world).open(group.uuid)


def states():
    return Counter(Call.objects.values_list("status", "label__name"))


def test_only_shown_calls_are_verified_and_the_rest_get_a_machines_label(world, page):
    before = states()
    page.name(label=world.label().pk)
    page.again()
    assert states() == {("verified", "N4"): 24, ("proposed", "N4"): 5, ("unverified", None): 1}
    assert {call.pk for call in Call.objects.references()} == {each["call"] for each in page.shown}
    assert Opinion.objects.count() == 24
    page.undo()
    assert states() == before
    assert not Member.objects.exclude(label=None).exists()
    page.name(label=world.label().pk)
    assert Call.objects.verified().count() == 24


def test_a_call_that_was_not_on_the_screen_is_not_verified(world, page):
    page.name(label=world.label().pk, shown=page.shown[:3])
    assert Call.objects.verified().count() == 3
    assert page.groups()[0]["interval"] is None


def test_the_error_rate_counts_only_random_strays(world, page):
    strays = [page.sheet["parts"][part][0]["call"] for part in ("doubtful", "random")]
    for call in strays:
        page.send("drop", call=call)
    page.name(label=world.label().pk)
    (group,) = page.groups()
    assert (group["wrong"], group["checked"]) == (1, 8)
    assert group["interval"] == pytest.approx([0.02, 0.47], abs=0.01)
    assert set(Call.objects.filter(pk__in=strays).values_list("status", "label")) == {("proposed", None)}
    page.open(page.uuid).name(label=world.label().pk)
    assert page.groups()[0]["checked"] == 14
    assert Call.objects.verified().count() == 28


def test_not_a_call_leaves_no_proposal_among_the_orcas_even_after_a_new_scan(world, page):
    before = states()
    page.name(no_call=True)
    assert states() == {("dismissed", "background"): 23, ("rejected", None): 1, ("proposed", "background"): 5} | {
        ("unverified", None): 1
    }
    boxes = list(Box.objects.proposals())
    near = NearbyCalls(world.recording, lock_recording(world.recording.pk), boxes)
    for box in boxes:
        near.boxes[box.uuid].label = None
        near.place(near.boxes[box.uuid])
    near.save()
    run_pipeline()
    assert not Call.objects.proposed().of_orcas().exists()
    page.undo()
    assert states() == before


def test_a_call_that_somebody_judged_meanwhile_stays_theirs(world, page):
    box = Call.objects.get(pk=page.shown[0]["call"]).lead
    world.change(box, by=world.user(Level.ANNOTATOR), label=world.label("N9"))
    assert page.name(label=world.label().pk) == {"left": 1}
    other = Call.objects.get(pk=page.shown[1]["call"]).lead
    world.change(other, by=world.user(Level.EXPERT, "eve"), label=world.label("N7"))
    assert page.undo() == {"left": 1}
    assert states() == {
        ("unverified", "N9"): 1,
        ("verified", "N7"): 1,
        ("proposed", None): 27,
        ("unverified", None): 1,
    }


def test_a_blinded_recording_is_left_out(world, page):
    ChangeCounter.objects.update(blinded=True)
    assert page.groups() == []
    page.name(400, label=world.label().pk)
    assert page.open(page.uuid).shown == []
    assert page.sort() == []


def test_the_second_of_two_experts_is_told(world, page):
    eve = Page(world, "eve").open(page.uuid)
    page.name(label=world.label().pk)
    assert "now named N4" in eve.name(409, no_call=True)["detail"]
    eve.open(page.uuid).name(label=world.label().pk)
    assert "eve has worked" in page.undo(409)["detail"]


def test_a_new_type_starts_a_catalog_with_exemplars(world, page):
    page.name(new_type="T1", catalog="Fjord")
    label = Label.objects.get(name="T1", catalog__collections=world.collection)
    assert Call.objects.exemplars([label.catalog]).count() == 3
    naming = page.last
    assert "already" in page.name(400, new_type="t1", catalog="Fjord")["detail"]
    page.last = naming
    page.undo()
    assert not Call.objects.exemplars([label.catalog]).exists()
    page.name(new_type="T1", catalog="Fjord")


def test_calls_are_sorted_merged_split_and_offered_to_a_named_group(world):
    def record(seed, seconds):
        scene = simulate_scene(
            seconds, np.random.default_rng(seed), 22050, repertoire=REPERTOIRE[:2], pause_s=(0.5, 0.6)
        )
        recording = world.add_recording(scene.clip)
        for call in scene.calls:
            world.propose(recording, start_s=call.start_s, end_s=call.end_s)
        return recording

    def parts():
        return {frozenset(group.members.values_list("pk", flat=True)) for group in Group.objects.all()} - {frozenset()}

    record(1, 24)
    page = Page(world)
    assert page.sort(first_day="2020-01-01") == []
    first, second = page.sort()
    apart = parts()
    assert len(page.client.get(f"{page.url}map/").json()["points"]) == 4 * Call.objects.count()
    page.open(second["id"]).send("merge", into=first["id"])
    assert len(parts()) == 1
    page.undo()
    assert parts() == apart
    page.send("merge", into=first["id"])
    page.open(first["id"]).send("split")
    assert parts() == apart
    page.open(first["id"]).name(label=world.label().pk)

    later = record(2, 12)
    run_pipeline()
    settle()
    (unasked,) = (group for group in page.groups() if group["offered"] == "N4")
    assert 0 < unasked["size"] < later.calls.count()
    page.open(next(x["id"] for x in page.groups() if not x["name"] + x["offered"])).name(label=world.label("N9").pk)
    assert [x["offered"] for x in page.groups() if not x["name"]] == ["N4", "N9"]
    page.undo()
    assert not later.calls.exclude(label=None).exists()
    named, offer, *_ = page.sort()
    assert (named["name"], offer["offered"]) == ("N4", "N4")
    assert page.open(offer["id"]).sheet["suggestion"]["name"] == "N4"
    assert {each["recording_name"] for each in page.shown} == {later.name}


def test_two_variants_of_one_type_are_sorted_into_one_group_before_the_backlog_has_typed_them(world, tmp_path):
    heard = simulate_scene(20, np.random.default_rng(1), 22050, repertoire=REPERTOIRE[:2], pause_s=(0.5, 0.6))
    recording = world.add_recording(heard.clip)
    for call in heard.calls:
        world.propose(recording, start_s=call.start_s, end_s=call.end_s)
    page = Page(world)
    assert len(page.sort()) == 2

    variants = [replace(each, name="V01") for each in REPERTOIRE[:2]]
    for number, call_type in enumerate([*variants, *variants, *REPERTOIRE[2:5]]):
        write_call(tmp_path / "clips" / f"{call_type.name}-X-{number}.wav", call_type, number)
    import_catalog(tmp_path / "clips", "Catalog")
    (group,) = page.sort()
    assert (group["size"], page.open(group["id"]).sheet["suggestion"]["name"]) == (len(heard.calls), "V01")


def test_an_export_gives_a_groups_label_as_a_proposals(world, page):
    page.name(label=world.label().pk)
    reply = page.client.get("/api/exports/csv/", {"proposals": "true", "label": world.label().pk})
    rows = csv.DictReader(b"".join(reply).decode("utf-8-sig").splitlines())
    assert Counter((row["label"], row["status"]) for row in rows) == {("N4", "verified"): 24, ("N4", "proposal"): 5}
    rows = csv.DictReader(b"".join(page.client.get("/api/exports/csv/")).decode("utf-8-sig").splitlines())
    assert Counter((row["label"], row["machine_label"]) for row in rows) == {("N4", ""): 24, ("", "N4"): 1}


def test_a_run_keeps_its_own_labels_and_its_false_boxes(world, page):
    run = Run.objects.create(name="Ketos")
    Box.objects.proposals().update(source=run.source, label=world.label("N9"))
    Call.objects.proposed().update(label=world.label("N9"))
    humpback = world.propose(start_s=0, end_s=0.1, label=Label.objects.get(name="humpback"))
    Box.objects.filter(pk=humpback.pk).update(source=run.source)
    before = states()
    page.name(no_call=True)
    assert not Call.objects.filter(wants_a_type(), status="proposed").exists()
    assert orca_boxes(run).count() == 28
    page.undo()
    assert states() == before


@contextmanager
def blind(world):
    campaign = world.collection.campaigns.create(name="Test", author=world.user(Level.EXPERT))
    campaign.pieces.create(recording=world.recording, channel=1, start_s=0, end_s=4)
    blinding.settle(world.recording)
    settle()
    yield
    campaign.delete()
    blinding.settle(world.recording)
    settle()


def test_a_blind_campaign_hides_a_groups_name_until_it_is_opened(world, page):
    page.name(label=world.label().pk)
    before, sheet = states(), page.open(page.uuid).shown
    with blind(world):
        assert Counter(Call.objects.visible_to(world.user(Level.ANNOTATOR, "ada")).values_list("label", flat=True)) == {
            None: 28
        }
        assert not Box.objects.proposals().exclude(label=None).exists()
    assert not before - states()
    assert page.open(page.uuid).shown == sheet


def test_a_name_that_is_corrected_during_a_blind_campaign_does_not_come_back(world, page):
    page.name(label=world.label().pk, shown=page.shown[:1])
    other = world.propose(world.add_recording())
    Member.objects.create(call=other.call, recording=other.recording, group=Group.objects.get())
    with blind(world):
        page.open(page.uuid).name(label=world.label("N9").pk)
    assert ("proposed", "N4") not in states()


def test_an_undo_tells_of_the_verdicts_that_a_blind_campaign_keeps_from_it(world, page):
    page.name(label=world.label().pk)
    with blind(world):
        left = page.undo()["left"]
    assert left == Call.objects.verified().count()


def test_the_queue_offers_a_groups_label_before_the_matchers(world, page):
    page.name(label=world.label().pk)
    call = Call.objects.proposed().first()
    Prediction.objects.create(call=call, key=call.key, call_type=world.label("N9"), confidence=0.4)
    (item,) = page.client.get("/api/review/queue/", {"call": call.lead_id}).json()["results"]
    assert (item["label"], item["reasons"][-1]["label"]) == (world.label().pk, world.label("N9").pk)


def test_another_name_corrects_the_verdicts_that_are_not_on_the_screen_too(world, page):
    page.name(label=world.label().pk)
    colleagues = world.change(Call.objects.get(pk=page.shown[-1]["call"]).lead, label=world.label("N1"))
    before = states()
    page.open(page.uuid)
    assert page.name(label=world.label("N9").pk, shown=page.shown[-2:]) == {"left": 1}
    assert (states()["verified", "N9"], states()["verified", "N4"]) == (23, 0)
    assert Call.objects.get(pk=colleagues.call_id).label.name == "N1"
    page.undo()
    assert states() == before


def test_not_a_call_is_corrected_after_a_reload(world, page):
    page.name(no_call=True)
    page.open(page.uuid).name(no_call=True)
    before = states()
    assert (list(page.open(page.uuid).sheet["parts"]), len(page.shown)) == (["random", "rejected"], 30)
    assert page.name(label=world.label().pk, shown=page.shown[:1]) == {"left": 0}
    assert states() == {("verified", "N4"): 30}
    page.undo()
    assert Counter(Call.objects.values_list("status")) == Counter((status,) for status, _ in before.elements())


def test_undoing_a_new_type_gives_the_former_its_exemplars_back(world, page):
    def exemplars():
        return [call.label.name for call in Call.objects.on_show()]

    page.name(new_type="T1", catalog="Ours")
    page.open(page.uuid).name(new_type="T2", catalog="Ours", shown=page.shown[-1:])
    assert exemplars() == ["T2"] * 3
    page.undo()
    assert exemplars() == ["T1"] * 3


def test_unsorted_calls_are_counted_only_up_to_a_limit(world, monkeypatch):
    monkeypatch.setattr("annotations.matching.groups.api.MOST_COUNTED", 2)
    page, counts = Page(world), []
    for n in range(3):
        world.propose(start_s=n, end_s=n + 0.5)
        answer = page.client.get(page.url).json()
        counts.append((answer["unsorted"], answer["more_unsorted"]))
    assert counts == [(1, False), (2, False), (2, True)]
