import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection import scanner
from analysis.detection.scanner import Scanner, detect
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import simulate_scene
from tests.scoring.detection import calls_in, clips_in, labelled_recording, share_found_in_noise
from tests.scoring.nuisances import NUISANCES, moans, noise_with, squeaks

RATE = 22_050


def spans(boxes):
    return np.array([(box.start_s, box.end_s) for box in boxes])


@pytest.fixture(scope="module")
def scene():
    return simulate_scene(28, np.random.default_rng(0), RATE, snr_db=(3, 12), pause_s=(1.2, 2))


def test_each_simulated_type_gets_one_box_that_fits_it(scene):
    assert {call.type_name for call in scene.calls} == {call_type.name for call_type in REPERTOIRE}
    boxes = calls_in(scene.clip)
    assert spans(boxes) == pytest.approx(spans(scene.calls), abs=0.35)
    assert all(
        box.low_hz < call.high_hz and call.low_hz < box.high_hz for box, call in zip(boxes, scene.calls, strict=True)
    )


@pytest.mark.parametrize(("rate", "gain", "offset"), [(16_000, 1e-4, 0), (44_100, 0.3, 0.6), (500_000, 30_000, 0)])
def test_rate_gain_and_offset_change_nothing(scene, rate, gain, offset):
    clip = scene.clip.between(0, scene.calls[2].end_s + 1)
    other = Clip(clip.resampled(rate).samples * np.float32(gain) + np.float32(offset), rate)
    assert spans(calls_in(other)) == pytest.approx(spans(calls_in(clip)), abs=0.2)


def test_a_sound_is_found_in_a_2_khz_recording_and_boxed_under_1_khz():
    times_s = np.arange(20_000) / 2000
    sweep = np.sin(2 * np.pi * (600 + 100 * (times_s - 4)) * (times_s - 4)) * (np.abs(times_s - 4.5) < 0.5)
    (box,) = detect(Clip((0.1 * sweep + np.random.default_rng(0).normal(0, 0.02, 20_000)).astype(np.float32), 2000))
    assert (box.start_s, box.end_s) == pytest.approx((4, 5), abs=0.2)
    assert 0 < box.low_hz < 700 < box.high_hz <= 1000


@pytest.mark.parametrize("length", [0, 1, 110, 2000, 2500, 6000, 100_000])
@pytest.mark.parametrize("level", [0, 0.5])
def test_silence_and_scraps_hold_no_calls(length, level):
    assert detect(Clip(np.full(length, level, np.float32), RATE)) == []


def test_a_file_that_is_all_call_or_has_no_noise_gets_one_box():
    call = simulate_call(REPERTOIRE[0], np.random.default_rng(0), RATE, echo_db=None).clip
    assert len(calls_in(call)) == 1
    (box,) = calls_in(Clip(np.pad(call.samples, 6 * RATE), RATE))
    assert (box.start_s, box.end_s) == pytest.approx((6, 6 + call.duration_s), abs=0.2)


def test_dropouts_in_noise_are_not_calls():
    noise = simulate_noise(20, np.random.default_rng(0), RATE, boat_db=6)
    for start_s, end_s in ((3, 3.05), (6, 7), (12, 16)):
        noise.samples[round(start_s * RATE) : round(end_s * RATE)] = 0
    assert calls_in(noise) == []


@pytest.mark.parametrize("nuisance", NUISANCES, ids=lambda nuisance: nuisance.__name__)
def test_clicks_gain_steps_boats_and_hum_are_not_calls(nuisance):
    assert calls_in(noise_with(nuisance, 20, RATE, np.random.default_rng(1))) == []


@pytest.mark.parametrize("at_s", np.arange(4.4, 6.5, 0.2).round(1))
def test_a_call_across_the_end_of_a_block_is_found_once_and_whole(at_s, monkeypatch):
    rng = np.random.default_rng(0)
    clip = mix(simulate_call(REPERTOIRE[1], rng, RATE).clip, simulate_noise(17, rng, RATE), 5, at_s)
    whole = calls_in(clip)
    monkeypatch.setattr(scanner, "BLOCK_S", 6)
    assert len(whole) == 1
    assert spans(calls_in(clip)) == pytest.approx(spans(whole), abs=0.1)


def test_whales_that_never_pause_get_boxes_of_a_calls_length_that_do_not_overlap(monkeypatch):
    monkeypatch.setattr(scanner, "BLOCK_S", 6)
    boxes = spans(calls_in(simulate_scene(30, np.random.default_rng(0), RATE, pause_s=(0, 0.01)).clip))
    assert np.diff(boxes).sum() > 20
    assert np.diff(boxes).max() < 4.2
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(boxes))


def test_memory_does_not_grow_with_the_tape(monkeypatch):
    monkeypatch.setattr(scanner, "BLOCK_S", 10)
    noise, listener, held = simulate_noise(20, np.random.default_rng(0), RATE).samples, Scanner(RATE), []
    tracemalloc.start()
    for _ in range(6):
        listener.feed(noise)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[1] + noise.nbytes / 2


@pytest.mark.parametrize(("sound", "name"), [(squeaks, ""), (moans, "humpback")])
def test_other_sounds_are_kept_with_a_low_score(sound, name):
    found = detect(sound(12, RATE))
    assert len(found) >= 4
    assert {(box.salience > 0.5, box.score < 0.5, box.other_sound) for box in found} == {(True, True, name)}


def test_sounds_that_the_model_was_not_fitted_to_are_told_apart(shared_data):
    def found_in(pattern):
        return np.mean([bool(calls_in(read_clip(path))) for path in shared_data.glob(pattern)])

    assert found_in("other-orcas/t07*") >= 0.85
    assert found_in("no-orca/humpback-*") <= 0.25
    assert found_in("made-files/squeak.flac") == 0


def test_the_labelled_real_calls_are_found(shared_data):
    found, _, others = labelled_recording(shared_data)
    assert found >= 9
    assert others <= 3


def test_real_background_holds_no_calls_until_catalog_calls_are_mixed_in_at_0_db(shared_data):
    background = clips_in(shared_data / "background")
    assert sum(len(calls_in(clip)) for clip in background) <= 1
    assert share_found_in_noise(clips_in(shared_data / "catalog"), background, 0) >= 0.88


@pytest.mark.parametrize(
    ("tone_s", "level", "overtone"), [(0.1, 0.3, 0), (0.15, 0.3, 0), (0.3, 0.02, 0), (0.3, 0.005, 0), (1, 0.1, 0.3)]
)
def test_a_recorders_calibration_tones_are_no_call(tone_s, level, overtone):
    phase = 2 * np.pi * np.outer((1000, 2000, 3000, 5000), np.arange(tone_s * 48_000) / 48_000).ravel()
    samples = np.random.default_rng(0).normal(0, 0.01, 480_000)
    samples[4800 : 4800 + len(phase)] += level * (np.sin(phase) + overtone * np.sin(3 * phase))
    assert detect(Clip(samples.astype(np.float32), 48_000)) == []
