from datetime import UTC, date, datetime

import pytest
from django.urls import reverse

from annotations.calls.models import Note
from annotations.calls.saving.lock import mark_changed
from annotations.detection.models import Scan
from annotations.pages.browsing.recordings import PAGE_SIZE
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Station
from annotations.recordings.segments.starts import Precision
from tests.pages.archive import collection, mark, tape, visit, words
from tests.world import run_pipeline


def found(world, **query):
    return [recording.name for recording in visit(world, "recordings", **query).context["recordings"]]


def handed_out(world, **query):
    run_pipeline()
    return world.client(Level.ANNOTATOR).get(reverse("next-recording"), query)["Location"]


def test_recordings_are_found_by_status(world):
    tape(world, "untouched")
    world.change(world.draw(tape(world, "emptied")), deleted=True)
    world.draw(tape(world, "boxed"))
    mark(world, tape(world, "part"), 0, 60)
    done = tape(world, "done")
    mark(world, done, 0, 3600)
    world.change(world.draw(done, label=world.label()), status="verified")
    tape(world, "deleted", deleted=True)
    assert found(world, status="untouched", sort="name") == ["emptied", "untouched"]
    assert found(world, status="in-progress", sort="name") == ["boxed", "part"]
    assert found(world, status="done") == found(world, status="verified") == ["done"]
    assert found(world, status="unverified") == ["boxed"]


def test_recordings_are_found_by_label_pod_station_and_collection(world):
    other = collection("Elsewhere")
    one, two = tape(world, "one", channels=2), tape(world, "two", other)
    name_stations(one, ["Cracroft", "Cracroft"])
    for _ in range(2):
        world.draw(one, label=world.catalog.label_named("N9", "ii"), pods=["a5"])
    world.change(world.draw(two, label=world.label("N9"), pods=["a5"]), status="rejected")
    assert found(world, label=world.label("N9").pk) == ["one"]
    assert found(world, pod="A5") == found(world, station="Cracroft") == ["one"]
    assert found(world, collection=other.pk) == ["two"]
    assert "No recording matches" in words(visit(world, "recordings", collection=other.pk, pod="A5"))


def test_each_word_is_sought_in_name_tape_and_notes(world):
    noted = tape(world, "100%_calls.wav")
    tape(world, "other.wav", tape="446", side="A")
    Note.objects.create(recording=noted, author=world.user(Level.ANNOTATOR), text="A ferry passes")
    Note.objects.create(recording=noted, author=world.user(Level.ANNOTATOR), text="withdrawn", deleted=True)
    mark_changed(noted.pk)
    assert found(world, q=" FERRY calls") == found(world, q="%") == ["100%_calls.wav"]
    assert found(world, q="446") == found(world, q="446a") == ["other.wav"]
    assert found(world, q="withdrawn") == found(world, q="ferry 446") == []


def test_the_calendar_goes_by_the_date_at_the_station(world):
    moment = datetime.fromisoformat("2020-01-01T03:00Z")
    tape(world, "west", collection("West", time_zone="America/Vancouver"), moment)
    tape(world, "greenwich", start=moment)
    tape(world, "only a year", year=2019)
    tape(world, "undated")
    page = visit(world, "recordings", year=2019)
    assert page.context["years"] == [(2019, 2), (2020, 1), (None, 1)]
    assert "31 December 2019: 1 recording" in page.text
    assert "31 Dec 2019, 19:00 PST" in page.text
    assert found(world, year=2019, month=12, day=31) == ["west"]
    assert found(world, year=2020, month=1) == ["greenwich"]
    assert found(world, undated="true") == ["undated"]
    assert found(world) == ["greenwich", "west", "only a year", "undated"]


@pytest.mark.parametrize("zone", ["Etc/GMT+10", "Etc/GMT-12", "Etc/GMT+8", "UTC"])
def test_the_calendar_is_right_for_a_clock_that_ignores_summer_time(world, zone):
    there = collection("Fixed", time_zone=zone)
    for name, clock in (("early", "00:30"), ("late", "23:30")):
        tape(world, name, there, datetime.fromisoformat(f"2020-06-15 {clock}"))
    assert found(world, year=2020, month=6, day=15) == ["late", "early"]


def test_the_home_page_leads_everybody_to_the_game_and_experts_to_the_queue(world):
    tape(world)
    for level in (Level.PUBLIC, Level.ANNOTATOR, Level.EXPERT):
        page = visit(world, "home", level=level).text
        assert 'href="/game/"' in page
        assert ('href="/review/"' in page) == (level == Level.EXPERT)


def test_pages_hold_each_recording_once(world):
    names = {tape(world).name for _ in range(PAGE_SIZE + 2)}
    assert sorted(found(world, sort="longest") + found(world, sort="longest", page=2)) == sorted(names)


def test_simulated_hours_are_not_added_to_real_ones(world):
    tape(world)
    tape(world, collection=collection("Sample", simulated=True))
    assert "1 recording , 60.0 min, and 1 simulated" in words(visit(world, "recordings"))


def test_the_filters_offer_nothing_from_a_private_collection(world):
    tape(world)
    hidden = tape(world, collection=collection("Navy", private=True), year=1961)
    name_stations(hidden, ["Nanoose"])
    world.draw(hidden, pods=["XRAY"])
    for name in ("Navy", "1961", "Nanoose", "XRAY"):
        assert name not in words(visit(world, "recordings", level=Level.EXPERT))
        assert name in words(visit(world, "recordings", level=Level.ADMIN))


def test_people_are_spread_over_untouched_real_tapes(world):
    free = [tape(world) for _ in range(2)]
    world.draw(tape(world))
    tape(world, collection=collection("Sample", simulated=True))
    tape(world, collection=collection("Navy", private=True))
    assert {handed_out(world) for _ in range(25)} == {each.get_absolute_url() for each in free}
    world.client(Level.ANNOTATOR, "colleague").get(reverse("recording-changes", args=[free[0].pk]))
    assert {handed_out(world) for _ in range(8)} == {free[1].get_absolute_url()}


def test_a_tape_with_calls_is_handed_out_before_silent_and_unscanned_ones(world):
    silent, lively, _ = (tape(world) for _ in range(3))
    run_pipeline()
    for recording, calls in ((silent, 0), (lively, 3)):
        Scan.objects.update_or_create(recording=recording, defaults={"calls": calls})
    assert {handed_out(world) for _ in range(12)} == {lively.get_absolute_url()}


def test_with_no_untouched_tape_an_unfinished_one_is_handed_out_and_then_none(world):
    tape(world, year=1991)
    begun = tape(world, year=1990)
    mark(world, begun, 0, 60)
    assert handed_out(world, year=1990) == begun.get_absolute_url()
    mark(world, begun, 60, 3600)
    reply = world.client().get(reverse("next-recording"), {"year": 1990}, follow=True)
    assert reply.redirect_chain == [("/recordings/?year=1990", 302)]
    assert "There is no unfinished recording here" in reply.text


def test_the_newest_are_the_same_when_a_large_archive_narrows_them_down(world, monkeypatch):
    timed = [f"202{year}0{month}01T120000Z.wav" for year in (0, 1) for month in range(1, 6)]
    for name in (*timed, "449A.wav"):
        world.add_recording(name=name)
    tape(world, "of a day", year=2021).segments.update(date=date(2021, 3, 15), precision=Precision.DAY)
    tape(world, "of a later year", year=2023)
    monkeypatch.setattr("annotations.pages.browsing.recordings.PAGE_SIZE", 3)
    sorted_whole = [found(world, page=page) for page in range(1, 6)]
    assert sorted_whole[:2] == [["of a later year", timed[9], timed[8]], ["of a day", timed[7], timed[6]]]
    monkeypatch.setattr("annotations.pages.browsing.recordings.MOST_SORTED", 9)
    assert [found(world, page=page) for page in range(1, 6)] == sorted_whole


@pytest.mark.parametrize(("station_zone", "clock"), [("America/Vancouver", "02:00"), ("", "11:00")])
def test_a_start_is_on_the_same_clock_on_a_card_in_the_table_and_in_the_annotator(world, station_zone, clock):
    recording = tape(world, "one", collection("Far", time_zone="Europe/Oslo"), datetime(2020, 7, 1, 9, tzinfo=UTC))
    name_stations(recording, ["Strait"])
    Station.objects.update(time_zone=station_zone)
    zone = "PDT" if station_zone else "CEST"
    assert f"1 Jul 2020, {clock} {zone}" in words(visit(world, "recordings"))
    assert f"1 Jul 2020, {clock}:00 {zone}" in words(visit(world, "recordings", view="table"))
    assert f"1 Jul 2020, {clock} {zone}" in words(visit(world, "annotator", recording.pk))
