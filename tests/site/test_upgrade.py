"""A site that release 0.1.0 made, and that was in use, comes over whole. backups/make_in_use.py lays out its cases."""

import json
import zipfile
from pathlib import Path

import pytest
from django.db import connection
from rest_framework.test import APIClient

from analysis.detection.detector import DETECTOR
from annotations.calls.models import Box, Call
from annotations.detection.models import Scan, Stage, TrainedModel
from annotations.exchange.models import Batch
from annotations.game.models import Puzzle, Round
from annotations.jobs.models import Job
from annotations.matching.call_analysis import METHODS
from annotations.matching.models import Features, Prediction
from annotations.matching.requests import PREDICT, request_check
from annotations.pages.models import RecordingTally
from annotations.people.models import Level
from annotations.pipeline.upkeep import hourly
from annotations.recordings.models import Recording
from annotations.review.models import ReviewQueueItem
from annotations.studies.models import Study
from orchive.backup import restoring
from tests.site.test_backup import holds
from tests.world import run_pipeline

BACKUP = Path(__file__).parent / "backups" / "0.1.0-in-use.zip"
THEN = json.loads(BACKUP.with_suffix(".json").read_text())

CALLS = [
    ("verified", "N4", ["bo of three", "ann of three", "cy of three"]),
    ("verified", "N4", ["shown", "verified again", "rejected again"]),
    ("rejected", None, ["rejected"]),
    ("unverified", None, ["beside rejected"]),
    ("unverified", "N4", ["left"]),
    ("unverified", "N4", ["right"]),
    ("unverified", None, ["one whale"]),
    ("unverified", None, ["another whale"]),
    ("unverified", "N5", ["restored"]),
    ("unverified", "N4", ["uncorrected", "corrected"]),
    ("proposed", None, ["open"]),
    ("unverified", "N4", ["accepted box", "accepted"]),
    ("gone", None, ["deleted box"]),
    ("proposed", None, ["deleted"]),
    ("proposed", None, ["moved"]),
    ("unverified", "N4", ["moved box"]),
    ("dismissed", None, ["dismissed"]),
    ("unverified", None, ["covering", "covered"]),
    ("covered", None, ["covered too"]),
    ("unverified", "N4", ["first import", "second import"]),
    ("unverified", None, ["played", "played too"]),
    ("proposed", None, ["settled"]),
    ("unverified", None, ["played and accepted box", "played and accepted"]),
    ("unverified", None, ["played and moved box", "played and moved", "last"]),
]
"""Each call on the tape: its status, its label and its boxes, the one that stands first."""


def box(name):
    return Box.objects.get(uuid=THEN["named"][name])


def drop_every_table():
    with connection.schema_editor() as editor:
        # SQLite's full-text index takes its own tables with it.
        while tables := connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(tables[0])})


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("in_place", [True, False], ids=["in place", "restored"])
def test_a_site_in_use_comes_over_whole(world, command, work, tmp_path, monkeypatch, in_place):
    """A restore gives a new database the old shape, fills it and migrates it, as an upgrade does."""
    drop_every_table()
    with zipfile.ZipFile(BACKUP) as source, zipfile.ZipFile(tmp_path / "site.zip", "w") as target:
        manifest = json.loads(source.read("manifest.json"))
        if in_place:
            monkeypatch.setattr(restoring, "queue_rebuild", lambda: None)
        else:
            manifest["tables"] = {
                name: rows for name, rows in manifest["tables"].items() if name not in THEN["derived"]
            }
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    assert command("restore", tmp_path / "site.zip")[::2] == (0, [])

    check_calls()
    check_answers(world.client(Level.ADMIN), in_place)
    check_games(manifest["tables"]["game.round"]["rows"])
    if in_place:
        assert box("left").call.features.method == box("open").call.prediction.method == "frames 3"
    check_what_workers_finish(work)
    request_check()
    work(task__startswith="matching.")
    assert box("left").call.features.method == METHODS[Features]
    typed = Prediction.objects.filter(call__status="unverified", call__recording__deleted=False)
    assert set(typed.values_list("method", flat=True)) == {METHODS[Prediction]}
    check_that_work_goes_on(world, command)


def check_calls():
    for status, label, names in CALLS:
        call = box(names[0]).call
        assert (call.status, call.label and call.label.name, call.lead) == (status, label, box(names[0])), names
        assert set(call.boxes.all()) == set(map(box, names)), names
    assert box("left").recording.calls.count() == len(CALLS)
    assert [call.lead for call in Call.objects.exclude(twin_of=None)] == [box("right")]
    assert box("dismissed").opinions.get().person.username == "bo"


def check_answers(admin, in_place):
    for url, then in THEN["answers"].items():
        if url == f"/api/proposals/{THEN['named']['covered too']}/":
            # A call has one box of the detector's, so the second in a long box is on no person's call.
            then = {**then, "annotation": None}
        if url.endswith("/contour/history/") and not in_place:
            then = [version for version in then if version["correction"]]
        assert holds(admin.get(url).json(), then), url
    contour = admin.get(f"/api/annotations/{THEN['named']['uncorrected']}/contour/").json()
    assert contour["contour"]["low"] == box("corrected").corrections.get().low
    assert APIClient().get("/api/me/", HTTP_AUTHORIZATION=f"Bearer {THEN['token']}").json()["username"] == "expert"
    assert TrainedModel.objects.get(chosen=True).arrays


def check_games(rounds):
    played = {(each.call, each.state, each.votes, each.rounds.count()) for each in Puzzle.objects.filter(votes__gt=0)}
    assert played == {
        (box("played").call, "settled", 2, 2),
        (box("settled").call, "settled", 2, 2),
        (box("played and accepted").call, "open", 1, 1),
    }
    assert (Puzzle.objects.settled().count(), Puzzle.objects.moved().count(), Round.objects.count()) == (2, 0, rounds)
    assert {each.left.label == each.left_type for each in Round.objects.exclude(left=None)} == {True}


def check_what_workers_finish(work):
    half = Scan.objects.get(recording__name="simulated-half.flac")
    assert (half.stage, half.done_s, half.detector) == (Stage.FINDING, 10, "ridges 1")
    run_pipeline()
    hourly()
    run_pipeline()
    tallies = {each.recording.name: (each.total, each.verified, each.done) for each in RecordingTally.objects.all()}
    assert (tallies["simulated-tape.flac"], tallies["simulated-quiet.flac"]) == ((15, 2, False), (0, 0, True))
    assert box("covered too").call.status == "proposed", "an unlabelled box holds no proposal back"
    assert ReviewQueueItem.objects.filter(recording=box("left").recording).count() == 19
    assert Job.objects.unfinished().filter(task__in=[PREDICT, "matching.check_predictions"]).exists()
    Job.objects.filter(task__startswith="matching.").delete()
    # The tape's obsolete scan is being renewed, which would withdraw its made-up proposals.
    Job.objects.filter(pk=Scan.objects.get(recording=box("left").recording).job_id).delete()
    work(task__in=["detection.scan", "studies.study"])
    half.refresh_from_db()
    assert (half.stage, half.detector) == (Stage.DONE, str(DETECTOR))
    first, second = Study.objects.order_by("pk")
    assert (first.inputs.count(), second.inputs.count(), bool(first.result and second.result)) == (8, 8, True)


def check_that_work_goes_on(world, command):
    tape, bo = Recording.objects.get(name="simulated-tape.flac"), world.client(Level.ANNOTATOR, "bo")
    cursor = bo.get(f"/api/recordings/{tape.pk}/changes/").json()["cursor"]
    assert bo.post(f"/api/proposals/{THEN['named']['dismissed']}/reopen/").json()["state"] == "open"
    assert world.draw(tape, start_s=35, end_s=36).call == box("open").call
    assert world.draw(tape, start_s=7, end_s=8).call.boxes.count() == 1
    assert command("import_annotations", "--undo", Batch.objects.earliest("pk").pk, "--json")[1] == {"kept": 0}
    assert box("second import").call.lead == box("second import")
    changes = bo.get(f"/api/recordings/{tape.pk}/changes/?since={cursor}&proposals=true").json()
    assert (len(changes["annotations"]), len(changes["proposals"])) == (4, 2)
