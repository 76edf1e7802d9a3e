from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from annotations.recordings.segments.starts import Start
from tests.pages.archive import tape, visit, words


def side(world, number, year, dated=""):
    made = tape(world, tape=str(number), side="A", year=year)
    if dated:
        fill_in(made, 0, SegmentEdit(None), start=Start.parse(dated), stations=("Parson Island",))
    return made


def test_tapes_are_shelved_by_year_and_number_with_what_is_left_to_date(world):
    late, ten, nine = side(world, 1, 1988, "1988"), side(world, 10, 1987), side(world, 9, 1987, "1987-09")
    cut(nine, 870, SegmentEdit(None))
    page = visit(world, "tapes")
    assert list(page.context["recordings"]) == [nine, ten, late]
    assert "0:00 Sep 1987 · Parson Island 14:30 Undated" in words(page)
    assert "2 recordings have undated sound" in words(page)
    assert list(visit(world, "tapes", status="undated").context["recordings"]) == [nine, ten]
    assert "Nothing here is left to date" in words(visit(world, "tapes", status="undated", year=1988))


def test_more_tapes_take_no_more_queries(world):
    counts = []
    for number in range(2):
        cut(side(world, number, 1987, "1987-08-12T14:05"), 870, SegmentEdit(None))
        with CaptureQueriesContext(connection) as queries:
            world.client().get(reverse("tapes"))
        counts.append(len(queries))
    assert counts[0] == counts[1]
