"""What an encounter's call types say about its population and then its pods, in numbers and in words."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from analysis.pods import LIKELY, TypeCount, pod_probabilities
from analysis.population import Fit, population_probabilities
from annotations.presence.models import Encounter
from annotations.presence.records import CallKind
from annotations.vocabulary.models import Label

Fits = Mapping[CallKind, Fit]
ESTIMATED = ["guesses", "likely_pods", "likely_ecotype", "other_whales"]
"""The fields of an encounter that `Repertoires.estimate` sets."""


def listed(names: Iterable[str]) -> str:
    """
    >>> listed("JKL"), listed("J")
    ('J, K and L', 'J')
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def in_words(chance: float) -> str:
    """
    >>> in_words(0.92), in_words(0.5), in_words(0.04)
    ('likely', 'possible', 'unlikely')
    """
    return "likely" if chance >= LIKELY else "possible" if chance > 1 - LIKELY else "unlikely"


@dataclass
class TypeShare:
    """An encounter's calls of one type, or of none."""

    label: Label | None
    pods: list[str]
    by_people: int = 0
    by_machine: int = 0

    @property
    def name(self) -> str:
        return self.label.name if self.label else "No type"

    @property
    def calls(self) -> int:
        return self.by_people + self.by_machine


class PodHint(NamedTuple):
    """The pods that a call points to."""

    pods: tuple[str, ...]
    by_name: bool
    """People named them on its box. Otherwise they are those that use its type."""


def _population(label: Label) -> str:
    """A call type's ecotype or, if it has none, a name for its catalog."""
    return label.ecotype or f"catalog {label.catalog_id}"


class Repertoires:
    """The pods that use each call type, as the catalogs have them now."""

    def __init__(self) -> None:
        self._labels = Label.objects.exclude(catalog=None).in_bulk()
        self._pods: dict[int, set[str]] = defaultdict(set)
        self._members: dict[str, set[str]] = defaultdict(set)
        self._ecotypes = {label.ecotype for label in self._labels.values()} - {""}
        for pk, pod in Label.pods.through.objects.order_by("label").values_list("label", "pod__name"):
            if label := self._labels.get(pk):
                self._members[_population(label)].add(pod)
                self._pods[pk].add(pod)
                self._pods[label.call_type_id].add(pod)

    def _label(self, kind: CallKind) -> Label | None:
        return self._labels.get(kind.label or 0)

    def type_of(self, kind: CallKind) -> int | None:
        """The id of the call type that a kind of call is of, be its label a subtype."""
        label = self._label(kind)
        return label.call_type_id if label else None

    def pods_using(self, label: Label | None) -> frozenset[str]:
        return frozenset(self._pods.get(label.pk) or self._pods.get(label.call_type_id) or () if label else ())

    def estimate(self, encounter: Encounter) -> None:
        """Set who was probably there: a population or other whales, and only then its pods. Does not save."""
        heard = self._by_population(encounter.fits)
        fits = {name: sum(its.values(), Fit()) for name, its in heard.items()}
        chances = population_probabilities(fits, encounter.unmatched)
        other_whales = 1 - sum(chances.values())
        population, chance = next(iter(chances.items()), (None, 0.0))
        if encounter.ecotype or encounter.pods:
            population, chance = next(((x, 1.0) for x in chances if self._agrees(x, encounter)), (None, 0.0))
        elif chance <= other_whales:
            population = None
        pods = self._pod_chances(heard[population]) if population is not None else {}
        encounter.other_whales = round(other_whales, 3) if fits or encounter.unmatched else None
        encounter.guesses = [[pod, round(chance * each, 3)] for pod, each in pods.items()]
        encounter.likely_pods = " ".join(pod for pod, each in encounter.pod_chances if each >= LIKELY)
        likely = population if population in self._ecotypes and chance >= LIKELY else ""
        encounter.likely_ecotype = encounter.ecotype or likely or ""

    def _by_population(self, fits: Fits) -> dict[str, dict[CallKind, Fit]]:
        """The calls that speak for each population. Pods that people name belong to the one that has them."""
        found: dict[str, dict[CallKind, Fit]] = defaultdict(dict)
        for kind, fit in fits.items():
            if label := self._label(kind):
                found[_population(label)][kind] = fit
            elif kind.pods:
                found[next((x for x, pods in self._members.items() if pods.issuperset(kind.pods)), "")][kind] = fit
        return found

    def _agrees(self, population: str, encounter: Encounter) -> bool:
        """Whether it is the population of which an expert has given the ecotype or a pod."""
        if encounter.ecotype:
            return population.casefold() == encounter.ecotype.casefold()
        return not self._members[population].isdisjoint(encounter.pods.split())

    def _pod_chances(self, fits: Fits) -> dict[str, float]:
        """The chance of each pod, given that these calls are all of one population."""
        heard, catalogs = [], set()
        for kind, fit in fits.items():
            label = self._label(kind)
            heard.append(TypeCount(frozenset(kind.pods) or self.pods_using(label), fit.by_people, fit.confidence))
            catalogs.add(label and label.catalog_id)
        repertoires: dict[str, set[Hashable]] = defaultdict(set)
        for pk, pods in self._pods.items():
            if (label := self._labels[pk]).catalog_id in catalogs:
                for pod in pods:
                    repertoires[pod].add(label.call_type_id)
        return pod_probabilities(heard, repertoires)

    def mix(self, encounter: Encounter) -> list[TypeShare]:
        """An encounter's calls by type: the commonest first, and the calls of none last."""
        shares: dict[int | None, TypeShare] = {}
        for kind, fit in encounter.fits.items():
            label = self._labels.get(self.type_of(kind) or 0)
            share = shares.setdefault(label.pk if label else None, TypeShare(label, sorted(self.pods_using(label))))
            share.by_people += int(fit.by_people)
            share.by_machine += int(fit.by_machine)
        return sorted(shares.values(), key=lambda share: (not share.label, -share.calls, str(share.label)))

    def reasons(self, encounter: Encounter) -> Iterator[str]:
        """The evidence for pods in words, such as "7 calls of types that only J uses", the most telling first."""
        calls, by_machine = Counter[PodHint](), Counter[PodHint]()
        for kind, fit in encounter.fits.items():
            hint = PodHint(tuple(sorted(kind.pods or self.pods_using(self._label(kind)))), by_name=bool(kind.pods))
            calls[hint] += int(fit.by_people + fit.by_machine)
            by_machine[hint] += int(fit.by_machine)
        calls[PodHint((), by_name=False)] -= encounter.unmatched
        for hint in sorted(+calls, key=lambda hint: (not hint.by_name, not hint.pods, len(hint.pods), -calls[hint])):
            pods, count, guessed = hint.pods, calls[hint], by_machine[hint]
            if not pods:
                about = "of no known type, or of one whose pods the catalog does not give"
            elif hint.by_name:
                about = f"that people put down to {listed(pods)}"
            else:
                users = f"only {pods[0]} uses" if len(pods) == 1 else f"{listed(pods)} share"
                about = f"of {pluralize(count, 'a type,types')} that {users}"
            typed = f" ({'' if guessed == count else f'{guessed:,} '}typed by the machine)" if guessed and pods else ""
            yield f"{count:,} call{pluralize(count)} {about}{typed}"
        if count := encounter.unmatched:
            yield f"{count:,} clear {pluralize(count, 'call that matches,calls that match')} no type in any catalog"
