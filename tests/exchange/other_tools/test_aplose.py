"""APLOSE's tables: annotators, labels of whole files, and checkers' verdicts."""

import csv
import io

import pytest

from annotations.calls.models import Call, ChangeCounter
from annotations.people.models import Level
from annotations.presence.models import FileLabel
from tests.exchange.other_tools.tables import boxes

APLOSE = """filename,start_time,end_time,start_frequency,end_frequency,annotation,annotator,start_datetime,is_box
tape.wav,0,4,0,4000,Killer whale,ann,2021-07-14 16:00:00+00:00,0
tape.wav,1,2,300,900,Fin whale song,ann,2021-07-14 16:00:01+00:00,1
tape.wav,1,2,300,900,Fin whale song,bob,2021-07-14 16:00:01+00:00,1
"""


CHECKED = "filename,result_id,is_update_of_id,start_time,end_time,annotation,annotator,start_datetime,type,comments,"
CHECKED += "signal_has_harmonics,ann,bob\n"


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
