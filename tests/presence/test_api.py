from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.people.models import Level
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.models import Deployment, Station
from annotations.recordings.segments.edits import SegmentEdit, fill_in
from annotations.recordings.segments.starts import Precision, Start
from tests.pages.archive import collection
from tests.presence.test_noise import noisy


def pages(lab, url, level=Level.PUBLIC, **query):
    found = [lab.get(url, level, **query).json()]
    while found[-1]["next"]:
        found.append(lab.get(found[-1]["next"], level).json())
    return found


def listed(lab, url, level=Level.PUBLIC, **query):
    return [row for page in pages(lab, url, level, **query) for row in page["results"]]


@pytest.fixture
def season(lab):
    """Two stations, of which one is on a half-hour clock and has a tape with only a date; and a simulation."""
    Station.objects.create(name="Sheringham", time_zone="Asia/Kolkata")
    lab.propose(lab.file(26 * 60), 10, "S19")
    lab.verify(noisy(lab, 0, -60), 10, "S01")
    lab.propose(noisy(lab, 130, -50, station="Sheringham"), 10)
    tape = lab.file(0, station="Sheringham")
    lab.verify(tape, 10, "S19")
    fill_in(tape, 0, SegmentEdit(None), start=Start.on(date(2021, 7, 11), Precision.DAY))
    lab.propose(lab.file(0, station="Toy", collection=collection("Toys", simulated=True)), 10)
    lab.settle()


@pytest.mark.parametrize(("by", "count"), [("hour", 28), ("day", 6)])
def test_presence_gives_the_commands_rows_in_pages(lab, season, command, by, count):
    rows = sorted(listed(lab, "/api/presence/", by=by, bands="true", page_size=4), key=lambda row: row["station"])
    assert (rows, len(rows)) == (command("presence", "--by", by, "--bands", "--json")[1], count)


def test_encounters_are_the_commands_rows_in_order_of_time(lab, season, command):
    found = pages(lab, "/api/encounters/", page_size=1)
    assert [page["results"][0] for page in found] == command("encounters", "--json")[1]
    assert [lab.get(page["previous"]).json()["results"] for page in found[1:]] == [x["results"] for x in found[:-1]]
    assert (len(found), found[0]["previous"]) == (4, None)


def test_the_pages_filters_hold(lab, season, world):
    def states(**query):
        return [row["state"] for row in listed(lab, "/api/presence/", station="Lime Kiln", **query)]

    assert states(first="2021-07-15") == ["unrecorded", "unrecorded", "detected"]
    assert states(by="day", of=f"type:{lab.label('S01').pk}") == ["confirmed", "absent"]
    assert states(last="1999-01-01") == []
    assert [row["simulated"] for row in listed(lab, "/api/presence/", collection="Toys")] == [True]
    assert len(listed(lab, "/api/encounters/", station="Sheringham", confirmed="true")) == 1
    assert len(listed(lab, "/api/encounters/", collection=world.collection.pk, first="2021-07-15")) == 1
    bad = [{"first": "July"}, {"by": "week"}, {"first": "2021-07-15", "last": "2021-07-14"}]
    bad += [{"station": "Nowhere"}, {"cursor": "cD14"}]
    assert [world.client().get("/api/presence/", query).status_code for query in bad] == [400, 400, 400, 404, 404]


def test_an_hour_that_is_still_being_counted_is_not_absent(lab, world):
    file = lab.file(0)
    assert listed(lab, "/api/presence/")[0]["state"] == "absent"
    update_timeline([file.pk])
    (row,) = world.client().get("/api/presence/").json()["results"]
    assert (row["state"], row["still_counting"]) == ("unexamined", True)


def test_stations_and_deployments_show_what_their_pages_do(lab, world):
    navy = collection("Navy", private=True)
    for name, there in (("Open", None), ("Shared", None), ("Shared", navy), ("Hidden", navy)):
        lab.file(0, station=name, collection=there)
    Station.objects.update(latitude=48.516, longitude=-123.152, depth_m=20)
    Deployment.objects.update(sensitivity_db=170, folder="/srv/sound")

    def stations(level=Level.PUBLIC, **query):
        return [(x["name"], x["latitude"], x["depth_m"]) for x in listed(lab, "/api/stations/", level, **query)]

    assert stations() == [("Open", 48.5, 20), ("Shared", None, None)]
    assert stations(Level.ADMIN, collection=navy.pk) == [("Shared", 48.516, 20), ("Hidden", 48.516, 20)]
    assert stations(collection=navy.pk) == []
    deployments = listed(lab, "/api/deployments/")
    assert [(x["station_name"], x["sensitivity_db"]) for x in deployments] == [("Open", 170), ("Shared", 170)]
    assert "/srv" not in str(deployments)
    assert [row["station"] for row in listed(lab, "/api/presence/")] == ["Open", "Shared"]


@pytest.mark.parametrize("name", ["stations", "deployments", "encounters", "vectors"])
def test_a_lists_queries_do_not_grow_with_its_rows(lab, world, name):
    counts = []
    for stations in ("A", "BCD"):
        for station in stations:
            lab.verify(lab.file(0, station=station), 10, "S01")
        lab.settle()
        with CaptureQueriesContext(connection) as queries:
            rows = world.client().get(f"/api/{name}/").json()["results"]
        counts.append(len(queries))
    assert (counts[1], len(rows)) == (counts[0], 4)
