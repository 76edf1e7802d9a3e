"""A tape's speed corrects all that is heard or measured, and nothing of a call runs across a cut."""

import io
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import numpy as np
import pytest
import soundfile
import soxr

from analysis.clip import Clip
from analysis.simulation.cassette import Take, simulate_cassette
from analysis.simulation.noise import simulate_noise
from analysis.simulation.scene import simulate_scene
from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.detection.scanning.proposals import spans_between_cuts
from annotations.game.media import excerpt_of, reference_media
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.contours import contours_of
from annotations.matching.excerpts import read_with_context
from annotations.matching.sounds import sound_of
from annotations.people.models import Level
from annotations.recordings.media.sound import read_whole
from annotations.recordings.segments.edits import SegmentEdit, cut, fill_in, undo
from annotations.studies.contours.corrections import correct
from tests.world import run_pipeline

RATE, SPEED, PULSE_HZ = 16_000, 1.06, 700
EDIT = SegmentEdit(None)


def tape_with_a_call():
    """A call at 700 Hz that lasted from 2 to 3 s, on a tape that plays 6% fast."""
    times_s = np.arange(6 * RATE) / RATE
    call = sum(np.sin(2 * np.pi * k * PULSE_HZ * times_s) / k for k in range(1, 7)) * (abs(times_s - 2.5) < 0.5)
    sound = 0.1 * call + np.random.default_rng(0).normal(0, 0.003, len(times_s))
    return Clip(soxr.resample(sound.astype(np.float32), SPEED, 1), RATE)


def strongest_hz(samples, rate=RATE):
    return np.abs(np.fft.rfft(samples - samples.mean(), 4 * rate)).argmax() / 4


def fresh(box):
    return Call.objects.with_sound().get(pk=box.call_id)


def set_speed(recording, speed=SPEED):
    change = fill_in(recording, 0, EDIT, speed=speed)
    run_pipeline()
    return change


@pytest.fixture
def box(world):
    tape = world.add_recording(tape_with_a_call())
    return world.draw(tape, start_s=1.9 / SPEED, end_s=3.1 / SPEED, low_hz=300, high_hz=5000, label=world.label())


def test_every_sound_of_a_call_is_at_its_true_pitch_and_length(world, box):
    before = reference_media(fresh(box))
    set_speed(box.recording)
    call = fresh(box)
    CallAnalysis(call).clean()
    played = Clip(*soundfile.read(io.BytesIO(b"".join(world.client().get(call.sound_url))), dtype="float32"))
    exported = read_whole(call.recording, 1, call.start_s, call.end_s)
    for clip in (played, exported, *(sound_of(call, call.cleaning, which) for which in ("original", "cleaned"))):
        assert strongest_hz(clip.samples, clip.rate) == pytest.approx(PULSE_HZ, abs=1)
        assert clip.duration_s == pytest.approx(1.2, abs=0.002)
    assert strongest_hz(excerpt_of(call).samples) == pytest.approx(PULSE_HZ, abs=1)
    assert reference_media(call).duration_s > before.duration_s + 0.04


def test_measurements_are_corrected_while_the_contour_stays_on_its_ridge_in_the_file(world, box):
    set_speed(box.recording)
    call = fresh(box)
    CallAnalysis(call).trace()
    contour = contours_of([call])[call.pk]
    assert np.median(contour.low, axis=0) == pytest.approx([2.5 / SPEED, PULSE_HZ * SPEED], rel=0.01)
    assert contour.measurements["low_voice_highest_hz"] == pytest.approx(PULSE_HZ, rel=0.015)
    assert contour.measurements["call_duration_s"] == pytest.approx(1, abs=0.04)
    assert contour.measurements["time_95_s"] - contour.measurements["time_5_s"] == pytest.approx(0.9, abs=0.02)
    assert np.median(contour.corrected().low, axis=0)[1] == pytest.approx(PULSE_HZ, rel=0.005)
    levels = world.client().get(f"/api/recordings/{call.recording_id}/levels/?start=2&end=2.5&window_s=0.25").json()
    assert levels["first_hz"] + np.argmax(levels["spectrum_db"]) * levels["step_hz"] == pytest.approx(PULSE_HZ, abs=5)
    line = {"voice": "low", "points": [[2.1, 760], [2.6, 720]]}
    snapped = world.client(Level.EXPERT).post(f"/api/annotations/{box.uuid}/contour/snap/", line).json()
    assert np.median(snapped["points"], axis=0) == pytest.approx([2.35, PULSE_HZ * SPEED], rel=0.01)


def test_a_change_of_speed_outdates_workers_results_and_keeps_a_persons_contour(world, box):
    call, drawn = fresh(box), [[2.0 + step / 100, PULSE_HZ * SPEED] for step in range(50)]
    CallAnalysis(call).trace()
    correct(call, world.user(Level.EXPERT), uuid4(), 0, call.key, low=drawn, high=[], cuts={})
    played = world.client().get(call.sound_url)["ETag"]
    change = set_speed(box.recording)
    later = fresh(box)
    assert later.key != call.key
    assert (later.start_s, later.end_s, later.band) == (call.start_s, call.end_s, call.band)
    assert later.sound_url != call.sound_url
    assert world.client().get(call.sound_url)["ETag"] != played
    contour = contours_of([later])[later.pk]
    assert np.allclose(contour.low, drawn)
    assert (contour.sound, contour.measurements["low_voice_start_hz"]) == ({}, PULSE_HZ)
    undo(change, EDIT)
    run_pipeline()
    assert fresh(box).key == call.key


def test_only_the_calls_that_a_cut_is_near_are_outdated(world):
    far, near = (world.draw(start_s=start_s, end_s=start_s + 0.5) for start_s in (0.2, 2))
    keys = [fresh(each).key for each in (far, near)]
    cut(world.recording, 3, EDIT)
    run_pipeline()
    assert [fresh(each).key == key for each, key in zip((far, near), keys, strict=True)] == [True, False]


@pytest.mark.parametrize("span", [(2.02, 2.2), (3.8, 3.98), (3.5, 4.5), (3.999, 4.5), (2, 4)])
def test_nothing_of_a_call_comes_from_beyond_a_cut(world, span):
    loud = np.abs(np.arange(6 * RATE) + 0.5 - 3 * RATE) > RATE
    sound = np.random.default_rng(0).normal(0, np.where(loud, 0.2, 0.002)).astype(np.float32)
    tape = world.add_recording(Clip(sound, RATE))
    box = world.draw(tape, start_s=span[0], end_s=span[1])
    for at_s in (2, 4):
        cut(tape, at_s, EDIT)
    run_pipeline()
    call = fresh(box)
    for clip in (read_with_context(call), excerpt_of(call), read_whole(call.recording, 1, *span)):
        assert 0 < np.abs(clip.samples).max() < 0.02
    for url in (call.picture_url, call.sound_url):
        query = parse_qs(urlsplit(url).query)
        assert 2 <= float(query["start"][0]) < float(query["end"][0]) <= 4
        assert world.client().get(url).status_code == 200
    analysis = CallAnalysis(call)
    analysis.trace(), analysis.clean(), analysis.features


def test_a_call_runs_on_into_the_next_file_only_as_far_as_its_first_cut(world):
    first, second = (world.add_recording(name=f"run_20210714T10000{at_s}Z.wav") for at_s in (0, 4))
    box = world.draw(first, start_s=3.5, end_s=4.4)
    key = fresh(box).key
    cut(second, 0.5, EDIT)
    run_pipeline()
    assert fresh(box).key != key
    assert read_with_context(fresh(box)).duration_s == 2
    with pytest.raises(Refused, match=r"across the cut at 4\.5 s"):
        world.change(box, end_s=5)


def test_sound_with_an_end_stops_at_a_cut_and_the_whole_file_can_still_be_had(world):
    cut(world.recording, 3, EDIT)
    for query, length_s in (("?start=1&end=4", 2), ("", 4)):
        wav = b"".join(world.client().get(f"/api/recordings/{world.recording.pk}/audio/{query}"))
        assert soundfile.info(io.BytesIO(wav)).duration == length_s


def test_no_box_is_drawn_across_a_cut_and_one_that_was_there_can_still_be_labelled(world):
    older = world.draw(start_s=1, end_s=2)
    cut(world.recording, 1.5, EDIT)
    with pytest.raises(Refused, match=r"across the cut at 1\.5 s"):
        world.draw(start_s=1.4, end_s=3)
    with pytest.raises(Refused, match="across the cut"):
        world.change(older, end_s=2.5)
    assert world.change(older, label=world.label()).label == world.label()
    assert spans_between_cuts(world.recording, (1.4, 3)) == [(1.5, 3)]


def test_hum_and_breaks_are_offered_and_change_nothing(world):
    rng = np.random.default_rng(0)
    seas = [simulate_noise(30, rng, 8000, boat_db=db, hum_db=None) for db in (None, 6)]
    side = simulate_cassette([Take(simulate_scene(30, rng, 8000, noise=sea)) for sea in seas], rng, speed=0.96)
    tape, expert = world.add_recording(side.clip), world.client(Level.EXPERT)
    offers = expert.get(f"/api/recordings/{tape.pk}/cut-offers/").json()
    assert offers["breaks_s"] == [pytest.approx(side.starts_s[1], abs=0.6)]
    assert expert.get(f"/api/recordings/{tape.pk}/hum/?end=31").json()["speed"] == pytest.approx(0.96, rel=0.002)
    assert expert.get(f"/api/recordings/{world.recording.pk}/hum/").json()["speed"] is None
    tape.refresh_from_db()
    assert tape.is_plain
