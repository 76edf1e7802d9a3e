import numpy as np
import pytest

from analysis.noise.bands import CENTRES_HZ, EDGES_HZ, NAMES_HZ, band_count, slice_count, unpack
from analysis.spectrogram.survey import survey


@pytest.fixture
def measure(tmp_path):
    def levels(samples, rate, blocks=3):
        samples = samples.astype(np.float32).reshape(len(samples), -1)
        summary = survey(np.array_split(samples, blocks), rate, samples.shape[1], tmp_path / "overview")
        return unpack(summary.noise, samples.shape[1], slice_count(len(samples) / rate), band_count(rate))

    return levels


def tone(hz, level_db, rate, seconds=10):
    return 2**0.5 * 10 ** (level_db / 20) * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def hiss(level_db, rate, seconds=10):
    return np.random.default_rng(1).normal(0, 10 ** (level_db / 20), round(seconds * rate))


@pytest.mark.parametrize("rate", [500, 2000, 8000, 44_100, 192_000])
def test_a_tone_has_its_level_in_its_own_band_and_is_far_down_in_the_others(measure, rate):
    for band in range(0, band_count(rate), 1 if rate == 44_100 else 5):
        levels = measure(tone(CENTRES_HZ[band], -30, rate, 3) + hiss(-90, rate, 3) + 0.1, rate)[0, 0]
        assert levels[band] == pytest.approx(-30, abs=0.1), NAMES_HZ[band]
        assert np.delete(levels, band).max() < -50, NAMES_HZ[band]


def test_white_noise_has_the_level_of_each_bands_width(measure):
    levels = measure(hiss(-30, 48_000, 60), 48_000, blocks=50)[0]
    expected = -30 + 10 * np.log10(np.diff(EDGES_HZ)[:31] / 24_000)
    errors = 10 * np.log10(np.mean(10 ** (levels / 10), axis=0)) - expected
    assert levels.shape == (6, 31)
    assert np.abs(errors[:10]).max() < 0.7
    assert np.abs(errors[10:]).max() < 0.3


def test_a_loud_high_tone_does_not_fold_into_the_low_bands(measure):
    for hz in (2900, 3630, 3755, 7450):
        assert measure(tone(hz, -20, 48_000, 3) + hiss(-100, 48_000, 3), 48_000)[0, 0, :16].max() < -78


def test_channels_and_slices_keep_their_own_levels(measure):
    rising = np.concatenate([tone(63, level, 8000) for level in (-50, -40, -30)])
    levels = measure(np.stack([rising, rising / 10], axis=1) + hiss(-70, 8000, 30)[:, None], 8000)
    assert levels[:, :, NAMES_HZ.index(63)] == pytest.approx(np.array([[-50, -40, -30], [-70, -60, -50]]), abs=1.6)
    assert levels[0, 2, NAMES_HZ.index(63)] == pytest.approx(-30, abs=0.2)


def test_a_dropout_and_clipping_do_not_move_the_level(measure):
    clean = hiss(-40, 16_000) + tone(1000, -30, 16_000)
    spoilt = clean.copy()
    spoilt[16_000:48_000], spoilt[96_000:112_000] = 0, np.sign(clean[96_000:112_000])
    assert measure(spoilt, 16_000)[0, 0, 14:] == pytest.approx(measure(clean, 16_000)[0, 0, 14:], abs=0.7)


def test_a_clip_too_short_to_resolve_the_low_bands_has_none(measure):
    levels = measure(hiss(-30, 48_000, 0.5), 48_000)[0, 0]
    assert np.isnan(levels[:16]).all()
    assert np.isfinite(levels[16:]).all()
