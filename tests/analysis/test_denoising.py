import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from analysis.denoising.frames import Framing
from analysis.denoising.masking import masking_threshold
from analysis.denoising.separation import BLOCK_S
from analysis.denoising.tonal import tonal_probability
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, place, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE, CallType, SimulatedSubunit

RATE = 24_000
NOTE = (SimulatedSubunit(0, 0.8, (900, 1100, 1000)),)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def sea(duration_s, rng, rate=RATE):
    return simulate_noise(duration_s, rng, rate, click_trains_per_minute=0)


def with_call(noise, rng, subunits=NOTE, at_s=1.0, snr_db=8, echo_db=None):
    call = simulate_call(CallType("test", (), subunits), rng, noise.rate, variation=0, echo_db=echo_db)
    return mix(call.clip, noise, snr_db, at_s, call.band)


def snr_of(estimate, truth):
    return 10 * np.log10(np.sum(truth.samples**2) / np.sum((estimate.samples - truth.samples) ** 2))


def kept_share(result, noisy, noise, start_s, end_s):
    """How much of what was added to the noise between two times is in the cleaned sound, by amplitude."""
    added = Clip(noisy.samples - noise.samples, noise.rate).between(start_s, end_s).samples
    return result.cleaned.between(start_s, end_s).samples @ added / (added @ added)


@pytest.mark.parametrize("rate", [2000, 22_050, 48_000])
def test_untouched_frames_resynthesise_to_the_input(rate, rng):
    samples, framing = rng.normal(size=1234).astype(np.float32), Framing(rate)
    assert framing.resynthesise(framing.analyse(samples), 1234) == pytest.approx(samples, abs=1e-5)


def test_a_tone_masks_further_upwards_than_downwards_and_further_when_loud():
    bin_hz = Framing(RATE).bin_hz
    power = np.zeros((2, len(bin_hz)), np.float32)
    below, tone, above = np.searchsorted(bin_hz, (1500, 2000, 2700))
    power[:, tone] = (1e6, 1e9)
    quiet_db, loud_db = 10 * np.log10(masking_threshold(power, bin_hz))
    assert 40 < quiet_db[tone] < 57
    assert quiet_db[above] > quiet_db[below] + 10
    assert loud_db[above] - loud_db[tone] > quiet_db[above] - quiet_db[tone] + 8


def test_a_sweep_is_probably_tonal_and_noise_is_not(rng):
    framing = Framing(RATE)
    times_s = np.arange(RATE) / RATE
    samples = 0.5 * signal.chirp(times_s, 1000, 1, 4000) + rng.normal(size=RATE)
    whitened = framing.analyse(samples.astype(np.float32)) / np.linalg.norm(framing.window)
    probability = tonal_probability(whitened, np.abs(whitened) ** 2, framing.bin_hz, framing.bin_hz > 0)
    assert np.median(probability[:, framing.bin_hz < 4100].max(axis=1)) > 0.9
    assert np.percentile(probability[:, framing.bin_hz > 4500].max(axis=1), 90) < 0.8


@pytest.mark.parametrize("call_type", REPERTOIRE, ids=lambda call_type: call_type.name)
def test_a_call_at_0_db_is_cleaned_and_bounded(call_type, rng):
    call, noise = simulate_call(call_type, rng, RATE), sea(3.5, rng)
    truth = place(call.clip, noise, 0, 1.0, call.band)
    noisy = Clip(noise.samples + truth.samples, RATE)
    result = denoise(noisy)
    assert snr_of(result.cleaned, truth) > max(snr_of(noisy, truth), 0) + 6
    assert result.span == pytest.approx((1.0, 1.0 + call.span[1]), abs=0.08)
    assert result.cleaned.samples + result.residual.samples == pytest.approx(noisy.samples, abs=1e-6)


@pytest.mark.parametrize("pulse_rates_hz", [(10, 16), (25, 60), (90, 130)])
def test_an_opening_click_train_or_buzz_is_kept(pulse_rates_hz, rng):
    noise = sea(3.5, rng)
    noisy = with_call(
        noise, rng, (SimulatedSubunit(0, 0.5, pulse_rates_hz, -5), SimulatedSubunit(0.5, 1.2, (900, 1100)))
    )
    result = denoise(noisy)
    assert result.span == pytest.approx((1.0, 2.2), abs=0.11)
    assert kept_share(result, noisy, noise, 1.0, 1.5) > 0.75


def test_a_buzz_alone_is_a_call(rng):
    assert denoise(with_call(sea(3, rng), rng, (SimulatedSubunit(0, 0.4, (60, 70)),))).span == pytest.approx(
        (1, 1.4), abs=0.05
    )


def test_a_note_held_for_most_of_a_clip_is_not_taken_for_a_boat(rng):
    noise = sea(1.7, rng)
    noisy = with_call(noise, rng, (SimulatedSubunit(0, 1.5, (1000, 1000)),), at_s=0.1)
    assert kept_share(denoise(noisy), noisy, noise, 0, 1.7) > 0.9


@pytest.mark.parametrize("padding_s", [0, 1])
@pytest.mark.parametrize("call_type", REPERTOIRE, ids=lambda call_type: call_type.name)
def test_a_clean_call_comes_through_even_when_cut_tight(call_type, padding_s, rng):
    clip = Clip(np.pad(simulate_call(call_type, rng, RATE, echo_db=None).clip.samples, padding_s * RATE), RATE)
    result = denoise(clip)
    assert snr_of(result.cleaned, clip) > (20 if padding_s else 10)
    assert result.span == pytest.approx((padding_s, clip.duration_s - padding_s), abs=0.05)


def test_echoes_do_not_lengthen_the_span(rng):
    assert denoise(with_call(sea(3, rng), rng, snr_db=25, echo_db=-12)).span == pytest.approx((1, 1.8), abs=0.06)


def test_a_loose_box_snaps_past_the_end_of_a_neighbour(rng):
    noisy = with_call(with_call(sea(4.5, rng), rng, at_s=0.5), rng, at_s=2.0)
    assert denoise(noisy, box=(1.0, 3.5)).span == pytest.approx((2.0, 2.8), abs=0.05)
    assert denoise(noisy, box=(2.2, 2.6)).span == pytest.approx((2.2, 2.6), abs=0.01)
    assert denoise(noisy, box=(3.2, 4.2)).span is None


def test_the_band_holds_the_harmonics_and_stays_in_the_box(rng):
    noisy = with_call(sea(3, rng), rng, (SimulatedSubunit(0, 0.8, (1500, 1600)),), snr_db=5)
    low_hz, high_hz = denoise(noisy).band
    assert 1200 < low_hz < 1500
    assert high_hz > 6400
    assert denoise(noisy, band=(2500, 5500)).band == pytest.approx((3000, 4800), abs=250)


def test_calls_far_apart_and_across_blocks_are_all_kept(rng):
    noise = sea(1.5 * BLOCK_S, rng, 16_000)
    starts_s = (1.0, 0.75 * BLOCK_S - 0.4, 1.5 * BLOCK_S - 2)
    noisy = noise
    for at_s, snr_db in zip(starts_s, (3, 25, 8), strict=True):
        noisy = with_call(noisy, rng, at_s=at_s, snr_db=snr_db)
    result = denoise(noisy)
    assert result.span == pytest.approx((starts_s[0], starts_s[-1] + 0.8), abs=0.05)
    assert all(kept_share(result, noisy, noise, at_s, at_s + 0.8) > 0.9 for at_s in starts_s)
    assert not result.cleaned.between(3, 10).samples.any()


@pytest.mark.parametrize("seed", range(6))
def test_boats_hum_echolocation_and_gain_steps_are_no_call(seed):
    noise = simulate_noise(5, np.random.default_rng(seed), RATE, boat_db=6, click_trains_per_minute=30, gain_steps=1)
    result = denoise(noise)
    assert (result.span, result.band) == (None, None)
    assert not result.cleaned.samples.any()


def test_noise_round_a_dropout_is_no_call(rng):
    noise = sea(6, rng)
    noise.between(2, 4).samples[:] = 0
    assert denoise(noise).span is None


@pytest.mark.parametrize("rate", [2000, 8000, 44_100, 500_000])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0.66), (1e-3, 0), (3e4, 0)])
def test_rate_gain_and_offset_do_not_move_the_span(rate, gain, offset, rng):
    noisy = with_call(sea(3, rng, 44_100), rng, (SimulatedSubunit(0, 0.8, (600, 800)),), snr_db=25).resampled(rate)
    result = denoise(Clip(noisy.samples * gain + offset, rate))
    assert result.span == pytest.approx((1.0, 1.8), abs=0.06)
    assert (result.cleaned.rate, len(result.cleaned.samples)) == (rate, len(noisy.samples))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    rate=st.sampled_from([2000, 11_025, 96_000]),
    duration_s=st.sampled_from([0, 0.005, 0.05, 0.07, 0.2, 1]),
    level=st.sampled_from([0, 0.1]),
    offset=st.sampled_from([0, 0.66]),
    box=st.none() | st.tuples(st.floats(-1, 2), st.floats(-1, 3600)),
    band=st.none() | st.tuples(st.floats(0, 30_000), st.floats(0, 250_000)),
)
def test_silence_and_hiss_of_any_length_in_any_box_are_no_call(rate, duration_s, level, offset, box, band):
    samples = np.random.default_rng(0).normal(offset, level, round(duration_s * rate)).astype(np.float32)
    result = denoise(Clip(samples, rate), box, band)
    assert result.span is None
    assert np.array_equal(result.residual.samples, samples)


@pytest.mark.parametrize(
    "name", ["gain-step-and-knocks.flac", "orcasound-lab-clicks.flac", "orcasoundlab_1594154118.mp3"]
)
def test_real_knocks_clicks_and_codec_edges_are_no_call(name, shared_data):
    assert denoise(read_clip(shared_data / "background" / name)).span is None


@pytest.mark.parametrize(
    ("name", "box", "span"),
    [
        ("recordings/two-voice-calls.flac", (0, 2.4), (0.2, 1.6)),
        ("catalog/S05-J-2.wav", None, (0.35, 0.47)),
        ("catalog/S22-L-2.wav", None, (0.1, 1.1)),
        ("tape-queries/FO-S46-b.flac", None, (0.13, 0.58)),
    ],
    ids=["two voices", "a short buzz", "an opening click train", "little but clicks"],
)
def test_real_calls_are_bounded_where_their_spectrograms_show_them(name, box, span, shared_data):
    assert denoise(read_clip(shared_data / name), box).span == pytest.approx(span, abs=0.1)
