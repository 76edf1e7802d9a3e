from random import Random

import pytest

from analysis.crowd.consensus import Abstention, Vote, tally
from analysis.crowd.pairing import next_pair, probe_pair
from analysis.crowd.skill import ANSWER_ON_SHOW, NO_RECORD, habits, probe_share, skill
from tests.scoring.crowd import play

CANDIDATES = list(range(1, 11))
KEEN, GUESSER, CONTRARY = (12, 0, 1, 7, 0, 0), (4, 5, 4, 2, 5, 0), (0, 7, 6, 0, 7, 0)
REFUSER, SHRUGGER = (0, 0, 13, 7, 0, 0), (0, 0, 0, 0, 0, 40)


def votes(record, answer, count=1, shown=(1, 2)):
    return [Vote(shown, answer, habits(record))] * count


def test_more_probes_narrow_the_skill_round_its_true_value():
    few, many = skill((2, 0, 1, 1, 0, 0)), skill((49, 8, 8, 26, 9, 0))
    assert few.low < many.low < 0.75 < many.high < few.high
    assert many.mean == pytest.approx(0.75, abs=0.02)
    assert (few.probes, many.probes) == (4, 100)


def test_newcomers_and_guessers_get_more_probes_than_proven_players():
    assert probe_share(SHRUGGER) == probe_share(NO_RECORD) > probe_share(GUESSER) > probe_share(KEEN)


@pytest.mark.parametrize("record", [GUESSER, CONTRARY, REFUSER])
def test_two_keen_players_outweigh_any_number_whose_answers_mean_nothing(record):
    noise = votes(record, 1, 50) + votes(record, Abstention.NEITHER, 50)
    assert not tally(CANDIDATES, noise).retired
    assert next_pair(CANDIDATES, noise) == (1, 2)
    result = tally(CANDIDATES, noise + votes(KEEN, 2, 2))
    assert (result.settled, result.leader) == (True, 2)


def test_nobody_settles_a_call_alone_and_unproven_players_need_more_company():
    assert not tally([1, 2], votes((500, 0, 0, 300, 0, 0), 1)).settled
    assert not tally(CANDIDATES, votes(NO_RECORD, 1, 3)).settled


def test_a_vote_says_nothing_about_which_of_the_unseen_types_it_is():
    before, after = tally(CANDIDATES, []).chances, tally(CANDIDATES, votes(KEEN, Abstention.NEITHER)).chances
    assert after[1] < before[1]
    assert after[3] / before[3] == pytest.approx(after[9] / before[9])


def test_neither_walks_down_the_candidates_until_the_call_is_given_up():
    cast = []
    while not (result := tally(CANDIDATES, cast)).retired:
        cast += votes(KEEN, Abstention.NEITHER, shown=next_pair(CANDIDATES, cast))
    assert [vote.shown for vote in cast[:5]] == [(1, 2), (3, 4), (5, 6), (7, 8), (9, 10)]
    assert not result.settled


def test_a_call_that_stumps_keen_players_is_retired_but_not_by_those_who_are_never_sure():
    assert tally(CANDIDATES, votes(KEEN, Abstention.NOT_SURE, 10)).retired
    assert not tally(CANDIDATES, votes(SHRUGGER, Abstention.NOT_SURE, 100)).retired


@pytest.mark.parametrize("depth", [0, 2, 8])
def test_a_probe_often_has_no_right_option(depth):
    rng = Random(0)
    pairs = [probe_pair(CANDIDATES, 1, depth, rng) for _ in range(1000)]
    assert sum(1 in pair for pair in pairs) / 1000 == pytest.approx(ANSWER_ON_SHOW, abs=0.05)
    assert all(left != right for left, right in pairs)


def test_a_simulated_crowd_beats_its_own_majority():
    figures = play(seed=0, count=600)
    assert figures["accuracy"] >= 0.95
    assert figures["accuracy"] > figures["majority_accuracy"]
    assert figures["settled_share"] >= 0.8
