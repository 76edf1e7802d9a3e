"""A recording's calls follow from its boxes, whatever their history."""

import random
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from annotations.calls.assignment import nearby_boxes
from annotations.calls.assignment.box_assignment import assign
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.models import Box, Call
from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.bulk import add_imported
from annotations.calls.saving.lock import lock_recording
from annotations.calls.saving.regrouping import regroup_collection
from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.recordings.ingest.files import ingest_file

THREE_PEOPLE = {
    "ada": [(19.1, 20.3), (24.6, 26.9)],
    "ben": [(19.4, 20.7), (24.9, 25.9)],
    "cy": [(19.3, 20.5), (25.1, 25.65)],
}


@pytest.fixture
def tape(world):
    soundfile.write(world.folder / "stereo.wav", np.random.default_rng(0).normal(0, 0.05, (200_000, 2)), 1000)
    world.recording = ingest_file(world.folder / "stereo.wav", world.collection).recording
    return world.recording


def outcome(recording):
    """Each call's boxes, its status, and whether it is a twin."""
    found = {}
    for box in recording.boxes.present().select_related("call"):
        boxes = found.setdefault(box.call, set())
        boxes.add((box.source, box.channel, box.start_s, box.end_s))
    assert recording.calls.exclude(status="gone").count() == len(found)
    return {frozenset(boxes): (call.status, bool(call.twin_of)) for call, boxes in found.items()}


def test_three_peoples_boxes_round_two_real_calls_are_two_calls_in_every_order(world, work, shared_data):
    (path,) = shared_data.glob("recordings/*l-pod.flac")
    recording = ingest_file(path, world.collection).recording
    work(task__in=["calls.catch_up", "detection.scan"])
    assert recording.calls.proposed().overlapping(19, 27).exists()
    people, label, outcomes = {name: world.user(Level.ANNOTATOR, name) for name in THREE_PEOPLE}, world.label(), []
    for order in permutations(THREE_PEOPLE):
        for blind in (False, True):
            with transaction.atomic():
                set_blinded(recording, lambda blind=blind: blind)
                for name in order:
                    for start_s, end_s in THREE_PEOPLE[name]:
                        world.draw(recording, people[name], start_s=start_s, end_s=end_s, label=label)
                set_blinded(recording, lambda: False)
                assert [call.boxes.annotations().count() for call in recording.calls.annotated()] == [3, 3]
                assert [recording.calls.counted().overlapping(at_s, at_s).count() for at_s in (19.9, 25.4)] == [1, 1]
                outcomes.append(outcome(recording))
                transaction.set_rollback(True)
    assert all(each == outcomes[0] for each in outcomes)


def test_a_proposal_does_not_take_a_box_from_the_people_that_it_fits(world, tape):
    world.propose(start_s=19.1, end_s=19.9), world.propose(start_s=19.9, end_s=20.7)
    for name, ((start_s, end_s), _) in THREE_PEOPLE.items():
        world.draw(by=world.user(Level.ANNOTATOR, name), start_s=start_s, end_s=end_s, label=world.label())
    assert Call.objects.counted().count() == 1


def scatter(chance):
    start_s = chance.choice([0, 0, 0, 20, 100]) + chance.uniform(0, 5)
    length_s = chance.choice([0, 0.5, 1, 1, 1.5, 2, 4, 25, 60]) * chance.uniform(0.8, 1.2)
    low_hz = chance.choice([None, 50, 200, 300])
    band = {"low_hz": low_hz, "high_hz": low_hz and low_hz + 180}
    return {"start_s": start_s, "end_s": start_s + length_s, "channel": chance.choice([1, 1, 1, 2]), **band}


def live_through(world, chance, wanted):
    """Bring some boxes about in a random order, by detours."""
    recording = world.recording

    @transaction.atomic
    def rescan(box, **fields):
        box = Box.objects.get(pk=box.pk)
        near = NearbyCalls(recording, lock_recording(recording.pk), [box, SimpleNamespace(**vars(box) | fields)])
        vars(box := near.boxes[box.uuid]).update(fields)
        near.place(box)
        near.save()

    def story(source, place, label):
        if source == "detector":
            box = world.propose(**chance.choice([place, scatter(chance)]))
            yield
            rescan(box, **place)
        elif source == "import":
            add_imported(recording, [(Box(**place, label=label), [])], None)
        else:
            person = world.user(Level.ANNOTATOR, source)
            box = world.draw(by=person, **chance.choice([place, scatter(chance)]))
            for fields in chance.sample([{"deleted": True}, scatter(chance)], chance.randint(0, 2)):
                yield
                world.change(box, person, **fields)
            yield
            world.change(box, person, **place, label=label, deleted=False)

    def passer_by():
        box = world.draw(by=(person := world.user(Level.ANNOTATOR, "eve")), label=world.label(), **scatter(chance))
        yield
        world.change(box, person, deleted=True)

    def campaign():
        set_blinded(recording, lambda: True)
        for _ in range(3):
            yield
        set_blinded(recording, lambda: False)

    stories = [*(story(*each) for each in wanted), passer_by(), campaign()]
    while stories:
        if next(one := chance.choice(stories), "ended"):
            stories.remove(one)


@pytest.mark.parametrize("seed", range(8))
def test_the_same_boxes_make_the_same_calls_by_any_history(world, tape, seed):
    chance, outcomes = random.Random(seed), []
    sources = ["ada", "ben", "cy", "import", "detector", "detector"]
    wanted = [(chance.choice(sources), scatter(chance), chance.choice([None, world.label()])) for _ in range(14)]
    for name in ("ada", "ben", "cy", "eve"):
        world.user(Level.ANNOTATOR, name)
    world.label()
    for _ in range(2):
        with transaction.atomic():
            live_through(world, chance, wanted)
            outcomes.append(outcome(tape))
            assert regroup_collection(world.collection.pk, stand_in()).recordings == 0
            transaction.set_rollback(True)
    assert outcomes[0] == outcomes[1]


def test_boxes_that_fit_equally_well_are_shared_out_alike_in_any_order():
    places = [("ada", 0), ("ada", 1), ("ben", 0.5), ("ben", 1.5), ("cy", 1)]
    boxes = [Box(source=source, start_s=start_s, end_s=start_s + 1) for source, start_s in places]
    found = {frozenset(frozenset(box.uuid for box in call) for call in assign(order)) for order in permutations(boxes)}
    assert len(found) == 1


def test_a_long_chain_of_boxes_is_read_whole_in_a_few_queries(world, tape):
    for source, first_s in (("one", 0), ("other", 0.5)):
        rows = [(Box(source=source, start_s=first_s + n, end_s=first_s + n + 1), []) for n in range(150)]
        add_imported(tape, rows, None)
    with CaptureQueriesContext(connection) as captured:
        add_imported(tape, [(Box(source="one", start_s=149.6, end_s=150.6), [])], None)
    assert len(captured) <= 15
    assert regroup_collection(world.collection.pk, stand_in()) == (151, 151, 0)
    # Each box fits both its neighbours alike, so without the first, every other gets a new partner.
    world.change(tape.boxes.get(start_s=0), world.user(Level.EXPERT), deleted=True)
    assert [box.start_s for box in tape.boxes.get(start_s=140).call.boxes.order_by("start_s")] == [139.5, 140]
    assert regroup_collection(world.collection.pk, stand_in()).recordings == 0


def test_a_save_on_a_crowded_tape_reads_only_the_boxes_near_it_and_gives_what_all_would(world, tape):
    chance, label = random.Random(0), world.label()

    def place():
        start_s = chance.uniform(0, 190)
        return {"start_s": start_s, "end_s": start_s + chance.uniform(1, 3), "channel": chance.choice([1, 1, 2])}

    for source in range(4):
        add_imported(tape, [(Box(source=str(source), label=label, **place()), []) for _ in range(250)], None)
    add_imported(tape, [(Box(source="last", start_s=99, end_s=101), [])], None)
    for _ in range(15):
        world.propose(**place())
    near = NearbyCalls(tape, lock_recording(tape.pk), [tape.boxes.get(source="last")])
    assert nearby_boxes.CROWD < len(near.boxes) < 400
    for _ in range(8):
        world.change(world.draw(label=label, **place()), **place())
    boxes, before = list(tape.boxes.all()), outcome(tape)
    whole = NearbyCalls(tape, lock_recording(tape.pk), boxes)
    whole.reconsider(box.uuid for box in boxes)
    assert (whole.save(), outcome(tape)) == (0, before)


def test_a_call_keeps_its_row_and_address_as_others_come_and_go(world, tape):
    proposal = world.propose(start_s=1, end_s=2)
    first = world.draw(label=world.label())
    second = world.draw(by=world.user(Level.ANNOTATOR, "ben"), start_s=5, end_s=6)
    assert world.change(second, start_s=1.1, end_s=2.1).call_id == first.call_id == proposal.call_id
    assert Call.objects.get(pk=first.call_id).lead == first
    assert world.change(first, start_s=9, end_s=10).call_id != proposal.call_id
    assert Call.objects.get(pk=proposal.call_id).lead == second


@pytest.mark.parametrize("order", list(permutations([("ada", 1, 2), ("ben", 2.2, 3.2), ("cy", 1, 3.2)])))
def test_a_wide_box_does_not_tie_two_sounds_together(world, tape, order):
    boxes = {name: world.draw(by=world.user(Level.ANNOTATOR, name), start_s=a, end_s=b) for name, a, b in order}
    calls = {name: Box.objects.get(pk=box.pk).call_id for name, box in boxes.items()}
    assert (calls["ada"] != calls["ben"], len(set(calls.values()))) == (True, 2)


def test_an_exact_copy_of_a_box_does_not_take_its_call(world, tape):
    first = world.propose(start_s=1, end_s=2)
    drawn = world.draw(start_s=1, end_s=2)
    copies = {world.propose(start_s=1, end_s=2).call_id for _ in range(8)}
    assert (len(copies), set(Call.objects.get(pk=first.call_id).boxes.all())) == (8, {first, drawn})
