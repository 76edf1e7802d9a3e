"""Tables with columns for species, call types and pods, as DCLDE's and HALLO's have."""

import pytest

from annotations.calls.models import Box, Call
from annotations.people.models import Level
from annotations.vocabulary.models import Pod
from tests.exchange.other_tools.tables import boxes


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


def test_a_species_goes_before_a_name_and_a_whistles_ends_are_no_band(load):
    load("file,start,end,species,name,observer,start frequency,end frequency\ntape.wav,0,1,orca,Ada's,Ada,900,950\n")
    assert boxes("note", "low_hz") == [(0, 1, "orca call", "", None)]


def test_a_table_with_species_keeps_its_mappings_and_is_not_imported_twice(load):
    table = "file,start,end,Species,Call Type\ntape.wav,0,1,Oo,PC\ntape.wav,2,3,Mn,song\n"
    as_released = "file,start,end,label\ntape.wav,0,1,Oo\n"
    load(as_released)
    load(table, "--label", "Mn=skip")
    assert boxes() == [(0, 1, None)]


@pytest.mark.parametrize("row", ["N4,NR", "N4,?", "whistle,Transient", "whistle,Oo"])
def test_a_species_that_is_no_other_animals_leaves_an_orcas_label(load, row):
    load(f"file,start,end,label,species\ntape.wav,1,2,{row}")
    assert boxes() == [(1, 2, row.partition(",")[0])]


def test_instruments_other_species_pods_and_other_species_types_are_no_orcas(load):
    rows = ["C-POD,", "F-POD,", "dolphin-pod,", "N4,Minke", "N4,Tursiops truncatus", "N4,UndBio", "N4,Resident"]
    load(
        "\n".join(
            ["file,start,end,call type,species", *(f"tape.wav,{n / 2},{n / 2 + 0.3},{x}" for n, x in enumerate(rows))]
        )
    )
    assert (Box.objects.count(), [call.start_s for call in Call.objects.of_orcas()]) == (7, [3])
    assert not Pod.objects.exists()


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
