import numpy as np
import pytest
from dtaidistance import dtw

from analysis.matching.contour_dtw import LANES, ContourBank
from analysis.matching.contour_matching import MATCHINGS, bark, by_resampling, by_statistics, by_warping


def test_lane_parallel_distances_equal_dtaidistance_across_blocks_and_lengths():
    rng = np.random.default_rng(0)
    references = [rng.uniform(80, 2400, length) for length in rng.integers(1, 40, LANES + 9)]
    for query in (rng.uniform(80, 2400, 1), rng.uniform(80, 2400, 23)):
        expected = [dtw.distance_fast(query, reference, use_pruning=False) for reference in references]
        assert ContourBank(references).distances(query) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_an_empty_contour_is_infinitely_far_from_everything():
    bank = ContourBank([np.empty(0), np.ones(3)])
    assert bank.distances(np.ones(2)).tolist() == [np.inf, 0]
    assert np.isinf(bank.distances(np.empty(0))).all()


@pytest.mark.parametrize("matching", MATCHINGS)
def test_a_slower_copy_is_nearer_than_another_call(matching):
    distances = MATCHINGS[matching]([np.linspace(500, 1000, 80), np.linspace(900, 700, 50)])
    same, other = distances(np.linspace(500, 1000, 50))
    assert same < 0.1 * other


def test_statistics_cannot_tell_a_rise_from_a_fall():
    rise = np.linspace(500, 1000, 50)
    assert by_statistics([rise, rise + 100])(rise[::-1])[0] == pytest.approx(0, abs=1e-9)


def test_only_warping_forgives_uneven_timing():
    early, late = np.repeat([500.0, 1000.0], [10, 40]), np.repeat([500.0, 1000.0], [40, 10])
    assert by_warping([early])(late)[0] == 0
    assert by_resampling([early])(late)[0] > 1000


def test_the_bark_scale_passes_through_zwickers_band_edges():
    assert bark(np.array([510.0, 1080.0, 2000.0])) == pytest.approx([5, 9, 13], abs=0.2)
