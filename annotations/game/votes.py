"""Taking a player's answer: scoring a probe, or counting a vote and settling its call."""

from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from analysis.crowd.consensus import Abstention, Answer, Pair, Vote, outcome, tally
from analysis.crowd.skill import RIGHT, habits
from annotations.calls import visibility
from annotations.calls.models import Call, CallQuerySet
from annotations.calls.saving.lock import mark_changed
from annotations.game.models import Choice, Lineup, Player, Puzzle, PuzzleState, Round, place_of
from annotations.game.skill import records
from annotations.recordings.models import Collection

PROBE_POINTS = 10
MOST_VOTE_POINTS = 10
"""What a vote earns a faultless player. It falls with their skill, so tapping at random earns next to nothing."""


def candidates_of(lineup: Lineup) -> dict[int, Call]:
    """Each candidate type with its reference, nearest first. A reference stands for the type that it has now."""
    found = (
        visibility.references(lineup.collection)
        .select_related("label", "recording__collection")
        .in_bulk(lineup.references)
    )
    candidates: dict[int, Call] = {}
    for pk in lineup.references:
        if pk in found and (call_type := found[pk].reference_type_id):
            candidates.setdefault(call_type, found[pk])
    return candidates


def shown_in(round_: Round) -> Pair:
    return round_.left_type.call_type_id, round_.right_type.call_type_id


def _answer_in(round_: Round) -> Answer:
    left, right = shown_in(round_)
    answers: dict[str, Answer] = {Choice.LEFT: left, Choice.RIGHT: right, Choice.NEITHER: Abstention.NEITHER}
    return answers.get(round_.choice, Abstention.NOT_SURE)


def votes_on(puzzle: Puzzle, collection: Collection) -> list[Vote]:
    """A puzzle's votes, each weighed by its player's record as it is now, not as it was when they voted."""
    answered = puzzle.rounds.exclude(answered_at=None).filter(player__person__is_active=True)
    rounds = list(answered.select_related("left_type", "right_type").order_by("answered_at"))
    record_of = records((round_.player_id for round_ in rounds), simulated=collection.simulated)
    return [Vote(shown_in(round_), _answer_in(round_), habits(record_of[round_.player_id])) for round_ in rounds]


def known_type(round_: Round) -> int | None:
    """A probe's answer, unless experts have since withdrawn or moved its call."""
    known = visibility.references(round_.collection).filter(pk=round_.known_id or 0, **place_of(round_)).first()
    return known.reference_type_id if known else None


@transaction.atomic
def take_answer(player: Player, uuid: UUID, choice: str) -> Round:
    """Store a player's answer to a round. Only the first one counts."""
    player.refresh_from_db(from_queryset=Player.objects.select_for_update())
    visible = player.rounds.filter(collection__in=Collection.objects.visible_to(player.person))
    round_ = get_object_or_404(visible.select_related("collection", "left_type", "right_type"), uuid=uuid)
    if round_.answered_at:
        return round_
    round_.choice, round_.answered_at = choice, timezone.now()
    if truth := known_type(round_):
        round_.outcome = outcome(shown_in(round_), _answer_in(round_), truth)
        if choice != Choice.NOT_SURE:
            player.streak = player.streak + 1 if round_.outcome in RIGHT else 0
        round_.points = PROBE_POINTS if round_.outcome in RIGHT else 0
    elif choice != Choice.NOT_SURE:
        record = records([player.pk], simulated=round_.collection.simulated)[player.pk]
        round_.points = max(round(MOST_VOTE_POINTS * habits(record).insight), 1)
    round_.save(update_fields=["choice", "answered_at", "outcome", "points"])
    player.score += round_.points
    player.save(update_fields=["score", "streak"])
    if round_.puzzle_id:
        _count_votes(round_.puzzle_id, round_.collection)
    return round_


def _count_votes(puzzle_id: int, collection: Collection) -> None:
    puzzle = Puzzle.objects.select_for_update(no_key=True).filter(pk=puzzle_id).first()
    lineup = Lineup.objects.filter(puzzle__in=Puzzle.objects.playable().filter(pk=puzzle_id)).first()
    if puzzle is None or lineup is None:
        return
    votes = votes_on(puzzle, collection)
    result = tally(list(candidates_of(lineup)), votes)
    puzzle.votes, puzzle.held_until = len(votes), timezone.now()
    puzzle.probability = result.chances[result.leader]
    if result.retired:
        puzzle.state = PuzzleState.SETTLED if result.settled else PuzzleState.UNSETTLED
        lineup.delete()
    if result.settled:
        puzzle.label_id, puzzle.settled_at = result.leader, timezone.now()
        mark_changed(puzzle.call.recording_id, [puzzle.call_id])
    puzzle.save()


def drop_moved_puzzles(changed: CallQuerySet) -> None:
    """Delete the puzzles of calls that have moved, since votes are about the sound that was shown."""
    Puzzle.objects.filter(call__in=changed).moved().delete()
