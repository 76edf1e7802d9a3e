"""The tables of BirdNET, Ketos and other detectors, which become runs of proposals."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.calls.models import Box, Call
from annotations.detection.models import Coverage, Run
from annotations.detection.runs import choose_threshold, covered
from annotations.exchange.models import Batch
from annotations.people.models import Level
from annotations.vocabulary.models import Label
from tests.exchange.other_tools.tables import BIRDNET, ORCAS, PAMGUARD, boxes, orcas


def test_a_scored_table_is_a_run_of_proposals_and_nobodys_work(load, world, tape, command):
    result = load(BIRDNET, "--recording", tape.pk)
    assert (result["detector"], [x["score"] for x in result["rows"]]) == ("table", [0.8123, 0.9512, 0.2])
    assert boxes("score") == [(0, 3, "orca call", 0.8123), (0, 3, "unknown", 0.9512), (3, 4, "orca call", 0.2)]
    assert not Call.objects.annotated().exists()
    assert [(x["calls"], x["state"]) for x in command("presence", "--json")[1]] == [(1, "detected")]
    assert load(BIRDNET, "--recording", tape.pk)["counts"]["known"] == 3
    assert load(BIRDNET, "--recording", tape.pk, "--detector", "")["counts"]["new"] == 3
    assert Call.objects.annotated().exists()


@pytest.mark.parametrize(
    "table",
    [
        "0.0\t1.0\tOrcinus orca, Killer Whale\t0.1100\t\n1.0\t2.0\tOrcinus orca_Killer Whale\t0.8100\n"
        "2.0\t3.0\tEngine, Engine\t0.9100\n",
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence\n"
        "/x,a,tape.wav,1.0,1.0,Orcinus orca,Killer Whale,0.8100\n/x,a,tape.wav,2.0,1.0,Engine,Engine,0.9100",
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,TOP1MATCH,TOP1DIST\n"
        "/x,a,tape.wav,1.0,1.0,Killer Whale,0.8100\n/x,a,tape.wav,2.0,1.0,Killer Whale,0.1100",
    ],
)
def test_birdnets_outputs_are_runs_with_scores(load, tape, table):
    load(table, "--recording", tape.pk)
    assert (orcas(), Call.objects.of_orcas().get().score, Call.objects.annotated().count()) == ([(1, 2)], 0.81, 0)


def test_windows_that_a_detector_calls_empty_are_no_boxes(load):
    counts = load("filename,start,duration,predicted_label\n/data/tape.wav,0,2,1\n/data/tape.wav,2,2.0176,0")["counts"]
    assert (counts["new"], counts["no_call"], boxes("score")) == (1, 1, [(0, 2, "unknown", 1)])


def test_two_detectors_share_a_call_whose_scores_and_dismissal_outlast_a_run(load, world, tape, work):
    own = world.propose(tape, start_s=0.5, end_s=2.5, score=0.6)
    load(BIRDNET, "--recording", tape.pk, "--detector", "BirdNET")
    client, theirs = world.client(Level.EXPERT), Box.objects.get(score=0.8123)
    assert Box.objects.get(pk=own.pk).call_id == theirs.call_id
    listed = client.get(f"/api/recordings/{tape.pk}/proposals/").json()["results"]
    assert sorted((x["run"], x["score"]) for x in listed) == [("BirdNET", score) for score in (0.2, 0.8123, 0.9512)]

    assert b"BirdNET 0.9512" in b"".join(client.get("/api/exports/csv/?proposals=true"))
    client.post(f"/api/proposals/{theirs.uuid}/accept/", {})
    exported = b"".join(client.get("/api/exports/csv/").streaming_content).decode("utf-8-sig")
    assert [x["detector_scores"] for x in csv.DictReader(io.StringIO(exported))] == ["Orchive 0.6; BirdNET 0.8123"]
    client.post(f"/api/proposals/{theirs.uuid}/reopen/", {})

    client.post(f"/api/proposals/{theirs.uuid}/dismiss/", {})
    client.post(f"/detection/runs/{theirs.origin.batch.run_id}/remove/")
    work(task="exchange.remove_run")
    assert Box.objects.present().get().call.status == "dismissed"
    assert client.post(f"/api/proposals/{own.uuid}/reopen/", {}).json()["state"] == "open"


def test_an_annotator_cannot_add_to_anothers_run(load, world, tape, command, tmp_path):
    load(BIRDNET, "--recording", tape.pk, "--detector", "BirdNET")
    options = ("--recording", tape.pk, "--detector", "birdnet", "--author", world.user(Level.ANNOTATOR))
    code, _, (error,) = command("import_annotations", tmp_path / "table.csv", *options)
    assert code == 1
    assert "only an expert" in error


@pytest.mark.parametrize("seconds", [12])
def test_a_run_with_a_bad_row_is_listed_but_shows_no_absence_until_it_is_mended(load, command, world):
    def states():
        return [(x["state"], x["detected_by"]) for x in command("presence", "--json")[1]]

    first = load("file,start,end,score\ntape.wav,0,1,0.3\ntape.wav,2,1,0.4", "--good-rows", *ORCAS)["batch"]
    choose_threshold(world.collection, Run.objects.visible_to(world.user(Level.EXPERT)).get(), 0.5)
    assert states() == [("unexamined", "table at 0.5 or more")]
    load("file,start,end,score\ntape.wav,1,2,0.4", *ORCAS)
    assert states() == [("absent", "table at 0.5 or more")]
    command("import_annotations", "--undo", first)
    assert states() == [("unexamined", "table at 0.5 or more")]


def test_a_recording_whose_only_row_is_bad_is_not_taken_for_a_quiet_one(load, world, dated, tape):
    def examined():
        return set(covered(run, world.collection.recordings.all()))

    other, later = dated("other.wav"), dated("later.wav")
    table = "file,start,end,score\ntape.wav,0,1,0.9\nother.wav,2,1,0.9\n"
    load(table, "--good-rows", *ORCAS)
    choose_threshold(world.collection, run := Run.objects.get(), 0.5, quiet=True)
    assert examined() == {tape, later}
    load(table, "--good-rows", *ORCAS)
    assert Batch.objects.count() == 1
    load("file,start,end,score\nlater.wav,2,1,0.9\nother.wav,1,2,0.9", "--good-rows", *ORCAS)
    assert examined() == {tape, other}


def test_a_run_stays_until_the_last_table_that_holds_its_boxes_is_undone(load, command, world, tape):
    authors = (world.user(Level.EXPERT, name) for name in ("ada", "ben"))
    batches = [load(BIRDNET, "--recording", tape.pk, "--author", author)["batch"] for author in authors]
    for batch, left in zip(batches, ((3, 1), (0, 0)), strict=True):
        command("import_annotations", "--undo", batch)
        assert (len(boxes()), Coverage.objects.filter(whole=True).count()) == left


@pytest.mark.parametrize("odd", ["3", "high"])
def test_a_persons_grades_are_no_scores(load, odd):
    load(f"file,start,end,label,confidence\ntape.wav,0,1,N4,1\ntape.wav,1,2,N4,1\ntape.wav,2,3,N4,{odd}\n")
    assert [other for *_, other in boxes("score", "origin__other")] == [{"confidence": x} for x in ("1", "1", odd)]
    assert not Box.objects.proposals().exists()


@pytest.mark.parametrize(
    "table",
    [
        "file,start,end,score\ntape.wav,1,2,0.9",
        "file,start,end,predicted_label\ntape.wav,1,2,1",
        "file,start,end,label,score\ntape.wav,1,2,whistle,0.9",
        "file,start,end,label,score\ntape.wav,1,2,C12,0.9",
        "file,start,end\ntape.wav,1,2",
        PAMGUARD + "1,2021-07-14 16:00:01,1,48000,1,48000,",
    ],
)
def test_a_table_that_does_not_say_what_it_holds_shows_neither_presence_nor_absence(load, command, table):
    first = load(table)
    assert (first["unstated"], orcas(), Coverage.objects.filter(whole=True).count()) == (1, [], 0)
    command("import_annotations", "--undo", first["batch"])
    load(table, *ORCAS)
    assert orcas() == [(1, 2)]


def test_the_preview_asks_what_a_table_holds(world, tape, work):
    client, table = world.client(Level.ANNOTATOR), b"file,start,end,score\ntape.wav,1,2,0.9"
    url = client.post("/imports/", {"file": SimpleUploadedFile("run.csv", table)}, format="multipart").url
    answer = {"holds": Label.objects.get(name="orca call").pk}
    for form in (answer, answer | {"import": "all"}):
        work(task__startswith="exchange.")
        assert "What does this table hold?" in client.get(url).text
        client.post(url, form, format="multipart")
    work(task__startswith="exchange.")
    assert orcas() == [(1, 2)]


@pytest.mark.parametrize(
    "row",
    ["not orca,,0.9", "non-KW,,0.9", "Pygmy Killer Whale,,0.9", "whistle,dolphin,", "call,Tursiops,", "S1,humpback,"],
)
def test_what_says_that_it_is_no_orca_is_none_whatever_the_table_holds(load, world, row):
    world.label("S1")
    assert load(f"file,start,end,label,species,score\ntape.wav,1,2,{row}", *ORCAS)["counts"]["new"] == 1
    assert orcas() == []
