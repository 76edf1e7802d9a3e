import subprocess
import sys

import numpy as np
import pytest

from analysis.clip import Clip
from analysis.encoder import network
from analysis.encoder.boxes import encode_box
from analysis.encoder.levels import RATE
from analysis.encoder.network import FRAME_S, HIGH_VOICE_HZ, LOW_VOICE_HZ
from analysis.matching.features import describe
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE

AT_S = 2.0
CALL = simulate_call(REPERTOIRE[2], np.random.default_rng(0), RATE)
CLIP = mix(CALL.clip, simulate_noise(6, np.random.default_rng(1), RATE, click_trains_per_minute=30), 8, AT_S, CALL.band)


def test_the_frames_say_when_a_call_sounds_and_the_pitch_of_both_voices():
    encoding = encode_box(CLIP, (1.1, 4.1))
    times_s = 1.1 - AT_S + FRAME_S * np.arange(len(encoding.frames))
    assert encoding.sounding[(times_s > 0.05) & (times_s < CALL.span[1] - 0.05)].min() > 0.6
    assert encoding.sounding[(times_s < -0.1) | (times_s > CALL.span[1] + 0.2)].max() < 0.3
    assert np.linalg.norm(encoding.frames, axis=1) == pytest.approx(1, abs=1e-4)
    for voice, grid_hz, truth in (
        (encoding.low_voice, LOW_VOICE_HZ, CALL.low),
        (encoding.high_voice, HIGH_VOICE_HZ, CALL.high),
    ):
        inside = (times_s > truth.times_s[0]) & (times_s < truth.times_s[-1])
        ratios = grid_hz[voice[inside, 1:].argmax(axis=1)] / np.interp(
            times_s[inside], truth.times_s, truth.frequencies_hz
        )
        assert np.mean(np.abs(ratios - 1) < 0.04) > 0.85


def test_a_long_box_has_no_seam_between_its_pieces(monkeypatch):
    whole = encode_box(CLIP, (1, 4))
    monkeypatch.setattr(network, "PIECE_FRAMES", 25)
    assert encode_box(CLIP, (1, 4)).frames == pytest.approx(whole.frames, abs=1e-4)


@pytest.mark.parametrize("hum_hz", [120, 430, 1010])
def test_a_comb_of_hum_as_loud_as_the_call_is_not_taken_for_part_of_it(hum_hz):
    times_s = np.arange(len(CLIP.samples)) / RATE
    hum = sum(np.sin(2 * np.pi * hum_hz * k * times_s + k * k) / k**0.5 for k in range(1, 6000 // hum_hz))
    loudness = CLIP.between(AT_S, AT_S + 1).samples.std()
    humming = Clip((CLIP.samples + 0.5 * loudness * hum / hum.std()).astype(np.float32), RATE)
    assert describe(humming, (1.5, 4)).vector @ describe(CLIP, (1.5, 4)).vector > 0.85
    assert describe(humming, (0.2, 1.8)).sounding < 0.5


def test_users_get_small_weights_and_need_no_pytorch():
    assert network.WEIGHTS_FILE.stat().st_size < 5e6
    run = "from analysis.matching.matcher import MATCHER; MATCHER.warm_up()"
    subprocess.run([sys.executable, "-c", f"import sys; {run}; assert 'torch' not in sys.modules"], check=True)
