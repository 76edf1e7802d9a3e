import numpy as np
import pytest
from scipy.spatial.distance import pdist

from analysis.clip import Clip
from analysis.grouping import groups
from analysis.grouping.groups import NO_GROUP
from analysis.matching.matcher import MATCHER
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE
from tests.simulated import TYPES, write_call

SILENCE = MATCHER.describe(Clip(np.zeros(8000, np.float32), 16_000), None, None)


@pytest.fixture(scope="module")
def calls():
    """Twelve each of three simulated types, and one of a fourth."""
    rng = np.random.default_rng(0)

    def heard(call_type):
        call = simulate_call(call_type, rng, 22_050).clip
        return MATCHER.describe(mix(call, simulate_noise(2.2, rng, 22_050), 12, 0.1, (500, 10_000)), None, None)

    return [[heard(REPERTOIRE[number]) for _ in range(count)] for number, count in ((0, 12), (3, 12), (5, 12), (4, 1))]


def run(work, calls, report=lambda share: None, gone=()):
    def load(positions):
        return {position: calls[position] for position in positions if position not in gone}

    return work(np.array([call.vector for call in calls]), load, report)


@pytest.mark.parametrize("landmarks", [500, 15])
def test_calls_are_grouped_by_type_in_any_order_whether_or_not_all_pairs_are_compared(calls, monkeypatch, landmarks):
    monkeypatch.setattr(groups, "LANDMARKS", landmarks)
    mixed, shares = [*calls[0], *calls[1][:9], *calls[2][:7], *calls[3], SILENCE], []
    found = run(MATCHER.group, mixed, shares.append)
    kinds = np.repeat([0, 1, 2], [12, 9, 7])
    assert (found.groups[:-2] == kinds).mean() >= (1 if landmarks == 500 else 0.8)
    assert all(len(set(kinds[found.groups[:-2] == group])) == 1 for group in range(found.groups.max() + 1))
    assert found.groups[-2:].tolist() == [NO_GROUP, NO_GROUP]
    assert run(MATCHER.group, mixed[::-1]).groups[::-1].tolist() == found.groups.tolist()
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert np.abs(found.points - 0.5).max() <= 0.5001
    assert pdist(found.points).min() > 0.02


def test_small_and_uniform_sets(calls):
    def grouped(*some, **more):
        return run(MATCHER.group, some, **more).groups.tolist()

    assert grouped() == []
    assert grouped(calls[0][0]) == [NO_GROUP]
    assert grouped(calls[0][0], calls[0][0]) == grouped(*calls[0][:2]) == [0, 0]
    assert grouped(SILENCE, SILENCE) == grouped(calls[0][0], calls[1][0]) == [NO_GROUP] * 2
    assert grouped(*calls[0]) == [0] * 12
    assert grouped(calls[0][0], calls[2][0], calls[3][0]) == [NO_GROUP] * 3
    assert grouped(*calls[0][:3], gone=[1]) == [0, NO_GROUP, 0]


def test_a_mixed_group_splits_into_its_types(calls, monkeypatch):
    monkeypatch.setattr(groups, "FEW_LANDMARKS", 12)
    assert run(MATCHER.split, calls[1][:5] + calls[0]).groups.tolist() == [1] * 5 + [0] * 12
    assert run(MATCHER.split, calls[3] * 2).groups.tolist() == [0, 0]


def test_new_calls_are_offered_only_to_a_group_that_they_fit(calls):
    def fit(*arguments):
        return MATCHER.fit([calls[0][:9], [], calls[1][:9]], *arguments)

    offers = run(fit, [*calls[0][9:], *calls[1][9:], *calls[2][:3], SILENCE])
    assert offers.groups.tolist() == [0] * 3 + [2] * 3 + [NO_GROUP] * 4


def test_the_command_groups_files_without_a_catalog_and_refuses_a_bad_one_alone(command, tmp_path):
    files = [write_call(tmp_path / f"{seed}.flac", TYPES[number], seed) for seed, number in enumerate((0, 2, 0, 0))]
    (tmp_path / "notes.wav").write_text("not sound")
    code, rows, errors = command("group", tmp_path / "notes.wav", *files, "--json")
    assert [(row["file"], row["group"]) for row in rows] == list(zip(map(str, files), (1, None, 1, 1), strict=True))
    assert (code, len(errors)) == (1, 1)
    assert "notes.wav" in errors[0]


@pytest.mark.parametrize(
    ("types", "gathered"),
    [
        ({}, [0] * 5 + [NO_GROUP] * 8),
        ({1: 7, 2: 7}, [0] * 5 + [1] * 5 + [NO_GROUP] * 3),
        ({0: 7, 3: 7, 1: 8}, [0] * 5 + [NO_GROUP] * 5 + [0] * 2 + [NO_GROUP]),
    ],
)
def test_groups_of_one_type_are_joined_before_tiny_ones_are_dissolved(calls, types, gathered):
    vectors = np.array([call.vector for call in calls[0] + calls[3]])
    found = groups.Grouping(np.repeat([0, 1, 2, 3, NO_GROUP], [5, 3, 2, 2, 1]), np.full(13, 0.5))
    result = MATCHER.gather(vectors, found, types)
    assert result.groups.tolist() == gathered
    assert (result.typicality > 0).tolist() == [group != NO_GROUP for group in gathered]


def test_tiny_groups_stay_where_there_are_no_others(calls):
    found = groups.Grouping(np.array([0, 0, 1, 1, NO_GROUP]), np.zeros(5))
    vectors = np.array([call.vector for call in calls[0][:5]])
    assert MATCHER.gather(vectors, found, {}).groups.tolist() == found.groups.tolist()
