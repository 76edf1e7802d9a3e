"""What the desk and the presence page offer an expert, and what a wrong period does to the pages."""

import pytest

from annotations.calls.saving.blinding import set_blinded
from annotations.matching.groups.models import Clustering, Member
from annotations.people.models import Level
from annotations.recordings.models import Collection, Station
from tests.pages.archive import words


def tasks(lab):
    return [(task.kind, task.size) for task in lab.get("/", Level.EXPERT).context["tasks"]]


def test_the_desk_lists_hours_then_groups_then_calls_and_only_what_waits(lab, world):
    files = [lab.file(minute) for minute in (0, 60, 120)]
    assert "No hour, group or call waits for you." in words(lab.get("/", Level.EXPERT))
    assert "Confirm hours" not in words(lab.get("/presence/", Level.EXPERT))
    boxes = [lab.propose(file, 10) for file in files]
    lab.verify(files[0], 50, "S01")
    assert tasks(lab) == [("hours", 2), ("sorting", 1), ("calls", 3)]
    assert "Confirm hours" in words(lab.get("/presence/", Level.EXPERT))

    groups = Clustering.objects.create(collection=world.collection).groups
    for number, (box, label) in enumerate(zip(boxes, [None, None, world.label()], strict=True)):
        Member.objects.create(call=box.call, recording=box.recording, group=groups.create(number=number, label=label))
    groups.create(number=9)
    leftover = lab.propose(files[0], 20)
    Member.objects.create(call=leftover.call, recording=files[0], group=groups.create(number=10, loose=True))
    assert tasks(lab) == [("hours", 2), ("groups", 2), ("calls", 4)]
    assert [task.url for task in lab.get("/", Level.EXPERT).context["tasks"]] == [
        f"/presence/confirm/?station={Station.objects.get().pk}",
        f"/groups/?collection={world.collection.pk}",
        "/review/",
    ]

    set_blinded(files[1], lambda: True)
    assert tasks(lab) == [("hours", 1), ("groups", 1), ("calls", 3)]
    assert len(lab.get("/api/presence/doubtful/", Level.EXPERT).json()["results"]) == 1
    Collection.objects.update(private=True)
    assert tasks(lab) == []


@pytest.mark.parametrize("path", ["/presence/", "/encounters/", "/presence/confirm/", "/review/"])
@pytest.mark.parametrize(
    ("first", "last", "said"), [("2021-07-15", "2021-07-14", "cannot end (14 Jul 2021)"), ("0021-07-15", "", "1900")]
)
def test_a_wrong_period_is_a_message_on_the_page_which_keeps_its_other_filters(lab, world, path, first, last, said):
    lab.file(0)
    lab.settle()
    station = Station.objects.get().pk
    page = world.client(Level.EXPERT).get(path, {"station": station, "first": first, "last": last}, follow=True)
    assert (page.status_code, page.wsgi_request.path) == (200, path)
    assert page.wsgi_request.GET["station"] == str(station)
    assert said in words(page)


def test_a_download_refuses_a_period_that_its_page_would_ignore(lab, world):
    lab.file(0)
    lab.settle()
    query = {"first": "2001-01-01", "last": "2021-07-14"}
    assert "at most ten years" in words(world.client().get("/presence/", query, follow=True))
    assert world.client().get("/presence/grid.csv", query).status_code == 400
