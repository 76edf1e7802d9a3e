"""Telling orcas from other whales, by the encoder's frames and by the bout."""

import numpy as np
import pytest
from scipy import special

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection import bouts, encoded, scanner
from analysis.detection.evidence import evidence_of
from analysis.detection.network import KINDS, MOST_OVER_SALIENCE, Network
from analysis.detection.scanner import LIKELY, Scanner, detect
from analysis.detection.traits import LEAST_ENCODED
from analysis.detection.whitening import RATE, frames
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import simulate_scene
from tests.scoring.detection import calls_in, clips_in, share_found_in_noise, watkins_clips


def calls_at(starts_s, duration_s):
    rng = np.random.default_rng(0)
    call, clip = simulate_call(REPERTOIRE[0], rng, RATE).clip, simulate_noise(duration_s, rng, RATE)
    for start_s in starts_s:
        clip = mix(call, clip, 10, start_s)
    return clip


def test_a_bout_is_heard_far_beyond_a_boxs_neighbours():
    def bout_of(starts_s):
        heard = bouts.traits(evidence_of(calls_at(starts_s, 22).samples, RATE), slice(frames(1), frames(2)))
        return {"duty": heard[0], "pace": heard[3], "repeat": heard[4], "evenness": heard[8]}

    alone, steady, uneven = bout_of([1]), bout_of([1, 7.5, 14, 20.5]), bout_of([1, 8, 10.2, 20.5])
    assert all(alone[trait] < 0.2 < 0.3 < steady[trait] for trait in alone)
    assert uneven["repeat"] > 0.5
    assert uneven["pace"] < 0.7 * steady["pace"]
    assert uneven["evenness"] < 0.5 * steady["evenness"]


def test_a_doubtful_box_follows_its_repeats_within_a_minute_and_no_other_far_sound():
    size = 1 + encoded.COUNT
    reads_first_trait = np.zeros((size, 2))
    reads_first_trait[0] = (1, -1)
    output, others = np.zeros((2, len(KINDS))), np.array([0, 0] + [-30] * (len(KINDS) - 2))
    output[0, 0] = output[1, 1] = 1
    network = Network(np.zeros(size), np.ones(size), reads_first_trait, np.zeros(2), output, others)

    def score_beside_song(unit, from_s):
        traits = np.zeros((4, size))
        traits[:, 0], traits[0, -1], traits[1:, unit] = (0.8, -3, -3, -3), 1, 1
        return network.judge(traits, [(0, 1)] + [(from_s + n, from_s + n + 1) for n in (0, 3, 6)], [0.9] * 4)[0][0]

    assert score_beside_song(unit=-1, from_s=40) < 0.3
    assert score_beside_song(unit=-2, from_s=40) == score_beside_song(unit=-1, from_s=70) == 0.69


def test_only_a_box_that_could_be_likely_is_encoded(monkeypatch):
    assert special.expit(special.logit(LEAST_ENCODED) + MOST_OVER_SALIENCE) < LIKELY - 0.001
    boxes, encode_box = [], encoded.encode_box
    monkeypatch.setattr(encoded, "encode_box", lambda clip, box: boxes.append(box) or encode_box(clip, box))
    found = detect(simulate_scene(30, np.random.default_rng(0), RATE, snr_db=(-20, -8), pause_s=(0.5, 1)).clip)
    assert 0 < len(boxes) == sum(box.salience >= LEAST_ENCODED for box in found) < len(found)
    assert len({len(box.traits) for box in found}) == 1


def test_a_resumed_scan_gives_the_same_boxes_and_scores(monkeypatch):
    monkeypatch.setattr(scanner, "BLOCK_S", 8)
    samples = simulate_scene(30, np.random.default_rng(0), RATE, pause_s=(0.5, 2)).clip.samples
    first = Scanner(RATE)
    found = first.feed(samples[: 18 * RATE])
    second = Scanner(RATE, first.done_s)
    found += second.feed(samples[second.first_sample :]) + second.finish()
    resumed, whole = (
        np.array([(box.start_s, box.end_s, box.score) for box in boxes])
        for boxes in (found, detect(Clip(samples, RATE)))
    )
    assert first.done_s > 0
    assert resumed == pytest.approx(whole, abs=0.002)


def test_old_tapes_of_humpbacks_get_few_boxes_and_those_of_orcas_keep_theirs(shared_data):
    clips = watkins_clips(shared_data)
    assert sum(len(calls_in(clip)) for clip in clips["humpback"]) <= 17
    assert sum(bool(calls_in(clip)) for clip in clips["orca"]) >= 12


@pytest.mark.parametrize(("folder", "least"), [("tape-queries", 43), ("field-queries", 44)])
def test_orcas_on_cassettes_and_through_a_noise_gate_are_found(shared_data, folder, least):
    assert sum(bool(calls_in(clip)) for clip in clips_in(shared_data / folder)) >= least


def test_orcas_are_found_among_singing_humpbacks(shared_data):
    song = [read_clip(path) for path in (shared_data / "no-orca").glob("*SB03_05_humpback*")]
    assert share_found_in_noise(clips_in(shared_data / "catalog")[::4], song, 6) >= 0.85


def test_real_ships_get_no_box(shared_data):
    ships = [path for word in ("ship", "boat", "vessel") for path in (shared_data / "no-orca").glob(f"*{word}*")]
    assert len(ships) >= 5
    assert [box for path in ships for box in calls_in(read_clip(path))] == []
