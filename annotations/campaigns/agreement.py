"""How far a campaign's people agree, in finding calls and in naming them, with each other and with the verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from analysis.agreement import cohen_kappa, wilson_interval
from annotations.campaigns.readings import CallReadings
from annotations.people.models import User

VERDICTS = "the verdicts"
NOT_FOUND = "(no box)"
FIGURES = ("precision", "recall", "kappa", "naming_kappa")

Estimate = tuple[float, float, float] | None


def _share(hits: int, trials: int) -> Estimate:
    return (hits / trials, *wilson_interval(hits, trials)) if trials else None


@dataclass(frozen=True)
class PairAgreement:
    """One person's calls, with another's or the verdicts taken as right."""

    person: str
    against: str
    counts: Counter[tuple[Any, Any]]
    """By what each side said, where None is no box."""

    @property
    def both(self) -> int:
        return sum(count for pair, count in self.counts.items() if None not in pair)

    @property
    def extra(self) -> int:
        return sum(count for (_, other), count in self.counts.items() if other is None)

    @property
    def missed(self) -> int:
        return sum(count for (own, _), count in self.counts.items() if own is None)

    @property
    def precision(self) -> Estimate:
        return _share(self.both, self.both + self.extra)

    @property
    def recall(self) -> Estimate:
        return _share(self.both, self.both + self.missed)

    @property
    def kappa(self) -> Estimate:
        """Cohen's kappa, with "no box" as one more label, so that missing a call is a disagreement."""
        return cohen_kappa(self.counts)

    @property
    def naming_kappa(self) -> Estimate:
        return cohen_kappa({pair: count for pair, count in self.counts.items() if None not in pair})

    @property
    def estimates(self) -> list[Estimate]:
        return [getattr(self, name) for name in FIGURES]

    @property
    def cells(self) -> list[tuple[str, str, int]]:
        return [(own or NOT_FOUND, other or NOT_FOUND, count) for (own, other), count in self.counts.most_common()]

    @property
    def confusions(self) -> list[tuple[str, str, int]]:
        return [cell for cell in self.cells if cell[0] != cell[1]]


@dataclass(frozen=True)
class Agreement:
    pairs: list[PairAgreement]
    against_verdicts: list[PairAgreement]
    unsettled: int


def agreement(calls: Iterable[CallReadings]) -> Agreement:
    pairs: dict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    judged: dict[int, Counter[Any]] = defaultdict(Counter)
    unsettled = 0
    for each in calls:
        for (one, own), (other, theirs) in combinations(each.said.items(), 2):
            pairs[one, other][own, theirs] += bool(own or theirs)
        unsettled += not each.is_settled
        for person, own in each.said.items() if each.is_settled else ():
            judged[person][own, each.truth] += bool(own or each.truth)
    names = dict(
        User.objects.filter(pk__in={*judged, *(x for pair in pairs for x in pair)}).values_list("pk", "username")
    )
    return Agreement(
        [PairAgreement(names[one], names[other], +counts) for (one, other), counts in sorted(pairs.items())],
        [PairAgreement(names[person], VERDICTS, +counts) for person, counts in sorted(judged.items())],
        unsettled,
    )


def figure_rows(found: Agreement) -> Iterator[list[Any]]:
    ends = ("", "_low", "_high")
    yield ["person", "against", "both_found", "only_person", "only_other", *(x + end for x in FIGURES for end in ends)]
    for each in (*found.pairs, *found.against_verdicts):
        numbers = [number for estimate in each.estimates for number in estimate or [None] * len(ends)]
        yield [each.person, each.against, each.both, each.extra, each.missed, *numbers]


def confusion_rows(found: Agreement) -> Iterator[list[Any]]:
    yield ["person", "against", "person_said", "other_said", "calls"]
    for each in (*found.pairs, *found.against_verdicts):
        yield from ([each.person, each.against, *cell] for cell in each.cells)
