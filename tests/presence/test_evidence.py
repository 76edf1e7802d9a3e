"""An hour is present or absent only on evidence."""

import shutil

import pytest

from annotations.calls.models import Call
from annotations.campaigns.blinding import settle
from annotations.detection.models import Scan
from annotations.people.models import Level
from annotations.recordings.models import Recording, UnusableSpan
from tests.pages.archive import mark, words
from tests.presence.test_presence import MIDNIGHT, general, makara, makara_table, rows, states


def both(lab, command, hours=1):
    """The states on the page, which the command must give too."""
    shown = states(lab, hours)
    assert [row["state"] for row in command("presence", "--json")[1]][:hours] == shown
    return shown


def spoil(file, start_s, end_s, channel=1):
    UnusableSpan.objects.create(recording=file, channel=channel, start_s=start_s, end_s=end_s, fault="silence")


def test_unusable_sound_is_no_effort(lab, command):
    mostly, partly, with_a_call, _ = lab.file(0), lab.file(60), lab.file(120), lab.file(180, 0.1)
    spoil(mostly, 0, 200), spoil(partly, 100, 200), spoil(with_a_call, 20, 300)
    lab.propose(with_a_call, 5)
    lab.file(240, usable_measured=False)
    for file in Recording.objects.all():
        mark(lab.world, file, 0, file.duration_s)
    assert both(lab, command, 5) == ["unusable", "absent", "detected", "unusable", "unexamined"]
    second = command("presence", "--json")[1][1]
    assert (second["recorded_s"], second["usable_s"], second["examined_s"]) == (300, 200, 200)
    (day,) = rows(lab.get("/presence/day.csv"))
    assert [day[f"hours_{name}"] for name in ("recorded", "unusable", "examined")] == ["5", "2", "2"]
    assert "5 min recorded, 3.33 usable" in lab.get("/presence/").text
    results = [row["detection_result_code"] for row in makara_table(makara(lab, detector="GPL"), "detections")]
    assert results == ["NOT_AVAILABLE", "NOT_DETECTED", "POSSIBLY_DETECTED", "NOT_AVAILABLE", "NOT_AVAILABLE"]


def test_a_dead_channel_is_made_up_for_only_by_examining_the_one_that_works(lab, world, command):
    file = lab.file(0, channels=2, station=["A", "A"], scanned=False)
    spoil(file, 0, 300, channel=1)
    mark(world, file, 0, 300, channel=1)
    assert both(lab, command) == ["unexamined"]
    mark(world, file, 0, 300, channel=2)
    assert both(lab, command) == ["absent"]


@pytest.mark.parametrize(
    ("label", "status", "proposed", "state"),
    [
        (None, "unverified", False, "unexamined"),
        ("unknown", "unverified", False, "unexamined"),
        (None, "rejected", False, "absent"),
        (None, "unverified", True, "detected"),
        ("voice-over", "unverified", True, "absent"),
        ("orca call", "unverified", False, "detected"),
        ("orca call", "verified", False, "confirmed"),
    ],
)
def test_a_box_is_an_orcas_by_its_label_or_else_by_a_likely_score(lab, world, command, label, status, proposed, state):
    file = lab.file(0)
    if proposed:
        lab.propose(file, 10)
    box = world.draw(file, world.user(Level.EXPERT), start_s=10, end_s=11, label=label and general(label))
    world.change(box, status=status)
    assert both(lab, command) == [state]
    assert (
        Call.objects.of_orcas().count()
        == len(command("encounters", "--json")[1])
        == (state in ("detected", "confirmed"))
    )


def test_a_humpbacks_score_does_not_make_an_unlabelled_box_an_orcas(lab, world, command):
    lab.propose(file := lab.file(0), 10, label=general("humpback"))
    box = world.draw(file, start_s=10, end_s=11)
    assert both(lab, command) == ["unexamined"]
    assert world.client().get(f"/presence/hour/{MIDNIGHT}/")["Location"] == box.get_absolute_url()


@pytest.mark.parametrize(
    ("label", "status"), [("background", "unverified"), ("orca call", "rejected"), (None, "unverified")]
)
def test_a_long_box_that_claims_no_orca_hides_no_proposal(lab, world, command, label, status):
    file = lab.file(0)
    for start_s in (12, 18, 24):
        lab.propose(file, start_s)
    world.change(world.draw(file, start_s=10, end_s=35, label=label and general(label)), status=status)
    assert (both(lab, command), command("presence", "--json")[1][0]["calls"]) == (["detected"], 3)


def test_a_box_round_a_bout_leaves_no_absence_in_the_next_hour(lab, world, command):
    world.draw(lab.file(50, 20), start_s=500, end_s=900, label=general("orca call"))
    assert both(lab, command, 2) == ["detected", "unexamined"]


def test_a_blind_campaigns_hours_are_unexamined_whether_or_not_it_hides_a_call(lab, world, command):
    files = [lab.file(0), lab.file(60)]
    lab.verify(files[0], 10, "S01")
    assert both(lab, command, 2) == ["confirmed", "absent"]
    campaign = world.collection.campaigns.create(name="Blind", author=world.user(Level.EXPERT), blind=True)
    for file in files:
        campaign.pieces.create(recording=file, channel=1, start_s=0, end_s=60)
        settle(file)
    assert both(lab, command, 2) == ["unexamined", "unexamined"]


def test_an_obsolete_scan_neither_finds_orcas_nor_examines(lab, command):
    with_tone, _ = lab.file(0), lab.file(60)
    lab.propose(with_tone, 10)
    Scan.objects.update(obsolete=True)
    assert (both(lab, command, 2), command("encounters", "--json")[1]) == (["unexamined"] * 2, [])
    assert "Detected by people alone" in words(lab.get("/presence/"))


def test_real_files_of_faulty_hydrophones_and_calibration_tones(command, work, shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "made-files" / "effort", tmp_path / "effort")
    assert command("ingest", folder, "--collection", "Mooring", "--station", "Lime Kiln")[0] == 0
    work()
    hours = command("presence", "--json")[1]
    assert [row["state"] for row in hours] == ["absent", *["unusable"] * 5, "absent"]
    assert hours[0]["start"] == "2024-07-01T00:00:00Z"
