"""A worker's part: choosing calls for a player, ranking the types for each, and drawing it ahead of time."""

import logging
import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from django.db import IntegrityError, transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from analysis.clip import Clip
from analysis.crowd.disguise import disguise
from analysis.crowd.pairing import CANDIDATES
from analysis.matching.features import CallFeatures, describe
from annotations.calls.boxes import Box
from annotations.calls.models import Annotation
from annotations.core.errors import Unavailable
from annotations.detection.models import Proposal
from annotations.game import stock
from annotations.game.giving_way import give_way
from annotations.game.media import LONGEST_S, MARGIN_S, SHORTEST_S, excerpt_of, media_of, reference_media
from annotations.game.models import Lineup, Player, Puzzle, PuzzleState, place_of, references_for, wants_a_type
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.references import site_references
from annotations.matching.scope import scope_for
from annotations.recordings.models import Collection, Recording
from annotations.recordings.sound import read_excerpt

log = logging.getLogger(__name__)

TRIES = 4
"""Calls that are tried for each that is wanted, since some cannot be read or ranked."""
NOISE_EXCERPTS = 4

Call = TypeVar("Call", bound=Box)


def prepare(player: Player, count: int) -> bool:
    """Make up to `count` each of the puzzles and probes that a player is short of, and say whether any was made."""
    _drop_stale()
    give_way()
    made = 0
    if stock.lacks_puzzles(player):
        collections = [each for each in stock.collections_of(player) if stock.has_two_types(references_for(each))]
        made += len(list(islice(filter(_add_puzzle, _waiting_calls(collections, count * TRIES)), count)))
    for collection in stock.lacking_probes(player):
        calls = _known_calls(collection, count * TRIES)
        made += len(list(islice((call for call in calls if _add_probe(call, collection)), count)))
    return made > 0


def _drop_stale() -> None:
    """The votes on a call that has moved were about another sound. One that is labelled may be unlabelled again."""
    Puzzle.objects.filter(state=PuzzleState.OPEN).moved().delete()
    Lineup.objects.filter(known=None).exclude(puzzle__in=Puzzle.objects.playable()).delete()


def _some(calls: QuerySet[Call], count: int) -> list[Call]:
    """A run of calls of playable length from a random place. Sorting a million of them would take seconds."""
    start = random.randint(0, calls.model._default_manager.aggregate(last=Max("pk"))["last"] or 0)
    fitting = calls.filter(end_s__range=(F("start_s") + SHORTEST_S, F("start_s") + LONGEST_S))
    found = list(fitting.filter(pk__gte=start)[:count])
    return found + list(fitting.filter(pk__lt=start)[: count - len(found)])


def _waiting_calls(collections: list[Collection], count: int) -> Iterator[Box]:
    """Calls that may have votes but have lost their lineup, then those that people drew, then the detector's."""
    lost = Puzzle.objects.playable().filter(lineup=None)
    drawn_here = Q(annotation__recording__collection__in=collections)
    detected_here = Q(proposal__recording__collection__in=collections)
    yield from (puzzle.call for puzzle in lost.filter(drawn_here | detected_here).order_by("?")[:count])
    # As a join, this would lead SQLite through every call of the collections, not just the unlabelled ones.
    here = Exists(Recording.objects.filter(pk=OuterRef("recording"), collection__in=collections, deleted=False))
    yield from _some(Annotation.objects.filter(wants_a_type(), here, puzzle=None), count)
    yield from _some(Proposal.objects.likely().filter(here, puzzle=None), count)


def _known_calls(collection: Collection, count: int) -> list[Annotation]:
    """The collection's own verified calls, which need no disguise, before those from elsewhere."""
    scope = scope_for(collection)
    unused = references_for(collection).exclude(pk__in=Lineup.objects.probes(collection).values("known"))
    usable = unused.filter(recording__collection__in=scope.collections, description__reference_type__in=scope.types)
    own = _some(usable.filter(recording__collection=collection), count)
    # A run of catalog clips would all be of one type.
    others = _some(usable.exclude(recording__collection=collection), 25 * count)
    return own + random.sample(others, min(count, len(others)))


def _features(call: Box) -> CallFeatures:
    give_way()
    return describe(read_with_context(call), box_in_context(call), call.band)


def _nearest(call: Box, features: CallFeatures, collection: Collection) -> list[Annotation]:
    """The nearest reference of each likely type, ready to show. The call's own sound is none of them."""
    same = Annotation.objects.filter(recording=call.recording).overlapping(call.start_s, call.end_s)
    without = list(same.values_list("pk", flat=True))
    if isinstance(call, Annotation):
        without += stock.from_the_same_day(call).values_list("pk", flat=True)
    give_way()
    ranking = site_references().rank(features, scope_for(collection), without, count=CANDIDATES)
    keys = [suggestion.key for suggestion in ranking.suggestions]
    found = Annotation.objects.select_related("recording__storage", "label").in_bulk(keys)
    references = []
    for key in keys:
        give_way()
        with suppress(Unavailable, KeyError):
            reference_media(found[key])
            references.append(found[key])
    return references


def _lineup(call: Box, clip: Clip, references: list[Annotation], collection: Collection) -> Lineup:
    ids = [reference.pk for reference in references]
    return Lineup(collection=collection, references=ids, **place_of(call), **vars(media_of(clip)))


def _add_puzzle(call: Box) -> bool:
    collection = call.recording.collection
    try:
        references = _nearest(call, _features(call), collection)
        if len(references) < 2:
            return False
        lineup = _lineup(call, excerpt_of(call), references, collection)
        with transaction.atomic():
            of: dict[str, Any] = {"annotation" if isinstance(call, Annotation) else "proposal": call}
            lineup.puzzle = Puzzle.objects.get_or_create(**of, **place_of(call))[0]
            lineup.save()
    except (Unavailable, IntegrityError) as error:
        # Its audio is away, or it was moved, erased or prepared by another worker meanwhile.
        log.info("The game passes over %s: %s", call, error)
        return False
    return True


def _add_probe(call: Annotation, collection: Collection) -> bool:
    try:
        if call.recording.collection == collection:
            clip, features = excerpt_of(call), _features(call)
        elif disguised := _disguised(call, collection):
            clip, features = disguised, describe(disguised)
        else:
            return False
        references = _nearest(call, features, collection)
        if len(references) < 2 or call.reference_type_id not in [each.reference_type_id for each in references]:
            return False
        lineup = _lineup(call, clip, references, collection)
        lineup.known = call
        with transaction.atomic():
            Lineup.objects.filter(collection=collection, known=call).delete()
            lineup.save()
    except (Unavailable, IntegrityError) as error:
        log.info("The game passes over %s as a probe: %s", call, error)
        return False
    return True


def _disguised(call: Annotation, collection: Collection) -> Clip | None:
    """The call as it would sound in the place of one of the collection's puzzles."""
    puzzle = Puzzle.objects.playable().filter(lineup__collection=collection).order_by("?").first()
    if puzzle is None:
        return None
    give_way()
    model, tape = puzzle.call, read_with_context(puzzle.call)
    start_s, end_s = box_in_context(model)
    as_shown = (max(start_s - MARGIN_S, 0), min(end_s + MARGIN_S, tape.duration_s))
    surroundings = _excerpts_near(model, call.duration_s + model.duration_s)
    clip = disguise(read_with_context(call), box_in_context(call), tape, as_shown, surroundings)
    return clip if clip and clip.duration_s <= LONGEST_S else None


def _excerpts_near(box: Box, length_s: float) -> Iterator[Clip]:
    """From within a minute of the box, where the sea sounds the same."""
    for _ in range(NOISE_EXCERPTS):
        give_way()
        start_s = random.uniform(max(box.start_s - 60, 0), min(box.start_s + 60, box.recording.duration_s - length_s))
        yield read_excerpt(box.recording, box.channel, start_s, start_s + length_s)
