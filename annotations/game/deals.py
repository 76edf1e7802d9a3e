"""Choosing a player's next round."""

from dataclasses import dataclass
from datetime import timedelta
from random import SystemRandom
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from analysis.crowd.consensus import Pair
from analysis.crowd.pairing import depth_of, next_pair, probe_pair
from analysis.crowd.skill import probe_share
from annotations.calls.models import Call
from annotations.game import stock
from annotations.game.models import Lineup, Player, Puzzle, Round, place_of
from annotations.game.skill import records
from annotations.game.votes import candidates_of, shown_in, votes_on

HOLD = timedelta(minutes=2)

rng = SystemRandom()


@dataclass(frozen=True)
class Dealt:
    round: Round
    lineup: Lineup
    options: tuple[Call, Call]


@dataclass(frozen=True)
class _Offer:
    lineup: Lineup
    call: Call
    candidates: dict[int, Call]
    pair: Pair


@transaction.atomic
def deal(player: Player, holding: UUID | None = None) -> Dealt | None:
    """The player's oldest unanswered round but the one they are `holding`, or else a new one.

    So a player has at most two, and asking again gives the same ones: nobody can pick and choose.
    """
    player.refresh_from_db(from_queryset=Player.objects.select_for_update())
    unanswered = list(player.rounds.filter(answered_at=None).order_by("pk"))
    for round_ in unanswered:
        if round_.uuid != holding and (dealt := _again(round_)):
            return dealt
    real = _real_offer(player)
    if real is None:
        return None
    # Both are worked out every time, so that neither takes longer.
    probe = _probe_offer(player, real)
    record = records([player.pk], simulated=real.lineup.collection.simulated)[player.pk]
    return _store(player, probe if probe and rng.random() < probe_share(record) else real)


def _again(round_: Round) -> Dealt | None:
    """A round as it was dealt. If it can no longer be played so, it is withdrawn."""
    if round_.probe:
        lineups = Lineup.objects.probes(round_.collection).filter(known=round_.known_id or 0)
    else:
        lineups = Lineup.objects.filter(puzzle__in=Puzzle.objects.playable().filter(pk=round_.puzzle_id or 0))
    lineup = lineups.filter(collection__in=stock.collections_of(round_.player), **place_of(round_)).first()
    if lineup:
        candidates = candidates_of(lineup)
        left, right = (candidates.get(call_type) for call_type in shown_in(round_))
        if left and right and (left.pk, right.pk) == (round_.left_id, round_.right_id):
            return Dealt(round_, lineup, (left, right))
    round_.delete()
    return None


def _real_offer(player: Player) -> _Offer | None:
    while puzzle := stock.puzzles_for(player).first():
        lineup = Lineup.objects.select_related("collection").filter(puzzle=puzzle).first()
        if lineup is None:
            continue
        candidates = candidates_of(lineup)
        if len(candidates) >= min(len(lineup.references), 3):
            return _Offer(
                lineup, puzzle.call, candidates, next_pair(list(candidates), votes_on(puzzle, lineup.collection))
            )
        # Experts have withdrawn its references, so a worker will rank it anew.
        lineup.delete()
    return None


def _probe_offer(player: Player, real: _Offer) -> _Offer | None:
    """A probe's options, from the same collection as the real round and from as far down the ranking."""
    unseen = list(stock.probes_for(player, real.lineup.collection).values_list("pk", flat=True))
    rng.shuffle(unseen)
    for pk in unseen:
        lineup = Lineup.objects.select_related("collection", "known__label").filter(pk=pk).first()
        if lineup is None or lineup.known is None:
            continue
        candidates, truth = candidates_of(lineup), lineup.known.reference_type_id
        if truth and truth in candidates and len(candidates) >= 2:
            pair = probe_pair(list(candidates), truth, depth_of(real.pair, list(real.candidates)), rng)
            return _Offer(lineup, lineup.known, candidates, pair)
        lineup.delete()
    return None


def _store(player: Player, offer: _Offer) -> Dealt:
    lineup = offer.lineup
    left, right = rng.sample(offer.pair, 2)
    round_ = player.rounds.create(
        collection=lineup.collection,
        recording_id=offer.call.recording_id,
        **place_of(lineup),
        probe=lineup.known_id is not None,
        puzzle_id=lineup.puzzle_id,
        known_id=lineup.known_id,
        left=offer.candidates[left],
        right=offer.candidates[right],
        left_type_id=left,
        right_type_id=right,
    )
    Puzzle.objects.filter(pk=lineup.puzzle_id or 0).update(held_until=timezone.now() + HOLD)
    return Dealt(round_, lineup, (offer.candidates[left], offer.candidates[right]))
