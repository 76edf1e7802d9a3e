import librosa
import numpy as np
import parselmouth
import pytest

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.pitch.extractors import METHODS, trace_contour
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE

RATE = 44_100


def harmonics(hz, numbers, rate=RATE, duration_s=0.5):
    """A tone of the given harmonics, whose pulse rate moves evenly through `hz`, with silence on each side."""
    length = round(duration_s * rate)
    track = np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(hz)), hz)
    phase = 2 * np.pi * np.cumsum(track) / rate
    tone = sum(np.sin(number * phase) / number**0.5 for number in numbers if number * max(hz) < rate / 2)
    return Clip(np.pad(0.1 * tone, rate // 5).astype(np.float32), rate)


def relative_errors(contour, times_s, hz):
    inside = (contour.times_s > times_s[0] + 0.03) & (contour.times_s < times_s[-1] - 0.03)
    return np.abs(contour.frequencies_hz[inside] / np.interp(contour.times_s[inside], times_s, hz) - 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("hz", [95, 700, 2300])
def test_a_pulse_train_with_no_fundamental_is_traced_at_its_pulse_rate(method, hz):
    contour = trace_contour(harmonics([hz], range(2, 30)), method)
    assert np.median(contour.frequencies_hz) == pytest.approx(hz, rel=0.005)
    assert (contour.times_s[0], contour.times_s[-1]) == pytest.approx((0.2, 0.7), abs=0.04)


@pytest.mark.parametrize("rate", [4000, 16_000, 192_000])
def test_the_trace_does_not_depend_on_the_sample_rate_or_an_offset(rate):
    clip = harmonics([500, 600], range(1, 4), rate)
    errors = relative_errors(trace_contour(Clip(clip.samples + 0.6, rate)), (0.2, 0.7), (500, 600))
    assert len(errors) > 80
    assert errors.max() < 0.01


def test_the_praat_extractor_agrees_with_praat():
    clip = harmonics([600, 1100, 800], range(1, 6))
    pitch = parselmouth.Sound(clip.samples, RATE).to_pitch_ac(time_step=0.005, pitch_floor=80, pitch_ceiling=2400)
    hz = pitch.selected_array["frequency"]
    errors = relative_errors(trace_contour(clip, "praat"), pitch.xs()[hz > 0], hz[hz > 0])
    assert len(errors) > 80
    assert np.percentile(errors, 90) < 0.005


def test_the_yin_extractor_agrees_with_librosa():
    clip = harmonics([600, 900, 800], range(1, 6))
    hz = librosa.yin(clip.samples, fmin=200, fmax=2400, sr=RATE, frame_length=1024, hop_length=220)
    times_s = np.arange(len(hz)) * 220 / RATE
    sounding = (times_s > 0.2) & (times_s < 0.7)
    errors = relative_errors(trace_contour(clip, "yin"), times_s[sounding], hz[sounding])
    assert len(errors) > 80
    assert np.percentile(errors, 90) < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_a_call_is_followed_through_boat_noise_and_clicks(method):
    rng = np.random.default_rng(0)
    call = simulate_call(REPERTOIRE[3], rng)
    clip = mix(call.clip, simulate_noise(2, rng, click_trains_per_minute=60), 5, 0.5, call.band)
    errors = relative_errors(trace_contour(clip, method), call.low.times_s + 0.5, call.low.frequencies_hz)
    assert np.sum(errors < 0.03) * 0.005 > 0.75 * call.span[1]


@pytest.mark.parametrize("method", METHODS)
def test_noise_has_no_contour(method):
    noise = simulate_noise(2, np.random.default_rng(0), boat_db=None, click_trains_per_minute=60)
    assert len(trace_contour(noise, method)) == 0


@pytest.mark.parametrize("samples", [np.zeros(0), np.ones(220), np.zeros(RATE), np.full(RATE, 0.6)])
def test_nothing_and_silence_have_no_contour(samples):
    assert len(trace_contour(Clip(samples.astype(np.float32), RATE))) == 0


def test_an_unknown_extractor_is_refused_by_name():
    with pytest.raises(ValueError, match="crepe"):
        trace_contour(harmonics([700], [1]), "crepe")


def test_a_real_level_call_is_one_level_line(shared_data):
    contour = trace_contour(read_clip(next(iter(sorted((shared_data / "catalog").glob("S16*"))))))
    assert len(contour) > 120
    assert np.mean(np.abs(contour.frequencies_hz / 1120 - 1) < 0.1) > 0.9
