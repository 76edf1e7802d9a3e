"""Tables as the tools saved them."""

import pytest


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


def test_a_frequency_that_may_have_a_thousands_point_is_never_guessed(load):
    (problem,) = load("file;start;end;low;high\ntape.wav;1;2;500;3.000")["problems"]
    assert "could be 3 or 3000 Hz" in problem
