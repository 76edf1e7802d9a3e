"""However many people box a call, and however many channels hear it, it is one call to every reader."""

import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile

from annotations.calls import visibility
from annotations.matching.models import Features
from annotations.people.models import Level
from annotations.recordings.ingest.files import ingest_file
from annotations.studies.models import StudyInput
from annotations.vocabulary.models import Pod
from tests.simulated import TYPES, box_round, scene


@pytest.fixture
def verified(world, work):
    """Three people box a call that the detector found too, a fourth boxes its twin, and an expert verifies it."""
    heard = scene(1, TYPES[:1], 4)
    soundfile.write(world.folder / "two.wav", np.column_stack([heard.clip.samples] * 2), heard.clip.rate)
    recording = ingest_file(world.folder / "two.wav", world.collection).recording
    work()
    Pod.objects.get_or_create(name="A30")[0].labels.add(world.label("N9"))
    drawn = []
    for name, label, channel, pods in (
        ("ada", "N4", 1, []),
        ("ben", "N9", 1, ["A30"]),
        ("cy", "N4", 1, []),
        ("dee", "N4", 2, []),
    ):
        box = {"recording": recording.pk, "channel": channel, "label": world.label(label).pk, "pods": pods}
        drawn.append(
            world.client(Level.ANNOTATOR, name).post("/api/annotations/", box | box_round(heard.calls[0])).json()
        )
    for box in (drawn[0], drawn[3]):
        world.client(Level.EXPERT).patch(f"/api/annotations/{box['id']}/", {"version": 1, "status": "verified"})
    work()
    return drawn[0]


def rows(client, query=""):
    return list(csv.DictReader(io.StringIO(client.get(f"/api/exports/csv/{query}").getvalue().decode("utf-8-sig"))))


def test_statistics_exports_studies_and_references_hold_it_once(world, work, verified):
    expert = world.client(Level.EXPERT)
    statistics = expert.get("/statistics/").context
    assert (statistics["totals"].total, statistics["totals"].verified) == (1, 1)
    assert sorted(name for name, _, _ in statistics["contributors"]) == ["ada", "ben", "cy", "dee"]
    assert len(expert.get("/calls/", {"author": "ben"}).context["calls"]) == 1
    assert expert.get("/api/review/queue/", {"source": "typed"}).json()["results"] == []

    (row,) = rows(expert)
    assert (row["id"], row["label"], row["pods"], row["boxed_by"]) == (verified["id"], "N4", "A30", "ada; ben; cy")
    assert (len(rows(expert, "?author=ben&pod=a30")), len(rows(expert, "?channel=2"))) == (1, 1)
    assert [(each["author"], each["label"]) for each in rows(expert, "?boxes=true&channel=1")] == [
        ("ada", "N4"),
        ("ben", "N9"),
        ("cy", "N4"),
    ]
    assert rows(expert, "?author=dee") == [row]
    clips = zipfile.ZipFile(io.BytesIO(expert.get("/api/exports/clips/").getvalue()))
    assert [name for name in clips.namelist() if name.endswith(".wav")] == [f"clips/N4/{verified['id']}.wav"]

    assert visibility.references(world.collection).count() == Features.objects.exclude(reference_type=None).count() == 1
    study = {
        "catalog": world.catalog.pk,
        "collections": [world.collection.pk],
        "min_exemplars": 2,
        "splits": 2,
        "seed": 0,
    }
    assert expert.post("/studies/", study | {"hold_out": "days"}, format="multipart").status_code == 302
    work(allow_failure=True)
    assert StudyInput.objects.count() == 1


def test_somebody_who_boxes_both_twins_has_one_call_to_their_name(world, work, verified):
    again = {name: verified[name] for name in ("recording", "label", "start_s", "end_s", "low_hz", "high_hz")}
    assert world.client(Level.ANNOTATOR, "ada").post("/api/annotations/", again | {"channel": 2}).status_code == 201
    work()
    assert ("ada", 1, 1) in world.client(Level.EXPERT).get("/statistics/").context["contributors"]


def test_no_box_round_a_rejected_call_is_exported_unasked(world, verified):
    expert = world.client(Level.EXPERT)
    assert expert.patch(f"/api/annotations/{verified['id']}/", {"version": 2, "status": "rejected"}).status_code == 200
    assert [row["author"] for row in rows(expert, "?boxes=true")] == ["dee"]
    assert [row["author"] for row in rows(expert, "?boxes=true&status=rejected")] == ["ada"]
