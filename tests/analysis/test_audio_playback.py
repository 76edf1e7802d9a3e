import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from analysis.audio.playback import Playback
from analysis.clip import Clip


def tones(rate, duration_s, *frequencies):
    times = np.arange(round(duration_s * rate)) / rate
    return sum(0.3 * np.sin(2 * np.pi * hz * times) for hz in frequencies)


def playback(rate, duration_s, *frequencies, **options):
    return replace(Playback.of_clip(Clip(tones(rate, duration_s, *frequencies).astype(np.float32), rate)), **options)


def heard(sound):
    data = sound.bytes_between(0, sound.size)
    assert len(data) == sound.size
    return soundfile.read(io.BytesIO(data))


@pytest.mark.parametrize(
    ("rate", "duration_s", "hz", "speed"),
    [
        (44100, 7, 3000, 1),
        (44100, 7, 3000, 0.5),
        (44100, 1.2, 9000, 1 / 16),
        (22050, 7, 3000, 0.75),
        (48000, 24, 2000, 4),
        (2000, 20, 300, 1),
        (500_000, 3, 9000, 1),
        (500_000, 1, 100_000, 1 / 16),
    ],
)
def test_a_tone_keeps_its_phase_throughout_at_any_rate_and_speed(rate, duration_s, hz, speed):
    samples, played_rate = heard(playback(rate, duration_s, hz, speed=speed))
    assert 8000 <= played_rate <= 96000
    assert len(samples) / played_rate * speed == pytest.approx(duration_s, abs=1e-4)
    expected = 0.3 * np.sin(2 * np.pi * hz * speed * np.arange(len(samples)) / played_rate)
    assert np.abs(samples - expected)[2000:-2000].max() < 2e-3


@pytest.mark.parametrize("speed", [1, 0.125])
def test_a_band_keeps_only_its_own_tones_and_delays_nothing(speed):
    samples, rate = heard(playback(32000, 5, 500, 2000, 3500, band=(1500, 3000), speed=speed))
    assert np.abs(samples - tones(rate, 5 / speed, 2000 * speed))[5000:-5000].max() < 2e-3


def test_too_much_gain_is_limited_without_wrapping_round():
    samples, _ = heard(playback(8000, 1, 100, gain=100.0))
    original = tones(8000, 1, 100)
    assert (samples * original > -1e-6).all()
    assert samples.max() > 0.99


SOUND = playback(2000, 18, 300, 700, band=(200, 500), gain=2.0)
WHOLE = SOUND.bytes_between(0, SOUND.size)


@given(st.integers(0, SOUND.size), st.integers(0, 300_000))
def test_any_range_of_bytes_is_that_part_of_the_whole(start, count):
    assert SOUND.bytes_between(start, start + count) == WHOLE[start : start + count]


def test_an_empty_clip_is_a_valid_wav():
    assert not heard(Playback.of_clip(Clip(np.zeros(0, np.float32), 500_000)))[0].any()


def test_more_than_four_gigabytes_get_a_64_bit_header():
    day = Playback(lambda start, end: np.zeros(end - start, np.float32), 24 * 3600 * 48000, 48000)
    assert day.bytes_between(0, 4) == b"RF64"
    assert int.from_bytes(day.bytes_between(28, 36), "little") == 2 * day.frames
