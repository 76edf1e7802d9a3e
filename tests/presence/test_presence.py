import csv
import io
import re
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from PIL import Image

from annotations.detection.models import Run
from annotations.detection.runs import choose_threshold
from annotations.people.models import Level
from annotations.presence.outputs.makara import SOUNDS
from annotations.recordings.curation.corrections import name_stations, shift_clock
from annotations.recordings.models import Station
from annotations.review.catalogs.merges import merge
from annotations.vocabulary.models import Label
from tests.pages.archive import collection, mark, words

MIDNIGHT = int(datetime(2021, 7, 14, tzinfo=UTC).timestamp())


def general(name):
    return Label.objects.get(catalog=None, name=name)


def rows(reply):
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))


def states(lab, hours=6, **query):
    return [row["state"] for row in rows(lab.get("/presence/grid.csv", **query))[:hours]]


@pytest.fixture
def five_states(lab, world):
    """An hour of each state, and a sixth that was only partly scanned."""
    files = [
        lab.file(0),
        lab.file(60),
        lab.file(120),
        lab.file(180, scanned=False),
        lab.file(300),
        lab.file(330, scanned=False),
    ]
    lab.verify(files[0], 10, "S01")
    lab.propose(files[0], 20, "S19")
    lab.propose(files[1], 10, "S19")
    lab.verify(files[2], 10, general("humpback"))
    lab.propose(files[2], 20, score=0.3)
    world.client(Level.ANNOTATOR).post(f"/api/proposals/{lab.propose(files[2], 30).uuid}/dismiss/")
    world.change(world.draw(files[2], start_s=40, end_s=41), status="rejected")
    return files


FIVE = ["confirmed", "detected", "absent", "unexamined", "unrecorded", "unexamined"]


def test_the_command_and_the_page_give_each_hour_its_state(lab, five_states, command):
    code, hours, _ = command("presence", "--json")
    assert (code, [row["state"] for row in hours]) == (0, FIVE)
    assert hours[0].items() >= {"station": "Lime Kiln", "start": "2021-07-14T00:00:00Z", "calls": 2}.items()
    assert [(row["recorded_s"], row["examined_s"]) for row in hours[3:]] == [(300, 0), (0, 0), (600, 300)]
    (day,) = command("presence", "--by", "day", "--json")[1]
    assert (day["recorded_s"], day["examined_s"], day["calls"], day["state"]) == (1800, 1200, 3, "confirmed")
    assert command("presence", "--collection", "Nowhere")[0] == 1

    assert states(lab) == FIVE
    (day,) = rows(lab.get("/presence/day.csv"))
    assert [day[f"hours_{name}"] for name in ("recorded", "examined", "with_calls", "confirmed")] == list("5321")
    assert float(day["share_with_calls"]) == pytest.approx(2 / 3)
    assert [row["share_with_calls"] for row in rows(lab.get("/presence/hour.csv"))[1:5]] == ["1.0", "0.0", "", ""]
    assert "2 of 3 examined" in words(lab.get("/presence/"))


def test_other_subjects_are_confirmed_and_absent_only_on_their_own_evidence(lab, world, five_states):
    assert states(lab, 3, of=f"type:{lab.label('S01').pk}") == ["confirmed", "absent", "absent"]
    assert states(lab, 3, of=f"type:{lab.label('S19').pk}") == ["detected", "detected", "absent"]
    assert states(lab, 3, of="ecotype:Northern Resident") == ["detected", "detected", "absent"]
    assert states(lab, 3, of="species:humpback") == ["unexamined", "unexamined", "confirmed"]
    mark(world, five_states[1], 0.2, 299.8)
    mark(world, five_states[3], 0, 300)
    assert states(lab, 4, of="species:humpback") == ["unexamined", "absent", "confirmed", "absent"]
    lab.propose(five_states[3], 5)
    assert states(lab, 4, of=f"type:{lab.label('S01').pk}")[3] == states(lab, 4, of="pod:J")[3] == "unexamined"


def test_hours_follow_a_shifted_clock_a_new_station_and_a_private_collection(lab, world, five_states):
    lab.settle()
    shift_clock(world.collection, timedelta(hours=1))
    assert states(lab, 3) == ["unrecorded", "confirmed", "detected"]
    name_stations(five_states[0], ["Sheringham"])
    other = Station.objects.get(name="Sheringham").pk
    assert (states(lab, 2), states(lab, 2, station=other)) == (["unrecorded"] * 2, ["unrecorded", "confirmed"])

    hidden = collection("Navy", private=True)
    lab.verify(lab.file(0, collection=hidden), 10, "S01")
    assert (states(lab, 1), states(lab, 1, level=Level.ADMIN)) == (["unrecorded"], ["confirmed"])


def test_a_file_is_shared_among_its_hours_and_twins_count_once_at_each_station(lab, command):
    same, apart = lab.file(50, 20, channels=2, station=["A", "A"]), lab.file(50, 20, channels=2, station=["B", "C"])
    for file in (same, apart):
        for channel in (1, 2):
            lab.propose(file, 700, channel=channel)
    found = [(row["station"], row["recorded_s"], row["calls"]) for row in command("presence", "--json")[1]]
    assert found == [(station, 600, calls) for station in "ABC" for calls in (0, 1)]


@pytest.mark.parametrize(
    ("zone", "start", "cells", "hours"),
    [("America/Vancouver", "2021-11-07T08:00", [1, 1], 25), ("Asia/Kolkata", "2021-11-07T08:00", [13, 14, 15], 24)],
)
def test_the_grid_keeps_the_stations_clock(lab, zone, start, cells, hours):
    Station.objects.create(name="Lime Kiln", time_zone=zone, latitude=48.5, longitude=-123.15)
    lab.file((datetime.fromisoformat(f"{start}Z").timestamp() - MIDNIGHT) / 60, 120)
    page = lab.get("/presence/")
    (row,) = page.context["choice"].series.grid(*page.context["choice"].days).values()
    assert [clock for clock, cell in row.items() for here in cell.values() if here.recorded_s] == cells
    assert (sum(x.recorded_s for cell in row.values() for x in cell.values()), len(states(lab, 30))) == (7200, hours)
    assert page.text.count('class="absent night"') == len(cells)


def test_a_cell_opens_its_likeliest_call_or_its_first_sound(lab, world, five_states):
    lab.settle()

    def opened(hour, **query):
        return world.client().get(f"/presence/hour/{MIDNIGHT + 3600 * hour}/", query).get("Location")

    verified, proposed = five_states[0].calls.order_by("start_s")
    assert opened(0) == verified.get_absolute_url()
    assert opened(0, of=f"type:{lab.label('S19').pk}") == proposed.get_absolute_url()
    assert (opened(3), opened(4)) == (f"/recordings/{five_states[3].pk}/?start=0.0&end=30.0&channel=1", None)


def test_figures_download_with_names_as_text(lab, five_states):
    Station.objects.update(name="$\\x$ <b>", latitude=48.5, longitude=-123.15)
    for name in ("grid", "hour"):
        assert "$\\x$ <b>" in "".join(ElementTree.fromstring(lab.get(f"/presence/{name}.svg").content).itertext())
    figure = lab.get("/presence/day.png")
    assert Image.open(io.BytesIO(figure.content)).width == 2250
    assert figure["Content-Disposition"] == 'attachment; filename="presence-x-b-orcas-day.png"'


def test_confirming_leads_on_to_the_other_stations_with_doubtful_hours(lab):
    for station in ("Bush Point", "Lime Kiln"):
        lab.propose(lab.file(0, station=station), 10)
    lab.verify(lab.file(0, station="Sheringham"), 10, "S01")
    page = words(lab.get("/presence/confirm/", Level.EXPERT))
    assert (page.count("Go on to"), "Go on to Lime Kiln" in page) == (1, True)


def test_makaras_tables_keep_its_rules(lab, world, five_states, shared_data):
    def read(name):
        return list(csv.DictReader((shared_data / "other-tools" / "makara" / f"{name}.csv").open()))

    asked = {
        "organization": "uwash",
        "platform": "BOTTOM_MOUNTED_MOORING",
        "detector": "JASCO_OTHER",
        "level": Level.ACCOUNT,
    }
    assert "needs the position" in words(lab.get("/presence/makara.zip", **asked))
    Station.objects.update(latitude=48.5, longitude=-123.15, depth_m=20, position_public=True)
    codes = {(row["table"], row["code"]) for row in read("reference_tables")}
    assert {("call_types_sound_sources", f"{call}:{source}") for source, call in SOUNDS.values()} <= codes
    with zipfile.ZipFile(io.BytesIO(lab.get("/presence/makara.zip", **asked).getvalue())) as archive:
        tables = {
            name[:-4]: list(csv.DictReader(io.StringIO(archive.read(name).decode()))) for name in archive.namelist()
        }
    assert set(tables) == {"sites", "devices", "deployments", "recordings", "analyses", "detections"}

    for name, table in tables.items():
        rules = {rule["name"]: rule for rule in read("column_definitions") if rule["table"] == name}
        assert set(table[0]) <= set(rules)
        for column, rule in rules.items():
            values = [row[column] for row in table if row.get(column)]
            if rule["required"] and "is.na" not in rule["required_condition"]:
                assert len(values) == len(table), column
            if rule["unique_by"]:
                assert len(set(values)) == len(values), column
            for value in values:
                assert_keeps(rule, value, codes)
    (deployment,), (recording,), (analysis,) = (tables[name] for name in ("deployments", "recordings", "analyses"))
    assert {row["deployment_code"] for row in (recording, analysis, *tables["detections"])} == {
        deployment["deployment_code"]
    }
    assert (analysis["recording_codes"], recording["recording_device_codes"]) == (
        recording["recording_code"],
        tables["devices"][0]["device_code"],
    )
    assert (
        deployment["deployment_datetime"] <= recording["recording_start_datetime"] < recording["recording_end_datetime"]
    )
    results = ["DETECTED", "POSSIBLY_DETECTED", "NOT_DETECTED", *["NOT_AVAILABLE"] * 3]
    assert [row["detection_result_code"] for row in tables["detections"]] == results


def assert_keeps(rule, value, codes):
    if rule["type"] in ("float", "integer"):
        number = (int if rule["type"] == "integer" else float)(value)
        assert float(rule["min"] or "-inf") <= number <= float(rule["max"] or "inf"), rule["name"]
    if rule["type"] == "timestamp":
        assert datetime.fromisoformat(value).tzinfo
    if rule["type"] == "bool":
        assert value in ("TRUE", "FALSE")
    if rule["reference_table"]:
        assert {(rule["reference_table"], code) for code in value.split(",")} <= codes, rule["name"]


def test_doubtful_hours_and_marks_are_read_from_the_calls(lab, world, five_states):
    for start_s in range(20, 60, 4):
        lab.propose(five_states[1], start_s, score=0.6)
    boxed = world.draw(five_states[1], start_s=100, end_s=101, label=general("orca call"))
    (hour,) = lab.get("/api/presence/doubtful/", Level.EXPERT).json()["results"]
    assert (hour["calls"][0]["annotation"]["id"], hour["calls"][1]["proposal"]["score"]) == (str(boxed.uuid), 0.9)
    assert (hour["hour"] - MIDNIGHT, len(hour["calls"]), len(hour["others"])) == (3600, 8, 4)

    query = {"deployment": world.collection.deployments.get().pk, "from": "2021-07-14T00:00Z"}
    for to in ("2021-07-14T02:00Z", "2022-07-14T00:00Z"):
        marks = lab.get("/api/presence/marks/", **query, to=to).json()
        assert [sum(each[name] for each in marks["calls"]) for name in ("count", "verified")] == [14, 1]
        assert len(marks["encounters"]) == 1


def test_a_merged_type_is_followed_in_suggestions_and_campaigns(lab, world):
    lab.propose(lab.file(0), 10, "S03")
    source, target, expert = lab.label("S03"), lab.label("S01"), world.user(Level.EXPERT)
    campaign = world.collection.campaigns.create(name="Summer", author=expert)
    campaign.labels.set([source, target])
    assert states(lab, 1, of=f"type:{target.pk}") == ["absent"]
    merge(source, target, expert)
    assert states(lab, 1, of=f"type:{target.pk}") == ["detected"]
    assert list(campaign.labels.all()) == [target]


def test_a_doubtful_hour_lists_every_proposal_above_a_low_threshold(lab, world):
    file = lab.file(0)
    for start_s in range(0, 40, 4):
        lab.propose(file, start_s, score=0.4)
    choose_threshold(world.collection, None, 0.3)
    (hour,) = lab.get("/api/presence/doubtful/", Level.EXPERT).json()["results"]
    assert (len(hour["calls"]), len(hour["others"])) == (8, 2)


def test_a_run_has_not_examined_a_channel_that_it_never_names(lab, world):
    file, run = lab.file(0, station=["East", "West"], channels=2), Run.objects.create(name="BirdNET")
    run.coverage.create(recording=file, batch=1)
    choose_threshold(world.collection, run, 0.5)
    found = [states(lab, 1, station=link.station_id) for link in file.stations.order_by("channel")]
    assert found == [["absent"], ["unexamined"]]


def test_the_second_of_two_autumn_hours_opens_its_own_file(lab, world):
    Station.objects.create(name="Lime Kiln", time_zone="America/Vancouver")
    first_s = datetime(2021, 11, 7, 8, tzinfo=UTC).timestamp()
    files = [lab.file((first_s - MIDNIGHT) / 60 + minute) for minute in (0, 60)]
    call = lab.propose(files[1], 10).call
    cell = re.search(r'<td class="twice">(.*?)</td>', lab.get("/presence/").text)[1]
    opened = [world.client().get(f"/presence/{link}")["Location"] for link in re.findall(r'href="(.*?)#listen"', cell)]
    assert re.findall(r'<div class="(\w+)', cell) == ["absent", "detected"]
    assert (opened[0].partition("?")[0], opened[1]) == (files[0].get_absolute_url(), call.get_absolute_url())


def test_hours_to_confirm_come_from_every_season(lab):
    for days in (0, 800):
        lab.propose(lab.file(days * 24 * 60), 10)
    assert len(lab.get("/api/presence/doubtful/", Level.EXPERT).json()["results"]) == 2
    assert len(lab.get("/api/presence/doubtful/", Level.EXPERT, first="2023-01-01").json()["results"]) == 1
    assert "Go on to the rest of Lime Kiln" in words(lab.get("/presence/confirm/", Level.EXPERT, first="2023-01-01"))
    assert "Go on to" not in words(lab.get("/presence/confirm/", Level.EXPERT))


def test_only_detectors_that_heard_a_station_are_credited(lab, command):
    lab.file(0, station="East"), lab.file(0, station="North", scanned=False)
    Run.objects.create(name="BirdNET").coverage.create(recording=lab.file(0, station="West"), batch=1)
    credited = ["Orchive's detector at 0.5 or more", "people alone", "Orchive's detector or BirdNET at 0.5 or more"]
    assert [row["detected_by"] for row in command("presence", "--json")[1]] == credited
    pages = [rows(lab.get("/presence/grid.csv", station=each.pk)) for each in Station.objects.order_by("name")]
    assert [page[0]["detected_by"] for page in pages] == credited


def makara(lab, **asked):
    Station.objects.update(latitude=48.5, longitude=-123.15)
    asked |= {"organization": "uwash", "platform": "BOTTOM_MOUNTED_MOORING"}
    return lab.get("/presence/makara.zip", Level.EXPERT, **asked)


def makara_table(reply, name):
    with zipfile.ZipFile(io.BytesIO(reply.getvalue())) as archive:
        return list(csv.DictReader(io.StringIO(archive.read(f"{name}.csv").decode())))


def test_makara_calls_hours_manual_only_where_no_detector_went_through_them(lab, world):
    mark(world, lab.file(0, scanned=False), 0, 300)
    assert [row["detector_codes"] for row in makara_table(makara(lab), "analyses")] == ["MANUAL"]
    lab.file(60)
    assert "they are not MANUAL" in words(makara(lab, detector="manual"))
    assert "This field is required" in words(makara(lab))


def test_makara_gives_an_hour_to_one_of_two_deployments(lab):
    other = collection("Second mooring")
    lab.file(0, 130), lab.file(100, 200, collection=other)
    detections = makara_table(makara(lab, detector="GPL"), "detections")
    assert sorted(row["detection_start_datetime"][11:13] for row in detections) == ["00", "01", "02", "03", "04"]
    assert sorted(Counter(row["deployment_code"] for row in detections).values()) == [2, 3]
