import numpy as np
import pytest

from annotations.core.errors import Refused
from annotations.studies.contour_tables import read_contours

HEADER = "call,label,time_s,frequency_hz"
CLEAN = f"{HEADER}\na,N4,0,1234.5\na,N4,0.01,1300\nb,N4,0.5,900\n"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "contours.csv"
    path.write_text(text, encoding)
    return [(call.key, call.label, call.voices.low.points(), call.voices.high.points()) for call in read_contours(path)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Call;Type;Time (s);Frequency (Hz)\r\na;N4;0;1.234,5\r\na;n04;0,01;1300\r\nb;N4;0,5;900\r\n", "utf-16"),
        ("call,label,time,frequency_khz\n,,ms,\na,N4,0,1.2345\na,N4,10,1300 Hz\nb,N4,500,0.9\nTotal,,510,", "cp1252"),
        (f"{HEADER},voice\na,N4,0.01,1300,LFC\nb,N4,0.5,900,low\na,,0,1234.5,Low\na,N4,0.02,NA,\n", "utf-8-sig"),
    ],
)
def test_a_contour_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{CLEAN}a,N9,0.02,700", "line 5: call a is both N4 and N9"),
        (f"{CLEAN}a,N4,0,02,700", "line 5: it has more cells"),
        (f"{CLEAN}a,N4,0.02,loud", "line 5: “loud” is not a number"),
        (f"{CLEAN}a,N4,850,700", "give times in seconds"),
        (f"{CLEAN}a,N4,0.01,6000", "two frequencies at 0.01 s"),
        (f"{HEADER},voice\na,N4,0,700,middle", "neither low nor high"),
        ("call,label,time_s,level\na,N4,0,7", "no header line"),
    ],
)
def test_an_ambiguous_contour_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(Refused, match=cause):
        read(tmp_path, text)


def test_subunits_reports_each_model_and_what_was_left_out(command, tmp_path):
    rng, rows = np.random.default_rng(0), [HEADER]
    for number, (label, slope) in enumerate([("up", 900), ("down", -600)] * 4 + [("rare", 0), ("", 0)]):
        start_hz = rng.normal(1000, 20)
        rows += [f"{number},{label},{step / 50},{start_hz + slope * step / 50:.1f}" for step in range(30)]
    (table := tmp_path / "contours.csv").write_text("\n".join(rows))
    code, models, _ = command("subunits", table, "--min-exemplars", 4, "--others", table, "--json")
    assert code == 0
    assert {each["model"]: each["error"] for each in models} == dict.fromkeys(
        ["whole", "unshared", "unshared-relaxed", "shared"], 0
    )
    assert [(each["keys"], each["labels"]) for each in models[0]["left_out"]] == [(["9"], []), (["8"], ["rare"])]
    assert models[-1]["others"][0]["calls"] == 10


def test_too_few_exemplars_in_a_folder_get_one_line(command, catalog_folder):
    code, output, [line] = command("subunits", catalog_folder, "--json")
    assert (code, output) == (1, "")
    assert str(catalog_folder) in line
    assert "SIM01 has 2" in line


def test_trace_gives_the_voices_and_their_subunits(command, catalog_folder):
    clip = min(catalog_folder.iterdir())
    (_, default, _), (_, yin, _) = (command("trace", clip, "--method", name, "--json") for name in ("default", "yin"))
    assert np.median(default["low"], axis=0)[1] == pytest.approx(np.median(yin["low"], axis=0)[1], rel=0.1)
    assert default["subunits"][0]["voice"] == "low"
    assert "lowest Hz" in command("trace", clip)[1]
    code, _, [line] = command("trace", clip, "--channel", 2)
    assert (code, clip.name in line) == (1, True)


def test_subunits_holds_out_the_days_of_a_table_unless_told_otherwise(command, tmp_path):
    rows = [
        f"{number},N{number % 2},{step / 50},{900 + 400 * (number % 2)},2005-07-0{number % 3 + 1} 10:{number:02}"
        for number in range(12)
        for step in range(20)
    ]
    (table := tmp_path / "contours.csv").write_text("\n".join([f"{HEADER},Date", *rows]))
    assert "whole days, of which there are 3." in command("subunits", table, "--min-exemplars", 4)[1]
    models = command("subunits", table, "--min-exemplars", 4, "--hold-out", "calls", "--json")[1]
    assert models[0]["held_out"]["by"] == "calls"
