import numpy as np
import pytest

from analysis.detection import answers
from analysis.detection.answers import Sounds, lower_scores
from analysis.matching.features import VECTOR_LENGTH
from analysis.matching.matcher import MATCHER
from analysis.simulation.noise import simulate_noise

NONE = Sounds.of([], [])
SONG, CALL = np.random.default_rng(0).normal(size=(2, VECTOR_LENGTH))


def repeats(unit, count, seed=0, high_hz=2000):
    varied = unit + 0.5 * np.random.default_rng([1, seed]).normal(size=(count, VECTOR_LENGTH))
    return Sounds.of(varied, [high_hz] * count)


def test_more_answers_lower_a_repeat_further_and_leave_other_sounds_alone():
    boxes = Sounds.of([SONG, CALL], [2000, 2000])
    one, three = (lower_scores([0.9, 0.9], boxes, repeats(SONG, count), NONE) for count in (1, 3))
    assert one.keys() == three.keys() == {0}
    assert three[0].score < 0.1 < one[0].score < 0.5


def test_the_same_sound_some_octaves_higher_is_not_lowered():
    assert not lower_scores([0.9], repeats(SONG, 1, 1, high_hz=16_000), repeats(SONG, 3), NONE)


def test_an_orcas_call_protects_what_is_more_like_it_and_raises_nothing():
    box = Sounds.of([SONG], [None])
    assert lower_scores([0.6], box, repeats(SONG, 3), repeats(CALL, 3))
    assert not lower_scores([0.6], box, repeats(SONG, 3), Sounds.of([SONG], [2000]))


def test_neither_the_order_of_the_answers_nor_the_size_of_a_batch_matters(monkeypatch):
    boxes, dismissed, scores = repeats(SONG, 9, 1), repeats(SONG, 30), np.linspace(0.5, 1, 9)
    forwards = lower_scores(scores, boxes, dismissed, NONE)
    monkeypatch.setattr(answers, "CELLS_AT_ONCE", 60)
    backwards = lower_scores(scores, boxes, dismissed[::-1], NONE)
    assert len(forwards) == 9
    assert backwards == {place: (pytest.approx(score), 29 - answer) for place, (score, answer) in forwards.items()}


def test_boxes_are_not_alike_for_holding_the_same_noise():
    noise = simulate_noise(12, np.random.default_rng(0))
    vectors = np.array([MATCHER.describe(noise, (at_s, at_s + 1), None).vector for at_s in (2, 8)])
    sounds = Sounds.of(vectors, [2000, 2000])
    assert sounds.likeness(sounds)[0, 1] < vectors[0] @ vectors[1] - 0.2
