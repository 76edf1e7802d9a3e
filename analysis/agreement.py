"""How far people agree on the labels of calls."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import sqrt

Z_95 = 1.96


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Alpha for nominal labels: 1 is full agreement, and 0 is what chance would give.

    A unit holds the labels that different people gave one call; one with a single label says nothing. Alpha is
    undefined, and None, until two different labels occur.

    >>> krippendorff_alpha([["N4", "N4"], ["N9", "N9", "N9"], ["N1"]])
    1.0
    """
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for unit in units:
        if len(unit) > 1:
            counts = Counter(unit)
            totals.update(counts)
            observed += _unlike_pairs(counts) / (len(unit) - 1)
    if len(totals) < 2:
        return None
    return 1 - observed * (totals.total() - 1) / _unlike_pairs(totals)


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def wilson_interval(hits: float, trials: float) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest for a handful of trials.

    >>> [round(bound, 2) for bound in wilson_interval(3, 3)]
    [0.44, 1.0]
    """
    middle = hits + Z_95**2 / 2
    reach = Z_95 * sqrt(hits * (trials - hits) / trials + Z_95**2 / 4)
    return max((middle - reach) / (trials + Z_95**2), 0.0), min((middle + reach) / (trials + Z_95**2), 1.0)


def cohen_kappa(pairs: Mapping[tuple[Hashable, Hashable], int]) -> tuple[float, float, float] | None:
    """Kappa with its 95% interval, from the count of each pair of labels. None where chance would agree always.

    The variance is that of Fleiss, Cohen and Everitt (1969), which is too small for a few dozen calls or fewer.

    >>> [round(x, 2) for x in cohen_kappa({("a", "a"): 20, ("a", "b"): 5, ("b", "a"): 10, ("b", "b"): 15})]
    [0.4, 0.15, 0.65]
    """
    total = sum(pairs.values())
    first, second = Counter[Hashable](), Counter[Hashable]()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    if not total or (chance := sum(first[x] * second[x] for x in first) / total**2) == 1:
        return None
    kappa = (sum(count for (one, other), count in pairs.items() if one == other) / total - chance) / (1 - chance)
    spread = sum(
        count / total * ((one == other) - (second[one] + first[other]) / total * (1 - kappa)) ** 2
        for (one, other), count in pairs.items()
    )
    reach = Z_95 * sqrt(max(spread - (kappa - chance * (1 - kappa)) ** 2, 0) / total) / (1 - chance)
    return kappa, max(kappa - reach, -1.0), min(kappa + reach, 1.0)
