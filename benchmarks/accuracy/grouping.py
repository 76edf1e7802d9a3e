"""How pure the groups of real calls are, and how many decisions a simulated expert needs to name an archive.

A call that is left in no group counts as a group of its own.
"""

import argparse
import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from analysis.grouping.groups import NO_GROUP, Grouping, Load, Report, Vectors
from analysis.grouping.likeness import Numbers, Scores
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from benchmarks.accuracy import real_calls
from benchmarks.accuracy.grouping_archive import simulated_archive
from tests.real_data import REAL_DATA

Result = TypeVar("Result", bound=Grouping)

DECISIONS = 300
# A sheet holds this many each of the most typical calls, the most doubtful, and random ones.
SHEET_PART = 8
# The expert splits a group when more than this share of its sheet are strays.
MIXED = 0.25
SUBSETS = 10


def run(work: Callable[[Vectors, Load, Report], Result], calls: Sequence[CallFeatures]) -> Result:
    vectors = np.array([call.vector for call in calls])
    return work(vectors, lambda positions: {position: calls[position] for position in positions}, lambda share: None)


def purity(groups: Numbers, names: Sequence[str]) -> tuple[float, int, int]:
    """The purity, the number of groups, and how many of those are lone calls."""
    lone = int((groups == NO_GROUP).sum())
    counts = [Counter(np.array(names)[groups == group]) for group in range(groups.max() + 1)]
    return (lone + sum(max(count.values()) for count in counts)) / len(groups), len(counts) + lone, lone


def play_expert(calls: Sequence[CallFeatures], names: Sequence[str], grouping: Grouping) -> list[float]:
    """The share of calls that are rightly named after each decision.

    The expert takes the largest group, and knows the true names of its sheet alone. A mixed group is split. Any other
    loses the sheet's strays, one decision each, and gets the commonest name. Strays stay unnamed. Calls in no group are
    one more pile. Giving two groups one name merges them.
    """
    truth, rng = np.array(names), np.random.default_rng(0)
    piles: list[tuple[int, int, Numbers, Scores]] = []

    def pile_up(members: Numbers, divided: Grouping) -> None:
        for group in np.unique(divided.groups):
            own = divided.groups == group
            heapq.heappush(piles, (-int(own.sum()), int(members[own][0]), members[own], divided.typicality[own]))

    pile_up(np.arange(len(calls)), grouping)
    right = [0]
    while piles and len(right) <= DECISIONS:
        *_, members, typicality = heapq.heappop(piles)
        order = members[np.argsort(-typicality, kind="stable")]
        at_random = rng.permutation(order[SHEET_PART:-SHEET_PART])[:SHEET_PART]
        sheet = np.unique(np.concatenate([order[:SHEET_PART], order[-SHEET_PART:], at_random]))
        ((name, agreeing),) = Counter(truth[sheet]).most_common(1)
        strays = len(sheet) - agreeing
        if strays > MIXED * len(sheet):
            right.append(right[-1])
            pile_up(members, run(MATCHER.split, [calls[member] for member in members]))
        else:
            right += [right[-1]] * strays + [right[-1] + int((truth[members] == name).sum())]
    return [count / len(calls) for count in right[1 : DECISIONS + 1]]


def report(title: str, calls: Sequence[CallFeatures], names: Sequence[str]) -> None:
    grouping = run(MATCHER.group, calls)
    pure, groups, lone = purity(grouping.groups, names)
    print(f"{title}: {len(calls)} calls of {len(set(names))} kinds, {pure:.3f} pure in {groups} groups ({lone} lone)")
    shares = play_expert(calls, names, grouping)
    enough = next((f"after {count}" for count, share in enumerate(shares, 1) if share >= 0.9), "never")
    print(f"  simulated expert: 90% right {enough}; {shares[-1]:.3f} after {len(shares)} decisions", flush=True)


def report_subsets(calls: Sequence[CallFeatures], names: Sequence[str]) -> None:
    rng, size = np.random.default_rng(1), 2 * len(calls) // 3
    found = [
        purity(run(MATCHER.group, [calls[place] for place in places]).groups, [names[place] for place in places])
        for places in (rng.permutation(len(calls))[:size] for _ in range(SUBSETS))
    ]
    print("  random sets of {}: {:.3f} pure in {:.0f} groups ({:.0f} lone)".format(size, *np.mean(found, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000, help="simulated ones; 0 for the real sets alone")
    parser.add_argument("--simulated-only", action="store_true")
    options = parser.parse_args()
    for title in () if options.simulated_only else ("catalog", *real_calls.QUERY_SETS):
        labelled = real_calls.labelled_calls(REAL_DATA / title)
        calls, names = [call.features for call in labelled], [call.label for call in labelled]
        report(title, calls, names)
        report_subsets(calls, names)
    if options.calls:
        report("simulated", *simulated_archive(options.calls))


if __name__ == "__main__":
    main()
