import io
import json
from datetime import timedelta

import numpy as np
import pytest
import soundfile
from django.utils import timezone

from analysis.clip import Clip
from analysis.matching.matcher import MATCHER
from analysis.simulation.repertoire import REPERTOIRE
from annotations.exchange.catalogs import import_catalog
from annotations.jobs.models import Job
from annotations.matching.models import Comparison, Features, PredictedRecording, Prediction
from annotations.matching.references.indexes import site_references
from annotations.people.models import Level
from annotations.pipeline.upkeep import hourly
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label
from tests.simulated import TYPES, box_round, scene

NEW_TYPE = REPERTOIRE[5]


@pytest.fixture
def catalog(world, catalog_folder, work):
    world.catalog = import_catalog(catalog_folder, "Catalog").catalog
    work()
    return world.catalog


@pytest.fixture
def analyse(world, work):
    def analyse(call, level=Level.ANNOTATOR, query=""):
        client, url = world.client(level), f"/api/annotations/{call.uuid}/analysis/{query}"
        work(allow_failure=True)
        client.post(url)
        work(allow_failure=True)
        return json.loads(client.get(url).text, parse_constant=pytest.fail)

    return analyse


def names(analysis):
    return [suggestion["name"] for suggestion in analysis["ranking"]["suggestions"]]


def draw_call(world, call_type, seed, collection=None, **fields):
    heard = scene(seed, [call_type], 5)
    recording = world.add_recording(heard.clip, collection)
    return world.draw(recording, world.user(Level.EXPERT), **box_round(heard.calls[0]), **fields)


def test_a_drawn_call_is_traced_cleaned_and_ranked(world, catalog, analyse):
    heard = scene(1)
    recording = world.add_recording(heard.clip)
    for truth in heard.calls[:3]:
        call = world.draw(recording, **box_round(truth))
        analysis = analyse(call)
        assert (analysis["state"], analysis["ranking"]["match"], names(analysis)[0]) == ("ready", True, truth.type_name)
        times = [time_s for time_s, _ in analysis["contour"]["low"]]
        assert call.start_s <= min(times) < max(times) <= call.end_s
        assert analysis["cleaning"]["snap"]["start_s"] == pytest.approx(truth.start_s, abs=0.1)
        assert analysis["ranking"]["suggestions"][0]["contour"]["low"]

    urls = (analysis["cleaning"][name] for name in ("original", "cleaned", "removed"))
    original, cleaned, removed = (soundfile.read(io.BytesIO(world.client().get(url).getvalue()))[0] for url in urls)
    assert np.abs(original - cleaned - removed).max() < 1e-3 < cleaned.std()


def test_results_for_bounds_that_have_moved_are_not_shown(world, catalog, analyse):
    call = draw_call(world, TYPES[0], 1)
    analyse(call)
    world.change(call, end_s=call.end_s + 0.5)
    moved = world.client().get(f"/api/annotations/{call.uuid}/analysis/").json()
    assert (moved["state"], moved["contour"], moved["ranking"], moved["cleaning"]) == ("pending", None, None, None)


def test_verifying_relabelling_and_deleting_each_change_the_next_suggestion(world, catalog, analyse, work):
    query, other = draw_call(world, NEW_TYPE, 1), draw_call(world, NEW_TYPE, 2, label=world.label("N1"))
    assert "N1" not in names(analyse(query))
    world.change(other, status="verified")
    assert names(analyse(query))[0] == "N1"
    assert "N1" not in names(analyse(other)), "a call is no reference for itself"
    world.change(other, label=catalog.label_named("N2", "ii"))
    assert names(analyse(query))[0] == "N2"
    for change, undo in (({"unsure": True}, {"unsure": False}), ({"deleted": True}, {"deleted": False})):
        world.change(other, **change)
        assert "N2" not in names(analyse(query))
        world.change(other, **undo)
        assert names(analyse(query))[0] == "N2"
    Recording.objects.filter(pk=other.recording_id).update(deleted=True)
    assert "N2" not in names(analyse(query))


@pytest.mark.parametrize("kind", ["private", "simulated"])
def test_private_and_simulated_calls_are_references_only_in_their_own_collection(world, catalog, analyse, kind):
    apart = Collection.objects.create(name="Apart", **{kind: True})
    draw_call(world, NEW_TYPE, 2, apart, label=world.label("N1"), status="verified")
    assert "N1" not in names(analyse(draw_call(world, NEW_TYPE, 1), Level.ADMIN))
    assert names(analyse(draw_call(world, NEW_TYPE, 3, apart), Level.ADMIN))[0] == "N1"


def test_a_stored_suggestion_is_hidden_once_its_collection_turns_private(world, catalog, analyse):
    apart = Collection.objects.create(name="Apart")
    draw_call(world, NEW_TYPE, 2, apart, label=world.label("N1"), status="verified")
    query = draw_call(world, NEW_TYPE, 1)
    assert names(analyse(query))[0] == "N1"
    Collection.objects.filter(pk=apart.pk).update(private=True)
    assert "N1" not in names(world.client().get(f"/api/annotations/{query.uuid}/analysis/").json())


def test_suggestions_can_be_narrowed_to_a_pod(world, catalog, analyse):
    pod = TYPES[0].pods[0]
    of_the_pod = {call_type.name for call_type in TYPES if pod in call_type.pods}
    assert len(of_the_pod) < len(TYPES)
    assert set(names(analyse(draw_call(world, TYPES[0], 1), query=f"?pod={pod.lower()}"))) == of_the_pod


@pytest.mark.parametrize(
    ("start_s", "end_s", "state", "words"),
    [
        (1, 2, "ready", "Nothing in this box"),
        (1, 1.005, "unsuitable", "too short"),
        (39.9, 40, "ready", "Nothing in this box"),
        (0, 40, "unsuitable", "too long"),
    ],
)
def test_odd_boxes_on_silence_get_a_plain_answer(world, catalog, analyse, start_s, end_s, state, words):
    recording = world.add_recording(Clip(np.zeros(40 * 8000, np.float32), 8000))
    analysis = analyse(world.draw(recording, start_s=start_s, end_s=end_s))
    assert analysis["state"] == state
    assert words in analysis["message"]


def test_with_no_catalog_the_answer_says_so(world, analyse):
    assert "no catalog" in analyse(world.draw())["message"]


def test_missing_audio_fails_plainly_and_is_retried_when_reopened(world, analyse):
    call = world.draw()
    audio = next(world.folder.iterdir())
    away = audio.rename(audio.with_suffix(".away"))
    failed = analyse(call)
    assert failed["state"] == "failed"
    assert str(world.folder) not in failed["message"]
    away.rename(audio)
    assert analyse(call)["state"] == "ready"


def test_with_no_worker_the_wait_ends(world):
    call = world.draw()
    world.client().get(f"/api/annotations/{call.uuid}/analysis/")
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    assert "no worker" in world.client().get(f"/api/annotations/{call.uuid}/analysis/").json()["message"]


def test_features_from_another_algorithm_are_recomputed_in_the_background(world, catalog, work):
    Features.objects.update(method="old 1", frames=b"old", vector=b"old")
    hourly()
    work()
    assert set(Features.objects.values_list("method", flat=True)) == {str(MATCHER)}


def test_an_upgrade_keeps_suggestions_until_every_reference_is_described_again(world, catalog, analyse, work):
    new_type = Label.objects.create(catalog=catalog, name=NEW_TYPE.name)
    opened, unopened = (draw_call(world, NEW_TYPE, seed) for seed in (1, 2))
    reference = draw_call(world, NEW_TYPE, 3, label=new_type)
    world.change(reference, status="verified")
    assert names(analyse(opened))[0] == names(analyse(unopened))[0] == NEW_TYPE.name
    Features.objects.update(method="old 1", frames=b"old", vector=b"old")
    for model in (Prediction, Comparison):
        model.objects.update(method="old 1")
    PredictedRecording.objects.update(reference_version="old")
    site_references.cache_clear()
    hourly()

    def suggested():
        rows = Prediction.objects.filter(call__lead__in=[opened, unopened])
        return set(rows.values_list("call_type__name", "method"))

    client, url = world.client(Level.ANNOTATOR), f"/api/annotations/{opened.uuid}/analysis/"
    client.post(url)
    work(task="matching.analyse")
    assert names(client.get(url).json())[0] == NEW_TYPE.name
    assert suggested() == {(NEW_TYPE.name, "old 1")}

    Features.objects.filter(call=reference.call).update(method="old 1")
    file = reference.recording.file
    away = file.rename(file.with_suffix(".away"))
    work(allow_failure=True)
    assert suggested() == {(NEW_TYPE.name, "old 1")}
    away.rename(file)
    hourly()
    work()
    assert suggested() == {(NEW_TYPE.name, str(MATCHER))}


def test_a_call_is_never_ranked_against_half_a_catalog(world, catalog, analyse):
    Features.objects.filter(reference_type__name=TYPES[0].name).delete()
    assert names(analyse(draw_call(world, TYPES[0], 1)))[0] == TYPES[0].name
