from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotations.calls.models import Exemplar
from annotations.pages.browsing.gallery import GalleryFilters
from annotations.pages.browsing.recordings import RecordingFilters
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.segments.edits import SegmentEdit, cut
from annotations.vocabulary.models import Catalog
from tests.pages.archive import collection, tape, visit, words
from tests.world import run_pipeline

PARAMETERS = {*RecordingFilters.base_fields, *GalleryFilters.base_fields, "page"}
NONSENSE = ["", "-1", "0", "1e999", "nan", "9" * 30, "a\0b", "<b>x</b>", "é " * 200, "1-", "31", "2", "2021"]


def grow(world, number, is_cut=False):
    """One more of everything that a page lists."""
    start = datetime.fromisoformat(f"1990-0{number}-01 12:00")
    recording = tape(world, collection=collection(f"Collection {number}"), start=start)
    name_stations(recording, [f"Station {number}"])
    if is_cut:
        cut(recording, 1800, SegmentEdit(None))
    author = world.user(Level.ANNOTATOR, f"person-{number}")
    for label in (world.label(f"N{number}"), Catalog.objects.create(name=f"Catalog {number}").label_named("S1")):
        call = world.draw(recording, by=author, label=label, pods=[f"A{number}"])
        Exemplar.objects.create(box=world.change(call, status="verified"), label=label)


def addresses(world):
    names = ("home", "recordings", "next-recording", "calls", "catalogs", "statistics")
    return [*map(reverse, names), reverse("catalog", args=[world.catalog.pk])]


@pytest.mark.parametrize("is_cut", [False, True])
def test_no_list_asks_more_of_the_database_as_it_grows(world, is_cut):
    def queries():
        counts = {}
        for url in [*addresses(world), "/recordings/?year=1990", "/calls/?status=verified"]:
            run_pipeline()
            client.get(url)
            world.draw(busy)
            run_pipeline()
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code < 400
            counts[url] = len(captured)
        return counts

    client, busy = world.client(Level.ANNOTATOR), tape(world)
    grow(world, 1, is_cut)
    few = queries()
    for number in range(2, 6):
        grow(world, number, is_cut)
    assert queries() == few
    assert max(few.values()) <= 17 + is_cut


@pytest.mark.parametrize("value", NONSENSE, ids=lambda value: repr(value[:9]))
def test_a_nonsense_query_string_gets_a_page(world, value):
    grow(world, 1)
    for url in addresses(world):
        reply = world.client().get(url, dict.fromkeys(PARAMETERS, value), follow=True)
        assert reply.status_code == 200
        assert "<b>" not in reply.text


def test_a_filter_that_makes_no_sense_is_named_and_the_others_still_apply(world):
    tape(world, "wanted")
    tape(world, "other")
    page = visit(world, "recordings", year="soon", q="wanted")
    assert "The filter “Year” was ignored. Enter a whole number." in words(page)
    assert [recording.name for recording in page.context["recordings"]] == ["wanted"]


@pytest.mark.parametrize("name", ["recordings", "calls", "statistics", "catalogs"])
def test_an_empty_list_says_what_to_do_next(world, name):
    assert "an expert" in words(visit(world, name)).lower()
    assert visit(world, name, year=2020, month=2, day=30)
    assert "FOLDER" in words(visit(world, name, level=Level.EXPERT))
