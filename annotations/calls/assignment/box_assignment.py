"""Which boxes are round the same call. It reads no database.

The answer follows from the boxes as they are, whatever order they came in. Every two that fit each other are a link.
Links are taken best first, people's before any proposal's, and each makes two sets of boxes one unless a rule keeps
them apart. Only experts' decisions carry history: a pin, and the boxes that a call had when it was rejected.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from annotations.calls.assignment.box_comparison import (
    disagree,
    is_orca,
    likeness,
    overlap,
    overlapping_pairs,
    same_sound,
    shared_band,
    shared_s,
)
from annotations.calls.assignment.call_summary import for_an_orca, lead_of, peoples, proposals
from annotations.calls.choices import Kind, Status
from annotations.calls.models import Box

LOOSEST_S = 3.0
"""A box that says "no orca" is about a proposal only if it is at most this much longer. Beyond that, it is a period."""


class AssignmentStage(IntEnum):
    """The order in which links are taken."""

    PEOPLE = 0
    ACCEPTANCE = 1
    PERSON_AND_PROPOSAL = 2
    PROPOSALS = 3


class Link(NamedTuple):
    """Two boxes that fit each other, by their places in a list. Links sort into the order in which they are taken."""

    stage: AssignmentStage
    outside_a_rejection: bool
    unlikeness: float
    one: int
    other: int


def assign(boxes: Iterable[Box]) -> list[list[Box]]:
    """Share boxes that are not deleted out into calls."""
    ordered = sorted(boxes, key=_position)
    if len(ordered) < 2:
        return [ordered] if ordered else []
    by_pin: dict[Any, list[Box]] = defaultdict(list)
    for box in ordered:
        by_pin[box.pin or id(box)].append(box)
    call_of = {id(box): call for call in by_pin.values() for box in call}
    for link in _links(ordered):
        one, other = call_of[id(ordered[link.one])], call_of[id(ordered[link.other])]
        if one is not other and _may_merge(one, other, link.stage):
            one += other
            call_of.update(dict.fromkeys(map(id, other), one))
    return list({id(call): call for call in call_of.values()}.values())


def fits(box: Box, other: Box) -> bool:
    """Whether two boxes can be round one call: they are round the same sound, or one may have accepted the other."""
    return box.channel == other.channel and (_may_have_accepted(box, other) or same_sound(box, other))


def _may_have_accepted(box: Box, other: Box) -> bool:
    return {box.kind, other.kind} == {Kind.ACCEPTED, Kind.DETECTED} and shared_s(box, other) > 0


def _position(box: Box) -> tuple[Any, ...]:
    """The sort key that breaks a tie between links. Only among one source's exact copies does the first to come win."""
    place = box.start_s, box.end_s, box.low_hz or 0, box.high_hz or 0
    return *place, box.source, box.label_id or 0, -(box.score or 0), box.pk or math.inf, box.uuid


def _links(boxes: Sequence[Box]) -> list[Link]:
    rejected_calls = {box.call_id for box in boxes if box.status == Status.REJECTED}
    rejected_calls -= {None, *(box.call_id for box in boxes if box.status == Status.VERIFIED)}
    links, acceptances = [], defaultdict(list)
    for first, second in overlapping_pairs(boxes):
        one, other = boxes[first], boxes[second]
        if one.source == other.source or not fits(one, other):
            continue
        stage = (AssignmentStage.PEOPLE, AssignmentStage.PERSON_AND_PROPOSAL, AssignmentStage.PROPOSALS)[
            len(proposals([one, other]))
        ]
        is_outside = one.call_id != other.call_id or one.call_id not in rejected_calls
        link = Link(stage, is_outside, -likeness(one, other) - shared_band(one, other), first, second)
        if same_sound(one, other):
            links.append(link)
        if _may_have_accepted(one, other):
            acceptances[first if one.kind == Kind.ACCEPTED else second].append(link)
    # People tighten what they accept, so the proposal that it is most like need only touch it.
    return sorted([*links, *(min(found)._replace(stage=AssignmentStage.ACCEPTANCE) for found in acceptances.values())])


def _may_merge(one: list[Box], other: list[Box], stage: AssignmentStage) -> bool:
    if {box.source for box in one} & {box.source for box in other}:
        return False  # That source heard two whales.
    if any(box.pin for box in one) and any(box.pin for box in other):
        return False
    these, those = peoples(one), peoples(other)
    if these and those:
        return stage <= AssignmentStage.ACCEPTANCE and _all_overlap(these, those) and _verdicts_allow(these, those)
    if these or those:
        lead = lead_of(these or those)
        return stage == AssignmentStage.ACCEPTANCE or not any(
            _would_silence(lead, box) for box in (other if these else one)
        )
    # Each score is for its own label, so a sure humpback must not come to stand for an unsure orca.
    return all(a.label_id == b.label_id or (for_an_orca(a) and for_an_orca(b)) for a in one for b in other)


def _all_overlap(these: list[Box], those: list[Box]) -> bool:
    """Whether each box overlaps each of the others, so that one wide box does not tie two sounds together."""
    return all(one.pin or other.pin or overlap(one, other) for one in these for other in those)


def _verdicts_allow(these: list[Box], those: list[Box]) -> bool:
    """Whether people's boxes can be one call without a verdict hiding a box that it was not about."""
    verified = [[box for box in side if box.status == Status.VERIFIED] for side in (these, those)]
    if any(verified):
        return not any(disagree(one.label, other.label) for one in verified[0] for other in verified[1])
    rejected = [[box for box in side if box.status == Status.REJECTED] for side in (these, those)]
    if any(rejected) and not all(rejected):
        verdicts, unjudged = (rejected[0], those) if rejected[0] else (rejected[1], these)
        return all(any(_was_rejected_with(box, verdict) for verdict in verdicts) for box in unjudged)
    return True


def _was_rejected_with(box: Box, rejected: Box) -> bool:
    return box.call_id == rejected.call_id and rejected.judged_at is not None and box.created_at <= rejected.judged_at


def _would_silence(lead: Box, proposal: Box) -> bool:
    """Whether a box that is rejected or of another sound would take in an orca's proposal far shorter than it."""
    says_no_orca = lead.status == Status.REJECTED or (lead.label is not None and not is_orca(lead.label))
    return says_no_orca and for_an_orca(proposal) and lead.duration_s - shared_s(lead, proposal) > LOOSEST_S
