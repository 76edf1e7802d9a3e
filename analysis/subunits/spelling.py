"""Call types as sequences of units, and the likelihood of a call under each. The three models all work this way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.subunits.corpus import Stretches
from analysis.subunits.features import Numbers, Values
from analysis.subunits.gaussians import Gaussians, sums_by_class

NO_UNIT = -1
RARE = 0.1
"""The share under which a way of cutting a type is a slip of the segmentation, and defines no units."""
MISMATCH = 5.0
"""The log-likelihood lost for a subunit that a spelling lacks, and for a unit that the call lacks."""


@dataclass(frozen=True, eq=False)
class Spellings:
    """The ways in which each type uses one voice, sorted by type. A type that lacks the voice has an empty spelling."""

    types: Numbers
    units: Numbers
    """The unit at each [spelling, position], filled up with NO_UNIT."""
    shares: Values
    """Each spelling's share of its type's calls."""

    @property
    def lengths(self) -> Numbers:
        return np.asarray((self.units != NO_UNIT).sum(axis=1))

    @property
    def unit_count(self) -> int:
        return int(self.units.max(initial=NO_UNIT)) + 1

    def renamed(self, classes: Numbers) -> "Spellings":
        return replace(self, units=np.append(classes, NO_UNIT)[self.units])

    def sequences(self) -> list[tuple[int, ...]]:
        return [tuple(unit for unit in units if unit != NO_UNIT) for units in self.units.tolist()]

    def units_of(self, stretches: Stretches, types: Numbers) -> Numbers:
        """The unit of each stretch of labelled calls, by its position; NO_UNIT where a call is cut in a rare way."""
        longest = max(self.units.shape[1], stretches.counts.max(initial=0))
        table = np.full((self.types.max() + 1, longest + 1, longest), NO_UNIT)
        table[self.types, self.lengths, : self.units.shape[1]] = self.units
        calls = stretches.calls
        return np.asarray(table[types[calls], stretches.counts[calls], np.arange(len(calls)) - stretches.firsts[calls]])


def unshared_spellings(counts: Numbers, types: Numbers, type_count: int) -> Spellings:
    """A unit of its own for each position in each of a type's usual subunit counts."""
    calls = np.zeros((type_count, counts.max() + 1))
    np.add.at(calls, (types, counts), 1)
    shares = calls / np.maximum(calls.sum(axis=1, keepdims=True), 1)
    usual = shares >= RARE
    usual[:, 0] |= shares[:, 0] > 0
    usual[np.arange(type_count), shares.argmax(axis=1)] = True
    spelled, lengths = np.nonzero(usual)
    filled = np.arange(lengths.max()) < lengths[:, None]
    units = np.full(filled.shape, NO_UNIT)
    units[filled] = np.arange(filled.sum())
    return Spellings(spelled, units, np.maximum(shares[usual], 1e-9))


def unit_sums(spellings: Spellings, stretches: Stretches, types: Numbers) -> Values:
    """What `Gaussians.fit` needs of each unit's exemplars."""
    units = spellings.units_of(stretches, types)
    return sums_by_class(stretches.rows[units != NO_UNIT], units[units != NO_UNIT], spellings.unit_count)


@dataclass(frozen=True, eq=False)
class VoiceModel:
    spellings: Spellings
    units: Gaussians
    anything: Gaussians
    """One Gaussian over all units, for a subunit that a spelling does not explain."""

    @classmethod
    def fit(cls, spellings: Spellings, sums: Values) -> "VoiceModel":
        return cls(spellings, Gaussians.fit(sums), Gaussians.fit(sums.sum(axis=0, keepdims=True)))

    def scores(self, stretches: Stretches) -> Values:
        """[spelling, call]: the summed log-likelihood of the call's subunits, at their best alignment."""
        spellings = self.spellings
        likelihoods = np.vstack([self.units.log_likelihoods(stretches.rows), np.zeros(len(stretches.rows))])
        unexplained = self.anything.log_likelihoods(stretches.rows)[0] - MISMATCH
        # Spellings and calls go longest first, so that each step of the alignment touches only a leading block.
        by_length, by_count = np.argsort(-spellings.lengths), np.argsort(-stretches.counts)
        lengths, units = spellings.lengths[by_length], spellings.units[by_length]
        reaching = [int((lengths >= position).sum()) for position in range(units.shape[1] + 1)]
        totals = [np.full((count, len(by_count)), -MISMATCH * position) for position, count in enumerate(reaching)]
        for step in range(stretches.counts.max(initial=0)):
            rows = stretches.firsts[by_count[stretches.counts[by_count] > step]] + step
            here, views = likelihoods[:, rows], [total[:, : len(rows)] for total in totals]
            for position in range(len(views) - 1, -1, -1):
                views[position] += unexplained[rows]
                if position:
                    matched = (
                        views[position - 1][: reaching[position]] + here[units[: reaching[position], position - 1]]
                    )
                    np.maximum(views[position], matched, out=views[position])
            for position in range(1, len(views)):
                np.maximum(views[position], views[position - 1][: reaching[position]] - MISMATCH, out=views[position])
        scores = np.empty((len(lengths), len(by_count)))
        for position, total in enumerate(totals):
            scores[by_length[: len(total)][lengths[: len(total)] == position]] = total[
                lengths[: len(total)] == position
            ]
        return np.asarray(scores[:, np.argsort(by_count)] + np.log(spellings.shares)[:, None])


def type_scores(models: Sequence[VoiceModel], voices: Sequence[Stretches], allowed: NDArray[np.bool_] | None) -> Values:
    """[type, call]: each voice's best spelling, with the voices' log-likelihoods added."""
    total = np.zeros(1)
    for model, stretches in zip(models, voices, strict=True):
        firsts = np.unique(model.spellings.types, return_index=True)[1]
        total = total + np.maximum.reduceat(model.scores(stretches), firsts, axis=0)
    return np.asarray(total if allowed is None else np.where(allowed, total, -np.inf))
