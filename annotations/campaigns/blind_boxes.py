"""People's boxes as they stood when a blind campaign was opened, read from their history."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime

from annotations.calls.assignment.box_assignment import assign
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import Basis, Kind, Status
from annotations.calls.models import Box, BoxQuerySet, Opinion, Revision


@dataclass(frozen=True)
class BlindBox:
    """A person's box at the opening, with the label that they had given it, and the same box as it is now."""

    then: Box
    label_id: int | None
    now: Box


def blind_calls(boxes: BoxQuerySet, opened_at: datetime) -> list[list[BlindBox]]:
    """The calls that some boxes made at a moment, each as its people's boxes.

    Nothing that their authors did later counts, and no verdict does. Experts' joins and partings count whenever they
    were made, since they say only which sound a box was round.
    """
    people = boxes.annotations().filter(created_at__lte=opened_at)
    changed = Revision.objects.filter(box__in=people.filter(updated_at__gt=opened_at), at__lte=opened_at)
    states = dict(changed.order_by("version").values_list("box", "state"))
    given = Opinion.objects.filter(box__in=people, at__lte=opened_at).exclude(source=Basis.IMPORT)
    rows = given.order_by("version", "pk").values_list("box", "person", "label")
    labels: dict[tuple[int, int | None], int | None] = {(box, person): label for box, person, label in rows}

    found = {}
    for box in people.select_related("call"):
        then = copy(box)
        if state := states.get(box.pk):
            vars(then).update({name: state[name] for name in (*BOUNDS, "deleted", "status")})
        # Deleting a box that was rejected does not take back having drawn it.
        if not then.deleted or then.status == Status.REJECTED:
            then.status, then.label = Status.UNVERIFIED, None
            found[box.pk] = BlindBox(then, labels.get((box.pk, box.author_id)), box)
    # Two who accepted one proposal found one call, however they then tightened it.
    accepted = {each.now.call_id for each in found.values() if each.now.kind == Kind.ACCEPTED}
    proposals = boxes.proposals().present().filter(call__in=accepted).select_related("label")
    calls = assign([*(each.then for each in found.values()), *proposals])
    return [own for call in calls if (own := [found[box.pk] for box in call if box.pk in found])]
