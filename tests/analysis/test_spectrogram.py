import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from analysis.audio.reading import read_clip
from analysis.spectrogram.drawing import draw
from analysis.spectrogram.images import colour_png, grey_png
from analysis.spectrogram.overview import Geometry, map_tiers
from analysis.spectrogram.survey import survey
from analysis.spectrogram.view import BACKGROUND_LEVEL, DB_PER_LEVEL, View, default_high_hz, default_window_s


class Surveyed:
    def __init__(self, folder, samples, rate, block=100_000):
        self.samples = np.asarray(samples, np.float32).reshape(len(samples), -1)
        self.overview = folder / f"overview-{block}"
        blocks = (self.samples[start : start + block] for start in range(0, len(samples), block))
        self.summary = survey(blocks, rate, self.samples.shape[1], self.overview)
        self.whole = View(0, len(samples) / rate, 0, default_high_hz(rate), 400, 200, default_window_s(rate))
        self.frames_read = 0

    def draw(self, **changes):
        view = replace(self.whole, **changes)

        def read(start, end):
            self.frames_read += end - start
            return self.samples[:, view.channel - 1].take(np.arange(start, end), mode="clip")

        return draw(view, self.summary, read, lambda shape: map_tiers(self.overview, shape, self.summary)).astype(int)


def noise(duration_s, rate):
    return 0.01 * np.random.default_rng(0).standard_normal(round(duration_s * rate), np.float32)


def with_tone(samples, rate, hz, start_s, end_s, amplitude=0.05):
    part = samples[round(start_s * rate) : round(end_s * rate)]
    part += amplitude * np.sin(2 * np.pi * hz * np.arange(len(part)) / rate)
    return samples


def middle(levels):
    """Where a peak lies, in pixels from the picture's edge."""
    weights = (levels - (levels.max() + np.median(levels)) / 2).clip(0)
    return np.average(np.arange(len(levels)) + 0.5, weights=weights)


def above_db(level):
    return (level - BACKGROUND_LEVEL) * DB_PER_LEVEL


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """Forty-five minutes, with a one-second tone as strong as the noise in every minute."""
    samples = noise(2700, 4000)
    for minute in range(45):
        with_tone(samples, 4000, 1000, 60 * minute + 29.3, 60 * minute + 30.3, amplitude=0.014)
    return Surveyed(tmp_path_factory.mktemp("tape"), with_tone(samples, 4000, 500, 2699.85, 2700), 4000)


@pytest.mark.parametrize("rate", [2000, 44100, 192_000, 500_000])
@pytest.mark.parametrize("band", [(0, 1), (0.5, 0.7)], ids=["whole band", "zoomed"])
def test_a_tone_is_drawn_at_its_time_and_frequency(tmp_path, rate, band):
    hz, (low_hz, high_hz) = 0.31 * rate, (share * rate / 2 for share in band)
    recording = Surveyed(tmp_path, with_tone(noise(2, rate), rate, hz, 0.8, 1.3), rate)
    picture = recording.draw(low_hz=low_hz, high_hz=high_hz)
    row = middle(picture[:, 180:240].mean(axis=1))
    assert row == pytest.approx(200 * (high_hz - hz) / (high_hz - low_hz), abs=0.6)
    assert middle(picture[int(row)]) * 2 / 400 == pytest.approx(1.05, abs=0.005)


def test_the_overview_places_ultrasound_rightly(tmp_path):
    recording = Surveyed(tmp_path, with_tone(noise(6, 500_000), 500_000, 150_000, 2, 3), 500_000)
    picture = recording.draw(width=24)
    assert recording.frames_read == 0
    assert middle(picture[:, 9]) == pytest.approx(80, abs=1)
    assert middle(picture[80]) == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("width", [300, 1600])
def test_every_one_second_call_shows_in_the_whole_tape(tape, width):
    row = tape.draw(width=width)[99:101].max(axis=0)
    calls = [int((60 * minute + 29.8) / 2700 * width) for minute in range(45)]
    quiet = np.delete(row, np.add.outer(calls, [-1, 0, 1]))
    assert above_db(min(row[column - 1 : column + 2].max() for column in calls)) > above_db(quiet.max()) + 5


@pytest.mark.parametrize("column_s", [1 / 8192, 1 / 256, 0.0123, 1 / 16, 1 / 8, 0.7, 16])
def test_adjoining_views_join_without_a_seam(tape, column_s):
    def part(first, count):
        return tape.draw(start_s=first * column_s, end_s=(first + count) * column_s, width=count)

    assert np.abs(np.hstack([part(37, 50), part(87, 64)]) - part(37, 114)).max() <= 1


@pytest.mark.parametrize("length_s", [2, 10, 40, 200, 2700])
@pytest.mark.parametrize("height", [20, 400])
def test_the_background_keeps_its_level_at_every_zoom(tape, length_s, height):
    assert abs(above_db(np.median(tape.draw(end_s=length_s, height=height)))) < 1.5


@pytest.mark.parametrize("length_s", [1, 100, 2700])
def test_the_last_fraction_of_a_second_is_drawn_and_nothing_beyond(tape, length_s):
    picture = tape.draw(start_s=2700 - length_s, end_s=2700 + length_s, high_hz=4000)
    assert above_db(picture[174:176, 199].max()) > 12
    assert not picture[:, 200:].any()
    assert not picture[:100].any()


def test_flattening_evens_out_sloping_noise_and_ignores_a_dc_offset(tmp_path):
    rumbling = np.convolve(noise(12, 16000), 0.8 ** np.arange(50), "same") + 0.6
    recording = Surveyed(tmp_path, rumbling, 16000)
    assert np.ptp(np.median(recording.draw(), axis=1)[1:-1]) * DB_PER_LEVEL < 4
    for width in (400, 40):
        rows = np.median(recording.draw(flatten=False, width=width), axis=1)
        assert (rows[-5] - rows[5]) * DB_PER_LEVEL == pytest.approx(19, abs=2.5)


@pytest.mark.parametrize("duration_s", [1, 30])
@pytest.mark.parametrize("hiss", [0, 1], ids=["clean", "noisy"])
def test_flattening_keeps_a_tone_that_lasts_the_whole_recording(tmp_path, duration_s, hiss):
    samples = with_tone(hiss * noise(duration_s, 16000), 16000, 2020, 0, duration_s, amplitude=0.1)
    rows = np.median(Surveyed(tmp_path, samples, 16000).draw(), axis=1)
    assert middle(rows) == pytest.approx(149.5, abs=0.6)
    assert above_db(rows.max()) > 20


def test_flattening_leaves_the_empty_band_of_upsampled_audio_dark(tmp_path):
    spectrum = np.fft.rfft(noise(4, 24000))
    spectrum[len(spectrum) // 3 :] = 0
    picture = Surveyed(tmp_path, np.rint(np.fft.irfft(spectrum) * 32768) / 32768, 24000).draw()
    assert np.median(picture[:120]) == 0
    assert abs(above_db(np.median(picture[140:]))) < 1.5


def test_each_channel_has_its_own_picture_and_level(tmp_path):
    left, right = with_tone(noise(8, 8000), 8000, 1000, 2, 3), 30 * with_tone(noise(8, 8000), 8000, 3000, 2, 3)
    recording = Surveyed(tmp_path, np.column_stack([left, right]), 8000)
    for width in (400, 16):
        pictures = [recording.draw(channel=channel, width=width) for channel in (1, 2)]
        assert [middle(picture.max(axis=1)) for picture in pictures] == pytest.approx([150, 50], abs=1)
        assert np.median(pictures[0]) == pytest.approx(np.median(pictures[1]), abs=1)


def test_the_overview_does_not_depend_on_how_the_audio_arrives(tmp_path):
    one, other = (Surveyed(tmp_path, noise(7.3, 8000), 8000, block).draw(width=20) for block in (577, 10**6))
    assert np.abs(one - other)[:-4].max() <= 2


@pytest.mark.parametrize("rate", [2000, 44100, 48000, 96000, 500_000])
def test_an_hour_of_overview_takes_under_8_mb(rate):
    geometry = Geometry(rate)
    assert sum(geometry.tier_lengths(3600 * rate)) * len(geometry.first_bins) < 7.9e6


@pytest.mark.parametrize("frames", [1, 10, 220, 50_000])
def test_digital_silence_of_any_length_is_black(tmp_path, frames):
    assert not Surveyed(tmp_path, np.zeros(frames), 44100).draw().any()


@given(
    start_s=st.floats(0, 2699.999),
    length_s=st.sampled_from([1e-4, 0.05, 3.3, 77, 40_000]),
    low_hz=st.floats(0, 2500),
    band_hz=st.sampled_from([1, 37, 2000, 700_000]),
    width=st.sampled_from([1, 7, 300]),
    height=st.sampled_from([1, 5, 130]),
    window_s=st.sampled_from([0.0005, 0.01, 0.1, 1]),
)
def test_any_view_is_drawn_at_its_size(tape, start_s, length_s, low_hz, band_hz, width, height, window_s):
    view = View(start_s, start_s + length_s, low_hz, low_hz + band_hz, width, height, window_s)
    assert tape.draw(**vars(view)).shape == (height, width)


def test_raw_images_hold_the_levels_and_coloured_ones_brighten_with_them(tape):
    ramp = np.arange(256, dtype=np.uint8)[None]
    np.testing.assert_array_equal(Image.open(io.BytesIO(grey_png(ramp))).convert("L"), ramp)
    brightness = np.asarray(Image.open(io.BytesIO(colour_png(ramp, tape.summary.backgrounds[0]))).convert("L"), int)[0]
    assert (np.diff(brightness) >= 0).all()
    assert brightness[BACKGROUND_LEVEL] < 40 < 240 < brightness[-1]


def test_faint_real_calls_stand_out_by_default(shared_data, tmp_path):
    clip = read_clip(shared_data / "recordings" / "faint-calls.flac")
    picture = Surveyed(tmp_path, clip.samples, clip.rate).draw(width=1600, height=280)
    call, pause = (picture[100:, int(start_s / clip.duration_s * 1600) :][:, :25] for start_s in (26.4, 23.5))
    assert (above_db(call) > 10).mean() > 5 * (above_db(pause) > 10).mean()
