"""Holding back the proposals for calls that people have boxed, whichever came first."""

from collections.abc import Iterable
from typing import Any, Protocol

from django.db.models import Q

from annotations.calls.models import Annotation
from annotations.detection.changes import announce
from annotations.detection.models import Proposal, State
from annotations.matching.models import LONGEST_CALL_S

SAME_SOUND = 0.5


class Timed(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


def overlap_s(one: Timed, other: Timed) -> float:
    """Negative where there is a gap between them."""
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def coincide(one: Timed, other: Timed, share: float = SAME_SOUND) -> bool:
    """Whether they share that much of the shorter. An instant coincides with whatever holds it."""
    return overlap_s(one, other) >= share * min(one.end_s - one.start_s, other.end_s - other.start_s)


def cover(proposals: list[Proposal]) -> list[Proposal]:
    """Set the state of undecided proposals of one recording by its annotations, and return those that changed."""
    if not proposals:
        return []
    start_s, end_s = min(each.start_s for each in proposals), max(each.end_s for each in proposals)
    nearby = Annotation.objects.present().filter(recording=proposals[0].recording_id).overlapping(start_s, end_s)
    # A bout says that there are calls, and not where each one is.
    boxes = [box for box in nearby.order_by("pk") if box.duration_s <= LONGEST_CALL_S]
    changed = []
    for proposal in proposals:
        box = _covering(proposal, boxes)
        now = (State.COVERED, box.pk) if box else (State.OPEN, None)
        if now != (proposal.state, proposal.annotation_id):
            proposal.state, proposal.annotation_id = now
            changed.append(proposal)
    return changed


def _covering(proposal: Proposal, boxes: Iterable[Annotation]) -> Annotation | None:
    for box in boxes:
        if box.start_s <= proposal.end_s and box.channel == proposal.channel and coincide(box, proposal):
            drawn, found = box.band, proposal.band
            if not (drawn and found) or max(drawn[0], found[0]) <= min(drawn[1], found[1]):
                return box
    return None


def follow_annotations(annotations: list[Annotation], imported: bool, **kwargs: Any) -> None:
    """A box covers the proposals under it, and gives them back when it is moved away or deleted."""
    if not annotations:
        return
    start_s, end_s = min(box.start_s for box in annotations), max(box.end_s for box in annotations)
    concerned = Q(state=State.OPEN, start_s__lte=end_s, end_s__gte=start_s)
    if not imported:
        concerned |= Q(annotation__in=annotations)
    recording = annotations[0].recording
    proposals = list(recording.proposals.filter(concerned))
    changed = cover([proposal for proposal in proposals if proposal.state != State.ACCEPTED])
    Proposal.objects.bulk_update(changed, ["state", "annotation"], 500)
    # A new label can change what counts as activity.
    if changed or any(proposal.annotation_id for proposal in proposals):
        announce(recording, [proposal.pk for proposal in changed])
