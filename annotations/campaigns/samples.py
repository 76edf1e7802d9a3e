"""Choosing a campaign's pieces, and sharing them out. It reads no database."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, combinations, zip_longest
from random import Random
from typing import TypeVar

Item = TypeVar("Item")
Person = TypeVar("Person", bound=Hashable)


def periods(duration_s: float, length_s: float | None) -> Iterator[tuple[float, float]]:
    """Cut a length into periods. The last takes in a remainder of less than half a period.

    >>> list(periods(130, 60)), list(periods(20, 60))
    ([(0, 60), (60, 130)], [(0, 20)])
    """
    count = max(math.floor(duration_s / length_s + 0.5), 1) if length_s else 1
    for number in range(count):
        yield number * (length_s or 0), duration_s if number == count - 1 else (number + 1) * (length_s or 0)


def sample(items: Sequence[Item], count: int, stratum: Callable[[Item], Hashable], rng: Random) -> list[Item]:
    """Draw `count` items in random order, with as many from each stratum as from any other, while it has more.

    >>> sorted(sample("aaaaaaaabbbc", 5, str, Random(0)))
    ['a', 'a', 'b', 'b', 'c']
    """
    strata = defaultdict(list)
    for item in rng.sample(items, len(items)):
        strata[stratum(item)].append(item)
    # The order of first appearance would favour the large strata for the last, partial round.
    in_turn = chain.from_iterable(zip_longest(*rng.sample(list(strata.values()), len(strata))))
    chosen = [item for item in in_turn if item is not None][:count]
    return rng.sample(chosen, len(chosen))


def share_out(pieces: int, people: Sequence[Person], readers: int, overlap: float) -> list[list[Person]]:
    """The people for each piece. A share of the pieces get several, so that loads and pairs come out even.

    >>> ["".join(sorted(team)) for team in share_out(6, "abc", 2, 0.5)]
    ['ab', 'a', 'ac', 'b', 'bc', 'c']
    """
    loads, together = Counter[Person](), Counter[frozenset[Person]]()
    sizes = [
        readers if math.ceil((n + 1) * overlap - 1e-9) > math.ceil(n * overlap - 1e-9) else 1 for n in range(pieces)
    ]
    teams: list[list[Person]] = [[] for _ in sizes]
    # The shared pieces go first, so that the others cannot throw the pairs out of step.
    for size, team in sorted(zip(sizes, teams, strict=True), key=lambda pair: -pair[0]):
        while len(team) < size:
            free = [x for x in people if x not in team]
            team.append(min(free, key=lambda x: (loads[x], sum(together[frozenset((x, y))] for y in team))))
        loads.update(team)
        together.update(map(frozenset, combinations(team, 2)))
    return teams
