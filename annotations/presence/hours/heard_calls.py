"""The calls that a station heard in a span of time, each with what people or the machine take it for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.db.models import F, Q

from analysis.population import CLEAR_CALL
from annotations.calls.choices import LABELLED_BY_PEOPLE, CallStatus
from annotations.calls.models import Box, Call, CallQuerySet, Cutoff
from annotations.matching.groups.sheets import labelled_by_groups
from annotations.presence.hours.sounds import Sound, Sounds
from annotations.presence.records import UNTYPED, CallKind, Subject, SubjectKind
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA

RECORDINGS_AT_ONCE = 400
GROUP_CONFIDENCE = 0.85
"""In the type of a call that nobody was shown, from about how pure groups are."""
TWIN_MARGIN_S = 30
"""Calls are read this far past a span, for the twin of one at its edge."""


@dataclass(frozen=True, slots=True)
class HeardCall:
    pk: int
    recording: int
    channel: int
    start_s: float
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
    unmatched: bool
    """Whether it is a clear call that matches no type."""
    sure: bool
    pods: tuple[str, ...]
    verified_pods: frozenset[str]
    """Those on the very box that an expert verified."""

    @property
    def type_id(self) -> int | None:
        return self.label.call_type_id if self.label else None

    @property
    def kind(self) -> CallKind:
        return CallKind(self.label.pk if self.label else None, self.pods)

    def subjects(self) -> dict[Subject, bool]:
        """What it counts for, each with whether an expert has confirmed that. Its ecotype is its encounter's."""
        found = {Subject(SubjectKind.SPECIES, self.species): self.verified}
        if self.label:
            is_confirmed = self.verified and self.sure and self.confidence is None
            found[Subject(SubjectKind.TYPE, str(self.type_id))] = is_confirmed
        elif self.species == ORCA:
            found[UNTYPED] = False
        if self.species == ORCA:
            found |= {Subject(SubjectKind.POD, pod): pod in self.verified_pods for pod in self.pods}
        return found


def calls_in(sounds: Sequence[Sound], start: float, end: float) -> list[HeardCall]:
    """Animals' calls that start in the span, in order. Twins count once, unless they are at different stations."""
    labels, found = Label.objects.in_bulk(), list[HeardCall]()
    for cutoff in {sound.cutoff for sound in sounds}:
        alike = list(Sounds(sound for sound in sounds if sound.cutoff == cutoff).values())
        for first in range(0, len(alike), RECORDINGS_AT_ONCE):
            some = Sounds(chain.from_iterable(alike[first : first + RECORDINGS_AT_ONCE]))
            found += _calls_of(some, _near(some, start, end), cutoff, labels)
    return sorted((call for call in found if start <= call.start < end), key=lambda call: (call.start, call.pk))


def lowered_in(sounds: Sequence[Sound], start: float, end: float) -> dict[int, float]:
    """The starts, by id, of the span's proposals that answers have taken out of the count. The likeliest is first."""
    by_id = Sounds(sounds)
    return {
        call.pk: begins
        for call in _near(by_id, start, end).lowered().order_by("-score", "pk")
        if (sound := by_id.holding(call.recording_id, call.channel, call.start_s))
        and start <= (begins := sound.clock.at(call.start_s)) < end
    }


def _near(sounds: Sounds, start: float, end: float) -> CallQuerySet:
    whole = {
        pk for pk, [sound, *_] in sounds.items() if sound.is_whole_file and start <= sound.start <= sound.end <= end
    }
    inside = Q(recording__in=whole)
    for pk in sounds.keys() - whole:
        first_s = min(max(each.clock.time_s(start), each.clock.start_s) for each in sounds[pk])
        last_s = max(min(each.clock.time_s(end), each.cut_s) for each in sounds[pk])
        inside |= Q(recording=pk, start_s__range=(first_s - TWIN_MARGIN_S, last_s + TWIN_MARGIN_S))
    return Call.objects.visible_to(None).filter(inside)


def _calls_of(sounds: Sounds, near: CallQuerySet, cutoff: Cutoff | None, labels: dict[int, Label]) -> list[HeardCall]:
    calls = near.with_species(cutoff)
    rows = calls.annotate(
        predicted=Q(prediction__key=F("key")),
        suggested=F("prediction__call_type"),
        confidence=F("prediction__confidence"),
        is_call=F("prediction__alone__is_call"),
    ).values_list(*_OWN, "species", "predicted", "suggested", "confidence", "is_call", named=True)
    # A person's box cannot hold its group's label, as the detector's does.
    grouped = dict(labelled_by_groups(near.annotated()).values_list("pk", "member__label"))
    pods, pods_of_box = defaultdict(set), defaultdict(set)
    links = Box.pods.through.objects.filter(box__recording__in=list(sounds), box__deleted=False)
    for call, box, pod in links.values_list("box__call", "box__uuid", "pod__name"):
        pods[call].add(pod)
        pods_of_box[box].add(pod)
    here = [(row, sound) for row in rows if (sound := sounds.holding(row.recording, row.channel, row.start_s))]
    leads = {(row.lead, row.species) for row, _ in here}
    heard = (
        _heard(row, sound, labels, grouped.get(row.pk), pods[row.pk], pods_of_box[row.lead])
        for row, sound in here
        if (row.twin_of, row.species) not in leads
    )
    return [call for call in heard if call.species]


_OWN = ("pk", "recording", "channel", "lead", "twin_of", "start_s", "end_s", "status", "score", "label", "unsure")


def _heard(
    row: Any, sound: Sound, labels: dict[int, Label], group_label: int | None, pods: set[str], lead_pods: set[str]
) -> HeardCall:
    """One call, with a person's type or else its group's or else the suggested one."""
    species, by_people = row.species, row.status in LABELLED_BY_PEOPLE
    own, named = labels.get(row.label), labels.get(group_label or 0)
    if named and named.species != ORCA and row.status != CallStatus.VERIFIED:
        species, by_people = named.species, False
    label, confidence, unmatched = None, None, False
    if own and own.catalog_id and own.species == species:
        label, confidence = own, None if by_people else GROUP_CONFIDENCE
    elif named and named.catalog_id and named.species == species:
        label, confidence = named, GROUP_CONFIDENCE
    elif row.predicted and (suggested := labels.get(row.suggested)) and suggested.species == species:
        label, confidence = suggested, row.confidence
    elif row.predicted and (row.is_call or 0) >= CLEAR_CALL:
        unmatched = True
    verified = row.status == CallStatus.VERIFIED and own is not None
    start, end = sound.span_of(row.start_s, row.end_s)
    return HeardCall(
        pk=row.pk,
        recording=row.recording,
        channel=row.channel,
        start_s=row.start_s,
        start=start,
        end=end,
        verified=verified,
        by_people=by_people,
        score=row.score or 0,
        species=species,
        label=label,
        confidence=confidence,
        unmatched=unmatched,
        sure=not row.unsure,
        pods=tuple(sorted(pods)),
        verified_pods=frozenset(lead_pods if verified else ()),
    )


def likeliest(calls: Iterable[HeardCall]) -> list[HeardCall]:
    """Verified ones, then people's, then by the detector's score."""
    return sorted(calls, key=lambda call: (not call.verified, not call.by_people, -call.score, call.start))
