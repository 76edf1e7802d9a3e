import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.calls.models import Box
from annotations.calls.saving.bulk import add_imported
from annotations.calls.saving.lock import mark_changed
from annotations.exchange.catalogs import import_catalog
from annotations.game.models import Puzzle
from annotations.matching.models import Prediction
from annotations.people.models import Level
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Recording
from annotations.review.models import LabelOutcome, ReviewQueueItem
from annotations.vocabulary.models import Label
from tests.simulated import TYPES, box_round, scene
from tests.world import run_pipeline


def ids(*calls):
    return [str(call.uuid) for call in calls]


def doubts(item):
    return [reason["text"] for reason in item["reasons"] if reason["doubtful"]]


def settle(label, box):
    place = {"start_s": box.start_s, "end_s": box.end_s, "channel": box.channel}
    Puzzle.objects.create(call=box.call, **place, state="settled", label=label, probability=0.97)
    mark_changed(box.recording_id, [box.call_id])


def predict(label, box):
    Prediction.objects.create(call=box.call, key=box.call.key, call_type=label, confidence=0.8)
    mark_changed(box.recording_id, [box.call_id])


def propose(world, score, **fields):
    return world.propose(start_s=3.5, end_s=3.9, score=score, **fields)


def doubted():
    run_pipeline()
    return ReviewQueueItem.objects.filter(doubt__gt=0).count()


def test_the_doubtful_come_first_and_say_why(world, box, queue):
    unlabelled, plain, unsure = box("ada", None, 0.0), box("ada", "N4", 0.3), box("ada", "N4", 0.6, unsure=True)
    named, mismatched, outvoted = box("ada", None, 0.9), box("ada", "N4", 1.2), box("ada", "N4", 1.5)
    disputed, _rival = box("ada", "N4", 2.0), box("ben", "N9", 2.05)
    likely, played, _unlikely = propose(world, 0.9), propose(world, 0.6), propose(world, 0.01)
    settle(world.label("N9"), named)
    settle(world.label("N9"), outvoted)
    settle(world.label("N9"), played)
    predict(world.label("N1"), mismatched)

    found = queue()
    assert list(found) == ids(disputed, outvoted, mismatched, unsure, named, played, plain, unlabelled, likely)
    assert [doubts(found[key]) for key in ids(disputed, outvoted, mismatched, plain)] == [
        ["The box by ben is labelled N9"],
        ["The game's players settled on N9 (97%)"],
        ["The matcher suggests N1 (80%)"],
        [],
    ]
    assert [found[key]["label"] for key in ids(named, played, outvoted)] == [
        world.label(name).pk for name in ("N9", "N9", "N4")
    ]
    assert list(queue(source="game")) == ids(outvoted, named, played)
    assert list(queue(source="detector")) == ids(played, likely)
    assert list(queue(type=world.label("N9").pk)) == ids(named, played)


def test_compatible_labels_and_separate_calls_are_no_dispute(world, box):
    box("ada", "N4", 0.0), box("ben", world.catalog.label_named("N4", "i"), 0.0)
    box("ada", "N4", 0.5), box("ben", Label.objects.get(name="orca call"), 0.5)
    box("ada", "N4", 1.0), box("ada", "N9", 1.0)
    box("ada", "N4", 1.5), box("ben", "N9", 1.65)
    box("ada", "N4", 2.0, low_hz=100, high_hz=900), box("ben", "N9", 2.0, low_hz=2000, high_hz=3000)
    assert doubted() == 0
    box("ada", Label.objects.get(name="orca call"), 3.0), box("ben", Label.objects.get(name="boat"), 3.0)
    assert doubted() == 1


@pytest.mark.parametrize("change", [{"start_s": 3, "end_s": 3.2}, {"deleted": True}, {"status": "rejected"}])
def test_a_dispute_ends_when_the_other_box_goes(world, box, change):
    _, other = box("ada", "N4", 1.0), box("ben", "N9", 1.0)
    assert doubted() == 1
    world.change(other, **change)
    assert doubted() == 0


def test_a_verdict_takes_a_call_off_the_queue_and_undoing_it_puts_it_back(world, box, queue):
    call = box("ada", "N4", 1.0)
    world.change(call, status="verified")
    assert not queue()
    world.change(call, status="uncertain")
    assert (list(queue()), list(queue(uncertain=True))) == ([], ids(call))
    world.change(call, status="unverified")
    assert list(queue()) == ids(call)


def test_the_queue_is_filtered_by_type_person_recording_and_source(world, box, queue, expert):
    subtype, by_ben = box("ada", world.catalog.label_named("N4", "i"), 0.0), box("ben", "N9", 1.0)
    imported = Box(start_s=1, end_s=2)
    add_imported(world.add_recording(), [(imported, [])], None)
    assert list(queue(type=world.label("N4").pk)) == ids(subtype)
    assert list(queue(person="BEN")) == ids(by_ben)
    assert list(queue(recording=imported.recording_id)) == list(queue(source="import")) == ids(imported)
    assert list(queue(source="typed", person="ada")) == ids(subtype)
    for query in ({"person": "nobody"}, {"type": 10**30}, {"after": "0:nan:1"}, {"source": "x"}, {"recording": "a"}):
        assert expert.get("/api/review/queue/", query).status_code == 400


def test_pages_skip_and_repeat_nothing_while_verdicts_are_given(world, expert):
    calls = [Box(start_s=n / 10, end_s=n / 10 + 0.1, label=world.label(), unsure=n % 2) for n in range(30)]
    add_imported(world.recording, [(call, []) for call in calls], None)
    proposals = [propose(world, 0.5 + n % 3 / 7) for n in range(15)]
    seen, query = [], {}
    run_pipeline()
    while query is not None:
        page = expert.get("/api/review/queue/", query).json()
        assert page["remaining"] == 45 - len(seen)
        seen += [(item["annotation"] or item["proposal"])["id"] for item in page["results"]]
        if first := page["results"][0]["annotation"]:
            world.change(Box.objects.annotations().get(uuid=first["id"]), status="verified")
        query = page["next"] and {"after": page["next"]}
    assert sorted(seen) == sorted(ids(*calls, *proposals))


def test_the_queue_takes_as_many_queries_for_many_calls_as_for_one(world, box, queue):
    def queries():
        run_pipeline()
        with CaptureQueriesContext(connection) as made:
            queue()
        return len(made)

    box("ada", "N4", 0.0, pods=["A"]), propose(world, 0.9)
    few = queries()
    for n in range(1, 5):
        box("ada", "N4", n / 2, pods=["A"]), box("ben", "N9", n / 2)
    propose(world, 0.8, suggested_type=world.label())
    assert queries() == few


def test_a_deleted_recording_or_a_private_proposal_is_not_offered(world, box, queue):
    box("ada", "N4", 0.0), propose(world, 0.9)
    assert len(queue()) == 2
    for row, flag in ((world.recording, "deleted"), (world.collection, "private")):
        type(row).objects.filter(pk=row.pk).update(**{flag: True})
        assert not queue()
        type(row).objects.filter(pk=row.pk).update(**{flag: False})


def test_after_any_edits_the_rows_equal_those_that_a_restore_rebuilds(world, box):
    rng, calls = random.Random(0), []
    for _ in range(50):
        start_s, label = rng.uniform(0.5, 1.5), world.label(rng.choice(["N4", "N9"]))
        bounds = {"start_s": start_s, "end_s": start_s + rng.choice([0.2, 0.3, 0.5, 0.9])}
        if len(calls) < 20:
            calls.append(box(rng.choice(["ada", "ben", "cy"]), label, **bounds))
        else:
            status = {"status": rng.choice(["verified", "rejected", "unverified"])}
            world.change(rng.choice(calls), **rng.choice([bounds, status, {"label": label}, {"deleted": True}]))
        run_pipeline()

    def rows():
        return [list(model.objects.order_by("pk").values()) for model in (ReviewQueueItem, LabelOutcome)]

    kept = rows()
    ReviewQueueItem.objects.all().delete()
    LabelOutcome.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    run_pipeline()
    assert all(kept)
    assert rows() == kept


def test_an_expert_who_switched_suggestions_off_is_shown_none(world, box, queue, expert):
    call = box("ada", "N4", 1.0)
    predict(world.label("N1"), call)
    propose(world, 0.9, suggested_type=world.label("N1"))

    def offered():
        return [[item["label"], *(reason["label"] for reason in item["reasons"])] for item in queue().values()]

    n1, n4 = world.label("N1").pk, world.label("N4").pk
    assert offered() == [[n4, n1], [n1, None, n1]]
    assert expert.patch("/api/me/", {"preferences": {"suggestions": False}}).status_code == 200
    assert offered() == [[n4], [None, None]]


def test_the_matcher_doubts_wrong_labels_whether_imported_or_drawn(world, catalog_folder, work, queue):
    heard = scene(1)
    recording = world.add_recording(heard.clip)
    right, wrong, drawn = heard.calls[:3]

    def other_than(truth):
        return world.label(next(kind.name for kind in TYPES if kind.name != truth.type_name))

    world.catalog.name = "Catalog"
    world.catalog.save()
    imported = [
        Box(**box_round(right), label=world.label(right.type_name)),
        Box(**box_round(wrong), label=other_than(wrong)),
    ]
    add_imported(recording, [(call, []) for call in imported], None)
    work()
    assert not any(map(doubts, queue().values())), "with no references the matcher has nothing to say"

    import_catalog(catalog_folder, "Catalog")
    work()
    by_hand = world.draw(recording, world.user(Level.ANNOTATOR), **box_round(drawn), label=other_than(drawn))
    work()
    found = queue()
    assert not doubts(found[str(imported[0].uuid)])
    for call, truth in ((imported[1], wrong), (by_hand, drawn)):
        assert doubts(found[str(call.uuid)])[0].startswith(f"The matcher suggests {truth.type_name}")

    world.change(by_hand, start_s=0, end_s=0.3)
    assert not doubts(queue()[str(by_hand.uuid)])
