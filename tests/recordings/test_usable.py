"""Unusable sound, as it is stored, shown and marked. The sound is simulated."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

from analysis.spectrogram.overview import Summary
from annotations.people.models import Level
from annotations.recordings.curation.corrections import shift_clock
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.ingest.doubtful_starts import settle_doubts
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.ingest.names import NamePattern
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.models import (
    Change,
    Collection,
    Deployment,
    PendingChange,
    PeriodMark,
    Recording,
    UnusableSpan,
)
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.tasks import request_missing_measurements
from annotations.recordings.usable.spans import unusable_spans
from tests.recordings.audio_files import RATE, write_noise
from tests.recordings.test_deployments import post


def add(world, second, *levels):
    """Ten seconds of noise, at a level for each channel, from so many seconds after noon."""
    path = world.folder / f"20200701T1200{second:02}Z.flac"
    soundfile.write(path, np.random.default_rng(second).normal(0, levels, (10 * RATE, len(levels))), RATE)
    return ingest_file(path, world.collection, stations=["North"]).recording


def spans():
    return unusable_spans(Recording.objects.values_list("pk", flat=True))


def mark(world, start, end, usable="no", **more):
    period = {"start": f"2020-07-01T12:00:{start:02}", "end": f"2020-07-01T12:00:{end:02}"}
    return post(world, f"{Deployment.objects.get().get_absolute_url()}marks/", usable=usable, **period, **more)


def recounted():
    """The recordings whose hours are to be counted again."""
    return set(PendingChange.objects.filter(change=Change.CLOCK).values_list("recording", flat=True))


def test_a_dead_channel_is_measured_at_ingest_and_shown_on_the_deployments_page(world):
    first, second = add(world, 0, 0.01, 0), add(world, 10, 0.01, 5e-5)
    assert first.usable_measured
    assert spans() == {(first.pk, 2): [(0, 10)], (second.pk, 2): [(0, 10)]}
    page = world.client().get(Deployment.objects.get().get_absolute_url())
    usable = page.context["usable"]
    assert [(each.usable_s, each.unusable_s) for _, each in usable["channels"]] == [(20, 0), (0, 20)]
    assert [(each.channel, each.length_s) for each in usable["longest"]] == [(2, 20)]
    assert "own noise; silence or dropouts" in page.text


def test_the_silence_that_stands_in_for_damage_is_unusable(world):
    path = write_noise(world.folder / "a.flac", duration_s=20)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 4] + bytes(len(whole) // 2) + whole[len(whole) * 3 // 4 :])
    [span] = unusable_spans([pk := ingest_file(path, world.collection).recording.pk])[pk, 1]
    assert span == pytest.approx((5, 15), abs=0.8)


def test_an_old_site_is_measured_from_overviews_or_sound_and_waits_for_sound_that_is_away(world, work, home):
    dead, silent, away = add(world, 0, 5e-5), add(world, 10, 0), add(world, 20, 0.01)
    measured = spans()
    for each in (dead, silent):
        DerivedFiles(each.sha256).build(each.file)
        path = DerivedFiles(each.sha256).summary
        replace(Summary.load(path), faults=None).save(path)
    DerivedFiles(away.sha256).delete()
    dead.file.unlink()
    shutil.move(away.file, home / "away")
    UnusableSpan.objects.all().delete()
    Recording.objects.update(usable_measured=False)
    for waiting in ([away], []):
        request_missing_measurements()
        work(task="recordings.measure_usable")
        assert (spans(), list(Recording.objects.filter(usable_measured=False))) == (measured, waiting)
        assert recounted() == set(Recording.objects.filter(usable_measured=True).values_list("pk", flat=True))
        shutil.copy(home / "away", away.file)


def test_the_latest_mark_holds_and_each_can_be_taken_back(world):
    working, dead = add(world, 0, 0.01), add(world, 10, 0)
    for _ in range(2):
        mark(world, 4, 12, reason="on deck")
    assert (spans(), recounted()) == ({(working.pk, 1): [(4, 10)], (dead.pk, 1): [(0, 10)]}, {working.pk, dead.pk})
    mark(world, 8, 15, "yes")
    assert spans() == {(working.pk, 1): [(4, 8)], (dead.pk, 1): [(5, 10)]}
    url = Deployment.objects.get().get_absolute_url()
    assert "on deck" not in world.client().get(url).text
    PendingChange.objects.all().delete()
    for pk in [*PeriodMark.objects.values_list("pk", flat=True)] * 2:
        post(world, f"{url}marks/{pk}/delete/")
    assert (spans(), PeriodMark.objects.count(), len(recounted())) == ({(dead.pk, 1): [(0, 10)]}, 0, 2)
    assert "no sound in that period" in mark(world, 30, 40).text
    assert "an end that comes after" in mark(world, 9, 3).text


def test_a_mark_follows_a_corrected_clock_and_covers_files_that_come_later(world):
    first = add(world, 0, 0.01, 0.01)
    mark(world, 5, 25, channel=2)
    shift_clock(world.collection, timedelta(seconds=10))
    later = add(world, 30, 0.01, 0.01)
    assert spans() == {(first.pk, 2): [(5, 10)], (later.pk, 2): [(0, 5)]}
    page = world.client(Level.EXPERT).get(f"{Deployment.objects.get().get_absolute_url()}marks/")
    assert "12:00:15 to 1 Jul 2020, 12:00:35" in page.text


def test_taking_a_mark_back_leaves_it_on_a_file_that_has_gone_out_of_sight(world):
    _, moved = add(world, 0, 0.01), add(world, 10, 0.01)
    mark(world, 5, 15)
    url = Deployment.objects.get().get_absolute_url()
    move_recording(moved.pk, world.collection, Collection.objects.create(name="Navy", private=True))
    post(world, f"{url}marks/{PeriodMark.objects.get().pk}/delete/")
    assert spans() == {(moved.pk, 1): [(0, 5)]}


@pytest.mark.parametrize("way", ["doubt", "pattern", "form"])
def test_a_mark_covers_a_file_that_gets_its_start_later(world, way):
    add(world, 0, 0.01)
    mark(world, 5, 25)
    path = write_noise(
        world.folder / ("19700101T000000Z.wav" if way == "doubt" else "20y07m01d12h00m20.wav"), 9, duration_s=10
    )
    late = ingest_file(path, world.collection, stations=["North"]).recording
    assert late.starts_at is None
    if way == "doubt":
        settle_doubts([late], timedelta(seconds=datetime.fromisoformat("2020-07-01T12:00:20Z").timestamp()))
    elif way == "pattern":
        ingest_file(path, world.collection, hints=TimeHints(pattern=NamePattern("%yy%mm%dd%Hh%Mm%S")))
    else:
        post(world, f"/recordings/{late.pk}/settings/", name=late.name, start="2020-07-01T12:00:20", station_1="North")
    assert Recording.objects.get(pk=late.pk).starts_at
    assert spans().get((late.pk, 1)) == [(0, 5)]
