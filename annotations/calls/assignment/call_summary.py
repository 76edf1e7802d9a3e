"""What a call's row says, read from its boxes and those of the calls round it. It reads no database."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from annotations.calls.assignment.box_comparison import (
    disagree,
    holds,
    is_orca,
    is_vague,
    overlapping_pairs,
    same_sound,
)
from annotations.calls.bounded import BOUNDS, sound_key
from annotations.calls.choices import DEFAULT_THRESHOLD, LABELLED_BY_PEOPLE, LONGEST_CALL_S, CallStatus, Kind, Status
from annotations.calls.models import Box, Call
from annotations.vocabulary.models import Label

VERDICTS = [Status.REJECTED, Status.UNCERTAIN, Status.VERIFIED]
"""Where boxes of one call have different verdicts, the last of these stands."""


@dataclass(eq=False)
class CallWithBoxes:
    """A call with all its boxes, deleted ones too."""

    call: Call
    boxes: list[Box] = field(default_factory=list)

    def present(self, but: Box | None = None) -> list[Box]:
        return [box for box in self.boxes if not box.deleted and box is not but]


def peoples(boxes: Iterable[Box]) -> list[Box]:
    return [box for box in boxes if box.kind != Kind.DETECTED]


def proposals(boxes: Iterable[Box]) -> list[Box]:
    return [box for box in boxes if box.kind == Kind.DETECTED]


def for_an_orca(proposal: Box) -> bool:
    """Whether a detector's score is for an orca, as one with no label is."""
    return proposal.label is None or is_orca(proposal.label)


def lead_of(people: Sequence[Box]) -> Box:
    """The box with the verdict or else, of those with the label that most people gave, the first."""
    if judged := [box for box in people if box.status != Status.UNVERIFIED]:
        return max(judged, key=_authority)
    votes = Counter(map(_type_of, people))

    def support(box: Box) -> tuple[Any, ...]:
        said = _precision(box.label), votes[_type_of(box)], not box.unsure
        return *said, box.end_s > box.start_s, -box.created_at.timestamp(), -(box.pk or 0)

    return max(people, key=support)


def _type_of(box: Box) -> int | None:
    return box.label.call_type_id if box.label else None


def _precision(label: Label | None) -> int:
    """How much a label says: 0 for none, 1 for "orca call", and 2 for any other."""
    return 0 if label is None else 1 if is_vague(label) else 2


def _authority(box: Box) -> tuple[Any, ...]:
    """The sort key by which the greatest verdict stands.

    Of like verdicts, one given on this site stands before an imported one, then the more exact, then the latest.
    """
    given_at = box.judged_at.timestamp() if box.judged_at else 0
    said = (_precision(box.label), not box.unsure)
    return VERDICTS.index(Status(box.status)), given_at > 0, said, given_at, -box.created_at.timestamp()


def restate(group: CallWithBoxes, dismissed: Collection[UUID], blinded: bool) -> None:
    """Give a call the bounds, label and status of the box that stands for it. `mark_overlaps` does the rest."""
    call, present = group.call, group.present()
    call.score = max((box.standing_score for box in present if box.standing_score is not None), default=None)
    if people := peoples(present):
        lead = lead_of(people)
        call.status = CallStatus.BLINDED if blinded else lead.status
    elif present:
        lead = max(present, key=lambda box: (box.score or 0, box.source))
        is_dismissed = not blinded and any(box.uuid in dismissed for box in group.boxes)
        call.status = CallStatus.DISMISSED if is_dismissed else CallStatus.PROPOSED
    else:
        call.status, call.label, call.unsure = CallStatus.GONE, None, False
        if not group.boxes:
            return
        lead = next((box for box in group.boxes if box.uuid == call.lead_id), group.boxes[-1])
    for name in BOUNDS:
        setattr(call, name, getattr(lead, name))
    call.lead_id, call.key = lead.uuid, sound_key(lead, call.recording.sha256)
    if present:
        call.label, call.unsure = lead.label, lead.unsure


def may_cover(box: Box, proposal: Box) -> bool:
    """Whether a proposal lies in a person's box. One of over 30 s marks a bout, and does not say where each call is."""
    if box.kind == Kind.DETECTED or proposal.kind != Kind.DETECTED:
        return False
    return box.channel == proposal.channel and box.duration_s <= LONGEST_CALL_S and holds(box, proposal)


def mark_overlaps(groups: Sequence[CallWithBoxes]) -> None:
    """Mark the proposals that people's orca calls hold back, and then the calls that are twins of others."""
    drawn = [(box, group) for group in groups for box in peoples(group.present()) or group.present()]
    pairs = [(drawn[one], drawn[other]) for one, other in overlapping_pairs([box for box, _ in drawn])]
    pairs += [(other, one) for one, other in pairs]
    for (box, own), (proposal, theirs) in pairs:
        is_open = theirs.call.status == CallStatus.PROPOSED and theirs.call.lead_id == proposal.uuid
        if is_open and _stands_for_an_orca(box, own.call) and may_cover(box, proposal):
            theirs.call.status = CallStatus.COVERED
    louder = defaultdict(list)
    for (box, own), (other, theirs) in pairs:
        if box.channel != other.channel and same_sound(box, other) and _may_stand_for(theirs, own):
            louder[own].append(theirs)
    for group in groups:
        group.call.twin_of = max(louder[group], key=_weight).call.lead_id if group in louder else None


def _stands_for_an_orca(box: Box, call: Call) -> bool:
    return call.status in LABELLED_BY_PEOPLE and is_orca(call.label) and (box.label is None or is_orca(box.label))


def _counts_as_orca(group: CallWithBoxes) -> bool:
    """Whether a call in memory, which is neither rejected nor held back, is an orca's. It mirrors `is_orca_call`.

    It trusts an obsolete scan too, since twins are not worked out again when a scan becomes obsolete.
    """
    if group.call.status in LABELLED_BY_PEOPLE and group.call.label:
        return is_orca(group.call.label)
    scores = (box.standing_score or 0 for box in proposals(group.present()) if for_an_orca(box))
    return max(scores, default=0) >= DEFAULT_THRESHOLD


def _weight(group: CallWithBoxes) -> tuple[Any, ...]:
    """How much is known of a call. Of twins, the weightiest counts."""
    call = group.call
    by_people = call.status in LABELLED_BY_PEOPLE
    said = (_precision(call.label), not call.unsure) if by_people else (0, True)
    known = call.status == CallStatus.VERIFIED, by_people, said, _counts_as_orca(group)
    return *known, 0 if by_people else call.score, -call.channel, -call.start_s, -call.end_s


def _may_stand_for(one: CallWithBoxes, twin: CallWithBoxes) -> bool:
    """Whether a call is counted in place of the same sound on another channel. No orca's call is lost that way."""
    if not {one.call.status, twin.call.status} <= {*LABELLED_BY_PEOPLE, CallStatus.PROPOSED}:
        return False
    if disagree(one.call.label, twin.call.label) or (_counts_as_orca(twin) and not _counts_as_orca(one)):
        return False
    return _weight(one) > _weight(twin)
