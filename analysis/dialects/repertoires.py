"""How groups use call types, how alike their repertoires are, and whether they differ by more than encounters do."""

import numpy as np
from scipy.spatial import distance

from analysis.dialects.differences import Sample
from analysis.dialects.permutation import ALPHA, encounter_blocks, least_p, null_of, share_as_large
from analysis.subunits.features import Numbers, Values


def likeness(shares: Values) -> tuple[Values, Values]:
    """For each two rows of shares: how much of their use they have in common, and how many of their types.

    The first is one less the Bray–Curtis distance. The second is Dice's index, which is Ford's of repertoires.

    >>> [float(each[0, 1].round(2)) for each in likeness(np.array([[0.9, 0.1, 0], [0, 0.5, 0.5]]))]
    [0.1, 0.5]
    """
    return 1 - distance.cdist(shares, shares, "braycurtis"), 1 - distance.cdist(shares > 0, shares > 0, "dice")


def repertoire_p(sample: Sample) -> float | None:
    """The p of a difference between groups whose rows are shares of types. None where none under ALPHA is in reach.

    It is PERMANOVA on Hellinger distances, with whole encounters shuffled.
    """
    sample = sample.without_small_groups()
    blocks, roots = encounter_blocks(sample.encounters), np.sqrt(sample.values)
    if (floor := least_p(sample.groups, blocks)) >= ALPHA:
        return None
    groups, sizes = np.unique(sample.groups, return_counts=True)

    def between(arrangements: Numbers) -> Values:
        squares = [(((arrangements == group) @ roots) ** 2).sum(axis=1) for group in groups]
        return np.asarray(1 / sizes @ squares)

    return max(float(share_as_large(between(sample.groups[None])[0], null_of(between, sample.groups, blocks))), floor)
