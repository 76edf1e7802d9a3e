"""Whether measures differ between groups, or drift over the years. The encounter is the unit of evidence."""

import math
import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri, fdtrc, nctdtrinc, stdtrit

from analysis.dialects.permutation import (
    ALPHA,
    SHUFFLES,
    corrected_p,
    encounter_blocks,
    least_p,
    log_arrangements,
    null_of,
    rows_of_each,
)
from analysis.subunits.features import Numbers, Values

LEAST_ENCOUNTERS = 2
"""A group with fewer has no spread, and takes no part in a test."""
LEAST_YEARS = 3
POOLED_WEIGHT = 0.1
"""How many encounters' worth of the pooled variance go into each group's, so that none is zero.

More would find differences too often where a small group varies more than a large one.
"""
LARGE_T = 30
TINY = 1e-12


@dataclass(frozen=True)
class Interval:
    """An estimate, with its 95% interval where there is one."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def around(cls, value: float, variance: float, freedom: float) -> Self:
        """Student's interval, from the estimate's variance and its degrees of freedom."""
        if freedom < 1:
            return cls(float(value))
        margin = stdtrit(freedom, 1 - ALPHA / 2) * math.sqrt(variance)
        return cls(float(value), float(value - margin), float(value + margin))


@dataclass(frozen=True)
class Sample:
    """A row for each group in each encounter, with the median of its calls for each measure, or NaN."""

    values: Values
    groups: Numbers
    encounters: Numbers
    calls: Numbers

    @classmethod
    def of_calls(cls, values: Values, groups: Numbers, encounters: Numbers) -> Self:
        """From a row for each call. The median keeps a call that was traced an octave off from moving its encounter."""
        cells = rows_of_each(encounters * (groups.max(initial=0) + 1) + groups)
        firsts = np.array([rows[0] for rows in cells], np.intp)
        medians = np.array([median_of_known(values[rows]) for rows in cells]).reshape(len(cells), values.shape[1])
        return cls(medians, groups[firsts], encounters[firsts], np.array([len(rows) for rows in cells], np.intp))

    def where(self, kept: Numbers | np.typing.NDArray[np.bool_]) -> Self:
        return type(self)(self.values[kept], self.groups[kept], self.encounters[kept], self.calls[kept])

    def having(self, measure: int) -> Self:
        return self.where(np.isfinite(self.values[:, measure]))

    def without_small_groups(self) -> Self:
        return self.where(np.bincount(self.groups)[self.groups] >= LEAST_ENCOUNTERS)


def median_of_known(values: Values) -> Values:
    """Each column's median, which is NaN where all its values are."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanmedian(values, axis=0))


def mean_of(values: Values) -> Interval:
    """
    >>> round(mean_of(np.array([1.0, 2, 3])).high, 2), mean_of(np.array([4.0])).high
    (4.48, None)
    """
    return Interval.around(values.mean(), values.var() / max(len(values) - 1, 1), len(values) - 1)


def group_p_values(sample: Sample, shuffles: int = SHUFFLES) -> list[float | None]:
    """For each measure, the corrected p of a difference between groups. None where none under ALPHA is in reach."""
    sample = sample.without_small_groups()
    having = (sample.having(measure).without_small_groups() for measure in range(sample.values.shape[1]))
    floors = np.array([least_p(each.groups, encounter_blocks(each.encounters)) for each in having])
    if not (floors < ALPHA).any():
        return [None] * len(floors)
    values, blocks = sample.values[:, floors < ALPHA], encounter_blocks(sample.encounters)
    null = null_of(lambda rows: _separation(values, rows), sample.groups, blocks, shuffles)
    return _among_all(corrected_p(_separation(values, sample.groups[None])[0], null), floors)


def _among_all(p: Values, floors: Values) -> list[float | None]:
    """The p of the measures that were tested, in their places. Random shuffles must not undercut the exact least."""
    tested = iter(p)
    return [float(max(next(tested), floor)) if floor < ALPHA else None for floor in floors]


def _separation(values: Values, arrangements: Numbers) -> Values:
    """How far the groups' means lie apart, by arrangement and measure.

    Each group is weighed by its own variance, as in Welch's F, so that a group that only varies more, or has fewer
    calls to an encounter, is not taken for a different one.
    """
    spread = np.nanstd(values, axis=0)
    varies = spread > TINY * np.abs(np.nanmean(values, axis=0))
    scores = np.nan_to_num((values - np.nanmean(values, axis=0)) * varies / np.where(varies, spread, 1))
    powers = np.hstack([np.isfinite(values), scores, scores**2])
    sums = np.stack([(arrangements == group) @ powers for group in np.unique(arrangements[0])])
    sizes, totals, squares = np.split(sums, 3, axis=2)
    counted = sizes >= LEAST_ENCOUNTERS
    means = totals / np.maximum(sizes, 1)
    scatter = np.maximum(squares - totals * means, 0) * counted
    freedoms = np.maximum(sizes - 1, 1)
    pooled = scatter.sum(axis=0) / np.maximum((freedoms * counted).sum(axis=0), 1) + 1e-6
    weights = counted * sizes * (freedoms + POOLED_WEIGHT) / (scatter + POOLED_WEIGHT * pooled)
    shares, groups = weights / (weights.sum(axis=0) + TINY), np.maximum(counted.sum(axis=0), 2)
    doubt = (counted * (1 - shares) ** 2 / (freedoms + POOLED_WEIGHT)).sum(axis=0) / (groups**2 - 1) + TINY
    f = (weights * (means - (shares * means).sum(axis=0)) ** 2).sum(axis=0) / (groups - 1)
    return _surprise(f / (1 + 2 * (groups - 2) * doubt), groups - 1, 1 / (3 * doubt))


def _surprise(f: Values, between: Values | int, within: Values) -> Values:
    """F on a scale that measures with different numbers of encounters share."""
    return np.asarray(-np.log(np.maximum(fdtrc(between, within, np.round(f, 9)), 1e-300)))


def difference(sample: Sample, measure: int, first: int, second: int) -> tuple[Interval, Interval | None]:
    """The second group's mean less the first's, and that in standard deviations between encounters (Hedges' g).

    The intervals are Welch's, and that of his noncentral t. An encounter that holds both groups counts once.
    """
    sample = sample.having(measure)
    a, b = (sample.values[sample.groups == group, measure] for group in (first, second))
    apart = b.mean() - a.mean()
    if min(len(a), len(b)) < LEAST_ENCOUNTERS:
        return Interval(float(apart)), None
    pulls = [(each - each.mean()) / math.sqrt(len(each) * (len(each) - 1)) for each in (a, b)]
    encounters = np.concatenate([sample.encounters[sample.groups == group] for group in (first, second)])
    variance = (np.bincount(encounters, np.concatenate([-pulls[0], pulls[1]])) ** 2).sum()
    variances, freedoms = np.array([a.var(ddof=1), b.var(ddof=1)]), np.array([len(a) - 1, len(b) - 1])
    if variances.mean() <= (TINY * a.mean()) ** 2:
        return Interval(float(apart)), None
    errors = variances / (freedoms + 1)
    is_paired = len(set(encounters)) < len(encounters)
    freedom = freedoms.min() if is_paired else max(errors.sum() ** 2 / (errors**2 / freedoms).sum(), 1)
    if not variance:
        return Interval(float(apart)), None
    deviation, error = math.sqrt(variances.mean()), math.sqrt(variance)
    g = apart / deviation * (1 - 3 / (4 * freedoms.sum() - 1))
    low, high = (each * error / deviation for each in _noncentralities(apart / error, freedom))
    return Interval.around(apart, variance, freedom), Interval(float(g), low, high)


def _noncentralities(t: float, freedom: float) -> list[float]:
    """The 95% interval of what a t statistic estimates. Far from 0, only the doubt about the spread is left."""
    tails = np.array([ALPHA / 2, 1 - ALPHA / 2])
    ends = nctdtrinc(freedom, tails, t) if abs(t) < LARGE_T else t * np.sqrt(chdtri(freedom, tails) / freedom)
    return sorted(ends.tolist())


def drift(sample: Sample, years: Numbers, shuffles: int = SHUFFLES) -> list[tuple[Interval, float] | None]:
    """For each measure, its change in a year and the corrected p of that, or None where it cannot be told.

    Years are compared within each of the sample's groups, so that recording other pods later is not taken for drift.
    """
    known = np.isfinite(sample.values)
    floors = np.array([_least_drift_p(years[rows], sample.groups[rows]) for rows in known.T])
    if not (floors < ALPHA).any():
        return [None] * len(floors)
    known = known[:, floors < ALPHA]
    changes = np.nan_to_num(_centred(sample.values[:, floors < ALPHA], sample.groups))
    changes[np.abs(changes) < TINY * np.nanmax(np.abs(sample.values[:, floors < ALPHA]), axis=0)] = 0
    freedom = np.array([rows.sum() - len(set(sample.groups[rows])) - 1 for rows in known.T])
    times = _centred(years[:, None].astype(float), sample.groups)[:, 0]

    def trend(orders: Numbers) -> Values:
        explained = (times[orders] @ changes) ** 2 / (times[orders] ** 2 @ known * (changes**2).sum(axis=0) + 1e-300)
        return _surprise(freedom * explained / np.maximum(1 - explained, 1e-6), 1, freedom)

    order = np.arange(len(years))
    p = _among_all(corrected_p(trend(order[None])[0], null_of(trend, order, sample.groups, shuffles)), floors)
    return [None if each is None else (_slope(sample, years, measure), each) for measure, each in enumerate(p)]


def _least_drift_p(years: Numbers, groups: Numbers) -> float:
    return 2 * math.exp(-log_arrangements(years, groups)) if len(set(years)) >= LEAST_YEARS else 1


def _centred(values: Values, groups: Numbers) -> Values:
    centred = values.copy()
    for rows in rows_of_each(groups):
        centred[rows] -= np.nansum(values[rows], axis=0) / np.maximum(np.isfinite(values[rows]).sum(axis=0), 1)
    return centred


def _slope(sample: Sample, years: Numbers, measure: int) -> Interval:
    known = np.isfinite(sample.values[:, measure])
    times, changes = _centred(np.column_stack([years, sample.values[:, measure]])[known], sample.groups[known]).T
    slope, freedom = times @ changes / (times @ times), known.sum() - len(set(sample.groups[known])) - 1
    return Interval.around(slope, ((changes - slope * times) ** 2).sum() / freedom / (times @ times), freedom)
