import numpy as np
import pytest
from scipy import stats

from analysis.dialects.differences import Sample, difference, drift, group_p_values
from analysis.dialects.repertoires import repertoire_p
from analysis.dialects.sequences import transitions
from tests.scoring.dialects import MEASURES, any_found, simulated

SHUFFLES, TRIALS = 199, 300


@pytest.mark.parametrize("design", [{}, {"sizes": (3, 9, 4)}, {"sizes": (2, 3), "mixed": 6}], ids=str)
def test_about_one_comparison_in_twenty_finds_a_difference_that_is_not_there(design):
    rng = np.random.default_rng(1)
    found = np.mean([any_found(group_p_values(simulated(rng, **design), SHUFFLES)) for _ in range(TRIALS)])
    assert 0.02 <= found <= 0.08


def test_a_planted_difference_is_found_in_its_own_measure_alone():
    rng = np.random.default_rng(2)
    p = np.array([group_p_values(simulated(rng, (8, 8), shift=4), SHUFFLES) for _ in range(40)], float)
    assert (p[:, 0] <= 0.05).mean() > 0.9
    assert (p[:, 1:] <= 0.05).any(axis=1).mean() < 0.15


def test_pods_that_are_always_heard_together_are_compared_within_their_encounters():
    assert group_p_values(simulated(np.random.default_rng(3), (0, 0), shift=2, mixed=10))[0] < 0.01


@pytest.mark.parametrize(("sizes", "least"), [((3, 3), None), ((1, 30), None), ((9,), None), ((4, 4), 2 / 70)])
def test_it_cannot_be_told_where_no_shuffle_could_give_a_small_p(sizes, least):
    p = group_p_values(simulated(np.random.default_rng(4), sizes, shift=100))[0]
    assert p is None if least is None else least - 1e-9 <= p < 0.04


def test_a_measure_that_never_varies_shows_no_difference_and_no_drift():
    sample = Sample(np.full((10, 1), 0.1), np.repeat([0, 1], [3, 7]), np.arange(10), np.ones(10, int))
    assert group_p_values(sample) == [1]
    assert drift(sample, np.arange(1990, 2000))[0][1] == 1


def test_the_interval_of_a_difference_is_welchs_and_that_of_g_covers_the_truth():
    rng = np.random.default_rng(5)
    sample = simulated(rng, (5, 9), shift=1)
    welch = stats.ttest_ind(*(sample.values[sample.groups == g, 0] for g in (1, 0)), equal_var=False)
    apart = difference(sample, 0, 0, 1)[0]
    assert (apart.low, apart.high) == pytest.approx(tuple(welch.confidence_interval()))
    sizes = [difference(simulated(rng, (8, 8), shift=2**0.5), 0, 0, 1)[1] for _ in range(100)]
    assert np.mean([g.low < 1 < g.high for g in sizes]) >= 0.9


def test_drift_is_found_within_pods_and_a_change_of_pod_is_none():
    rng, years = np.random.default_rng(6), np.arange(1980, 2004)
    later_pod = [drift(simulated(rng, (12, 12), shift=9), years, SHUFFLES) for _ in range(100)]
    assert np.mean([any_found(each and each[1] for each in trends) for trends in later_pod]) < 0.11
    sample = simulated(rng, (24,))
    sample.values[:, 2] += 0.5 * years
    slope, p = drift(sample, years)[2]
    line = stats.linregress(years, sample.values[:, 2])
    assert (slope.value, slope.high - slope.value) == pytest.approx((line.slope, line.stderr * stats.t.ppf(0.975, 22)))
    assert p < 0.001
    assert drift(sample, np.repeat([1980, 1990], 12)) == [None] * MEASURES


def test_repertoires_differ_only_by_more_than_their_encounters_do():
    rng = np.random.default_rng(7)

    def p(second):
        shares = np.vstack([rng.dirichlet([2, 2, 2], 6), rng.dirichlet(second, 6)])
        return repertoire_p(Sample(shares, np.repeat([0, 1], 6), np.arange(12), np.ones(12, int)))

    assert p([20, 1, 1]) < 0.01
    assert np.mean([p([2, 2, 2]) <= 0.05 for _ in range(40)]) <= 0.125


def chain(rng, follow=0.0):
    """Simulated encounters, each with favourite types of its own. Type 1 follows type 0 at least this often."""
    types = np.concatenate([rng.choice(5, 30, p=rng.dirichlet(np.ones(5))) for _ in range(6)])
    pairs = np.array([(n - 1, n) for n in range(180) if n % 30])
    for first, then in pairs:
        types[then] = 1 if types[first] == 0 and rng.random() < follow else types[then]
    return transitions(types, np.arange(180) // 30, pairs, SHUFFLES)


def test_types_that_only_share_encounters_are_no_sequence_and_a_planted_one_is_found():
    rng = np.random.default_rng(8)
    found = [chain(rng) for _ in range(TRIALS)]
    assert 0.02 <= np.mean([(each.p <= 0.05).any() for each in found]) <= 0.08
    assert found[0].expected.sum() == pytest.approx(found[0].counts.sum())
    assert np.mean([chain(rng, 0.9).p[0, 1] <= 0.05 for _ in range(20)]) >= 0.9
