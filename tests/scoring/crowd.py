"""Simulated players of the game, and how often their votes come out right.

Probes, pairs, skill and consensus are those of `analysis.crowd`, which the site calls. Only the tables are lists here.
As on the site, each player holds a second round while answering one, and its vote counts even if it comes too late.
"""

from collections import Counter, deque
from dataclasses import dataclass, field
from random import Random
from statistics import fmean

from analysis.crowd.consensus import Abstention, Answer, Pair, Vote, outcome, tally
from analysis.crowd.pairing import CANDIDATES, depth_of, next_pair, probe_pair
from analysis.crowd.skill import NO_RECORD, Record, habits, probe_share

TYPES = 26
GUESSING = None
ACCURACIES = [0.9] * 80 + [0.7] * 60 + [GUESSING] * 40 + [0.0] * 20
FAR_SHARE = 0.2
"""Of calls, whose true type is at rank 3 to 10. The others have it first or second with equal chance."""
FOOLING_SHARE = 0.1
FOOLED_SHARE = 0.8
"""Of players, who take a fooling call for its nearest rival."""


@dataclass(eq=False)
class Player:
    accuracy: float | None
    record: Record = NO_RECORD
    hand: deque[tuple["Call", Pair]] = field(default_factory=deque)

    def answer(self, call: "Call", shown: Pair, rng: Random) -> Answer:
        heard = call.lookalike if call.fooling and rng.random() < FOOLED_SHARE else call.truth
        right: Answer = heard if heard in shown else Abstention.NEITHER
        answers: list[Answer] = [*shown, Abstention.NEITHER]
        if self.accuracy is GUESSING:
            return rng.choice(answers)
        return right if rng.random() < self.accuracy else rng.choice([other for other in answers if other != right])


@dataclass(eq=False)
class Call:
    candidates: list[int]
    truth: int
    fooling: bool = False
    probe: bool = False
    answers: list[tuple[Player, Pair, Answer]] = field(default_factory=list)
    dealt_to: set[Player] = field(default_factory=set)
    held: bool = False
    label: int | None = None

    @property
    def lookalike(self) -> int:
        return next(call_type for call_type in self.candidates if call_type != self.truth)

    def votes(self) -> list[Vote]:
        return [Vote(shown, answer, habits(player.record)) for player, shown, answer in self.answers]

    def majority(self, rng: Random) -> int:
        """The type that was picked most often. A tie is broken by lot."""
        picks = Counter(answer for _, _, answer in self.answers)
        return max(self.candidates, key=lambda call_type: (picks[call_type], rng.random()))


def make_call(rng: Random, *, fooling: bool = False, probe: bool = False) -> Call:
    candidates = rng.sample(range(TYPES), CANDIDATES)
    rank = rng.randint(3, 10) if rng.random() < FAR_SHARE else rng.randint(1, 2)
    return Call(candidates, candidates[rank - 1], fooling, probe)


class Game:
    def __init__(self, calls: list[Call], rng: Random) -> None:
        self.rng = rng
        self.fresh, self.begun = deque(calls), list[Call]()
        self.probes = 0

    def next_call(self, player: Player) -> Call | None:
        """In the site's order: those that nobody holds first, and of those the one with the most votes."""
        unseen = [call for call in self.begun if player not in call.dealt_to]
        best = min(unseen, key=lambda call: (call.held, -len(call.answers)), default=None)
        if self.fresh and (best is None or best.held):
            best = self.fresh.popleft()
            self.begun.append(best)
        return best

    def deal(self, player: Player) -> bool:
        if (call := self.next_call(player)) is None:
            return False
        pair = next_pair(call.candidates, call.votes())
        if self.rng.random() < probe_share(player.record):
            probe = make_call(self.rng, probe=True)
            pair = probe_pair(probe.candidates, probe.truth, depth_of(pair, call.candidates), self.rng)
            call = probe
        call.dealt_to.add(player)
        call.held = True
        player.hand.append((call, pair))
        return True

    def take_answer(self, player: Player) -> None:
        call, shown = player.hand.popleft()
        answer = player.answer(call, shown, self.rng)
        if call.probe:
            self.probes += 1
            happened = outcome(shown, answer, call.truth)
            player.record = tuple(count + (index == happened) for index, count in enumerate(player.record))
            return
        call.answers.append((player, shown, answer))
        call.held = False
        if call in self.begun and (result := tally(call.candidates, call.votes())).retired:
            self.begun.remove(call)
            call.label = result.leader if result.settled else None


def play(seed: int, count: int, fooling_share: float = 0) -> dict[str, float]:
    rng = Random(seed)
    calls = [make_call(rng, fooling=rng.random() < fooling_share) for _ in range(count)]
    game, players = Game(calls, rng), [Player(accuracy) for accuracy in ACCURACIES]
    while players:
        player = rng.choice(players)
        while len(player.hand) < 2 and game.deal(player):
            pass
        if player.hand:
            game.take_answer(player)
        else:
            players.remove(player)
    settled = [call for call in calls if call.label is not None]
    votes = sum(len(call.answers) for call in calls)
    return {
        "accuracy": fmean(call.label == call.truth for call in settled),
        "majority_accuracy": fmean(call.majority(rng) == call.truth for call in settled),
        "votes_per_call": votes / count,
        "settled_share": len(settled) / count,
        "probe_share": game.probes / (game.probes + votes),
    }
