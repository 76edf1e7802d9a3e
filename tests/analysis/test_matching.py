from functools import cache

import numpy as np
import pytest

from analysis.clip import Clip
from analysis.matching.alignment import explain
from analysis.matching.features import CallFeatures, describe
from analysis.matching.ranking import ReferenceIndex
from analysis.matching.vectors import VectorTable
from analysis.matching.warping import match_scores
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, place, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE, CallType, SimulatedSubunit

RATE = 22_050
TYPES = len(REPERTOIRE)


def recorded(call_type, seed, at_s=0.3, duration_s=2.0, snr_db=10):
    rng = np.random.default_rng(seed)
    call = simulate_call(call_type, rng, RATE)
    return mix(call.clip, simulate_noise(duration_s, rng, RATE), snr_db, at_s, call.band)


@cache
def reference(key):
    return describe(recorded(REPERTOIRE[key % TYPES], key))


@cache
def query(number):
    return describe(recorded(REPERTOIRE[number], 100 + number, at_s=1.0, duration_s=3.5, snr_db=0))


def index_of(keys, load=lambda keys: {key: reference(key) for key in keys}):
    index, keys = ReferenceIndex(load), np.array(keys, int)
    index.put(keys, [reference(key).vector for key in keys], keys % TYPES, keys // TYPES)
    return index


def summary(ranking):
    return [(suggestion.key, round(suggestion.score, 3)) for suggestion in ranking.suggestions]


@pytest.fixture
def index():
    return index_of(range(3 * TYPES))


@pytest.mark.parametrize("number", range(TYPES))
def test_a_faint_call_in_a_loose_box_is_named_and_located(index, number):
    ranking = index.rank(query(number))
    best = ranking.suggestions[0]
    assert (ranking.match, best.type, best.key % TYPES) == (True, number, number)
    assert best.confidence > 0.5
    assert sum(suggestion.confidence for suggestion in ranking.suggestions) <= 1
    assert best.span == pytest.approx((1.0, 1.0 + REPERTOIRE[number].duration_s), abs=0.45)


@pytest.mark.parametrize("size", [1, 3, 3 * TYPES])
def test_a_catalog_of_any_size_knows_its_own_calls_from_background(size):
    index = index_of(range(size))
    assert index.rank(query(0)).match
    for seed in range(3):
        noise = simulate_noise(2, np.random.default_rng(seed), RATE, click_trains_per_minute=40)
        assert not index.rank(describe(noise)).match


def test_a_type_that_the_catalog_lacks_gets_far_less_confidence_than_one_that_it_has(index):
    best = [index.rank(query(n), allowed=index.types != n).suggestions[0].confidence for n in range(TYPES)]
    assert np.mean(best) < 0.6
    assert np.mean([index.rank(query(n)).suggestions[0].confidence for n in range(TYPES)]) > 0.95


def test_both_calls_in_a_box_are_suggested_each_with_its_own_stretch(index):
    second = simulate_call(REPERTOIRE[3], np.random.default_rng(7), RATE)
    clip = mix(second.clip, recorded(REPERTOIRE[0], 50, duration_s=3.5, snr_db=20), 5, 2.1, second.band)
    starts = {suggestion.type: suggestion.span[0] for suggestion in index.rank(describe(clip), count=2).suggestions}
    assert starts == pytest.approx({0: 0.3, 3: 2.1}, abs=0.25)


def test_a_louder_neighbour_outside_the_box_is_ignored(index):
    loud = simulate_call(REPERTOIRE[5], np.random.default_rng(7), RATE)
    clip = mix(loud.clip, recorded(REPERTOIRE[0], 50, at_s=1.9, duration_s=4.5, snr_db=3), 30, 0, loud.band)
    ranking = index.rank(describe(clip, box=(1.85, 3.2)))
    assert (ranking.match, ranking.suggestions[0].type) == (True, 0)


def test_the_band_chooses_between_two_sounds_at_once():
    low = CallType("low", (), (SimulatedSubunit(0, 1, (500, 700, 450)),), formants_hz=(900,))
    high = CallType("high", (), (), (SimulatedSubunit(0, 1, (6000, 8000, 7000)),))
    alone = [describe(recorded(call_type, 1)) for call_type in (low, high)]
    rng = np.random.default_rng(2)
    dulled = simulate_call(low, rng, RATE).clip.resampled(6000)
    clip = mix(dulled, simulate_noise(2, rng, RATE), 10, 0.3, (300, 3000))
    whistle = simulate_call(high, np.random.default_rng(3), RATE)
    both = Clip(clip.samples + place(whistle.clip, clip, 25, 0.3, whistle.band).samples, RATE)
    assert match_scores(describe(both, band=(300, 3000)), alone).argmax() == 0
    assert match_scores(describe(both, band=(5500, 8500)), alone).argmax() == 1


def test_a_call_is_found_in_a_box_of_thirty_seconds(index):
    best = index.rank(describe(recorded(REPERTOIRE[2], 9, at_s=21, duration_s=30))).suggestions[0]
    assert (best.type, best.span[0]) == (2, pytest.approx(21, abs=0.3))


@pytest.mark.parametrize(("rate", "gain", "offset"), [(48_000, 1e-4, 0), (96_000, 1, 0.6)])
def test_rate_gain_and_offset_leave_the_description_alone(rate, gain, offset):
    samples = recorded(REPERTOIRE[0], 0).resampled(rate).samples
    assert describe(Clip(samples * gain + offset, rate)).vector @ reference(0).vector > 0.98


@pytest.mark.parametrize("samples", [np.zeros(0), np.arange(110), np.zeros(RATE), np.full(RATE, 0.6)])
def test_nothing_and_silence_are_empty_and_match_nothing(index, samples):
    features = CallFeatures.from_bytes(describe(Clip(samples.astype(np.float32), RATE)).to_bytes())
    assert features.is_empty
    assert not features.vector.any()
    assert (index.rank(features).match, index.rank(features).suggestions, index.nearest(features)) == (False, [], [])
    assert len(explain(features, reference(0)).path) == 0


@pytest.mark.parametrize("rate", [2000, 500_000])
@pytest.mark.parametrize("box", [(0, 0.05), (0.013, 0.07), (0.24, 0.9), (-1, 9)])
def test_odd_boxes_round_a_lone_click_give_finite_results(index, rate, box):
    samples = np.zeros(round(0.3 * rate), np.float32)
    samples[[round(0.03 * rate), -1]] = 1
    features = describe(Clip(samples, rate), box, band=(0, 0))
    ranking = index.rank(features)
    assert not ranking.match
    assert np.isfinite([*features.vector, *(suggestion.confidence for suggestion in ranking.suggestions)]).all()


def test_stored_features_are_small_and_score_exactly_as_fresh_ones():
    data = reference(0).to_bytes()
    assert len(data) < 5000
    assert match_scores(query(0), [CallFeatures.from_bytes(data)]) == match_scores(query(0), [reference(0)])


def test_a_score_does_not_depend_on_what_is_scored_with_it():
    references = [reference(key) for key in range(3 * TYPES)]
    alone = [match_scores(query(1), [one])[0] for one in references]
    assert match_scores(query(1), references) == pytest.approx(alone, abs=1e-5)


def test_the_explanation_shows_a_slower_and_higher_copy_for_what_it_is():
    note = SimulatedSubunit(0, 1, (800, 1400, 900, 1200))
    changed = SimulatedSubunit(0, 1.4, tuple(1.055 * hz for hz in note.knots_hz))
    rng = np.random.default_rng(0)
    clips = [simulate_call(CallType("", (), (n,)), rng, RATE, variation=0).clip for n in (changed, note)]
    alignment = explain(*(describe(mix(clip, simulate_noise(2.2, rng, RATE), 15, 0.4)) for clip in clips))
    rows, columns = alignment.path.T
    assert np.diff(alignment.path, axis=0).min() >= 0
    expected_s = 0.4 + 1.4 * (alignment.reference_times_s[rows] - 0.4)
    assert np.median(np.abs(alignment.query_times_s[columns] - expected_s)) < 0.04
    assert alignment.cost[rows, columns].mean() < alignment.cost.mean() - 0.3


def test_references_that_are_left_out_have_no_say_at_all(index):
    expected = summary(index_of(range(TYPES, 2 * TYPES)).rank(query(0)))
    assert summary(index.rank(query(0), allowed=index.groups != 2, exclude_group=0)) == expected


def test_an_index_that_was_changed_ranks_like_one_built_afresh():
    stored = {key: reference(key) for key in range(3 * TYPES)} | {5: reference(0)}
    changed = index_of(range(2 * TYPES), lambda keys: {key: stored[key] for key in keys})
    changed.rank(query(5))
    stored[5] = reference(5)
    changed.remove([0, 9, 999])
    changed.put([5, 20], [reference(5).vector, reference(20).vector], [5, 20 % TYPES], [0, 2])
    assert summary(changed.rank(query(5))) == summary(index_of(sorted(changed.keys)).rank(query(5)))
    assert sorted(changed.keys) == sorted({*range(2 * TYPES), 20} - {0, 9})


def test_a_relabelled_reference_changes_the_next_suggestion():
    index = index_of(range(TYPES))
    index.rank(query(2))
    index.put([2], [reference(2).vector], [77], [0])
    assert index.rank(query(2)).suggestions[0].type == 77


def test_references_deleted_before_they_could_be_loaded_are_passed_over():
    index = index_of(range(TYPES), lambda keys: {key: reference(key) for key in keys if key != 2})
    assert sorted(index.rank(query(2)).compared) == [0, 1, 3, 4, 5, 6, 7]


def test_an_empty_index_suggests_nothing():
    assert index_of([]).rank(query(0)).suggestions == index_of([]).nearest(query(0)) == []


def test_a_rare_type_is_found_among_thousands_of_others_without_loading_them():
    loaded = []

    def load(keys):
        loaded.extend(keys)
        return {key: reference(key % TYPES) for key in keys}

    index, keys = ReferenceIndex(load), np.array([key for key in range(5000) if key % TYPES or key == 0])
    index.put(keys, [reference(key % TYPES).vector for key in keys], keys % TYPES, keys)
    assert index.rank(query(0)).suggestions[0].key == 0
    assert len(loaded) < 700


def test_the_nearest_calls_are_of_the_same_type_and_only_those_allowed(index):
    assert {call.key for call in index.nearest(query(4), count=3, shortlist=8)} == {4, 12, 20}
    assert {call.key for call in index.nearest(query(4), index.keys != 12, 2)} == {4, 20}


def test_a_key_given_twice_keeps_its_last_row():
    table = VectorTable()
    table.put([1, 1], [reference(0).vector, reference(1).vector], [3, 4], [0, 0])
    assert table.types.tolist() == [4]
    assert table.similarities(reference(1).vector) == pytest.approx([1], abs=0.01)
