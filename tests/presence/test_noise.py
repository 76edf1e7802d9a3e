from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.clip import Clip
from analysis.noise.bands import band_count, pack, slice_count
from annotations.people.models import Level
from annotations.presence.models import NoiseHour
from annotations.presence.noise.hours import pool_noise
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.curation.corrections import name_stations, shift_clock
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.models import Deployment, NoiseLevels, Recording, Station, UnusableSpan
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in
from annotations.recordings.segments.starts import Start
from annotations.recordings.tasks import request_missing_measurements
from tests.pages.archive import collection, words
from tests.presence.test_presence import rows
from tests.world import run_waiting_jobs


def noisy(lab, minute, *levels_db, minutes=5, rate=8000, **options):
    """A file in which every band has each of the levels in turn, for an equal time."""
    file = lab.file(minute, minutes, **options)
    Recording.objects.filter(pk=file.pk).update(rate=rate)
    by_slice = np.repeat(levels_db, slice_count(file.duration_s) // len(levels_db))
    NoiseLevels.objects.create(recording=file, levels=pack(np.repeat(by_slice[:, None], band_count(rate), 1) * 1.0))
    update_timeline([file.pk])
    return file


def levels(lab, hours=4, column="db_1000_hz", **query):
    found = rows(lab.get("/presence/grid.csv", **query))[:hours]
    return [float(row[column]) if row.get(column) else None for row in found]


def svg_words(reply):
    return " ".join("".join(ElementTree.fromstring(reply.content).itertext()).split())


def test_a_signal_of_known_level_is_reported_at_it_and_follows_the_sensitivity(lab, world, command):
    time_s = np.arange(20 * 32_000) / 32_000
    sound = np.random.default_rng(0).normal(0, 0.02, len(time_s)) + 0.02 * np.sin(2 * np.pi * 63 * time_s)
    file = world.add_recording(Clip(sound.astype(np.float32), 32_000), name="20210714T001000Z.wav")
    name_stations(file, ["Lime Kiln"])
    (row,) = command("presence", "--json", "--bands")[1]
    assert row["level_db"] == pytest.approx(10 * np.log10(0.02**2 * (8913 - 447) / 16_000), abs=0.15)
    assert row["broadband_db"] == pytest.approx(10 * np.log10(0.02**2 * (14_125 / 16_000 + 0.5)), abs=0.15)
    assert row["third_octaves_db"]["63"] == pytest.approx(20 * np.log10(0.02) - 3, abs=0.15)
    assert (row["level_unit"], row["level_high_hz"], list(row["third_octaves_db"])[-1]) == ("dBFS", 14_125, "12500")
    assert levels(lab, 1, "level_db") == [row["level_db"]]

    Deployment.objects.update(sensitivity_db=170)
    (day,) = command("presence", "--json", "--by", "day")[1]
    assert (day["level_db"], day["level_unit"]) == (pytest.approx(row["level_db"] + 170), "dB re 1 µPa")
    assert levels(lab, 1, "level_db") == [day["level_db"]]

    NoiseLevels.objects.all().delete()
    NoiseHour.objects.all().delete()
    assert "No hour of this period has a level" in words(lab.get("/presence/"))
    noisy(lab, 60, -50).noise.delete()  # Its audio is away.
    request_missing_measurements()
    run_waiting_jobs(task="recordings.measure_noise")
    assert levels(lab, 2, "level_db") == [day["level_db"], None]


def test_an_hour_has_the_median_of_its_own_usable_sound(lab, command):
    noisy(lab, 55, -60, -40, minutes=10)
    partly, mostly = noisy(lab, 120, -50, -50, -50, -45, 0, 0, minutes=6), noisy(lab, 180, -50, 0, 0, minutes=3)
    UnusableSpan.objects.create(recording=partly, channel=1, start_s=240, end_s=360, fault="clipping")
    UnusableSpan.objects.create(recording=mostly, channel=1, start_s=60, end_s=180, fault="clipping")
    assert levels(lab) == [-60, -40, -50, None]
    assert [row["level_db"] for row in command("presence", "--json")[1]] == levels(lab, column="level_db")


def test_levels_follow_their_sound(lab, world):
    first, second = noisy(lab, 0, -60), noisy(lab, 10, -40, minutes=10)
    assert levels(lab, 2) == [-40, None]
    second.set_start(second.starts_at + timedelta(hours=1))
    second.save_start()
    update_timeline([second.pk])
    assert levels(lab, 2) == [-60, -40]
    shift_clock(world.collection, timedelta(hours=1))
    assert levels(lab, 3) == [None, -60, -40]
    move_recording(second.pk, world.collection, collection("Navy", private=True))
    assert (levels(lab, 3), levels(lab, 3, level=Level.ADMIN)) == ([None, -60, None], [None, -60, -40])
    world.set_deleted(first)
    lab.settle()
    grown = list(NoiseHour.objects.values_list("hour", "collection", "levels"))
    NoiseHour.objects.all().delete()
    rebuild_derived(Recording.objects.all())
    lab.settle()
    assert (list(NoiseHour.objects.values_list("hour", "collection", "levels")), len(grown)) == (grown, 1)


def test_each_segment_has_its_own_levels_at_its_true_frequencies(lab):
    file, edit = noisy(lab, 0, -60, -40, minutes=10), SegmentEdit(None)
    cut(file, 300, edit)
    fill_in(file, 400, edit, start=Start.at(datetime(2021, 7, 14, 2, tzinfo=UTC)), speed=2)
    assert levels(lab, 3) == [-60, None, -40]
    assert levels(lab, 3, "level_high_hz") == [3548, None, 1413]


def test_a_hidden_collection_has_no_part_in_a_shared_hour(lab):
    noisy(lab, 0, -60), noisy(lab, 10, -20, minutes=30, collection=collection("Navy", private=True))
    assert (levels(lab, 1), levels(lab, 1, level=Level.ADMIN)) == ([-60], [-20])


def test_detections_against_noise_are_shares_of_examined_hours_on_one_scale(lab):
    files = [noisy(lab, 60 * hour, level) for hour, level in enumerate([-70, -70, -50, -50])]
    noisy(lab, 240, -50, scanned=False), noisy(lab, 300, -70, rate=48_000)
    noisy(lab, 360, -70, collection=(other := collection("Calibrated")))
    other.deployments.update(sensitivity_db=170)
    for file in files[:3]:
        lab.propose(file, 10)
    classes = [x for x in rows(lab.get("/presence/level.csv", band="1000")) if x["hours_recorded"] != "0"]
    counted = [(x["from_db"], x["hours_recorded"], x["hours_examined"], x["hours_with_calls"]) for x in classes]
    assert counted == [("-70", "3", "3", "2"), ("-50", "3", "2", "1")]
    assert "Calls' band, 447 to 3,548 Hz" in (page := words(lab.get("/presence/")).replace("&#x27;", "'"))
    assert "2 hours with another calibration or sample rate are left out" in page
    assert "2 hours with another" in svg_words(lab.get("/presence/level.svg"))
    assert "This band was not measured" in words(lab.get("/presence/", band="40000"))
    for name in ("level", "noise"):
        assert "No noise level" in svg_words(lab.get(f"/presence/{name}.svg", band="40000"))
    spectrum = rows(lab.get("/presence/spectrum.csv"))
    assert [(x["band_hz"], x["p50_db"], x["hours"]) for x in spectrum[::22]] == [
        ("20", "-50.0", "5"),
        ("3150", "-50.0", "5"),
    ]


def test_several_stations_share_a_figure_whose_period_fits_them_all(lab):
    noisy(lab, 0, -60), noisy(lab, 24 * 60, -40, station="Sheringham")
    lab.file(0, station="Secret", collection=collection("Navy", private=True))
    Deployment.objects.filter(station__name="Sheringham").update(sensitivity_db=160)
    ids = dict(Station.objects.values_list("name", "pk"))
    asked = {"also": ids["Sheringham"], "band": "125"}
    table = [(x["station"], x["level_db"], x["level_unit"]) for x in rows(lab.get("/presence/noise.csv", **asked))]
    assert table == [
        *[("Lime Kiln", "-60.0", "dBFS"), ("Lime Kiln", "", "")],
        *[("Sheringham", "", ""), ("Sheringham", "120.0", "dB re 1 µPa")],
    ]
    titled, bare = (svg_words(lab.get("/presence/noise.svg", **asked, titled=x)) for x in ("", "no"))
    assert ("Orcas and noise" in titled, "Orcas and noise" in bare, "Sheringham" in bare) == (True, False, True)
    assert "Secret" not in lab.get("/presence/", **asked).text
    assert lab.world.client().get("/presence/noise.csv", {"also": ids["Secret"]}).status_code == 404


def test_the_default_period_fits_the_latest_sound_and_leads_to_the_earlier(lab, monkeypatch):
    for days in (-12_400, -400, -30, 0):
        lab.file(days * 24 * 60)
    page = lab.get("/presence/")
    assert page.context["choice"].days == (date(2020, 6, 9), date(2021, 7, 14))
    assert "Earlier sound, up to 2 Aug 1987" in words(page)
    assert lab.get("/presence/", last="1987-08-02").context["choice"].days == (date(1987, 8, 2),) * 2
    assert lab.get("/presence/", first="1987-08-01").context["choice"].days[1] == date(1987, 8, 2)
    monkeypatch.setattr("annotations.presence.forms.USUAL_HOURS", 2)
    assert lab.get("/presence/").context["choice"].days[0] == date(2021, 6, 14)


def test_queries_grow_with_neither_files_nor_stations(lab, world):
    def queries():
        lab.settle()
        with CaptureQueriesContext(connection) as step:
            pool_noise(Recording.objects.filter(stations__station__name="Lime Kiln"))
        with CaptureQueriesContext(connection) as pages:
            for url in ("/presence/", "/encounters/", "/presence/confirm/"):
                assert client.get(url).status_code == 200
        return len(step), len(pages)

    client = world.client(Level.EXPERT)
    noisy(lab, 0, -60), noisy(lab, 0, -60, station="Zuma")
    queries()
    few = queries()
    for n in range(1, 5):
        noisy(lab, 70 * n, -60), noisy(lab, 0, -60, station=f"Point {n}", collection=collection(f"Mooring {n}"))
    assert queries() == few
