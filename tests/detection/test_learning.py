import csv
import io

import numpy as np
import pytest

from analysis.clip import Clip
from analysis.simulation.repertoire import REPERTOIRE
from annotations.calls.models import Box, Stretch
from annotations.calls.saving.bulk import add_imported
from annotations.calls.saving.dismissals import dismiss
from annotations.calls.saving.edits import Edit
from annotations.detection.models import TrainedModel
from annotations.detection.requests import scan_collection
from annotations.people.models import Level
from annotations.vocabulary.models import Label
from tests.simulated import RATE, box_round, scene


def squeaking(seed, pitch_hz):
    """Noise with a short buzz every two seconds. It wavers a little, or it would be an electronic tone."""
    rng, times_s = np.random.default_rng(seed), np.arange(12 * RATE) / RATE
    pitch_hz *= 1 + 0.03 * (times_s // 2) + 0.01 * seed
    cycles = np.cumsum(pitch_hz + 6 * np.sin(2 * np.pi * 5 * times_s)) / RATE
    buzz = sum(np.sin(2 * np.pi * number * cycles) for number in range(1, 8))
    return Clip((rng.normal(0, 0.01, len(times_s)) + 0.02 * buzz * (times_s % 2 > 1.6)).astype(np.float32), RATE)


def verify(recording, boxes, label):
    named = Label.objects.filter(name=label).latest("pk")
    add_imported(recording, [(Box(**box, label=named, status="verified"), []) for box in boxes], None)


def train(world, work, **options):
    world.client(Level.EXPERT).post("/detection/", {"collections": [world.collection.pk]}, format="multipart")
    work(**options)
    return TrainedModel.objects.latest("pk")


def use(world, model="", name=None):
    return world.client(Level.EXPERT, name).post("/detection/use/", {"model": model}, format="multipart")


def test_a_model_learns_what_people_turned_down_and_scores_proposals_only_once_chosen(world, work):
    """The built-in detector takes the simulated warble for an orca. This site's catalog says otherwise."""
    Label.objects.create(catalog=world.catalog, name="Humpback song")
    warble = REPERTOIRE[5:6]
    for seed in (1, 2):
        song = scene(10 + seed, warble, 18)
        verify(world.add_recording(song.clip), map(box_round, song.calls), "Humpback song")
        heard = scene(seed, duration_s=18)
        verify(world.add_recording(heard.clip), map(box_round, heard.calls), "orca call")
        voices = [{"start_s": at_s + 1.5, "end_s": at_s + 2} for at_s in range(0, 12, 2)]
        verify(world.add_recording(squeaking(seed, 170)), voices, "voice-over")
    dismissed, annotated = (world.add_recording(squeaking(seed, 900)) for seed in (3, 4))
    Stretch.objects.create(recording=annotated, author=world.user(Level.EXPERT), start_s=0, end_s=12)
    unjudged_calls, unjudged_noise = world.add_recording(scene(5).clip), world.add_recording(scene(6, warble).clip)
    work()
    for proposal in dismissed.boxes.proposals().present().all():
        dismiss(proposal, Edit(None))

    model = train(world, work)
    report = model.report
    assert report["held_out"]["recordings"] == report["learned"]["recordings"] == 4
    assert (report["learned"]["background"], report["learned"]["voice_over"]) == (6, 6)
    assert (report["new"]["precision"], report["new"]["recall"]) == (1, 1)
    assert report["current"]["other_species"] == report["held_out"]["other_species"] > 0
    download = world.client(Level.EXPERT).get(f"/detection/models/{model.pk}/report.csv")
    *_, new, current = csv.DictReader(b"".join(download.streaming_content).decode("utf-8-sig").splitlines())
    assert (new["model"], new["other_species"], new["recall"]) == (str(model), "0", "1.0")
    assert float(current["precision"]) == pytest.approx(report["current"]["precision"])
    assert np.load(io.BytesIO(model.arrays), allow_pickle=False)["weights"].shape[1] == 4
    assert f"Use {model}" in world.client(Level.EXPERT).get("/detection/").text
    assert not Box.objects.proposals().present().exclude(scored_by=None)

    calls = unjudged_calls.calls.proposed().count()
    assert unjudged_noise.calls.proposed().exists()
    use(world, model.pk)
    scan_collection(world.collection, again=True)
    work()
    assert (
        unjudged_calls.calls.proposed().count(),
        unjudged_noise.calls.proposed().count(),
    ) == (calls, 0)
    assert {row.scored_by for row in Box.objects.filter(call__status="proposed")} == {model.pk}
    again = train(world, work).report["current"]
    assert (again["name"], again["has_seen"], again["precision"]) == (str(model), 0, 1)
    use(world)
    assert TrainedModel.objects.in_use() is None


def test_too_few_examples_get_a_message_that_says_what_to_do(world, work):
    verify(world.recording, [{"start_s": 1, "end_s": 2}], "orca call")
    model = train(world, work, allow_failure=True)
    assert "too little to learn from: 1 verified calls and 0" in world.client(Level.EXPERT).get("/detection/").text
    assert use(world, model.pk).status_code == 404


@pytest.mark.parametrize("member", [True, False])
def test_a_model_of_a_private_collection_is_for_its_members(world, member):
    model = TrainedModel.objects.create(report={"new": {}})
    model.collections.add(world.collection)
    world.collection.private = True
    world.collection.save()
    if member:
        world.collection.members.add(world.user(Level.EXPERT))
    client = world.client(Level.EXPERT)
    assert (world.collection.name in client.get("/detection/").text) == member
    assert (use(world, model.pk).status_code == 302) == member
    client.post("/detection/", {"collections": [world.collection.pk]}, format="multipart")
    assert TrainedModel.objects.count() == 1 + member
