"""A worker's part: choosing calls for a player, ranking the types for each, and drawing it ahead of time."""

import logging
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from django.db import IntegrityError, transaction
from django.db.models import Exists, F, Max, OuterRef

from analysis.clip import Clip
from analysis.crowd.disguise import disguise
from analysis.crowd.pairing import CANDIDATES
from analysis.matching.matcher import MATCHER
from annotations.calls import visibility
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Unavailable
from annotations.game import stock
from annotations.game.media import LONGEST_S, MARGIN_S, SHORTEST_S, excerpt_of, media_of, reference_media
from annotations.game.models import Lineup, Player, Puzzle, place_of, wants_a_type
from annotations.jobs.models import Job
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.references.indexes import site_references
from annotations.matching.references.scope import scope_for
from annotations.recordings.media.sound import read_excerpt
from annotations.recordings.models import Collection, Recording

log = logging.getLogger(__name__)

TRIES = 4
"""Calls that are tried for each that is wanted, since some cannot be read or ranked."""
NOISE_EXCERPTS = 4


def prepare(player: Player, count: int, job: Job) -> bool:
    """Make up to `count` each of the puzzles and probes that a player is short of, and say whether any was made."""

    def make(kind: str, add: Callable[[Call], bool], calls: Iterable[Call]) -> None:
        for _ in islice(filter(add, calls), count - job.saved.get(kind, 0)):
            job.checkpoint(**{kind: job.saved.get(kind, 0) + 1})

    Lineup.objects.filter(known=None).exclude(puzzle__in=Puzzle.objects.playable()).delete()
    if stock.lacks_puzzles(player):
        collections = [
            each for each in stock.collections_of(player) if stock.has_two_types(visibility.references(each))
        ]
        make("puzzles", _add_puzzle, _waiting_calls(collections, count * TRIES))
    for each in stock.lacking_probes(player):
        make(f"probes of {each.pk}", partial(_add_probe, collection=each), _known_calls(each, count * TRIES))
    return bool(job.saved)


def _some(calls: CallQuerySet, count: int) -> list[Call]:
    """A run of calls of playable length from a random place. Sorting a million of them would take seconds."""
    start = random.randint(0, calls.model._default_manager.aggregate(last=Max("pk"))["last"] or 0)
    fitting = calls.filter(end_s__range=(F("start_s") + SHORTEST_S, F("start_s") + LONGEST_S))
    found = list(fitting.filter(pk__gte=start)[:count])
    return found + list(fitting.filter(pk__lt=start)[: count - len(found)])


def _waiting_calls(collections: list[Collection], count: int) -> Iterator[Call]:
    """Calls that may have votes but have lost their lineup, then those that people drew, then the detector's."""
    lost = Puzzle.objects.playable().filter(lineup=None, call__recording__collection__in=collections)
    yield from (puzzle.call for puzzle in lost.order_by("?")[:count])
    # As a join, this would lead SQLite through every call of the collections, not just the unlabelled ones.
    here = Exists(Recording.objects.filter(pk=OuterRef("recording"), collection__in=collections))
    wanting = Call.objects.filter(wants_a_type(), here, puzzle=None)
    yield from _some(wanting.annotated(), count)
    yield from _some(wanting.proposed(), count)


def _known_calls(collection: Collection, count: int) -> list[Call]:
    """The collection's own verified calls, which need no disguise, before those from elsewhere."""
    unused = visibility.references(collection).exclude(pk__in=Lineup.objects.probes(collection).values("known"))
    usable = unused.filter(features__reference_type__isnull=False)
    own = _some(usable.filter(recording__collection=collection), count)
    # A run of catalog clips would all be of one type.
    others = _some(usable.exclude(recording__collection=collection), 25 * count)
    return own + random.sample(others, min(count, len(others)))


def _ready(keys: list[int]) -> list[Call]:
    """The references with these ids, in order, drawn and ready to show."""
    found = Call.objects.with_sound().in_bulk(keys)
    references = []
    for key in keys:
        with suppress(Unavailable, KeyError):
            reference_media(found[key])
            references.append(found[key])
    return references


def _lineup(call: Call, clip: Clip, references: list[Call], collection: Collection) -> Lineup:
    ids = [reference.pk for reference in references]
    return Lineup(collection=collection, references=ids, **place_of(call), **vars(media_of(clip)))


def _add_puzzle(call: Call) -> bool:
    collection = call.recording.collection
    try:
        prediction = CallAnalysis(call).prediction(scope_for(collection))
        references = _ready([suggestion["reference"] for suggestion in prediction.suggestions])
        if len(references) < 2:
            return False
        lineup = _lineup(call, excerpt_of(call), references, collection)
        with transaction.atomic():
            lineup.puzzle = Puzzle.objects.get_or_create(call=call, **place_of(call))[0]
            lineup.save()
    except (Unavailable, IntegrityError) as error:
        # Its audio is away, or it was moved, erased or prepared by another worker meanwhile.
        log.info("The game passes over %s: %s", call, error)
        return False
    return True


def _add_probe(call: Call, collection: Collection) -> bool:
    try:
        if call.recording.collection == collection:
            clip, features = excerpt_of(call), CallAnalysis(call).features
        elif disguised := _disguised(call, collection):
            clip, features = disguised, MATCHER.describe(disguised, None, None)
        else:
            return False
        # A probe is ranked as it will sound, and against nothing that may be the very same call.
        same = call.recording.calls.overlapping(call.start_s, call.end_s) | stock.from_the_same_day(call)
        ranking = site_references().rank(
            features, scope_for(collection), list(same.values_list("pk", flat=True)), CANDIDATES
        )
        references = _ready([suggestion.key for suggestion in ranking.suggestions])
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


def _disguised(call: Call, collection: Collection) -> Clip | None:
    """The call as it would sound in the place of one of the collection's puzzles."""
    puzzle = Puzzle.objects.playable().filter(lineup__collection=collection).order_by("?").first()
    if puzzle is None:
        return None
    model, tape = puzzle.call, read_with_context(puzzle.call)
    start_s, end_s = box_in_context(model)
    as_shown = (max(start_s - MARGIN_S, 0), min(end_s + MARGIN_S, tape.duration_s))
    surroundings = _excerpts_near(model, call.duration_s + model.duration_s)
    clip = disguise(read_with_context(call), box_in_context(call), tape, as_shown, surroundings)
    return clip if clip and clip.duration_s <= LONGEST_S else None


def _excerpts_near(box: Call, length_s: float) -> Iterator[Clip]:
    """Random excerpts from within a minute of the box, where the sea sounds the same."""
    first_s, last_s = box.unbroken.confine((0, box.recording.duration_s))
    for _ in range(NOISE_EXCERPTS):
        start_s = random.uniform(max(box.start_s - 60, first_s), max(min(box.start_s + 60, last_s - length_s), first_s))
        yield read_excerpt(box.recording, box.channel, start_s, start_s + length_s)
