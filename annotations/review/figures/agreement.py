"""How far people agree with each other and with the experts, within the collections that the reader may see."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count

from analysis.agreement import krippendorff_alpha, wilson_interval
from annotations.calls.assignment.box_comparison import disagree, is_vague
from annotations.people.models import User
from annotations.review.models import LabelOutcome
from annotations.vocabulary.models import Label


@dataclass
class Share:
    """How many of the judged labels the experts agreed with."""

    agreed: int = 0
    judged: int = 0

    @property
    def percent(self) -> float:
        return 100 * self.agreed / self.judged

    @property
    def interval(self) -> list[float]:
        return [100 * bound for bound in wilson_interval(self.agreed, self.judged)]


@dataclass
class Accuracy:
    """How often experts agreed with labels. Those given with a suggestion on show are apart, since it sways people."""

    unaided: Share = field(default_factory=Share)
    aided: Share = field(default_factory=Share)

    @property
    def judged(self) -> int:
        return self.unaided.judged + self.aided.judged

    def add(self, aided: bool, agreed: bool, count: int) -> None:
        share = self.aided if aided else self.unaided
        share.judged += count
        share.agreed += count * agreed


@dataclass
class WithExperts:
    overall: Accuracy = field(default_factory=Accuracy)
    by_person: dict[int, Accuracy] = field(default_factory=lambda: defaultdict(Accuracy))
    by_type: dict[Label, Accuracy] = field(default_factory=lambda: defaultdict(Accuracy))
    confusions: Counter[tuple[Label, Label | None]] = field(default_factory=Counter)
    """What people said and what the expert said, which is None for a rejected box."""


@dataclass(frozen=True)
class Alpha:
    value: float | None
    calls: int
    labels: int


def with_experts(reader: User, people: Iterable[int] | None = None) -> WithExperts:
    """How people's labels compare with the experts' verdicts, at the level of call types.

    "Orca call" is neither right nor wrong about a call that an expert gave a type.
    """
    outcomes = LabelOutcome.objects.visible_to(reader).filter(judged=True)
    if people is not None:
        outcomes = outcomes.filter(person__in=list(people))
    labels, found = Label.objects.in_bulk(), WithExperts()
    groups = outcomes.values_list("person", "label", "expert_label", "suggestion_shown").annotate(Count("pk"))
    for person, label_id, expert_id, aided, count in groups:
        given = labels[labels[label_id].call_type_id]
        truth = labels[labels[expert_id].call_type_id] if expert_id else None
        if truth and given != truth and not disagree(given, truth):
            continue
        for accuracy in (found.overall, found.by_person[person], found.by_type[given]):
            accuracy.add(aided, given == truth, count)
        if given != truth:
            found.confusions[given, truth] += count
    return found


def between_people(reader: User) -> dict[str, Alpha]:
    """Krippendorff's alpha on call types for the "unaided" labels, the "aided" ones and "all"."""
    types = {label.pk: label.call_type_id for label in Label.objects.all() if not is_vague(label)}
    outcomes = LabelOutcome.objects.visible_to(reader).filter(unit__isnull=False, label__in=types).order_by("box_id")
    units: dict[str, dict[int | None, dict[int, int]]] = {
        name: defaultdict(dict) for name in ("unaided", "aided", "all")
    }
    for unit, person, label, aided in outcomes.values_list("unit", "person", "label", "suggestion_shown"):
        for name in ("aided" if aided else "unaided", "all"):
            units[name][unit][person] = types[label]
    return {name: _alpha(by_person.values() for by_person in found.values()) for name, found in units.items()}


def _alpha(units: Iterable[Iterable[int]]) -> Alpha:
    shared = [labels for labels in map(list, units) if len(labels) > 1]
    return Alpha(krippendorff_alpha(shared), len(shared), sum(map(len, shared)))
