"""Presence, encounters, filters and exports of a tape whose segments have their own dates and stations."""

from datetime import UTC, datetime

import pytest

from annotations.calls.filters import CallFilter
from annotations.calls.models import Call
from annotations.detection.models import Scan, Stage
from annotations.exchange.releasing.splits import joined_days
from annotations.people.models import Level
from annotations.presence.models import Encounter
from annotations.recordings.deployments.timeline import following, preceding
from annotations.recordings.ingest.doubtful_starts import doubted
from annotations.recordings.models import Collection, Recording, Station
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in, set_segments, undo
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start
from annotations.studies.days import day_of
from tests.pages.archive import tape, visit, words
from tests.presence.test_encounters import curate
from tests.presence.test_presence import rows

EDIT = SegmentEdit(None)
LOG = [
    Part(0, Start.parse("1987-08-12 14:05"), ("Flower Island",), log_pods="A1", log_notes="Foraging"),
    Part(870, Start.parse("1987-08-15"), ("Parson Island",), log_pods="A4 and A5"),
    Part(1870, Start.parse("1987-09"), ("Rubbing Beach",)),
]


@pytest.fixture
def side(lab, world):
    """An undated side with two calls in each of the log's three parts, and no long silence."""
    Collection.objects.filter(pk=world.collection.pk).update(time_zone="America/Vancouver")
    world.collection.refresh_from_db()
    made = tape(world, "12A.wav", duration_s=2700, year=1987)
    Scan.objects.create(recording=made, stage=Stage.DONE)
    for start_s in (300, 800, 1200, 1700, 2000, 2400):
        lab.verify(made, start_s, "S01")
    return made


def encounters(lab):
    lab.settle()
    return list(Encounter.objects.present().by_start())


def told(lab):
    return [(str(each.start), each.station and each.station.name, each.calls) for each in encounters(lab)]


def test_an_undated_side_has_an_encounter_which_keeps_its_address_when_the_side_is_dated(lab, side, command):
    [whole] = encounters(lab)
    assert (whole.starts_at, whole.calls, whole.span) == (None, 6, (300, 2401))
    assert "Time not known. 5:00 to 40:01 in 12A.wav" in words(lab.get(whole.get_absolute_url()))
    [row] = command("encounters", "--json")[1]
    assert [row[key] for key in ("id", "start", "date", "station", "start_s")] == [whole.pk, None, None, None, 300]
    change = set_segments(side, LOG, EDIT)
    assert told(lab) == [
        ("12 Aug 1987, 14:10:00 PDT", "Flower Island", 2),
        ("15 Aug 1987", "Parson Island", 2),
        ("Sep 1987", "Rubbing Beach", 2),
    ]
    assert encounters(lab)[0] == whole
    assert [(row["id"], row["start"], row["date"], row["log_pods"]) for row in command("encounters", "--json")[1]] == [
        (whole.pk, "1987-08-12T21:10:00Z", "1987-08-12", "A1"),
        (encounters(lab)[1].pk, None, "1987-08-15", "A4 and A5"),
        (encounters(lab)[2].pk, None, "1987-09", ""),
    ]
    assert "1987-09" in command("encounters")[1]
    lost = encounters(lab)[2]
    cited = lab.get("/api/citation/", encounter=lost.pk).json()
    assert (cited["date"], lab.world.client().get(cited["url"]).url) == ("Sep 1987", lost.get_absolute_url())
    undo(change, EDIT)
    assert told(lab) == [("Undated", None, 6)]
    for former in (whole, lost):
        assert lab.world.client().get(former.get_absolute_url(), follow=True).context["encounter"].calls == 6


def test_the_logs_pods_are_shown_as_its_word_and_confirm_nothing(lab, side):
    set_segments(side, LOG, EDIT)
    dated = encounters(lab)[1]
    assert "The log says Pods: A4 and A5" in words(lab.get(dated.get_absolute_url()))
    assert (dated.pods, "A4" in dated.likely_pods) == ("", False)
    assert not CallFilter({"pod": "A4"}).pick(Call.objects.all()).exists()
    assert lab.get(f"{dated.get_absolute_url()}types.svg")


def test_a_date_counts_in_its_day_and_a_month_in_its_month_but_neither_in_an_hour(lab, side, command):
    set_segments(side, LOG, EDIT)

    def counted(by):
        return [
            (x["station"], x["start"], x["calls"], x["recorded_s"])
            for x in command("presence", "--by", by, "--json")[1]
        ]

    assert counted("hour") == [("Flower Island", "1987-08-12T21:00:00Z", 2, 870)]
    assert counted("day")[1:] == [("Parson Island", "1987-08-15T07:00:00Z", 2, 1000)]

    def calls(station, by, of="species:orca"):
        table = rows(lab.get(f"/presence/{by}.csv", station=Station.objects.get(name=station).pk, of=of))
        return {next(iter(row.values())): row["calls"] for row in table if row["calls"] != "0"}

    assert [calls("Parson Island", by) for by in ("grid", "hour", "day")] == [{}, {}, {"1987-08-15": "2"}]
    assert [calls("Rubbing Beach", by) for by in ("day", "month")] == [{}, {"1987-09": "2"}]
    curate(lab, encounters(lab)[1], pods="L")
    assert calls("Parson Island", "day", "pod:L") == {"1987-08-15": "2"}
    page = words(lab.get("/presence/", station=Station.objects.get(name="Parson Island").pk))
    assert "15 Aug 1987 : confirmed by an expert, 2 calls" in page


def test_what_an_expert_said_of_an_undated_encounter_follows_its_sound(lab, side):
    curate(lab, encounters(lab)[0], pods="L", start="18:00", end="30:00")
    assert [(x.calls, x.pods) for x in encounters(lab)] == [(2, "L"), (2, ""), (2, "")]
    for start in ("1987-08-15", "1987-08-15 10:00", ""):
        set_segments(side, [LOG[0], Part(870, Start.parse(start), ("Parson Island",)), LOG[2]], EDIT)
        assert [(x.calls, x.duration_s, x.station.name) for x in encounters(lab) if x.pods] == [
            (2, 720, "Parson Island")
        ]
        inheriting = CallFilter({"pod": "L"}).pick(Call.objects.order_by("start_s"))
        assert [call.start_s for call in inheriting] == [1200, 1700]


def test_a_comment_stays_with_its_encounter_as_that_is_dated(lab, side, world):
    set_segments(side, [Part(0), Part(870), Part(1870)], EDIT)
    middle, client = encounters(lab)[1], world.client(Level.ANNOTATOR)
    comment = {"id": "5e0c1f0e-3c5d-4d55-9c53-1f6f3c1d2a11", "encounter": middle.pk, "text": "Rubbing?"}
    assert client.post("/api/comments/", comment).status_code == 201
    set_segments(side, LOG, EDIT)
    threads = [client.get("/api/comments/", {"encounter": each.pk}).json() for each in encounters(lab)]
    assert list(map(len, threads)) == [0, 1, 0]


def test_tape_speed_corrects_the_clock_and_the_effort(lab, side, command):
    set_segments(side, [Part(0, Start.parse("1987-08-12T14:00Z"), ("Flower Island",), speed=2)], EDIT)
    assert [(x["recorded_s"], x["calls"]) for x in command("presence", "--json")[1]] == [(3600, 4), (1800, 2)]
    # The silences of 500 s in the file lasted over a quarter of an hour.
    assert [(x.starts_at.minute, x.calls) for x in encounters(lab)] == [(10, 1), (26, 2), (56, 3)]


def test_an_encounter_goes_on_across_a_cut_only_where_the_clock_does(lab, side):
    fill_in(side, 0, EDIT, start=Start.parse("1987-08-12 14:00"), stations=["Flower Island"])
    cut(side, 1000, EDIT, keep_clock=True)
    assert [each.calls for each in encounters(lab)] == [6]
    cut(side, 1800, EDIT)
    assert [each.calls for each in encounters(lab)] == [4, 2]


def test_exports_and_filters_say_no_more_than_is_known(lab, side, world):
    set_segments(side, [*LOG, Part(2200, Start.parse("1988"))], EDIT)
    exported = rows(lab.get("/api/exports/csv/", Level.ACCOUNT))
    assert [(x["date"], x["starts_at_utc"], x["station"]) for x in exported[1::2]] == [
        ("1987-08-12", "1987-08-12T21:18:20.000Z", "Flower Island"),
        ("1987-08-15", "", "Parson Island"),
        ("1988", "", ""),
    ]
    assert [len(rows(lab.get("/api/exports/csv/", Level.ACCOUNT, year=year))) for year in (1987, 1988)] == [5, 1]
    assert [day_of(side, at_s) for at_s in (0, 900, 1900)] == ["1987-08-12", "1987-08-15", "1987-09"]

    def is_listed(**query):
        return bool(visit(world, "recordings", **query).context["recordings"])

    assert all([is_listed(year=1987, month=8, day=15), is_listed(year=1987, month=9), is_listed(year=1988)])
    assert not any([is_listed(year=1987, month=9, day=1), is_listed(year=1988, month=1)])

    def dates(**days):
        return [row["date"] for row in rows(lab.get("/encounters.csv", **days))]

    assert dates(first="1987-08-13", last="1987-09-29") == ["1987-08-15"]
    assert dates(first="1987-09-01") == ["1987-09", "1988"]


def test_a_deleted_side_leaves_no_figure(lab, side, world):
    set_segments(side, LOG, EDIT)
    lab.settle()
    world.set_deleted(side)
    assert (encounters(lab), lab.get("/presence/").context["choice"].places) == ([], [])


def test_a_doubtful_start_has_no_encounter_until_somebody_dates_it(lab, side):
    Recording.objects.update(start_doubt="it lies in the future", offered_start="2099-01-01T00:00:00")
    assert encounters(lab) == []
    change = fill_in(side, 0, EDIT, start=Start.parse("1987-08-15"))
    assert (told(lab), list(doubted(Recording.objects.all()))) == ([("15 Aug 1987", None, 6)], [])
    undo(change, EDIT)
    assert (told(lab), list(doubted(Recording.objects.all()))) == ([], [side])


def test_a_release_keeps_a_bare_month_with_all_its_days(world):
    days = ["1987-08-12", "1987-09", "1987-09-03", "1987-09-20", "recording 7"]
    runs = joined_days(days, Collection.objects.all(), set())
    assert runs == [["1987-08-12"], ["1987-09-03", "1987-09-20", "1987-09"], ["recording 7"]]


def test_a_file_follows_only_the_last_segment_of_the_one_before(world):
    first, second = tape(world, duration_s=600), tape(world, start=datetime(1987, 8, 15, 10, 5, tzinfo=UTC))
    set_segments(first, [Part(0, Start.parse("1987-08-15T10:00Z")), Part(300)], EDIT)
    assert (following(first, 1), preceding(second, 1)) == (None, None)
    set_segments(first, [Part(0), Part(300, Start.parse("1987-08-15T10:00Z"))], EDIT)
    assert (following(first, 1), preceding(second, 1)) == (second, first)
