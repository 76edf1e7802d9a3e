"""Group any number of calls, split a group, and offer new calls to named groups.

A site reaches these as `MATCHER.group`, `.gather`, `.split` and `.fit`. They take the calls in one form:

- `vectors`: `[call, value]`, each call's `CallFeatures.vector`. A call is known by its position here.
- `load(positions)`: the features of up to `AT_ONCE` positions, by position. It may leave out calls that have since
  gone, which end in no group, as do silent ones.
- `report(share)`: is told the share of the work that is done, several times a second and never from inside `load`.

    grouping = MATCHER.group(vectors, load, report)
    members = np.flatnonzero(grouping.groups == 0)
    sheet = members[np.argsort(-grouping.typicality[members])]  # the most typical first, the most doubtful last
    halves = MATCHER.split(vectors[members], load_members, report)
    offers = MATCHER.fit([members_of_one_named_group, ...], new_vectors, load_new, report)

The result depends on the calls alone, not on their order. Up to `LANDMARKS` calls are compared in all pairs. Of more,
a sample is, and the others are placed by a shortlist of that sample; those that fit nowhere are sampled again.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.grouping.landmarks import NEAREST, Landmarks
from analysis.grouping.layout import lay_out
from analysis.grouping.likeness import Numbers, Scores, cluster, extend, halve, pair_scores
from analysis.matching.features import CallFeatures

Vectors: TypeAlias = NDArray[np.float32]
Load: TypeAlias = Callable[[Sequence[int]], Mapping[int, CallFeatures]]
Report: TypeAlias = Callable[[float], None]

NO_GROUP = -1
LANDMARKS, ROUNDS = 500, 3
FEW_LANDMARKS = 120
FEWEST_TO_NAME = 4
"""A smaller group costs an expert as much time as its calls would one by one."""
MEMBERS_OF_A_NAMED_GROUP, ALL_MEMBERS = 24, 300
AT_ONCE = 500
PLACED_BETWEEN_REPORTS = 50
# Placing a call takes as long as aligning about this many pairs.
PAIRS_PER_PLACING = 40


@dataclass(frozen=True, eq=False)
class Grouping:
    """Calls sorted into groups. Each array has an entry for each call, in the order of the vectors."""

    groups: Numbers
    """Each call's group from 0, or `NO_GROUP` for a call that is like no other."""
    typicality: Scores
    """The call's mean score on its nearest of the group: about 0.3 if doubtful, 1 for a copy, 0 in no group."""


@dataclass(frozen=True, eq=False)
class MappedGrouping(Grouping):
    points: Scores
    """Each call's place on the map: `[call, (x, y)]`, from 0 to 1, to be drawn at one scale on both axes."""


def _unreported(share: float) -> None:
    pass


def group_calls(vectors: Vectors, load: Load, report: Report = _unreported) -> MappedGrouping:
    """Groups of two calls or more, the largest first."""
    distinct, originals = _distinct(vectors)
    groups, typicality = np.full(len(vectors), NO_GROUP), np.zeros(len(vectors))
    waiting, done = distinct, 0.0
    for number in range(ROUNDS):
        if not len(waiting):
            break
        # Later rounds are of unknown size, so each takes most of what is left of the bar.
        share = (1 - done) * (1 if len(waiting) <= LANDMARKS or number == ROUNDS - 1 else 0.7)
        found, fits, belong = _sort(waiting, load, cluster, LANDMARKS, _Progress(report, done, share))
        groups[waiting[belong]], typicality[waiting[belong]] = groups.max() + 1 + found[belong], fits[belong]
        if len(waiting) <= LANDMARKS:
            break
        alone = np.bincount(groups + 1)[groups + 1] == 1
        groups[alone] = NO_GROUP
        waiting, done = waiting[groups[waiting] == NO_GROUP], done + share
    groups = _by_size(groups[originals])
    typicality = np.where(groups == NO_GROUP, 0, typicality[originals])
    report(1)
    return MappedGrouping(groups, typicality, lay_out(vectors, groups, typicality))


def gather_groups(vectors: Vectors, grouping: Grouping, types: Mapping[int, int]) -> MappedGrouping:
    """Join the groups that have the same type in `types`, and then put the calls of tiny groups in no group.

    Tiny groups stay where there are no others.
    """
    first_of_type: dict[int, int] = {}
    joined = np.append(np.arange(grouping.groups.max() + 1), NO_GROUP)
    for group, call_type in sorted(types.items()):
        joined[group] = first_of_type.setdefault(call_type, group)
    groups = joined[grouping.groups]
    worth_naming = (groups != NO_GROUP) & (np.bincount(groups + 1)[groups + 1] >= FEWEST_TO_NAME)
    groups = _by_size(np.where(worth_naming, groups, NO_GROUP) if worth_naming.any() else groups)
    typicality = np.where(groups == NO_GROUP, 0, grouping.typicality)
    return MappedGrouping(groups, typicality, lay_out(vectors, groups, typicality))


def split_group(vectors: Vectors, load: Load, report: Report = _unreported) -> Grouping:
    """One group's calls as groups 0 and 1, the larger first. All are in 0 if there are no two that differ."""
    distinct, originals = _distinct(vectors)
    groups, typicality = np.zeros(len(vectors), np.int64), np.zeros(len(vectors))
    found, typicality[distinct], _ = _sort(distinct, load, halve, FEW_LANDMARKS, _Progress(report))
    groups[distinct] = found == 1
    groups = groups[originals]
    return Grouping(1 - groups if 2 * groups.sum() > len(groups) else groups, typicality[originals])


def fit_groups(
    named: Sequence[Sequence[CallFeatures]], vectors: Vectors, load: Load, report: Report = _unreported
) -> Grouping:
    """Which of the `named` groups each call fits, if any. Give all at once, since they compete for a call.

    Of each, at most the first `MEMBERS_OF_A_NAMED_GROUP` are used. They show how loose it is, so pick them at random.
    A call costs least, and is judged best, among many.
    """
    each = int(np.clip(ALL_MEMBERS // max(len(named), 1), NEAREST, MEMBERS_OF_A_NAMED_GROUP))
    usable = [[call for call in members if not call.is_empty][:each] for members in named]
    places = np.flatnonzero([len(members) for members in usable])
    groups, typicality = np.full(len(vectors), NO_GROUP), np.zeros(len(vectors))
    if not len(places):
        return Grouping(groups, typicality)
    own = np.repeat(np.arange(len(places)), [len(usable[place]) for place in places])
    distinct, originals = _distinct(vectors)
    members = [call for some in usable for call in some]
    found, fits, belong = _sort(distinct, load, partial(extend, own), FEW_LANDMARKS, _Progress(report), members)
    offered = belong & (found < len(places))
    groups[distinct[offered]], typicality[distinct[offered]] = places[found[offered]], fits[offered]
    return Grouping(groups[originals], typicality[originals])


class _Progress:
    """Reports a number of `steps` as one stretch of the whole work."""

    def __init__(self, report: Report, start: float = 0, share: float = 1) -> None:
        self._report, self._start, self._share = report, start, share
        self.steps, self._done = 1, 0

    def advance(self, steps: int) -> None:
        self._done += steps
        self._report(self._start + self._share * min(self._done / max(self.steps, 1), 1))


def _distinct(vectors: Vectors) -> tuple[Numbers, Numbers]:
    """One position for each distinct call, shuffled by their contents; and for every call, the one that is its copy."""
    lots = np.array([blake2b(vector.tobytes(), digest_size=16).hexdigest() for vector in vectors], "S32")
    _, firsts, copies = np.unique(lots, return_index=True, return_inverse=True)
    return firsts, firsts[copies]


def _sort(
    positions: Numbers,
    load: Load,
    divide: Callable[[Scores], Numbers],
    sample: int,
    progress: _Progress,
    known: Sequence[CallFeatures] = (),
) -> tuple[Numbers, Scores, NDArray[np.bool_]]:
    """`divide` the `known` calls and the first `sample`, and place the others by them.

    Gives each position's group, its fit, and whether it belongs.
    """
    groups, fits, belong = np.full(len(positions), NO_GROUP), np.zeros(len(positions)), np.zeros(len(positions), bool)
    loaded = _loaded(positions[:sample], load)
    if not loaded:
        return groups, fits, belong
    calls, rows = [*known, *loaded.values()], list(loaded)
    progress.steps = len(calls) ** 2 + len(positions[sample:]) * PAIRS_PER_PLACING
    scores = pair_scores(calls, lambda: progress.advance(len(calls)))
    divided = divide(scores) if len(calls) > 1 else np.zeros(1, np.int64)
    landmarks = Landmarks(calls, divided, scores)
    groups[rows], fits[rows], belong[rows] = landmarks.groups[len(known) :], landmarks.fits[len(known) :], True
    for row, *placing in _placed(landmarks, positions[sample:], load, progress):
        groups[sample + row], fits[sample + row], belong[sample + row] = placing
    return groups, fits, belong


def _loaded(positions: Numbers, load: Load) -> dict[int, CallFeatures]:
    """The calls that are there and not silent, by their places in `positions`."""
    loaded = load(positions.tolist()) if len(positions) else {}
    return {
        row: loaded[key] for row, key in enumerate(positions.tolist()) if key in loaded and not loaded[key].is_empty
    }


def _placed(
    landmarks: Landmarks, positions: Numbers, load: Load, progress: _Progress
) -> Iterator[tuple[int, int, float, bool]]:
    for first in range(0, len(positions), AT_ONCE):
        for count, (row, call) in enumerate(_loaded(positions[first : first + AT_ONCE], load).items(), 1):
            yield first + row, *landmarks.place(call)
            if count % PLACED_BETWEEN_REPORTS == 0:
                progress.advance(PLACED_BETWEEN_REPORTS * PAIRS_PER_PLACING)


def _by_size(groups: Numbers) -> Numbers:
    """The groups renumbered with the largest first, and without groups of one."""
    sizes = np.bincount(groups + 1, minlength=1)[1:]
    numbers = np.where(sizes > 1, np.argsort(np.argsort(-sizes, kind="stable")), NO_GROUP)
    return np.asarray(np.append(numbers, NO_GROUP)[groups], np.int64)
