from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotations.calls.models import Call
from annotations.recordings.models import Recording
from annotations.recordings.models.segments import filed_apart
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in, join
from annotations.recordings.segments.starts import Start
from annotations.recordings.segments.years import YearFilter
from tests.pages.archive import collection, mark, tape, visit, words


def side(world, number, year, dated="", **fields):
    made = tape(world, tape=str(number), side="A", year=year, **fields)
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


def test_calls_of_a_tape_that_holds_two_years_count_in_their_own(world):
    two_years = side(world, 1, 1987, "1987-12-31T23:00")
    Recording.objects.exclude(pk=two_years.pk).update(deleted=True)
    boxes = [world.draw(two_years, start_s=at_s, end_s=at_s + 1, label=world.label()) for at_s in (10, 700, 800)]
    mark(world, two_years, 500, 900)
    cut(two_years, 600, SegmentEdit(None))

    def figures():
        years = visit(world, "statistics").context["years"]
        return {year: (each.recordings, each.held_s, each.annotated_s, each.total) for year, each in years.items()}

    def tiles(year):
        return [(each["sums"].total, each["call"].pk) for each in visit(world, "calls", year=year).context["types"]]

    assert figures() == {1987: (1, 3600, 400, 3)}
    for later in (1988, 1989):
        fill_in(two_years, 600, SegmentEdit(None), start=Start.parse(f"{later}-01"))
        assert figures() == {1987: (1, 600, 100, 1), later: (0, 3000, 300, 2)}
        assert (tiles(1987), tiles(later)) == ([(1, boxes[0].call_id)], [(2, boxes[2].call_id)])
        assert visit(world, "recordings").context["years"] == [(1987, 1), (later, 1)]
        assert Call.objects.filter(YearFilter(1988, 1999).calls).count() == 2
    join(two_years, 600, SegmentEdit(None))
    assert figures() == {1987: (1, 3600, 400, 3)}


def test_a_part_near_new_year_is_of_its_collections_year(world):
    made = side(world, 1, 1987, "1987-06", collection=collection("West", time_zone="America/Vancouver"))
    cut(made, 600, SegmentEdit(None))
    for start, years in (("1988-01-01T07:00Z", []), ("1988-01-01T09:00Z", [1988]), ("1987-01-01T07:00Z", [1986])):
        fill_in(made, 600, SegmentEdit(None), start=Start.parse(start))
        assert [each.year for each in filed_apart()] == years
