"""Sealing a recording for a blind campaign, and opening it again.

While it is sealed, people's boxes join no call but their own, and those calls have the status `sealed`, which no
count, reference or list takes. The detector's boxes stay as if nobody had decided on them.
"""

from collections.abc import Callable
from types import SimpleNamespace

from django.db import transaction

from annotations.calls.choices import CallStatus, Kind
from annotations.calls.counter import Turn, count_change
from annotations.calls.grouping import shared_s
from annotations.calls.models import Box, ChangeCounter
from annotations.calls.neighbourhood import Neighbourhood
from annotations.recordings.models import Recording


@transaction.atomic
def set_sealed(recording: Recording, is_wanted: Callable[[], bool]) -> bool:
    """Says whether that changed anything. `is_wanted` is asked under the recording's lock."""
    turn = count_change(recording.pk)
    if turn.sealed == (sealed := is_wanted()):
        return False
    ChangeCounter.objects.filter(recording=recording).update(sealed=sealed)
    whole = SimpleNamespace(start_s=0, end_s=recording.duration_s)
    near = Neighbourhood(recording, Turn(turn, sealed), [whole])
    (_seal if sealed else _open)(near, list(near.boxes.values()))
    near.save()
    return True


def _seal(near: Neighbourhood, boxes: list[Box]) -> None:
    """It is the detector's boxes that leave, so that what an expert has joined stays joined."""
    for box in boxes:
        group = near.group_of(box)
        is_shared = box.kind == Kind.DETECTED and any(other.kind != Kind.DETECTED for other in group.boxes)
        near.put(box, None if is_shared else group)


def _open(near: Neighbourhood, boxes: list[Box]) -> None:
    """Calls of several boxes stand as they were. Then each lone box is placed as if it came now, people's last."""
    lone = [box for box in boxes if len(near.group_of(box).boxes) == 1 and not box.deleted]
    former = [(box, near.group_of(box)) for box in lone]
    for box in lone:
        box.call.status = CallStatus.GONE
    for box in set(boxes) - set(lone):
        near.put(box, near.group_of(box))
    proposals = [box for box in lone if box.kind == Kind.DETECTED]
    for box in [*proposals, *(box for box in lone if box.kind != Kind.DETECTED)]:
        near.place(box)
    for accepted in boxes:
        group = near.group_of(accepted)
        if accepted.kind == Kind.ACCEPTED and not accepted.deleted and group.call.score is None:
            free = (x for x in proposals if x.channel == accepted.channel and len(near.group_of(x).boxes) == 1)
            if (proposal := max(free, key=lambda x: shared_s(x, accepted), default=None)) and shared_s(
                proposal, accepted
            ) > 0:
                near.put(proposal, group)
    # Of calls that become one, the oldest stays: it has the game's votes and the place in a group.
    for box, left in former:
        joined = near.group_of(box)
        if not left.boxes and joined.call.pk and left.call.pk < joined.call.pk:
            for each in list(joined.boxes):
                near.put(each, left)
