import numpy as np
import pytest

from analysis.clip import Clip
from analysis.detection.detector import DETECTOR
from analysis.simulation.cassette import Take, simulate_cassette, simulate_voice
from analysis.simulation.noise import SEA_RMS, simulate_noise
from analysis.simulation.scene import simulate_scene
from analysis.spectrogram.overview import Geometry, map_tiers
from analysis.spectrogram.survey import survey
from analysis.tapes.breaks import band_levels, find_breaks
from analysis.tapes.hum import find_hum, windows_to_hear

RATE = 8000


def take(seed, duration_s=40, **noise):
    rng = np.random.default_rng(seed)
    return Take(
        simulate_scene(duration_s, rng, RATE, noise=simulate_noise(duration_s, rng, RATE, hum_db=None, **noise))
    )


def hum_of(clip):
    return find_hum([clip.between(*window) for window in windows_to_hear((0, clip.duration_s))])


def breaks_of(samples, folder):
    geometry, summary = Geometry(RATE), survey([samples[:, None]], RATE, 1, folder / "overview")
    steps = map_tiers(folder / "overview", geometry, summary)[0][:, 0]
    return find_breaks(band_levels(steps, geometry), geometry.column_s)


def with_lines(hz, multiples, *, wander=0.0, swell_db=0.0):
    """A minute of sea with lines at multiples of a pitch, which may wander and swell."""
    sea = simulate_noise(60, np.random.default_rng(0), RATE, boat_db=None, hum_db=None).samples
    slow = np.sin(np.arange(len(sea)) / RATE / 6)
    phase = 2 * np.pi * np.cumsum(hz * (1 + wander * slow)) / RATE
    lines = SEA_RMS * 10 ** (swell_db * slow / 20) * np.sum([np.sin(k * phase) for k in multiples], axis=0)
    return Clip((sea + lines / 2).astype(np.float32), RATE)


@pytest.mark.parametrize(("mains_hz", "ratio"), [(50, 0.94), (50, 1.06), (60, 0.94), (60, 1.013), (60, 1.06)])
def test_hum_gives_a_tapes_speed_through_calls_hiss_wow_and_a_boat(mains_hz, ratio):
    rng = np.random.default_rng(1)
    side = simulate_cassette([take(mains_hz, boat_db=0)], rng, speed=ratio, mains_hz=mains_hz, wow=0.002)
    hum = hum_of(side.clip)
    assert (hum.mains_hz, hum.speed) == (mains_hz, pytest.approx(ratio, rel=0.002))


def test_steady_harmonics_of_61_hz_are_hum():
    assert hum_of(with_lines(61, [1, 2, 3])).heard_hz == pytest.approx(61, abs=0.02)


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param({"hz": 61, "multiples": []}, id="only the sea"),
        pytest.param({"hz": 61, "multiples": [1]}, id="one line"),
        pytest.param({"hz": 122, "multiples": range(1, 6)}, id="an engine at twice the pitch"),
        pytest.param({"hz": 30.5, "multiples": range(1, 12)}, id="an engine at half the pitch"),
        pytest.param({"hz": 12.2, "multiples": range(3, 30)}, id="a propeller"),
        pytest.param({"hz": 61, "multiples": [1, 2, 3], "wander": 0.006}, id="an engine that wanders"),
        pytest.param({"hz": 61, "multiples": [1, 2, 3], "swell_db": 3}, id="an engine that comes and goes"),
        pytest.param({"hz": 1, "multiples": [62, 124, 186, 60, 120, 180]}, id="the tape's hum and the player's"),
    ],
)
def test_lines_that_may_not_be_the_mains_give_no_speed(lines):
    assert hum_of(with_lines(**lines)) is None


def test_a_break_is_found_where_one_take_follows_another(tmp_path):
    side = simulate_cassette([take(1, boat_db=None), take(2, boat_db=6)], np.random.default_rng(0))
    assert breaks_of(side.clip.samples, tmp_path) == [pytest.approx(40, abs=0.6)]


def test_a_boat_that_comes_gradually_and_a_bout_of_calls_are_no_breaks(tmp_path):
    rng = np.random.default_rng(0)
    sea, boat = (simulate_noise(100, rng, RATE, boat_db=db).samples for db in (None, 10))
    assert breaks_of(sea + boat * np.geomspace(0.1, 3, len(boat), dtype=np.float32), tmp_path) == []
    bout = simulate_scene(50, rng, RATE, noise=Clip(sea, RATE), snr_db=(20, 30), pause_s=(0.2, 0.8)).clip.samples
    assert breaks_of(np.concatenate([sea[-50 * RATE :], bout]), tmp_path) == []


def test_the_detector_hears_the_simulated_announcement_as_a_voice():
    rng = np.random.default_rng(0)
    spoken = Take(simulate_scene(8, rng, 22_050, repertoire=[]), simulate_voice(3, rng))
    side, scanner = simulate_cassette([spoken], rng), DETECTOR.scanner(22_050, 0)
    assert {found.other_sound for found in scanner.feed(side.clip.samples) + scanner.finish()} == {"voice-over"}
