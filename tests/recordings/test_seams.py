"""Sound and boxes that run from one file into the next, and levels in physical units."""

import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile
from PIL import Image

from analysis.clip import Clip
from annotations.calls.models import Box, Call
from annotations.core.errors import Refused
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.people.models import Level
from annotations.recordings.deployments.timeline import following, preceding
from annotations.recordings.models import ChannelStation, Collection, Deployment, Station
from tests.world import run_pipeline

RATE = 16_000
TIMES = np.arange(12 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.01, len(TIMES))
SOUND = (NOISE + 0.1 * np.sin(2 * np.pi * 1000 * TIMES) * (abs(TIMES - 6.1) < 0.7)).astype(np.float32)
"""Two files' worth, with a tone of -23 dBFS from 5.4 to 6.8 s."""


def add(world, half, second=None, **options):
    name = f"site_20250618T2300{6 * half if second is None else second:02}Z.wav"
    return world.add_recording(Clip(SOUND[6 * half * RATE :][: 6 * RATE], RATE), name=name, **options)


@pytest.fixture
def files(world):
    return add(world, 0), add(world, 1)


def place(recording, **fields):
    station = Station.objects.create(name=f"Point {recording.pk}", time_zone="America/Vancouver")
    deployment = Deployment.objects.create(collection=recording.collection, station=station, **fields)
    ChannelStation.objects.create(
        recording=recording, segment=recording.first_segment, channel=1, station=station, deployment=deployment
    )
    recording.refresh_from_db()
    return deployment


def test_files_with_no_station_follow_each_other_but_not_one_with_a_station(world, files):
    first, second = files
    assert (following(first, 1), preceding(second, 1)) == (second, first)
    place(second)
    assert (following(first, 1), preceding(second, 1)) == (None, None)
    answer = world.client().get(f"/api/recordings/{second.pk}/neighbours/").json()
    assert (answer["before"], answer["time_zone"]) == (None, "America/Vancouver")


def test_a_box_and_its_context_are_read_across_the_seam_both_ways(world, files):
    for recording, start_s, at_s in ((files[0], 5.5, 5.5), (files[1], 0.25, 6.25)):
        box = world.draw(recording, start_s=start_s, end_s=start_s + 1)
        assert box_in_context(box) == (1, 2)
        expected = SOUND[round((at_s - 1) * RATE) :][: 3 * RATE]
        np.testing.assert_allclose(read_with_context(box).samples, expected, atol=1e-4)


@pytest.mark.parametrize(("start_s", "end_s"), [(5, 12.1), (6.5, 7)])
def test_a_box_starts_in_its_own_file_and_ends_by_the_next_ones_end(world, files, start_s, end_s):
    with pytest.raises(Refused, match="ends at"):
        world.draw(files[0], start_s=start_s, end_s=end_s)


def test_pictures_and_sound_run_on_once_the_next_file_arrives(world):
    url, client = f"/api/recordings/{add(world, 0).pk}/", world.client()

    def fetch():
        picture = client.get(f"{url}spectrogram/?start=5&end=7&width=200&height=80&palette=raw")
        sound = client.get(f"{url}audio/?start=5&end=7")
        tone = np.asarray(Image.open(io.BytesIO(picture.content)))[68:72, 110:170].max(axis=0).min()
        return picture["ETag"], tone, soundfile.info(io.BytesIO(sound.getvalue())).duration

    alone = fetch()
    add(world, 1)
    joined = fetch()
    assert (alone[1:], joined[2]) == ((0, 1), 2)
    assert joined[0] != alone[0]
    assert joined[1] > 150


@pytest.mark.parametrize(("fate", "start_s"), [("delete", 5.4), ("move", 5.998)])
def test_a_crossing_box_outlives_the_next_file_but_keeps_none_of_its_sound(world, files, fate, start_s):
    box, admin = world.draw(files[0], start_s=start_s, end_s=6.8, label=world.label()), world.client(Level.ADMIN)
    key = Call.objects.get().key
    hidden = Collection.objects.create(name="Hidden", private=True)
    sent = admin.post(f"/recordings/{files[1].pk}/{fate}/", {"collection": hidden.pk}, format="multipart")
    assert sent.status_code == 302
    run_pipeline()
    call = Call.objects.get()
    assert call.key != key
    assert soundfile.info(io.BytesIO(world.client().get(call.sound_url).getvalue())).duration == pytest.approx(
        6 - start_s
    )
    assert world.client().get(call.picture_url).status_code == 200
    analysis = CallAnalysis(call)
    assert analysis.clip.duration_s == pytest.approx(7 - start_s)
    analysis.trace(), analysis.clean(), analysis.features
    clips = zipfile.ZipFile(io.BytesIO(admin.get("/api/exports/clips/").getvalue()))
    assert b"no longer follows" in clips.read("manifest.csv")
    changed = world.change(box, note="still here")
    assert (changed.end_s, changed.label) == (6.8, world.label())
    with pytest.raises(Refused):
        world.change(box, end_s=7)


def test_a_crossing_selection_is_one_call_in_every_export_and_comes_back_as_itself(world, files, command, tmp_path):
    table = tmp_path / "across.selections.txt"
    table.write_text(
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tBegin File\tEnd File\tFile Offset (s)\tAnnotation\n"
        f"1\tSpectrogram 1\t1\t5.4\t6.8\t{files[0].name}\t{files[1].name}\t5.4\torca\n"
    )
    client = world.client(Level.EXPERT)
    assert command("import_annotations", table)[0] == 0
    for form, name in (("raven", "a.txt"), ("csv", "a.csv"), ("audacity", files[0].name.replace("wav", "txt"))):
        (tmp_path / name).write_bytes(client.get(f"/api/exports/{form}/").getvalue())
        world.change(Box.objects.present().get(), deleted=True)
        Box.objects.filter(deleted=True).get(origin__isnull=False).origin.delete()
        assert command("import_annotations", tmp_path / name)[0] == 0
        box = Box.objects.present().get()
        assert (box.recording, box.start_s, box.end_s) == (files[0], 5.4, pytest.approx(6.8))
    clips = zipfile.ZipFile(io.BytesIO(client.get("/api/exports/clips/").getvalue()))
    samples, _ = soundfile.read(io.BytesIO(clips.read(clips.namelist()[0])))
    np.testing.assert_allclose(samples, SOUND[round(5.4 * RATE) : round(6.8 * RATE)], atol=1e-4)


def test_a_tone_and_noise_of_known_level_follow_the_sensitivity(world):
    recording, client = world.add_recording(Clip(SOUND, RATE)), world.client(Level.EXPERT)
    box = world.draw(recording, start_s=5.5, end_s=6.7, low_hz=500, high_hz=1500)
    CallAnalysis(box.call).trace()
    deployment, url = place(recording), f"/api/recordings/{recording.pk}/"
    for sensitivity_db, unit in ((None, "dBFS/Hz"), (170, "dB re 1 µPa²/Hz"), (150, "dB re 1 µPa²/Hz")):
        Deployment.objects.filter(pk=deployment.pk).update(sensitivity_db=sensitivity_db)
        offset_db = sensitivity_db or 0
        tone = client.get(f"{url}levels/?start=5.5&end=6.7&low_hz=500&high_hz=1500").json()
        assert tone["rms_db"] == pytest.approx(offset_db - 23.01, abs=0.1)
        in_spectrum = 10 * np.log10(np.sum(10 ** (np.array(tone["spectrum_db"]) / 10)) * tone["step_hz"])
        assert in_spectrum == pytest.approx(offset_db - 23.01, abs=0.1)
        for window_s in (0.005, 0.1):
            noise = client.get(f"{url}levels/?end=5&window_s={window_s}").json()
            assert noise["density_unit"] == unit
            assert np.median(noise["spectrum_db"]) == pytest.approx(offset_db - 40 - 10 * np.log10(RATE / 2), abs=0.2)
        [row] = csv.DictReader(io.StringIO(client.get("/api/exports/csv/").getvalue().decode("utf-8-sig")))
        assert (row["rms_dbfs"], row["rms_db_re_1upa"]) == ("-23.0", f"{offset_db - 23.0}" if offset_db else "")
    figure = client.get(f"{url}figure.svg?start=5&end=7&title=<N4>%01").content.decode()
    for text in ("Time (s)", "Frequency (kHz)", unit, "Hann window of 368", "&lt;N4&gt;<"):
        assert text in figure


def test_a_clock_time_finds_its_file_or_the_nearest_sound(world, files):
    def find(at):
        found = world.client().get(f"/api/recordings/{files[0].pk}/moment/?at=2025-06-18T{at}").json()
        return found["recording"], found["time_s"], found["away_s"]

    assert [find("23:00:08"), find("23:01:12")] == [(files[1].pk, 2, 0), (files[1].pk, 6, -60)]
    place(files[0])
    assert find("16:00:03") == (files[0].pk, 3, 0)
