"""Bringing a recording's proposals into line with what the detector has found."""

import math
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

from analysis.clip import Span
from analysis.detection.scanner import Detection
from annotations.calls.assignment.box_comparison import shared_s
from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import OWN_DETECTOR, Kind
from annotations.calls.models import Box
from annotations.calls.saving.lock import lock_recording
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Label

SOURCE = OWN_DETECTOR
UNMOVED_S = 0.1
"""How far a box's ends may move in a new scan while it keeps its bounds, its features and the players' votes."""
SHORTEST_PART_S = 0.2
_FOUND = ("start_s", "end_s", "low_hz", "high_hz")


def reconcile(recording: Recording, channel: int, span: Span, found: list[Detection]) -> None:
    """Add, update and withdraw a channel's proposals in a span, so that they match what was found.

    A proposal belongs to the step that holds its middle. Those that people have decided on are never touched.
    """
    found = [
        replace(each, start_s=start_s, end_s=end_s)
        for each in found
        for start_s, end_s in spans_between_cuts(recording, (each.start_s, each.end_s))
    ]
    step = SimpleNamespace(start_s=span[0], end_s=min(span[1], recording.duration_s))
    near = NearbyCalls(recording, lock_recording(recording.pk), [step, *found])
    known = [box for box in near.boxes.values() if (box.source, box.channel, box.deleted) == (SOURCE, channel, False)]
    decided = [box for box in known if is_decided(box, near)]
    spare = [box for box in known if box not in decided and _middle_s(box) >= span[0]]
    guessed = Label.objects.filter(catalog=None, name__in={each.other_sound for each in found} - {""})
    classes = {label.name: label for label in guessed}
    renewed = []
    for detection in found:
        if any(
            shared_s(detection, box) >= min(detection.end_s - detection.start_s, box.duration_s) / 4 for box in decided
        ):
            continue
        box = max(spare, key=lambda box: shared_s(detection, box), default=None)
        if box and shared_s(detection, box) > 0:
            spare.remove(box)
        else:
            box = Box(recording=recording, channel=channel, kind=Kind.DETECTED, source=SOURCE)
        moved_s = max(abs(box.start_s - detection.start_s), abs(box.end_s - detection.end_s)) if box.pk else math.inf
        if moved_s > UNMOVED_S or not unbroken_at(recording, box.start_s).holds((box.start_s, box.end_s)):
            vars(box).update({name: getattr(detection, name) for name in _FOUND})
            box.end_s = min(box.end_s, recording.duration_s)
        box.score, box.scored_by = detection.score, None
        box.label = classes.get(detection.other_sound)
        renewed.append(box)
    withdrawn = [box for box in spare if _middle_s(box) < span[1]]
    for box in withdrawn:
        box.deleted = True
    for box in (*withdrawn, *renewed):
        near.place(box)
    near.save()


def spans_between_cuts(recording: Recording, span: Span) -> list[Span]:
    """A proposal's parts on each side of any cuts. One that is too short to be a call is left out."""
    cuts_s = [cut_s for cut_s in recording.cuts_s if span[0] < cut_s < span[1]]
    parts = pairwise([span[0], *cuts_s, span[1]])
    return [(start_s, end_s) for start_s, end_s in parts if not cuts_s or end_s - start_s >= SHORTEST_PART_S]


def is_decided(box: Box, near: NearbyCalls) -> bool:
    """Whether a person has accepted or dismissed a proposal's call, or pinned the proposal."""
    accepted = any(other.kind == Kind.ACCEPTED for other in near.group_of(box).present())
    return accepted or box.pin is not None or any(other.uuid in near.dismissed for other in near.group_of(box).boxes)


def _middle_s(box: Box) -> float:
    return (box.start_s + box.end_s) / 2
