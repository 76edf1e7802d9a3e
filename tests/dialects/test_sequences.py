import csv

import pytest
from django.urls import reverse

from annotations.calls.models import ChangeCounter
from annotations.presence.models import Encounter
from annotations.recordings.models import UnusableSpan
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from annotations.vocabulary.models import Label
from tests.pages.archive import tape

EDIT = SegmentEdit(None)


@pytest.fixture
def pairs(command):
    def run(*options):
        code, cells, errors = command("sequences", "--json", *options)
        assert code == 0, errors
        return {(cell["first"], cell["next"]): cell["count"] for cell in cells if cell["count"]}

    return run


@pytest.fixture
def exported(command, tmp_path):
    def run(*options, columns=("previous_label", "gap_s")):
        (path := tmp_path / "calls.csv").unlink(missing_ok=True)
        assert command("export_annotations", path, "--no-measure", *options)[0] == 0
        with path.open(encoding="utf-8-sig") as file:
            return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]

    return run


def test_a_planted_sequence_is_found_with_its_gaps_bouts_and_examples(survey, world, command):
    for day in range(3):
        survey.sequence(survey.file(1440 * day), "S01 S03 S10 S10 S10 " * 3)
    cells = {(cell["first"], cell["next"]): cell for cell in command("sequences", "--json")[1]}
    planted = cells["S01", "S03"]
    assert (planted["count"], planted["expected"], planted["median_gap_s"]) == (9, 1.8, 2)
    assert (planted["p"] < 0.01, planted["encounters"], len(planted["examples"])) == (True, 3, 4)
    assert (cells["S10", "S01"]["count"], cells["S03", "S01"]["count"]) == (6, 0)
    found = survey.get(reverse("sequences", args=[world.catalog.pk])).json()
    assert found["cells"] == list(cells.values())
    assert [(row["type"], row["bouts"], row["mean_calls"]) for row in found["bouts"]][-1] == ("S10", 9, 3)
    assert "Bouts of one type" in command("sequences")[1]


def test_a_call_that_is_left_out_still_parts_its_neighbours(survey, world, pairs, exported):
    file = survey.file(0)
    middle = survey.sequence(file, "S01 S03 S01 - S01")[1]
    survey.propose(file, 25, "S22")
    survey.verify(file, 28, "S01")
    survey.verify(file, 30, Label.objects.get(name="boat"))
    survey.verify(file, 32, "S01")
    world.change(middle, status="unverified")
    assert pairs() == {("S01", "S03"): 1, ("S03", "S01"): 1, ("S01", "S01"): 1}
    assert pairs("--status", "verified") == {("S01", "S01"): 1}
    assert pairs("--label", "S03") == {("S01", "S03"): 1, ("S03", "S01"): 1}
    assert pairs("--types", "both", "--label", "S22") == {("S01", "S22"): 1, ("S22", "S01"): 1}
    assert pairs("--types", "machine") == {}
    assert exported("--label", "S01") == [("", ""), ("S03", "2.0"), ("", "2.0"), ("", "2.0"), ("S01", "3.0")]
    assert exported("--label", "S01", "--proposals")[3] == ("proposal: S22", "2.0")


def test_calls_follow_across_adjoining_files_but_not_across_a_pause_or_hidden_work(survey, pairs, exported):
    files = [survey.file(minute, 1) for minute in (0, 1, 2, 4, 5, 6)]
    for number, name in ((0, "S01"), (2, "S03"), (3, "S04"), (5, "S10")):
        survey.verify(files[number], 10, name)
    assert pairs() == {("S01", "S03"): 1, ("S04", "S10"): 1}
    [encounter] = Encounter.objects.present()
    columns = ("encounter", "previous_label", "gap_s")
    assert exported("--recording", files[2].pk, columns=columns) == [(str(encounter.pk), "S01", "119.0")]
    assert pairs("--within", "60") == {}
    ChangeCounter.objects.update_or_create(recording=files[4], defaults={"blinded": True})
    UnusableSpan.objects.create(recording=files[1], channel=1, start_s=5, end_s=20, fault="dropout")
    assert pairs() == {}


def test_a_cut_ends_a_sequence_and_gaps_are_in_true_seconds(survey, world, exported):
    side = tape(world, duration_s=600)
    survey.sequence(side, "S01 S03 S04 S10")
    cut(side, 15, EDIT)
    fill_in(side, 15, EDIT, speed=2)
    found = exported(columns=("previous_label", "gap_s", "encounter"))
    assert [row[:2] for row in found] == [("", ""), ("S01", "2.0"), ("", ""), ("S04", "4.0")]
    assert "" != found[0][2] == found[1][2] != found[2][2] == found[3][2]


def test_overlaps_have_a_negative_gap_and_a_stations_channels_are_one_sequence(survey, pairs, exported):
    file = survey.file(0, station=["Lime Kiln"] * 2, channels=2)
    survey.verify(file, 10, "S01")
    survey.verify(file, 10, "S01", channel=2)
    survey.verify(file, 10.8, "S03", channel=2)
    assert exported() == exported("--channel", 2) == [("", ""), ("S01", "-0.2")]
    assert pairs() == {("S01", "S03"): 1}


def test_two_stations_are_two_sequences_and_a_file_with_none_has_its_own(survey, pairs):
    file = survey.file(0, station=["North", "South"], channels=2)
    survey.sequence(file, "S01 S03")
    survey.verify(file, 11.5, "S22", channel=2)
    survey.sequence(survey.file(1440, station=""), "S04 S10")
    assert pairs() == {("S01", "S03"): 1, ("S04", "S10"): 1}
