"""Other tools' tables, with their real headings, through the import command."""

import csv
import io
from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from praatio import textgrid

from analysis.clip import Clip
from annotations.calls.models import Box, Call, ChangeCounter
from annotations.detection.models import Coverage, Run
from annotations.detection.runs import choose_threshold, covered
from annotations.exchange.models import Batch
from annotations.people.models import Level
from annotations.presence.models import FileLabel
from annotations.recordings.curation.corrections import name_stations
from annotations.vocabulary.models import Label, Pod

ORCAS = ("--holds", "orca")
START = datetime(2021, 7, 14, 16, tzinfo=UTC)


@pytest.fixture
def seconds():
    return 4


@pytest.fixture
def dated(world, seconds):
    noise = np.random.default_rng(0)

    def dated(name, station="Lime Kiln", start=START):
        recording = world.add_recording(Clip(noise.normal(0, 0.05, seconds * 8000), 8000), name=name)
        recording.set_start(start)
        recording.save_start()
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


@pytest.mark.parametrize("seconds", [12])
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
    assert boxes("channel") == [(1, 2.5, "unknown" if "startsample" in table else None, 1)]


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
        (1, 3, '"odd"'),
        (3.5, "N4?"),
    ]
    rows = load(text.decode(), "--recording", tape.pk, "--dry-run")["rows"]
    assert [(x["start_s"], x["end_s"], x["label"]) for x in rows] == [
        (0.5, 2, "N4"),
        (1, 3, '"odd"'),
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
    ChangeCounter.objects.update(blinded=True)
    assert "tape.wav" not in exported()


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


def orcas():
    return list(Call.objects.of_orcas().order_by("start_s").values_list("start_s", "end_s"))


PAMGUARD = "UID,UTC,ChannelBitmap,startSample,startSeconds,duration,detectionType\n"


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


@pytest.mark.parametrize(
    "row",
    ["not orca,,0.9", "non-KW,,0.9", "Pygmy Killer Whale,,0.9", "whistle,dolphin,", "call,Tursiops,", "S1,humpback,"],
)
def test_what_says_that_it_is_no_orca_is_none_whatever_the_table_holds(load, world, row):
    world.label("S1")
    assert load(f"file,start,end,label,species,score\ntape.wav,1,2,{row}", *ORCAS)["counts"]["new"] == 1
    assert orcas() == []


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


@pytest.mark.parametrize("rate", [48_000, 75_000, 500_000])
@pytest.mark.parametrize("hours", [0, 13, 25, 700])
def test_pamguards_durations_outlast_the_wrapping_of_its_count(load, rate, hours):
    starts = [3600 * hours + seconds for seconds in (1.5, 9.25)]
    rows = [f"1,2021-07-14 16:00:01,1,{(int(x * rate) + 2**31) % 2**32 - 2**31},{x},{rate}," for x in starts]
    result = load(PAMGUARD + "\n".join(rows), "--dry-run")
    assert (result["detector"], [x["end_s"] - x["start_s"] for x in result["rows"]]) == ("table", [1, 1])


def test_pamguards_marks_are_a_persons_and_have_a_band(load):
    load("UID,UTC,ChannelBitmap,Duration,f1,f2,Label\n1,2021-07-14 16:00:01.000,1,1.2,900,3000,orca")
    assert boxes("low_hz", "high_hz", "score") == [(1, 2.2, "orca call", 900, 3000, None)]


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


CHECKED = "filename,result_id,is_update_of_id,start_time,end_time,annotation,annotator,start_datetime,type,comments,"
CHECKED += "signal_has_harmonics,ann,bob\n"


def test_aplose_rows_that_checkers_rejected_or_replaced_are_left_out(load):
    rows = [
        "1,,0,0.5,KW,cy,,BOX,,,False,",
        "2,,1,1.5,KW,cy,,BOX,,,,",
        "3,2,1,1.5,humpback,ann,,BOX,,False,,",
        "4,,2,2.5,KW,cy,,BOX,,,True,False",
        "5,,0,4,dolphin,cy,,WEAK,,,,",
        ",,,,,cy,2021-07-14T16:00:00Z,,A ship passes,,,",
    ]
    result = load(CHECKED + "".join(f"tape.wav,{row}\n" for row in rows))
    assert boxes("unsure") == [(1, 1.5, "humpback", False), (2, 2.5, "orca call", True)]
    assert (FileLabel.objects.get().label.name, sum(result["left_out"].values())) == ("dolphin", 3)


def test_aplose_segments_are_placed_by_the_clock_and_other_missing_files_are_not(load):
    rows = [
        "2021_07_14_16_00_02_000000,1,,1,1.5,KW,cy,2021-07-14T16:00:03.000+00:00,BOX",
        "2021_07_14_16_00_01_000000,2,,0,1,dolphin,cy,2021-07-14T16:00:01.000+00:00,WEAK",
        "elsewhere.wav,3,,1,2,KW,cy,2021-07-14T16:00:01.000+00:00,BOX",
    ]
    assert load(CHECKED + "\n".join(rows), "--good-rows")["counts"]["problem"] == 1
    assert boxes() == [(1, 2, "dolphin"), (3, 3.5, "orca call")]


@pytest.mark.parametrize("first_undone", [0, 1])
def test_undoing_an_import_leaves_the_rows_that_a_colleagues_holds(load, command, world, first_undone):
    head, shared = "file,start,end,label,is_box\n", "tape.wav,1,2,N4,1\ntape.wav,0,4,orca,0\n"
    batches = [
        load(f"{head}{shared}tape.wav,0,0.5,N4,1", "--author", world.user(Level.EXPERT), "--verified")["batch"],
        load(head + shared.replace("N4", "n04"), "--author", world.user(Level.ANNOTATOR))["batch"],
    ]
    command("import_annotations", "--undo", batches.pop(first_undone))
    left = [(0, 0.5, "N4", "verified"), (1, 2, "N4", "verified")] if first_undone else [(1, 2, "N4", "unverified")]
    assert (boxes("status"), FileLabel.objects.count()) == (left, 1)
    command("import_annotations", "--undo", batches.pop())
    assert (boxes(), FileLabel.objects.count()) == ([], 0)


def test_a_run_stays_until_the_last_table_that_holds_its_boxes_is_undone(load, command, world, tape):
    authors = (world.user(Level.EXPERT, name) for name in ("ada", "ben"))
    batches = [load(BIRDNET, "--recording", tape.pk, "--author", author)["batch"] for author in authors]
    for batch, left in zip(batches, ((3, 1), (0, 0)), strict=True):
        command("import_annotations", "--undo", batch)
        assert (len(boxes()), Coverage.objects.filter(whole=True).count()) == left


def test_an_annotators_import_adds_no_pod(load, world):
    Pod.objects.named(["J"])
    rows = ["0,1,j pod,", "1,2,N4,J/A30", "2,3,orca,transients"]
    load(
        "start,end,label,pod,file\n" + "".join(f"{x},tape.wav\n" for x in rows), "--author", world.user(Level.ANNOTATOR)
    )
    assert [row[2:] for row in boxes("pods__name", "note")] == [
        ("orca call", "J", ""),
        ("N4", "J", "Pods: “A30”."),
        ("orca call", None, "Pods: “transients”."),
    ]


@pytest.mark.parametrize("row", ["N4,NR", "N4,?", "whistle,Transient", "whistle,Oo"])
def test_a_species_that_is_no_other_animals_leaves_an_orcas_label(load, row):
    load(f"file,start,end,label,species\ntape.wav,1,2,{row}")
    assert boxes() == [(1, 2, row.partition(",")[0])]


def test_a_frequency_that_may_have_a_thousands_point_is_never_guessed(load):
    (problem,) = load("file;start;end;low;high\ntape.wav;1;2;500;3.000")["problems"]
    assert "could be 3 or 3000 Hz" in problem


def test_instruments_other_species_pods_and_other_species_types_are_no_orcas(load):
    rows = ["C-POD,", "F-POD,", "dolphin-pod,", "N4,Minke", "N4,Tursiops truncatus", "N4,UndBio", "N4,Resident"]
    load(
        "\n".join(
            ["file,start,end,call type,species", *(f"tape.wav,{n / 2},{n / 2 + 0.3},{x}" for n, x in enumerate(rows))]
        )
    )
    assert (Box.objects.count(), [call.start_s for call in Call.objects.of_orcas()]) == (7, [3])
    assert not Pod.objects.exists()


def test_undoing_an_import_leaves_the_rows_of_a_longer_version_of_its_file(load, command):
    table = "file,start,end,label\ntape.wav,0,1,N4\n"
    first, _ = load(table), load(f"{table}tape.wav,2,3,N4\n")
    command("import_annotations", "--undo", first["batch"])
    assert len(boxes()) == 2


def test_a_colleagues_row_with_other_pods_and_note_is_a_box_of_its_own(load, world):
    ada, ben = (world.user(Level.EXPERT, name) for name in ("ada", "ben"))
    for author, said in ((ada, "K,wrong"), (ben, "K,"), (ben, "J,right"), (ben, "J,right")):
        load(f"file,start,end,label,pods,note\ntape.wav,1,2,N4,{said}", "--author", author)
    assert [(box.pod_names, box.note) for box in Call.objects.annotated().get().boxes.order_by("pk")] == [
        (["K"], "wrong"),
        (["J"], "right"),
    ]
