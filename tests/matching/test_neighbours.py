from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.matching.confidence import Chances
from analysis.matching.neighbours import weighted_by_counts
from analysis.simulation.repertoire import REPERTOIRE
from annotations.exchange.catalogs import import_catalog
from annotations.matching.models import Features, Prediction
from annotations.matching.predictions import predict_recordings
from annotations.matching.references.indexes import site_references
from annotations.matching.references.scope import scope_for
from annotations.recordings.models import ChannelStation, Collection, Station
from tests.simulated import TYPES, box_round, scene, write_call

NOON = datetime(2024, 7, 1, 12, tzinfo=UTC)


@pytest.fixture
def catalog(world, catalog_folder, work):
    world.catalog = import_catalog(catalog_folder, "Catalog").catalog
    work()
    return world.catalog


def bout(world, seed, call_type=TYPES[0], after_s=0, station="Point", collection=None, duration_s=8, **fields):
    """The boxes round some repeats of one type, in a recording of their own."""
    heard = scene(seed, [call_type], duration_s)
    recording = world.add_recording(heard.clip, collection)
    recording.segments.update(precision="second", starts_at=NOON + timedelta(seconds=after_s))
    place = Station.objects.get_or_create(name=station)[0]
    ChannelStation.objects.update_or_create(
        recording=recording, segment=recording.first_segment, channel=1, defaults={"station": place}
    )
    return [world.draw(recording, **box_round(call), **fields) for call in heard.calls]


def chance_of(box, label):
    suggestions = Prediction.objects.get(call=box.call).suggestions
    return next(each["confidence"] for each in suggestions if each["label"] == label.pk)


@pytest.mark.parametrize("where", ["just before", "hours before", "another station", "another collection"])
def test_a_call_borrows_only_from_repeats_nearby_in_its_own_collection(world, catalog, work, where):
    bout(
        world,
        1,
        after_s=-7200 if where == "hours before" else -8,
        station="Reef" if where == "another station" else "Point",
        collection=Collection.objects.create(name="Apart", private=True) if where == "another collection" else None,
    )
    work()
    other = world.label(TYPES[1].name)
    assert Prediction.objects.update(alone={"is_call": 1, "types": [[other.pk, 1]]}) > 1
    (box,) = bout(world, 2, duration_s=3.6)
    work()
    assert (chance_of(box, other) > 0.1) == (where == "just before")
    assert dict(Prediction.objects.get(call=box.call).alone["types"]).get(other.pk, 0) < 0.1, "it lends only its own"


def test_a_verdict_renews_the_predictions_round_it_and_an_unverified_label_does_not(world, catalog, work):
    first, *repeats = bout(world, 1)
    other = world.label(TYPES[1].name)
    work()
    world.change(first, label=other)
    work()
    assert chance_of(repeats[0], other) < 0.05
    world.change(first, status="verified")
    work()
    assert chance_of(repeats[0], other) > 0.1


def test_how_common_a_type_is_counts_at_its_station_and_never_from_a_private_collection(world, catalog, work):
    def verified(number, **where):
        boxes = bout(world, number, TYPES[number], duration_s=3.6, label=world.label(TYPES[number].name), **where)
        return {world.change(box, status="verified").label_id: 1 for box in boxes}

    here, there = verified(0), verified(1, station="Reef")
    verified(2, collection=Collection.objects.create(name="Apart", private=True))
    work()
    site_references().load_changes()
    scope, point = scope_for(world.collection), Station.objects.get(name="Point")
    assert site_references().type_counts(scope, world.collection.pk, [point.pk]) == here
    assert site_references().type_counts(scope, world.collection.pk, []) == here | there

    tipped = weighted_by_counts(Chances(1, {1: 0.45, 2: 0.35}), {2: 40}).types
    assert tipped[2] > tipped[1]
    assert sum(tipped.values()) == pytest.approx(0.8)


def test_a_stretch_of_strangers_may_be_another_population(world, catalog, work):
    known = bout(world, 1, after_s=-7200, duration_s=24)
    strangers = bout(world, 2, REPERTOIRE[4], duration_s=24)
    work()
    for box, strange in ((known[0], False), (strangers[0], True)):
        url = f"/api/annotations/{box.uuid}/analysis/"
        world.client().get(url)
        work()
        ranking = world.client().get(url).json()["ranking"]
        assert (ranking["match"], ranking["another_population"]) == (not strange, strange)


def test_the_backlog_passes_over_unlikely_sounds_and_makes_few_queries_for_a_call(world, catalog, work):
    few, many = bout(world, 1, duration_s=3.6), bout(world, 2, duration_s=16)
    unlikely = world.propose(few[0].recording, start_s=3.2, end_s=3.5, score=0.2)
    work()
    assert not Features.objects.filter(call=unlikely.call).exists()
    counts = []
    for boxes in (few, many):
        for model in (Prediction, Features):
            model.objects.filter(call__recording=boxes[0].recording).delete()
        with CaptureQueriesContext(connection) as queries:
            predict_recordings(boxes[0].recording.collection, [boxes[0].recording_id])
        counts.append(len(queries))
        assert Prediction.objects.filter(call__recording=boxes[0].recording).count() == len(boxes)
    assert counts[1] - counts[0] <= 4 * (len(many) - len(few))

    world.client().get(f"/api/annotations/{unlikely.uuid}/analysis/")
    work()
    assert Prediction.objects.filter(call=unlikely.call).exists()


def test_files_suggested_together_inform_each_other_and_one_alone_is_unchanged(command, catalog_folder, tmp_path):
    command("import_catalog", catalog_folder)
    files = [write_call(tmp_path / f"{seed}.flac", REPERTOIRE[4], seed) for seed in range(8)]
    alone, together = (command("suggest", *files, *flag, "--json")[1] for flag in ((), ["--together"]))
    assert [row["file"] for row in together] == list(map(str, files))
    assert [row["suggestions"] for row in together] != [row["suggestions"] for row in alone]
    assert all(row["another_population"] for row in together)
    for copies in (1, 2):
        answers = command("suggest", *[files[0]] * copies, "--together", "--json")[1]
        assert answers == [alone[0] | {"another_population": False}] * copies
    assert command("suggest", files[0], "--together", "--method", "sacf-dtw-hz")[0] == 1
