from uuid import uuid4

import pytest
from django.urls import reverse

from annotations.calls.models import ChangeCounter
from annotations.dialects import answers
from annotations.jobs.models import Job
from annotations.matching.models import Correction, Trace
from annotations.people.models import Level
from annotations.presence.models import Encounter
from annotations.recordings.models import Station
from annotations.recordings.segments.edits import SegmentEdit, fill_in, set_segments
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start
from annotations.vocabulary.models import Label
from tests.pages.archive import collection, tape
from tests.presence.test_encounters import curate
from tests.world import run_waiting_jobs

EDIT = SegmentEdit(None)


def compared(survey, level=Level.PUBLIC, **query):
    return survey.get(reverse("comparison", args=[survey.label("S01").pk]), level, **query).json()


def sizes(found):
    return [(group["name"], group["calls"], group["encounters"]) for group in found["groups"]]


def measure(found, name="low_voice_start_hz"):
    return next(each for each in found["measures"] if each["name"] == name)


def test_the_command_finds_a_planted_difference_with_no_worker_running(survey, command):
    for day in range(10):
        survey.encounter(day, "JK"[day % 2], 1000 + 200 * (day % 2) + 3 * day)
    code, found, _ = command("compare", "s1", "--by", "pod", "--json")
    assert (code, sizes(found)) == (0, [("J", 10, 5), ("K", 10, 5)])
    start = measure(found)
    assert (start["means"], start["p"] < 0.02) == ({"J": 1012.5, "K": 1215.5}, True)
    assert start["differences"][0]["difference"]["low"] < 203 < start["differences"][0]["difference"]["high"]
    assert measure(found, "low_subunit_2_mean_hz")["means"] == {"J": 1812.5, "K": 2015.5}
    assert measure(found, "call_duration_s")["p"] == 1
    assert found["groups"][1]["median"]["low"][0] == [0, 1216]
    assert "K - J" in command("compare", "S01")[1]
    assert command("compare", "S99")[0] == 1


def test_many_calls_in_few_encounters_cannot_tell(survey):
    for day in range(4):
        survey.encounter(day, "JK"[day % 2], 1000 + 500 * (day % 2) + day, calls=8)
    found = compared(survey)
    assert sizes(found) == [("J", 16, 2), ("K", 16, 2)]
    assert {each["p"] for each in found["measures"]} == {None}
    assert measure(found)["differences"][0]["difference"] == {"value": 501, "low": None, "high": None}


def test_a_pod_is_a_persons_word_and_never_an_estimate_from_the_type(survey):
    survey.encounter(0, "", 1000, calls=8)
    survey.encounter(1, "J K", 1000)
    survey.settle()
    estimated = Encounter.objects.by_start().first()
    assert estimated.pod_chances[0].pod == "J"
    found = compared(survey)
    assert (sizes(found), [row["calls"] for row in found["left_out"]]) == ([], [8, 2])
    curate(survey, estimated, pods="K")
    assert sizes(compared(survey)) == [("K", 8, 1)]


def test_contours_are_as_corrected_at_true_speed_and_a_stale_one_is_left_out(survey, world):
    file = survey.file(0)
    fill_in(file, 0, EDIT, speed=2)
    file.refresh_from_db()
    box, moved = survey.traced(file, 10, pods=["J"]), survey.traced(file, 20, pods=["J"])
    Trace.objects.filter(call=moved.call).update(key="of other bounds")
    redrawn = [[10 + n / 50, 1400] for n in range(26)]
    by = world.user(Level.EXPERT)
    Correction.objects.create(box=box, number=1, change_id=uuid4(), channel=1, low=redrawn, author=by)
    found = compared(survey)
    assert (measure(found)["means"], measure(found, "call_duration_s")["means"]) == ({"J": 700}, {"J": 1})
    assert found["left_out"] == [{"reason": "still to be traced", "calls": 1}]


def test_parts_of_a_cassette_from_one_day_are_one_encounter(survey, world):
    side = tape(world, duration_s=900)
    days = ["1987-08-12", "1987-08-12", "1988-07"]
    set_segments(side, [Part(300 * n, Start.parse(day), ("Flower Island",)) for n, day in enumerate(days)], EDIT)
    side.refresh_from_db()
    for start_s in (10, 310, 610):
        survey.traced(side, start_s)
    survey.traced(tape(world), 10)
    found = compared(survey, by="year")
    assert sizes(found) == [("1987", 2, 1), ("1988", 1, 1)]
    assert found["left_out"] == [{"reason": "with no known year", "calls": 1}]


def test_twins_count_once_and_two_hydrophones_of_a_recorder_hear_one_encounter(survey):
    file = survey.file(0, station=["North", "South"], channels=2)
    survey.traced(file, 10, pods=["J"])
    survey.traced(file, 10, channel=2)
    survey.traced(file, 30, pods=["J"])
    survey.traced(file, 20, channel=2, pods=["J"])
    assert sizes(compared(survey)) == [("J", 3, 1)]


def test_drift_is_given_for_the_call_and_its_subunits(survey):
    for year in range(7):
        survey.encounter(365 * year, "J", 1000 + 10 * year)
    found = compared(survey, by="station")
    for name in ("low_voice_start_hz", "low_subunit_2_mean_hz"):
        assert measure(found, name)["drift"]["per_decade"]["value"] == pytest.approx(100)
        assert measure(found, name)["drift"]["p"] < 0.01


def test_private_blinded_and_simulated_calls_stay_out(survey):
    survey.encounter(0, "J", 1000)
    survey.encounter(1, "K", 1000, collection=collection("Hidden", private=True))
    survey.encounter(2, "L", 1000, collection=(made_up := collection("Made up", simulated=True)))
    blinded = survey.encounter(3, "A", 1000)
    ChangeCounter.objects.filter(recording=blinded).update(blinded=True)
    assert sizes(compared(survey)) == [("J", 2, 1)]
    assert [name for name, *_ in sizes(compared(survey, Level.ADMIN))] == ["J", "K"]
    assert sizes(compared(survey, collection=made_up.pk)) == [("L", 2, 1)]


def test_a_large_question_goes_to_a_worker_whose_answer_is_kept_for_those_who_see_the_same(survey, world, monkeypatch):
    monkeypatch.setattr(answers, "MOST_COMPARED_AT_ONCE", 1)
    monkeypatch.setattr(answers, "FRESH", answers.FRESH * 0)
    file = survey.encounter(0, "J", 1000)
    survey.encounter(1, "K", 1000, collection=collection("Hidden", private=True))
    survey.settle()
    url, client = reverse("comparison", args=[survey.label("S01").pk]), world.client()
    assert [world.client(Level.ADMIN).get(url).status_code for _ in range(2)] == [202, 202]
    assert Job.objects.of(answers.ANSWER).count() == 1
    run_waiting_jobs(task=answers.ANSWER)
    assert len(compared(survey, Level.ADMIN)["groups"]) == 2
    assert client.get(url).json()["state"] == "pending"
    run_waiting_jobs(task=answers.ANSWER)
    assert sizes(client.get(url).json()) == [("J", 2, 1)]
    survey.traced(file, 100)
    assert client.get(url).status_code == 202


def test_a_question_that_makes_no_sense_is_refused(survey, world):
    url = reverse("comparison", args=[survey.label("S01").pk])
    assert [world.client().get(url, query).status_code for query in ({"by": "moon"}, {"year": "x"})] == [400, 400]
    assert sizes(compared(survey)) == []


def test_repertoires_count_each_encounter_once_and_never_mix_in_the_machine_unasked(survey, world):
    for day in range(8):
        file = survey.file(1440 * day)
        for number, name in enumerate(["S01", "S10"] if day % 2 else ["S16"] * (7 if day == 0 else 1) + ["S10"]):
            survey.verify(file, 10 + 3 * number, name, pods=["J" if day % 2 else "K"])
    survey.propose(file, 100, "S22")
    url = reverse("repertoires", args=[world.catalog.pk])
    found = survey.get(url).json()
    assert (found["types"], sizes(found)) == (["S01", "S10", "S16"], [("J", 8, 4), ("K", 14, 4)])
    use = found["groups"][1]["types"]["S16"]
    assert (use["calls"], use["encounters"], use["share"]) == (10, 4, (7 / 8 + 1.5) / 4)
    assert found["likeness"] == [{"first": "J", "second": "K", "use": 0.40625, "types": 0.5}]
    assert 0.028 < found["p"] < 0.04
    by_encounter = survey.get(url, by="encounter", types="both").json()
    assert (len(by_encounter["groups"]), by_encounter["types"][-1], by_encounter["p"]) == (8, "S22", None)
    assert survey.get(url, by="station", types="machine").json()["types"] == ["S22"]
    Label.objects.filter(name="S22").delete()
    assert survey.get(url, year=1999).json()["groups"] == []


def test_a_station_filter_picks_its_own_channel_in_commands_and_lists(survey, command):
    both = survey.file(0, station=["Lime Kiln", "Bush Point"], channels=2)
    survey.traced(both, 10, channel=1, pods=["J"])
    there = survey.traced(both, 30, channel=2, pods=["K"])
    survey.encounter(1, "L", 1000)
    assert sizes(command("compare", "S01", "--station", "bush point", "--json")[1]) == [("K", 1, 1)]
    assert command("sequences", "--station", "Nowhere")[::2] == (1, ["Nowhere: no station has this name"])
    for station in ("Bush Point", Station.objects.get(name="Bush Point").pk):
        for url in ("/api/annotations/", "/api/vectors/"):
            assert [row["id"] for row in survey.get(url, station=station).json()["results"]] == [str(there.uuid)]
    assert survey.get("/api/vectors/", station="Nowhere").json()["results"] == []
