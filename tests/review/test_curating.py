import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from django.db import connection, transaction

from analysis.strays import likeness
from annotations.calls.models import Box, Call, Exemplar, MergedLabel, Opinion, Revision
from annotations.calls.saving.bulk import add_imported
from annotations.exchange.catalogs import import_catalog
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.references.indexes import site_references
from annotations.matching.references.scope import scope_for
from annotations.people.models import Level
from annotations.review.catalogs import merges
from annotations.review.figures.agreement import Share, with_experts
from annotations.review.models import ReviewQueueItem
from annotations.vocabulary.models import Catalog, Label, Pod
from tests.simulated import TYPES, box_round, scene
from tests.world import run_pipeline


def merge(client, source, target):
    return client.post(f"/labels/{source.pk}/merge/", {"target": target.pk, "sure": "on"}, format="multipart")


def save(client, path, **fields):
    response = client.post(path, fields, format="multipart")
    return "" if response.status_code == 302 else response.context["form"].errors.as_text()


def test_only_the_verified_version_that_was_seen_becomes_an_exemplar(world, expert):
    url = f"/api/annotations/{world.annotation.uuid}/exemplar/"
    assert expert.put(url, {"version": 1}).status_code == 400
    world.change(world.annotation, status="verified")
    assert expert.put(url, {"version": 1}).status_code == 409
    assert [expert.put(url, {"version": 2}).status_code for _ in range(2)] == [204, 204]
    assert len(expert.get("/api/exemplars/").json()) == 1
    expert.delete(url)
    assert not expert.get("/api/exemplars/").json()
    assert Call.objects.references().count() == 1


def test_a_withdrawn_exemplar_is_shown_nowhere_and_keeps_its_group(world, expert):
    call = world.change(world.annotation, status="verified")
    Exemplar.objects.create(box=call, label=call.label, group="2005-08-11")
    url = f"/api/annotations/{call.uuid}/exemplar/"

    def shown():
        (tile,) = expert.get("/api/review/grid/", {"type": call.label_id, "verified": True}).json()["results"]
        curated = expert.get(f"/labels/{call.label_id}/curate/").context["exemplars"]
        return [tile["exemplar"], bool(curated), bool(expert.get("/api/exemplars/").json())]

    expert.delete(url)
    assert shown() == [False] * 3
    assert Exemplar.objects.get().group == "2005-08-11"
    expert.put(url, {"version": 2})
    assert shown() == [True] * 3
    assert Exemplar.objects.get().group == "2005-08-11"


def test_types_are_added_renamed_and_given_aliases_and_pods(world, expert):
    n4 = world.annotation.label
    assert not save(expert, f"/catalogs/{world.catalog.pk}/curate/", name="N4i", parent=n4.pk, pods="a30, A1")
    assert list(map(str, n4.subtypes.get().pods.all())) == ["A1", "A30"]
    assert not save(expert, f"/labels/{n4.pk}/curate/", name="N47", aliases="squeal, Squeal, n047,")
    assert sorted(map(str, n4.aliases.all())) == ["N4", "Squeal"]
    assert Box.objects.annotations().get().label.name == "N47"
    assert not save(expert, f"/labels/{n4.pk}/curate/", name="N4", aliases="N4")
    assert list(map(str, n4.aliases.all())) == ["N47"]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"name": "n09"}, "already names N9. If the two are one type, merge them"),
        ({"name": "N4", "aliases": "orca"}, "already names orca call"),
        ({"name": "?"}, "needs a letter or a digit"),
        ({"name": "N4", "pods": "J" * 21}, "up to 20 characters"),
    ],
)
def test_a_name_that_is_taken_or_unusable_is_refused(world, expert, fields, problem):
    world.label("N9")
    assert problem in save(expert, f"/labels/{world.label().pk}/curate/", **fields)


@pytest.mark.parametrize("as_a_job", [False, True])
def test_a_merge_loses_no_annotation_opinion_or_history(world, box, expert, work, monkeypatch, as_a_job):
    monkeypatch.setattr(merges, "MOST_RECORDINGS_AT_ONCE", 0 if as_a_job else 30)
    recording = world.recording
    work()
    n4, n9, subtype = world.label("N4"), world.label("N9"), world.catalog.label_named("N4", "i")
    n4.pods.add(*Pod.objects.named(["A"]))
    n4.aliases.create(name="squeal")
    verified = world.change(box("ada", n4, 0.0), status="verified")
    corrected = world.change(box("ada", n4, 0.5), status="verified", label=n9)
    deleted = world.change(box("ada", n4, 1.0), deleted=True)
    box("ada", subtype, 1.5), box("ben", n9, 1.5)
    proposal = world.propose(recording, start_s=3, end_s=4, score=1, suggested_type=n4)
    run_pipeline()
    changes = f"/api/recordings/{recording.pk}/changes/"
    cursor, opinions = expert.get(changes).json()["cursor"], Opinion.objects.count()
    history = list(Revision.objects.order_by("pk").values_list("pk", "state__label_name"))

    assert merge(expert, n4, n9).status_code == 302
    if as_a_job:
        assert "Merging N4 into N9" in expert.get(f"/catalogs/{world.catalog.pk}/curate/").text
        assert merge(expert, n9, n4).status_code == 400
        work(task=merges.TASK)

    assert [Label.objects.spelled(name).get() for name in ("n04", "squeal")] == [n9, n9]
    assert (list(map(str, n9.pods.all())), n9.subtypes.get()) == (["A"], subtype)
    assert (Box.objects.annotations().count(), Opinion.objects.count()) == (5, opinions)
    assert list(Revision.objects.order_by("pk").values_list("pk", "state__label_name"))[: len(history)] == history
    assert corrected.revisions.get(version=1).state["label"] == n9.pk
    news = expert.get(changes, {"since": cursor}).json()["annotations"]
    assert {(call["id"], call["label_name"], call["status"]) for call in news} >= {
        (str(verified.uuid), "N9", "verified"),
        (str(deleted.uuid), "N9", "unverified"),
    }
    run_pipeline()
    assert as_a_job or expert.get(f"/api/proposals/{proposal.uuid}/").json()["suggested_type_name"] == "N9"
    assert list(ReviewQueueItem.objects.filter(doubt__gte=0).values_list("call_type", "doubt")) == [(n9.pk, 0)]
    assert with_experts(world.user(Level.EXPERT)).overall.unaided == Share(2, 2)


def test_a_type_merges_only_into_another_type_of_its_catalog(world, expert):
    n4, foreign = world.annotation.label, Catalog.objects.create(name="Southern residents").label_named("S1")
    for target in (n4, foreign, world.catalog.label_named("N9", "i"), Label.objects.get(name="boat")):
        assert merge(expert, n4, target).status_code == 400
    assert Box.objects.annotations().get().label == n4


def test_a_running_worker_suggests_the_merged_type(world, expert, catalog_folder, work):
    world.catalog = import_catalog(catalog_folder, "Catalog").catalog
    source, target = (world.label(kind.name) for kind in TYPES[:2])
    for exemplar in source.boxes.annotations().all():
        world.change(exemplar, label=world.catalog.label_named(source.name, "i"))
    heard = scene(3, TYPES[:1], 5)
    call = world.draw(world.add_recording(heard.clip), **box_round(heard.calls[0]))
    work()
    features = CallAnalysis(call.call).features

    def best():
        run_pipeline()
        return site_references().rank(features, scope_for(world.collection)).suggestions[0].type

    assert best() == source.pk
    merge(expert, source, target)
    assert best() == target.pk


def test_the_grid_puts_a_stray_first(world, expert, work):
    calls = []
    for seed, call_type in enumerate([TYPES[0], TYPES[0], TYPES[2], TYPES[0], TYPES[0]]):
        heard = scene(seed, [call_type], 5)
        calls.append(Box(**box_round(heard.calls[0]), label=world.label()))
        add_imported(world.add_recording(heard.clip), [(calls[-1], [])], None)
    work()
    world.change(calls[0], status="verified")
    missing_features = world.annotation

    def shown(**query):
        run_pipeline()
        return expert.get("/api/review/grid/", {"type": world.label().pk, **query}).json()["results"]

    first, *rest, last = shown()
    assert (first["call"]["id"], len(rest)) == (str(calls[2].uuid), 3)
    assert (last["call"]["id"], last["likeness"]) == (str(missing_features.uuid), None)
    assert [tile["call"]["id"] for tile in shown(verified=True)] == [str(calls[0].uuid)]


def test_strays_of_one_kind_do_not_vouch_for_each_other():
    kinds = np.eye(2, dtype=np.float32)
    scores = likeness(kinds[[0] * 7 + [1] * 3], kinds[:0])
    assert scores[7:].max() < scores[:7].min()


def test_a_types_page_shows_the_calls_of_its_subtypes(world):
    subtype = world.catalog.label_named("S37", "i")
    call = world.draw(by=world.user(Level.EXPERT), label=subtype, status="verified")
    page = world.client(Level.EXPERT).get(f"/labels/{subtype.parent_id}/curate/")
    assert (list(page.context["page"]), "Delete S37" in page.text) == ([call.call], False)


def test_only_a_type_that_no_call_ever_had_is_deleted(world):
    unused, used = world.catalog.label_named("S1", "ii").parent, world.catalog.label_named("S2", "i")
    world.change(world.draw(label=used), label=None)
    client = world.client(Level.EXPERT)
    assert "Merge it instead" in client.post(f"/labels/{used.parent_id}/delete/").text
    assert [client.post(f"/labels/{unused.pk}/delete/").status_code for _ in range(2)] == [302, 302]
    assert [label.name for label in world.catalog.labels.all()] == ["S2", "S2i"]


def test_a_label_can_be_merged_whose_id_a_restore_has_given_out_again(world, expert):
    n4, n9 = world.label("N4"), world.label("N9")
    MergedLabel.objects.create(id=n4.pk, name="N1", into=n9)
    assert merge(expert, n4, n9).status_code == 302
    assert str(MergedLabel.objects.get()) == "N4 was merged into N9"


@pytest.mark.django_db(transaction=True)
def test_a_merge_gives_way_to_a_save_that_waits_for_its_label(postgresql, world, monkeypatch):
    n4, n9, saving, merging = world.label("N4"), world.label("N9"), threading.Event(), threading.Event()
    world.draw(label=world.catalog.label_named("N4", "i"))
    retire = merges._retire

    def save():
        with closing(connection), transaction.atomic():
            world.draw(label=n4, start_s=3, end_s=4)
            saving.set()
            merging.wait(10)

    monkeypatch.setattr(merges, "_retire", lambda *labels: (merging.set(), retire(*labels)))
    with ThreadPoolExecutor() as pool:
        saved = pool.submit(save)
        saving.wait(10)
        merges.merge(n4, n9, None)
        saved.result()
    assert Box.objects.get(start_s=3).label == n9
