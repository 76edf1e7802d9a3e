"""The calls that a station heard in a span of time, each with what people or the machine take it for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, When

from annotations.calls import sight
from annotations.calls.choices import DEFAULT_THRESHOLD, LABELLED_BY_PEOPLE, CallStatus
from annotations.calls.models import Box, CallQuerySet
from annotations.detection.runs import orca_boxes
from annotations.matching.groups.sheets import labelled_by_groups
from annotations.presence.places import Sound
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA

RECORDINGS_AT_ONCE = 400
ORCAS = f"species:{ORCA}"
UNTYPED, NO_ECOTYPE = "type:?", "ecotype:?"
"""Orca calls that may yet turn out to be of any type, or of any ecotype."""


@dataclass(frozen=True, slots=True)
class HeardCall:
    pk: int
    start: float
    end: float
    verified: bool
    """An expert has said what made it."""
    by_people: bool
    score: float
    species: str
    label: Label | None
    """Its call type or subtype, if it has one."""
    confidence: float | None
    """The machine's, where the type is the machine's."""
    sure: bool
    pods: tuple[str, ...]

    @property
    def type_id(self) -> int | None:
        return self.label.call_type_id if self.label else None

    @property
    def kind(self) -> str:
        """Its label's id or nothing, and then any pods that its boxes name."""
        return " ".join([str(self.label.pk if self.label else ""), *self.pods])

    def subjects(self) -> Iterator[tuple[str, bool]]:
        """What it counts for, and whether an expert has confirmed that."""
        label, vouched_for = self.label, self.verified and self.sure and self.confidence is None
        if self.species:
            yield f"species:{self.species}", self.verified
        if label:
            yield f"type:{label.call_type_id}", vouched_for
        if self.species == ORCA:
            yield from [] if label else [(UNTYPED, False)]
            yield (f"ecotype:{label.ecotype}", vouched_for) if label and label.ecotype else (NO_ECOTYPE, False)
            yield from ((f"pod:{pod}", self.verified) for pod in self.pods)


def calls_in(sounds: Sequence[Sound], start: float, end: float) -> list[HeardCall]:
    """Those that start in the span, in order. Twins count once, unless they are at different stations."""
    labels, found = Label.objects.in_bulk(), list[HeardCall]()
    for first in range(0, len(sounds), RECORDINGS_AT_ONCE):
        found += _calls_of({x.recording: x for x in sounds[first : first + RECORDINGS_AT_ONCE]}, start, end, labels)
    return sorted(found, key=lambda call: (call.start, call.pk))


def _calls_of(sounds: dict[int, Sound], start: float, end: float, labels: dict[int, Label]) -> Iterator[HeardCall]:
    inside = Q(recording__in=[pk for pk, sound in sounds.items() if start <= sound.start and sound.end <= end])
    for pk, sound in sounds.items():
        if sound.start < start or sound.end > end:
            # With a margin for the twin of a call at the edge.
            inside |= Q(recording=pk, start_s__range=(start - sound.start - 30, end - sound.start + 30))
    calls = _counted(sounds).filter(inside)
    suggested = Case(When(prediction__key=F("key"), then="prediction__call_type"))
    own = ("pk", "recording", "channel", "lead", "twin_of", "start_s", "end_s", "status", "score", "label", "unsure")
    stored = calls.values_list(*own, suggested, "prediction__confidence")
    # A person's box cannot hold its group's label, as the detector's does.
    boxed = labelled_by_groups(calls.annotated())
    grouped = dict(boxed.values_list("pk", "member__label"))
    rows = [row for row in stored if row[2] in sounds[row[1]].channels]
    pods = defaultdict(set)
    links = Box.pods.through.objects.filter(box__recording__in=list(sounds), box__deleted=False)
    for call, pod in links.values_list("box__call", "pod__name"):
        pods[call].add(pod)
    leads = {row[3] for row in rows}
    for pk, recording, _, _, twin_of, start_s, end_s, status, score, given, unsure, guessed, confidence in rows:
        origin, by_people = sounds[recording].start, status in LABELLED_BY_PEOPLE
        if twin_of in leads or not start <= origin + start_s < end:
            continue
        label, guess = labels.get(given), labels.get(guessed)
        if label and label.species != ORCA and not by_people and score < DEFAULT_THRESHOLD:
            label = None  # A threshold lower than usual overrules the detector's guess at another sound.
        if named := labels.get(grouped.get(pk, 0)):
            if named.species != ORCA and status != CallStatus.VERIFIED:
                label, by_people = named, False
            elif named.species == ORCA and named.catalog_id:
                guess, confidence = named, 1
        species = label.species if label else ORCA
        if label and label.catalog_id:
            confidence = None if by_people else 1
        else:
            label = guess if guess and guess.species == species else None
        said: Any = (species, label, confidence if label else None, not unsure, tuple(sorted(pods.get(pk, ()))))
        yield HeardCall(
            pk, origin + start_s, origin + end_s, status == CallStatus.VERIFIED, by_people, score or 0, *said
        )


def _counted(sounds: dict[int, Sound]) -> CallQuerySet:
    """People's calls and every detector's likely ones or, for orcas, those of the run that an expert has chosen."""
    calls = sight.calls(None)
    if not (chosen := {sound.threshold for sound in sounds.values() if sound.threshold}):
        return calls.heard()
    usual = Q(recording__in=[pk for pk, sound in sounds.items() if not sound.threshold])
    other_species = Q(label__isnull=False) & ~Q(label__species=ORCA)
    proposed = Q(score__gte=DEFAULT_THRESHOLD) & (usual | other_species)
    for each in chosen:
        passing = orca_boxes(each.run).filter(call=OuterRef("pk"), score__gte=each.score)
        proposed |= Q(Exists(passing), recording__in=[pk for pk, sound in sounds.items() if sound.threshold == each])
    return calls.filter(Q(status__in=LABELLED_BY_PEOPLE) | Q(proposed, status=CallStatus.PROPOSED))


def likeliest(calls: Iterable[HeardCall]) -> list[HeardCall]:
    """Verified ones, then people's, then by the detector's score."""
    return sorted(calls, key=lambda call: (not call.verified, not call.by_people, -call.score, call.start))
