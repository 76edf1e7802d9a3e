"""Other tools' tables, with their real headings, through the import command."""

import csv
import io
from datetime import UTC, datetime

import pytest
from praatio import textgrid

from annotations.calls.models import Box, Call, ChangeCounter
from annotations.detection.models import Run
from annotations.detection.runs import choose_threshold, covered
from annotations.exchange.models import Batch
from annotations.people.models import Level
from annotations.presence.models import FileLabel
from annotations.recordings.corrections import name_stations

START = datetime(2021, 7, 14, 16, tzinfo=UTC)


@pytest.fixture
def dated(world):
    def dated(name, station="Lime Kiln", start=START):
        recording = world.add_recording(name=name)
        recording.set_start(start)
        recording.save()
        name_stations(recording, [station])
        return recording

    return dated


@pytest.fixture
def tape(world, dated):
    world.label("N4")
    world.collection.time_zone = "America/Vancouver"
    world.collection.save()
    return dated("tape.wav")


@pytest.fixture
def load(command, tmp_path, tape):
    def load(text, *options):
        (tmp_path / "table.csv").write_text(text)
        return command("import_annotations", tmp_path / "table.csv", "--json", *options)[1]

    return load


def boxes(*more):
    return list(Box.objects.present().order_by("start_s", "pk").values_list("start_s", "end_s", "label__name", *more))


def test_a_row_has_its_call_type_or_else_its_species(load):
    load(
        "Soundfile,LowFreqHz,HighFreqHz,FileEndSec,UTC,FileBeginSec,ClassSpecies,KW_certain,AnnotationLevel,CallType,Labels\n"
        "tape.flac,500,900,0.5,2021-07-14T16:00:00Z,0.1,KW,1,Call,N04,NRKW\n"
        "tape.flac,500,900,1.5,2021-07-14T16:00:01Z,1.1,KW,0,Call,NA,NRKW\n"
        "tape.flac,500,900,2.5,2021-07-14T16:00:02Z,2.1,HW,NA,Call,,HW\n"
        "tape.flac,500,900,3.0,2021-07-14T16:00:02Z,2.6,KW,1,Call,T99,TKW\n"
        "tape.flac,500,900,3.5,2021-07-14T16:00:03Z,3.1,UndBio,NA,Call,,Background\n"
    )
    assert boxes("unsure", "high_hz") == [
        (0.1, 0.5, "N4", False, 900),
        (1.1, 1.5, "orca call", True, 900),
        (2.1, 2.5, "humpback", False, 900),
        (2.6, 3.0, "orca call", False, 900),
        (3.1, 3.5, "unknown", False, 900),
    ]
    assert "T99" in Box.objects.get(start_s=2.6).note


def test_hallo_columns(load):
    load(
        "filename;start;end;freq_min;freq_max;sound_id_species;kw_ecotype;pod;call_type;confidence;comments\n"
        "tape.wav;1;2;300;900;KW;NRKW;A;N4;High;faint\ntape.wav;2;3;300;900;KW?;;;;Low;\n"
    )
    assert boxes("unsure", "kind") == [(1, 2, "N4", False, "imported"), (2, 3, "orca call", True, "imported")]


APLOSE = """filename,start_time,end_time,start_frequency,end_frequency,annotation,annotator,start_datetime,is_box
tape.wav,0,4,0,4000,Killer whale,ann,2021-07-14 16:00:00+00:00,0
tape.wav,1,2,300,900,Fin whale song,ann,2021-07-14 16:00:01+00:00,1
tape.wav,1,2,300,900,Fin whale song,bob,2021-07-14 16:00:01+00:00,1
"""


def test_annotators_are_sources_and_a_whole_files_label_is_presence(load, command, world, tape):
    batch = load(APLOSE)["batch"]
    assert boxes("low_hz", "origin__author") == [(1, 2, "unknown", 300, "ann"), (1, 2, "unknown", 300, "bob")]
    assert Call.objects.annotated().count() == 1
    assert [(x["calls"], x["state"]) for x in command("presence", "--json")[1]] == [(0, "detected")]
    assert "Killer whale" in world.client().get(tape.get_absolute_url()).text
    assert load(APLOSE)["counts"]["known"] == 3
    command("import_annotations", "--undo", batch)
    assert not FileLabel.objects.exists()
    assert [x["state"] for x in command("presence", "--json")[1]] == ["unexamined"]


@pytest.mark.parametrize(
    "table",
    [
        "start,end\n2021-07-14T16:00:01Z,2021-07-14T16:00:02.5Z",
        "Start UTC,duration\n2021/7/14 16:00:01,1.5",
        "start_datetime,end_datetime\n2021-07-14 09:00:01,2021-07-14 09:00:02.5",
        "start,end\n2021-07-14 18:00:01+02:00,2021-07-14 18:00:02.5+02:00",
        "Date,Start time,End time,Site\n14/07/2021,09:00:01,09:00:02.5,lime kiln",
        "start,end\n14-Jul-2021 09:00:01,14-Jul-2021 09:00:02.5",
        'date,time,duration\n"July 14, 2021",09:00:01,1.5',
        'startsample,startseconds,duration,UTC\n"150,000",2.0,"112,500",2021-07-14 16:00:01',
        "date,time,duration\n7/14/2021,9:00:01 AM,1.5",
        "id,channelbitmap,startsample,startseconds,duration,lowfreq,highfreq,UTC\n"
        "1,24,150000,2.0,112500,500,900,2021-07-14 16:00:01.000",
    ],
)
def test_clock_times_find_their_recording(load, table):
    assert load(table)["rows"][0]["file"] == "tape.wav"
    assert boxes("channel") == [(1, 2.5, None, 1)]


def test_a_gap_two_stations_and_an_ambiguous_date_are_problems_that_say_so(load, dated):
    other = dated("other.wav", "Bush Point")
    table = "utc,duration\n2021-07-14 16:00:01,1\n2021-07-14 17:00:00,1\n07/08/2021 16:00:01,1\n"
    two, gap, ambiguous = load(table)["problems"]
    assert all(words in two for words in ("line 2", "Lime Kiln", "Bush Point"))
    assert "gap" in gap
    assert "day or its month first" in ambiguous
    load(table, "--station", "Bush Point", "--good-rows")
    assert Box.objects.get().recording == other


def test_a_dated_table_of_offsets_still_counts_from_its_recordings_start(load, tape):
    load("date,start,end\n2021-07-14,0:00:01,0:00:02", "--recording", tape.pk)
    assert boxes() == [(1, 2, None)]


def test_a_textgrid_holds_overlaps_and_instants_and_comes_back(load, world, tape, tmp_path):
    load('start,end,label\n0.5,2,N4\n1,3,"""odd"""\n3.5,3.5,N4?', "--recording", tape.pk)
    response = world.client(Level.ACCOUNT).get("/api/exports/textgrid/")
    (tmp_path / "out.TextGrid").write_bytes(text := b"".join(response.streaming_content))
    tiers = textgrid.openTextgrid(tmp_path / "out.TextGrid", includeEmptyIntervals=False).tiers
    assert [tuple(entry) for tier in tiers for entry in tier.entries] == [
        (0.5, 2, "N4"),
        (1, 3, "orca call"),
        (3.5, "N4?"),
    ]
    rows = load(text.decode(), "--recording", tape.pk, "--dry-run")["rows"]
    assert [(x["start_s"], x["end_s"], x["label"]) for x in rows] == [
        (0.5, 2, "N4"),
        (1, 3, "orca call"),
        (3.5, 3.5, "N4?"),
    ]


BIRDNET = """Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t\
Species Code\tCommon Name\tConfidence
1\tSpectrogram 1\t1\t0\t3.0\t0\t15000\tkillwh\tKiller Whale\t0.8123
2\tSpectrogram 1\t1\t0\t3.0\t0\t15000\tbrdowl\tBarred Owl\t0.9512
3\tSpectrogram 1\t1\t3.0\t6.0\t0\t15000\tkillwh\tKiller Whale\t0.2
"""


def test_a_scored_table_is_a_run_of_proposals_and_nobodys_work(load, world, tape, command):
    result = load(BIRDNET, "--recording", tape.pk)
    assert (result["detector"], [x["score"] for x in result["rows"]]) == ("table", [0.8123, 0.9512, 0.2])
    assert boxes("score") == [(0, 3, "orca call", 0.8123), (0, 3, "unknown", 0.9512), (3, 4, "orca call", 0.2)]
    assert not Call.objects.annotated().exists()
    assert [(x["calls"], x["state"]) for x in command("presence", "--json")[1]] == [(1, "detected")]
    assert load(BIRDNET, "--recording", tape.pk)["counts"]["known"] == 3
    assert load(BIRDNET, "--recording", tape.pk, "--detector", "")["counts"]["new"] == 3
    assert Call.objects.annotated().exists()


def test_windows_that_a_detector_calls_empty_are_no_boxes(load):
    counts = load("filename,start,duration,predicted_label\n/data/tape.wav,0,2,1\n/data/tape.wav,2,2.0176,0")["counts"]
    assert (counts["new"], counts["no_call"], boxes("score")) == (1, 1, [(0, 2, None, 1)])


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


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("aplose.csv", 30, {"label": "Australian pygmy blue whale song", "whole_file": True}),
        ("aplose-semicolons.csv", 30, {"high_hz": 100, "whole_file": True}),
        ("birdnet.csv", 20, {"label": "Barred Owl", "score": 0.5702, "file": "14_01_20210213_210000.WAV"}),
        ("birdnet-r.csv", 20, {"label": "Black-capped Chickadee", "score": 0.6618, "end_s": 3}),
        ("soundscape.BirdNET.selection.table.txt", 20, {"label": "Black-capped Chickadee", "score": 0.6359}),
        ("dclde.csv", 60, {"label": "UndBio", "start_s": 93.187, "end_s": 94.077, "low_hz": 3104}),
        ("ketos.csv", 30, {"end_s": 5.0176}),
        ("orcahello.tsv", 30, {"end_s": 1, "score": 0.0014}),
        ("pamguard-whistles.csv", 30, {"start_s": 1.7408, "end_s": 1.7408 + 25088 / 75000, "channel": 4}),
        ("praat.TextGrid", 19, {"start_s": 0.4352, "end_s": 0.4352, "label": "L+H*"}),
    ],
)
def test_real_tables(command, shared_data, name, count, first):
    rows = command("import_annotations", shared_data / "other-tools" / name, "--dry-run", "--json")[1]["rows"]
    assert len(rows) == count
    assert {key: rows[0][key] for key in first} == pytest.approx(first, abs=1e-4)


@pytest.mark.parametrize("odd", ["3", "high"])
def test_a_persons_grades_are_no_scores(load, odd):
    load(f"file,start,end,label,confidence\ntape.wav,0,1,N4,1\ntape.wav,1,2,N4,1\ntape.wav,2,3,N4,{odd}\n")
    assert [other for *_, other in boxes("score", "origin__other")] == [{"confidence": x} for x in ("1", "1", odd)]
    assert not Box.objects.proposals().exists()


def test_a_species_goes_before_a_name_and_a_whistles_ends_are_no_band(load):
    load("file,start,end,species,name,observer,start frequency,end frequency\ntape.wav,0,1,orca,Ada's,Ada,900,950\n")
    assert boxes("note", "low_hz") == [(0, 1, "orca call", "", None)]


def test_a_table_with_species_keeps_its_mappings_and_is_not_imported_twice(load):
    table = "file,start,end,Species,Call Type\ntape.wav,0,1,Oo,PC\ntape.wav,2,3,Mn,song\n"
    as_released = "file,start,end,label\ntape.wav,0,1,Oo\n"
    load(as_released)
    load(table, "--label", "Mn=skip")
    assert boxes() == [(0, 1, None)]


def test_a_label_goes_before_a_call_type_and_only_pamguard_counts_samples(load):
    load("file,start,duration,start sample,label,species,call type\ntape.wav,1,2,8000,N4,orca,pulsed\n")
    assert boxes() == [(1, 3, "N4")]


def test_a_whole_files_label_is_exported_and_comes_back(load, command, world, tape):
    def exported(**filters):
        return b"".join(world.client(Level.ACCOUNT).get("/api/exports/file-labels/", filters)).decode("utf-8-sig")

    batch = load(APLOSE + "tape.wav,0,4,0,4000,N4?,bob,,0\ntape.wav,0,4,0,4000,Odd one,bob,,0\n")["batch"]
    table = exported()
    assert [(x["label"], x["unsure"], x["author"], x["is_box"]) for x in csv.DictReader(io.StringIO(table))] == [
        ("orca call", "no", "ann", "0"),
        ("N4", "yes", "bob", "0"),
        ("Odd one", "no", "bob", "0"),
    ]
    assert [exported(**x).count("tape.wav") for x in ({"label": world.label().pk}, {"status": "verified"})] == [1, 0]
    assert load(table)["counts"]["known"] == 3
    command("import_annotations", "--undo", batch)
    assert load(table)["file_labels"] == 3
    assert (exported(), boxes()) == (table, [])
    ChangeCounter.objects.update(sealed=True)
    assert "tape.wav" not in exported()


def test_a_run_with_a_bad_row_is_listed_but_shows_no_absence_until_it_is_mended(load, command, world):
    def states():
        return [(x["state"], x["detected_by"]) for x in command("presence", "--json")[1]]

    first = load("file,start,end,score\ntape.wav,0,1,0.3\ntape.wav,2,1,0.4", "--good-rows")["batch"]
    choose_threshold(world.collection, Run.objects.visible_to(world.user(Level.EXPERT)).get(), 0.5)
    assert states() == [("unexamined", "table at 0.5 or more")]
    load("file,start,end,score\ntape.wav,1,2,0.4")
    assert states() == [("absent", "table at 0.5 or more")]
    command("import_annotations", "--undo", first)
    assert states() == [("unexamined", "table at 0.5 or more")]


def test_a_recording_whose_only_row_is_bad_is_not_taken_for_a_quiet_one(load, world, dated, tape):
    def examined():
        return set(covered(run, world.collection.recordings.all()))

    other, later = dated("other.wav"), dated("later.wav")
    table = "file,start,end,score\ntape.wav,0,1,0.9\nother.wav,2,1,0.9\n"
    load(table, "--good-rows")
    choose_threshold(world.collection, run := Run.objects.get(), 0.5, quiet=True)
    assert examined() == {tape, later}
    load(table, "--good-rows")
    assert Batch.objects.count() == 1
    load("file,start,end,score\nlater.wav,2,1,0.9\nother.wav,1,2,0.9", "--good-rows")
    assert examined() == {tape, other}
