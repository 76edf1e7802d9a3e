from itertools import pairwise

import numpy as np
import pytest
from scipy import signal

from analysis.clip import Clip
from analysis.simulation.calls import simulate_call, vary
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE, CallType, SimulatedSubunit, random_repertoire
from analysis.simulation.scene import simulate_scene

RATE = 32_000


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def level_db(clip, low_hz, high_hz):
    hz, power = signal.periodogram(clip.samples, clip.rate, "hann", nfft=max(len(clip.samples), clip.rate))
    return 10 * np.log10(power[(hz >= low_hz) & (hz <= high_hz)].mean())


def steady_note(hz, **timbre):
    return CallType("note", (), (SimulatedSubunit(0, 1, (hz, hz)),), **timbre)


@pytest.mark.parametrize("call_type", REPERTOIRE, ids=lambda call_type: call_type.name)
def test_harmonics_lie_where_the_true_contour_says(call_type, rng):
    call = simulate_call(call_type, rng, RATE, echo_db=None)
    contrasts_db = [
        level_db(frame := call.clip.between(time_s - 0.006, time_s + 0.006), 2 * hz - 10, 2 * hz + 10)
        - level_db(frame, 2.5 * hz - 10, 2.5 * hz + 10)
        for time_s, hz in call.low.points()[5:-5:10]
        if hz > 400
    ]
    assert np.percentile(contrasts_db, 20) > 20


def test_a_high_voice_is_loudest_on_its_true_contour(rng):
    call = simulate_call(REPERTOIRE[2], rng, RATE)
    time_s, hz = call.high.points()[30]
    bin_hz, power = signal.periodogram(call.clip.between(time_s - 0.01, time_s + 0.01).samples, RATE, "hann")
    assert bin_hz[power.argmax()] == pytest.approx(hz, rel=0.02)


def test_a_missing_fundamental_is_missing(rng):
    clip = simulate_call(steady_note(700, fundamental_db=-np.inf), rng, RATE, variation=0).clip
    assert level_db(clip, 690, 710) < level_db(clip, 1390, 1410) - 50


def test_harmonics_beyond_half_the_rate_do_not_alias(rng):
    clip = simulate_call(steady_note(900), rng, 8000, variation=0).clip
    assert level_db(clip, 3490, 3510) < level_db(clip, 3590, 3610) - 50


def test_gaps_are_silent_and_left_out_of_the_contour(rng):
    call = simulate_call(REPERTOIRE[4], rng, RATE, variation=0, echo_db=None)
    assert not call.clip.between(0.14, 0.25).samples.any()
    assert np.sum(np.diff(call.low.times_s) > 0.1) == 3


def test_echoes_ring_on_after_the_span(rng):
    call = simulate_call(REPERTOIRE[0], rng, RATE, echo_db=-10)
    direct, tail = call.clip.between(*call.span), call.clip.between(call.span[1], call.span[1] + 0.1)
    assert 0.03 < tail.samples.std() / direct.samples.std() < 0.4


def test_utterances_vary_a_little_in_pitch_and_length(rng):
    utterances = [vary(steady_note(1000), rng) for _ in range(100)]
    assert np.std([utterance.low[0].knots_hz[0] for utterance in utterances]) == pytest.approx(37, abs=10)
    assert np.std([utterance.duration_s for utterance in utterances]) == pytest.approx(0.1, abs=0.03)


def test_a_random_repertoire_keeps_each_voice_in_its_range(rng):
    repertoire = random_repertoire(200, rng)
    assert len({call_type.name for call_type in repertoire}) == 200
    assert max(max(subunit.knots_hz) for call_type in repertoire for subunit in call_type.low) < 2400
    highs_hz = [hz for call_type in repertoire for subunit in call_type.high for hz in subunit.knots_hz]
    assert 2000 < min(highs_hz) < max(highs_hz) < 12_000


@pytest.mark.parametrize("snr_db", [-5, 0, 10])
def test_a_mix_has_the_asked_ratio_in_the_band_whatever_the_rates_and_offset(snr_db, rng):
    call = simulate_call(steady_note(800), rng, 44_100, variation=0)
    noise = Clip(simulate_noise(3, rng, RATE).samples + 0.5, RATE)
    added = Clip(mix(call.clip, noise, snr_db, 1.0, call.band).samples - noise.samples, RATE)
    band_pass = signal.butter(8, call.band, "bandpass", fs=RATE, output="sos")
    call_rms, noise_rms = (signal.sosfilt(band_pass, clip.samples)[RATE : 2 * RATE].std() for clip in (added, noise))
    assert not added.between(0, 1).samples.any()
    assert 20 * np.log10(call_rms / noise_rms) == pytest.approx(snr_db, abs=0.7)


def test_noise_has_hum_and_gain_steps_on_request(rng):
    humming = simulate_noise(4, rng, RATE, boat_db=None, hum_db=0)
    assert level_db(humming, 59.5, 60.5) > level_db(humming, 80, 100) + 20
    stepping = simulate_noise(6, rng, RATE, boat_db=None, click_trains_per_minute=0, gain_steps=1)
    assert stepping.between(5.5, 6).samples.std() > 1.5 * stepping.between(0, 0.5).samples.std()


def test_a_scene_holds_every_type_in_true_boxes_that_stand_apart(rng):
    scene = simulate_scene(40, rng, RATE)
    assert scene.clip.duration_s == 40
    assert np.abs(scene.clip.samples).max() < 1
    assert {call.type_name for call in scene.calls} == {call_type.name for call_type in REPERTOIRE}
    assert all(later.start_s - earlier.end_s > 1 for earlier, later in pairwise(scene.calls))
    for call in scene.calls:
        inside, before = (
            scene.clip.between(call.start_s, call.end_s),
            scene.clip.between(call.start_s - 0.5, call.start_s),
        )
        assert level_db(inside, call.low_hz, call.high_hz) > level_db(before, call.low_hz, call.high_hz) + 6


def test_one_seed_gives_one_scene():
    first, again, other = (simulate_scene(6, np.random.default_rng(seed), 8000).clip.samples for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("rate", [2000, 500_000])
@pytest.mark.parametrize("duration_s", [0, 0.005, 3])
def test_any_rate_and_length_gives_a_finite_scene(rate, duration_s, rng):
    samples = simulate_scene(duration_s, rng, rate, pause_s=(0.3, 0.5)).clip.samples
    assert len(samples) == round(duration_s * rate)
    assert np.isfinite(samples).all()
