"""Cutting, joining and dating segments."""

from datetime import UTC, date, datetime
from uuid import uuid4

import pytest
from django.urls import reverse

from annotations.core.errors import Conflict, Refused
from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.recordings.curation.bulk_edits import edit_recordings
from annotations.recordings.models import Change, PendingChange, Recording, Segment, Station
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in, join, replace_segments, undo, undo_many
from annotations.recordings.segments.parts import Part, parts_of
from annotations.recordings.segments.starts import Start
from tests.pages.archive import tape

EDIT = SegmentEdit(None)
NOON = datetime(1987, 8, 12, 12, tzinfo=UTC)


def shown(recording):
    recording.refresh_from_db()
    return [(x.start_s, x.end_s, str(x.start), *x.station_names) for x in recording.all_segments()]


def test_a_cut_leaves_the_later_part_undated_unless_the_clock_ran_on(world):
    side = tape(world, start=NOON)
    fill_in(side, 0, EDIT, speed=1.05, stations=["Flower Island"])
    cut(side, 600, EDIT, keep_clock=True)
    cut(side, 1200, EDIT)
    assert shown(side) == [
        (0, 600, "12 Aug 1987, 12:00:00 UTC", "Flower Island"),
        (600, 1200, "12 Aug 1987, 12:10:30 UTC", "Flower Island"),
        (1200, 3600, "Undated", "Flower Island"),
    ]
    assert (side.cuts_s, side.speed_at(2000), side.bounds_at(600)) == ([600, 1200], 1.05, (600, 1200))
    assert PendingChange.objects.filter(recording=side, change=Change.CLOCK).exists()


def test_a_time_without_a_zone_is_on_the_stations_clock_and_a_date_is_no_time(world):
    Station.objects.create(name="Flower Island", time_zone="America/Vancouver")
    side = tape(world)
    cut(side, 600, EDIT)
    fill_in(side, 0, EDIT, start=Start.parse("1987-08-12 23:50"), stations=["flower island"])
    fill_in(side, 600, EDIT, start=Start.parse("1987-09"))
    first, second = side.all_segments()
    assert (first.start.iso_utc, first.start.iso_date) == ("1987-08-13T06:50:00.000Z", "1987-08-12")
    assert (second.starts_at, second.start.iso_date, second.start.last_date) == (None, "1987-09", date(1987, 9, 30))
    assert side.year == 1987
    assert fill_in(side, 0, EDIT, start=Start.parse("1987-08-12T23:50:00")) is None


def test_every_change_can_be_undone_in_turn_and_an_undo_too(world):
    side = tape(world)
    states, changes = [shown(side)], []
    for act in (
        lambda: cut(side, 600, EDIT),
        lambda: fill_in(side, 700, EDIT, start=Start.at(NOON), stations=["Parson Island"], log_pods="A4"),
        lambda: join(side, 600, EDIT),
    ):
        changes.append(act())
        states.append(shown(side))
    assert parts_of(side)[0].log_pods == "A4"
    with pytest.raises(Conflict):
        undo(changes[1], EDIT)
    for change, state in zip(changes[::-1], states[-2::-1], strict=True):
        last = undo(change, EDIT)
        assert shown(side) == state
    assert side.year is None
    undo(last, EDIT)
    assert shown(side) == states[1]


def test_a_stale_change_is_refused_and_a_repeated_one_is_made_once(world):
    side, edit = tape(world), SegmentEdit(None, version=0, change_id=uuid4())
    assert cut(side, 600, edit) == cut(side, 600, edit)
    with pytest.raises(Conflict):
        cut(side, 900, SegmentEdit(None, version=0))
    assert side.cuts_s == [600]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([Part(5)], "at 0 s"),
        ([Part(0), Part(3600)], "ends at 3600 s"),
        ([Part(0), Part(5), Part(5)], "already"),
        ([Part(0), Part(float("nan"))], "a number"),
        ([Part(0, speed=103)], "speed"),
        ([Part(0, Start.parse("2090"))], "future"),
        ([Part(0, stations=("North", "South"))], "each channel"),
    ],
)
def test_impossible_segments_are_refused_and_nothing_is_stored(world, parts, cause):
    other, side = tape(world), tape(world)
    with pytest.raises(Refused, match=cause):
        replace_segments({other.pk: [Part(0), Part(9)], side.pk: parts}, EDIT)
    assert Segment.objects.count() == 2


def test_many_recordings_are_replaced_and_undone_in_few_queries(world, django_assert_max_num_queries):
    sides = [tape(world) for _ in range(30)]
    parts = [Part(0, Start.at(NOON), ("Flower Island",)), Part(870, Start.parse("1987-08-15"), ("Parson Island",))]
    with django_assert_max_num_queries(55):
        changes = replace_segments({side.pk: parts for side in sides}, EDIT)
    assert replace_segments({side.pk: parts for side in sides}, EDIT) == []
    cut(sides[0], 2000, EDIT)
    assert undo_many(changes, EDIT).conflicts == changes[:1]
    assert undo_many(changes, EDIT) == ([], changes[:1])
    assert Recording.objects.filter(segments__precision="", year=None).count() == 29


def test_the_api_cuts_fills_in_undoes_and_tells_the_history(world):
    url, expert = f"/api/recordings/{tape(world).pk}/segments/", world.client(Level.EXPERT)
    assert expert.post(url, {"action": "cut", "at_s": 870, "version": 0}).json()["version"] == 1
    fill = {"action": "fill", "at_s": 900, "start": "1987-09", "stations": ["Rubbing Beach"], "version": 1}
    filled = expert.post(url, fill).json()
    later = world.client().get(url).json()["segments"][1]
    assert [later[key] for key in ("date", "shown", "starts_at", "precision")] == ["1987-09", "Sep 1987", None, "month"]
    stale = expert.post(url, fill)
    assert (stale.status_code, stale.json()["current"]["version"]) == (409, 2)
    undone = expert.post(url, {"action": "undo", "undoes": filled["change_id"]}).json()
    assert undone["segments"][1]["shown"] == "Undated"
    history = world.client().get(f"{url}history/").json()["results"]
    assert [each["action"] for each in history] == ["undo", "fill", "cut"]
    assert (history[1]["editor"], history[1]["after"][1]["start"]) == (world.user(Level.EXPERT).username, "1987-09")
    assert expert.post(url, {"action": "replace", "segments": filled["segments"]}).json()["segments"][1] == later
    for bad in ({"action": "cut"}, {"action": "join", "at_s": 5}, fill | {"start": "12/8/87", "version": 4}):
        assert expert.post(url, bad).status_code == 400


def bulk_edit(world, recording, **changes):
    changes = {"station": "", "channel": None, "target": None, "zone": "", "publish": False, **changes}
    return edit_recordings([recording.pk], world.user(Level.EXPERT), changes, stand_in())


def test_the_settings_page_and_a_bulk_edit_enter_a_cut_sides_history_and_can_be_taken_back(world):
    side, ordinary = tape(world, start=NOON), tape(world, start=NOON)
    cut(side, 600, EDIT)
    states = [shown(side)]
    settings = {"name": "12A.wav", "start": "1988-01-02T03:04:05", "year": 1987}
    assert (
        world.client(Level.EXPERT)
        .post(reverse("recording-settings", args=[side.pk]), settings, format="multipart")
        .status_code
        == 302
    )
    states.append(shown(side))
    for recording in (side, side, ordinary):
        assert bulk_edit(world, recording, station="North") == []
    assert shown(side) == [(0, 600, "2 Jan 1988, 03:04:05 UTC", "North"), (600, 3600, "Undated", "North")]
    changes = list(side.segment_changes.filter(editor__username="expert").order_by("-pk"))
    assert [(each.version, each.source) for each in changes] == [(3, "a bulk edit"), (2, "its settings")]
    with pytest.raises(Conflict):
        fill_in(side, 0, SegmentEdit(None, version=1), stations=["South"])
    for change in changes:
        undo(change, EDIT)
        assert shown(side) == states.pop()
    assert (side.year, Recording.objects.get(pk=ordinary.pk).is_plain) == (1987, True)


def test_a_bulk_edit_leaves_a_side_that_was_recorded_at_several_stations(world):
    side = tape(world, "12A.wav")
    replace_segments({side.pk: [Part(0, stations=("North",)), Part(600, stations=("South",))]}, EDIT)
    assert bulk_edit(world, side, station="Lab") == ["12A.wav keeps its stations, which differ from part to part."]
    assert [row[-1] for row in shown(side)] == ["North", "South"]
