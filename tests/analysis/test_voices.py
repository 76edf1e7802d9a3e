import subprocess
import sys

import numpy as np
import pytest
from scipy import signal

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.measurements import measure_contours, measure_sound
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE, CallType, SimulatedSubunit
from analysis.voices.snapping import snap_to_ridge
from analysis.voices.tracker import trace_voices
from analysis.voices.voices import Voices


def sweep(knots_hz, rate=44100, harmonics=(1,), duration_s=1.0, tilt=0):
    hz = np.interp(np.linspace(0, 1, round(duration_s * rate)), np.linspace(0, 1, len(knots_hz)), knots_hz)
    phase = 2 * np.pi * np.cumsum(hz) / rate
    sound = sum(np.cos(k * phase) * (k * hz < 0.48 * rate) / k**tilt for k in harmonics)
    return 0.1 * sound / sound.std()


def recorded(sound, rate=44100, pad_s=0.0, snr_db=60):
    sound = np.pad(sound, round(pad_s * rate))
    noise = np.random.default_rng(0).normal(0, 0.1 * 10 ** (-snr_db / 20), len(sound))
    return Clip((sound + noise).astype(np.float32), rate)


def share_right(contour, knots_hz, start_s=0.0, duration_s=1.0, within=0.03):
    true_hz = np.interp(contour.times_s, start_s + np.linspace(0, duration_s, len(knots_hz)), knots_hz)
    inside = (contour.times_s >= start_s) & (contour.times_s <= start_s + duration_s)
    return np.sum(inside & (np.abs(contour.frequencies_hz / true_hz - 1) < within)) * 0.005 / duration_s


@pytest.mark.parametrize(("rate", "pad_s", "snr_db"), [(16000, 0, 200), (44100, 0.4, 5), (96000, 0, 10)])
@pytest.mark.parametrize("knots_hz", [(85, 85), (120, 200), (250, 250), (700, 700), (400, 1600), (2300, 1500)])
@pytest.mark.parametrize("first", [1, 2])
def test_a_pulse_train_is_traced_at_its_rate_even_with_no_fundamental(rate, pad_s, snr_db, knots_hz, first):
    voices = trace_voices(recorded(sweep(knots_hz, rate, range(first, 13), tilt=0.5), rate, pad_s, snr_db))
    assert share_right(voices.low, knots_hz, pad_s) > 0.9
    assert len(voices.high) == 0


@pytest.mark.parametrize("hz", [80, 100, 150])
def test_a_dense_comb_over_a_rumble_is_not_traced_at_every_third_harmonic(hz):
    buzz = Clip(sweep((hz, hz), harmonics=range(1, 100)).astype(np.float32), 44100)
    voices = trace_voices(mix(buzz, simulate_noise(2, np.random.default_rng(1), hum_db=None), 5, 0.5), (0.4, 1.6))
    assert share_right(voices.low, (hz, hz), 0.5) > 0.9
    assert len(voices.high) == 0


def test_a_warble_that_fills_the_clip_is_not_taken_for_noise():
    knots_hz = 900 + 150 * np.sin(np.linspace(0, 10 * np.pi, 200))
    assert share_right(trace_voices(recorded(sweep(knots_hz, harmonics=range(3, 7)))).low, knots_hz) > 0.9


@pytest.mark.parametrize("knots_hz", [(250, 250), (1000, 1000), (500, 1800)])
def test_a_pure_low_tone_is_the_low_voice(knots_hz):
    voices = trace_voices(recorded(sweep(knots_hz), snr_db=10))
    assert share_right(voices.low, knots_hz) > 0.95
    assert len(voices.high) == 0


@pytest.mark.parametrize("harmonics", [(1,), (1, 2, 3)])
@pytest.mark.parametrize("snr_db", [0, 200])
@pytest.mark.parametrize("knots_hz", [(3000, 3000), (6000, 6000), (2100, 9000), (5000, 11500, 6000, 9000)])
def test_a_whistle_is_the_high_voice_alone(knots_hz, snr_db, harmonics):
    voices = trace_voices(recorded(sweep(knots_hz, harmonics=harmonics, tilt=1), snr_db=snr_db))
    assert share_right(voices.high, knots_hz) > 0.9
    assert len(voices.low) == 0


@pytest.mark.parametrize(("low_hz", "high_hz"), [((800, 1200), (5000, 7000)), ((600, 600), (6900, 6900))])
@pytest.mark.parametrize("harmonics", [range(1, 7), range(2, 20)])
def test_two_voices_are_traced_at_once(low_hz, high_hz, harmonics):
    sound = sweep(low_hz, harmonics=harmonics, tilt=0.7) + 0.4 * sweep(high_hz)
    voices = trace_voices(recorded(sound, pad_s=0.3, snr_db=5))
    assert share_right(voices.low, low_hz, 0.3) > 0.95
    assert share_right(voices.high, high_hz, 0.3) > 0.95


def test_a_silence_leaves_a_gap_and_an_octave_step_is_kept():
    notes = [sweep((hz, hz), harmonics=range(1, 8), duration_s=0.4) for hz in (500, 1000, 700)]
    low = trace_voices(recorded(np.concatenate([*notes[:2], np.zeros(6615), notes[2]]), snr_db=15)).low
    for start_s, hz in ((0, 500), (0.4, 1000), (0.95, 700)):
        assert share_right(low, (hz, hz), start_s, 0.4) > 0.93
    assert np.diff(low.times_s).max() == pytest.approx(0.15, abs=0.03)


def test_a_boat_heard_round_the_box_is_not_traced():
    rng = np.random.default_rng(3)
    call = simulate_call(REPERTOIRE[3], rng)
    clip = mix(call.clip, simulate_noise(6, rng, boat_db=6), 5, 2.5, call.band)
    voices = trace_voices(clip, (2, 4.2))
    assert voices.low.times_s[[0, -1]] == pytest.approx((2.5, 2.5 + call.span[1]), abs=0.06)
    assert not voices.high
    assert not trace_voices(clip, (0.6, 1.8)).sounding()


def test_the_band_leaves_out_a_voice_above_it():
    clip = recorded(sweep((700, 900), harmonics=range(1, 5)) + sweep((6000, 7000)), snr_db=20)
    voices = trace_voices(clip, band=(1200, 4000))
    assert share_right(voices.low, (700, 900)) > 0.95
    assert len(voices.high) == 0


def test_a_long_box_is_traced_without_a_seam():
    knots_hz = (500, 800) * 10
    low = trace_voices(recorded(sweep(knots_hz, 8000, (1, 2, 3), 21), 8000, snr_db=15)).low
    assert np.diff(low.times_s) == pytest.approx(0.005)
    assert share_right(low, knots_hz, 0, 21) > 0.99


@pytest.mark.parametrize("rate", [2000, 44100, 500_000])
@pytest.mark.parametrize("duration_s", [0, 0.005, 0.045, 0.5])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_silence_noise_and_scraps_have_no_voice(rate, duration_s, noise):
    samples = 0.25 + np.random.default_rng(0).normal(0, noise, round(duration_s * rate))
    clip = Clip(samples.astype(np.float32), rate)
    assert not trace_voices(clip).sounding()
    assert not trace_voices(clip, (5, 6), (300_000, 400_000)).sounding()
    assert not trace_voices(clip, None, (300_000, 400_000)).sounding()
    assert np.isfinite(snap_to_ridge(clip, [[0, 500], [0.3, 600]], "low").frequencies_hz).all()
    assert noise or measure_sound(clip) is None


@pytest.mark.parametrize(("name", "high_hz"), [("S19-L-7", 5300), ("S36-K,L-2", 6200), ("S16-K,L-3", 0)])
def test_real_calls_have_their_voices(shared_data, name, high_hz):
    voices = trace_voices(read_clip(shared_data / "catalog" / f"{name}.wav"))
    assert len(voices.low) > 80
    assert (np.median(voices.high.frequencies_hz) if voices.high else 0) == pytest.approx(high_hz, rel=0.1)


@pytest.mark.parametrize(("voice", "knots_hz", "off"), [("low", (700, 1100, 800), 1.1), ("high", (6000, 8000), 0.96)])
def test_a_rough_line_snaps_to_the_ridge(voice, knots_hz, off):
    clip = recorded(sweep(knots_hz, harmonics=range(2, 9) if voice == "low" else (1,)), pad_s=0.5, snr_db=5)
    drawn = np.column_stack([np.linspace(0.5, 1.5, len(knots_hz)), np.multiply(knots_hz, off)])[::-1]
    assert share_right(snap_to_ridge(clip, drawn.tolist(), voice), knots_hz, 0.5, within=0.012) > 0.95


def test_a_line_over_nothing_stays_as_drawn():
    snapped = snap_to_ridge(recorded(np.zeros(44100), snr_db=10), [[0, 4000], [1, 5000]], "high")
    assert share_right(snapped, (4000, 5000), within=0.02) > 0.9


@pytest.mark.parametrize("rate", [16000, 192_000])
def test_energy_bounds_and_the_ratio_are_the_calls_however_loose_the_box(rate):
    clip = recorded(sweep((2000, 4000), rate), rate, pad_s=1.5, snr_db=0)
    for box in ((1.5, 2.5), (0.8, 3.3)):
        measured = measure_sound(clip, box, (1000, 5000))
        assert (measured.time_5_s, measured.time_95_s) == pytest.approx((1.55, 2.45), abs=0.02)
        assert (measured.frequency_5_hz, measured.frequency_95_hz) == pytest.approx((2100, 3900), abs=40)
        assert measured.snr_db == pytest.approx(10 * np.log10(rate / 2 / 4000), abs=0.7)


def test_the_peak_is_the_calls_and_not_the_engines():
    call = np.pad(sweep((1234, 1234), harmonics=(1, 2, 3), tilt=1), 44100)
    engine = 3 * signal.sawtooth(2 * np.pi * 100 * np.arange(len(call)) / 44100, 0.5)
    assert measure_sound(recorded(call + engine, snr_db=20), (1, 2)).peak_hz == pytest.approx(1234, abs=8)
    assert measure_sound(recorded(call[44100:88200], snr_db=20)).peak_hz == pytest.approx(1234, abs=8)


def test_a_calls_duration_spans_both_voices():
    measured = measure_contours(Voices.from_points([[1, 500], [2, 600]], [[0.5, 5000], [1.5, 4000]]))
    assert (measured.duration_s, measured.high.start_hz, measured.high.lowest_hz) == (1.5, 5000, 4000)
    assert measure_contours(Voices.from_points()).duration_s is None


def test_the_web_process_can_trace_and_measure_without_numba():
    modules = "analysis.voices.tracker, analysis.voices.snapping, analysis.measurements"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'numba' not in sys.modules"], check=True)


def test_chirps_that_cross_an_octave_in_sixty_milliseconds_are_followed():
    starts_s = (0.1, 0.3, 0.5, 0.7)
    chirps = tuple(SimulatedSubunit(at_s, at_s + 0.06, (1500, 2100, 3000)) for at_s in starts_s)
    call_type = CallType("", (), (*chirps, SimulatedSubunit(0.9, 1.3, (500, 700, 720))))
    rng = np.random.default_rng(0)
    call = simulate_call(call_type, rng, variation=0)
    low = trace_voices(mix(call.clip, simulate_noise(2.2, rng), 15, 0.2, call.band)).low
    for at_s in starts_s:
        traced_hz = low.frequencies_hz[(low.times_s >= at_s + 0.2) & (low.times_s <= at_s + 0.26)]
        assert len(traced_hz) >= 7
        assert traced_hz[-1] > 1.3 * traced_hz[0]
