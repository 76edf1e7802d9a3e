"""Collapse the most confusable units of a voice into shared ones, for as long as cross-validation allows."""

from collections.abc import Sequence
from functools import partial
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from analysis.parts import Once
from analysis.subunits.corpus import Corpus, candidates
from analysis.subunits.features import Numbers, Values
from analysis.subunits.gaussians import SIZE, Gaussians, products, sums_by_class
from analysis.subunits.spelling import Spellings, VoiceModel, type_scores, unit_sums

CONFUSIONS = (0.35, 0.2, 0.1, 0.05)
"""The places to stop: when no two classes would be mistaken for each other this often."""
FOLDS = 3


def merged_classes(
    corpus: Corpus,
    spellings: Sequence[Spellings],
    use_filter: bool,
    rng: np.random.Generator,
    repeats: int,
    once: Once,
) -> tuple[Numbers, ...]:
    """For each voice, the shared class of each unit.

    It is the smallest inventory whose cross-validated error is within one standard error of the best.
    """
    sums = [unit_sums(spelled, voice, corpus.types) for spelled, voice in zip(spellings, corpus.voices, strict=True)]
    inventories = list(zip(*map(_merges, sums), strict=True))

    def mistakes_in(fold: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """[inventory, call of the fold]."""
        held = corpus.of(fold)
        rest = [
            total - unit_sums(spelled, voice, held.types)
            for total, spelled, voice in zip(sums, spellings, held.voices, strict=True)
        ]
        allowed = candidates(corpus.of(~fold).seen_patterns(), held.patterns, held.type_count) if use_filter else None
        models = (list(map(shared_model, spellings, rest, inventory)) for inventory in inventories)
        return np.array([type_scores(each, held.voices, allowed).argmax(axis=0) != held.types for each in models])

    wrong = np.zeros((len(inventories), len(corpus.types)))
    for number, fold in enumerate(fold for _ in range(repeats) for fold in corpus.folds(FOLDS, rng)):
        wrong[:, fold] += once(f"fold {number}", partial(mistakes_in, fold))
    # The inventories are tried on the same calls, so only those on which they disagree add to the uncertainty.
    changes = wrong - wrong[wrong.sum(axis=1).argmin()]
    return inventories[int(np.flatnonzero(changes.sum(axis=1) <= np.linalg.norm(changes, axis=1))[-1])]


def shared_model(spellings: Spellings, sums: Values, classes: Numbers) -> VoiceModel:
    """The model in which units of one class pool their exemplars."""
    shared = spellings.renamed(classes)
    return VoiceModel.fit(shared, sums_by_class(sums, classes, shared.unit_count))


def _merges(sums: Values) -> list[Numbers]:
    """Each unit's class with nothing merged, and then at each of CONFUSIONS."""
    sizes = np.maximum(sums[:, 0], 1)
    distances = _distances(Gaussians.fit(sums), sizes)
    classes = np.arange(len(sums))
    stops = [classes.copy()]
    for confusion in CONFUSIONS:
        # Two Gaussians that lie d deviations apart are confused with the probability of a normal value under -d/2.
        while distances.min(initial=np.inf) < -2 * NormalDist().inv_cdf(confusion):
            kept, gone = divmod(int(distances.argmin()), len(distances))
            pair = [kept, gone]
            distances[kept] = distances[:, kept] = (sizes[pair, None] * distances[pair]).sum(axis=0) / sizes[pair].sum()
            distances[gone] = distances[:, gone] = np.inf
            sizes[kept] += sizes[gone]
            classes[classes == gone] = kept
        stops.append(np.unique(classes, return_inverse=True)[1])
    return stops


def _distances(units: Gaussians, sizes: Values) -> Values:
    """The distances between the units' means, in deviations, less what chance gives with so few exemplars."""
    squared = units.squared_distances(products(units.means))
    distances = np.sqrt(np.maximum((squared + squared.T - SIZE * (1 / sizes + 1 / sizes[:, None])) / 2, 0))
    np.fill_diagonal(distances, np.inf)
    return np.asarray(distances)
