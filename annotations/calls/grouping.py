"""Which boxes are round the same call, and what then stands for the call. It reads no database.

A migration runs it on its own models too, so it uses their fields and none of their methods.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from annotations.calls.bounded import BOUNDS, sound_key
from annotations.calls.choices import LABELLED_BY_PEOPLE, LONGEST_CALL_S, CallStatus, Kind, Status
from annotations.vocabulary.species import ORCA

if TYPE_CHECKING:
    from annotations.calls.models import Box, Call
    from annotations.vocabulary.models import Label

ANY_CALL = "orca call"
SAME_SOUND = 0.5
INSTANT_S = 1.0
"""An instant is taken to mark the middle of a call of this length."""
VERDICTS = [Status.REJECTED, Status.UNCERTAIN, Status.VERIFIED]
"""Where boxes of one call have different verdicts, the last of these stands."""
_CELL_S = 4


def shared_s(one: Any, other: Any) -> float:
    """Negative where there is a gap between them."""
    return float(min(one.end_s, other.end_s) - max(one.start_s, other.start_s))


def likeness(one: Any, other: Any) -> float:
    """The time that two boxes share, over the geometric mean of their lengths; 0 if their bands lie apart."""
    if not _bands_meet(one, other):
        return 0
    (start, end), (other_start, other_end) = _span(one), _span(other)
    return (min(end, other_end) - max(start, other_start)) / math.sqrt((end - start) * (other_end - other_start))


def same_sound(one: Any, other: Any) -> bool:
    """The one rule. Boxes of one length must share half of it, and one inside another must fill a quarter of that."""
    return likeness(one, other) >= SAME_SOUND


def holds(outer: Any, inner: Any) -> bool:
    """Whether at least half of `inner` lies in `outer`."""
    return shared_s(outer, inner) >= (inner.end_s - inner.start_s) / 2 and _bands_meet(outer, inner)


def _span(box: Any) -> tuple[float, float]:
    margin_s = 0 if box.end_s - box.start_s > 1e-6 else INSTANT_S / 2
    return box.start_s - margin_s, box.end_s + margin_s


def _bands_meet(one: Any, other: Any) -> bool:
    return _shared_band(one, other) >= 0


def _shared_band(one: Any, other: Any) -> float:
    if getattr(one, "low_hz", None) is None or getattr(other, "low_hz", None) is None:
        return 0.5
    whole = max(one.high_hz, other.high_hz) - min(one.low_hz, other.low_hz)
    return float((min(one.high_hz, other.high_hz) - max(one.low_hz, other.low_hz)) / (whole or 1))


def vague(label: "Label") -> bool:
    return label.catalog_id is None and label.name == ANY_CALL


def disagree(one: "Label | None", other: "Label | None") -> bool:
    """Subtypes of one type agree, "orca call" agrees with any call, and no label agrees with anything."""
    if one is None or other is None:
        return False
    if vague(one) or vague(other):
        return not all(label.catalog_id or label.name.endswith(" call") for label in (one, other))
    return (one.parent_id or one.pk) != (other.parent_id or other.pk)


@dataclass(eq=False)
class Group:
    """A call with all its boxes, deleted ones too."""

    call: "Call"
    boxes: list["Box"] = field(default_factory=list)
    changed: bool = False

    def present(self, but: "Box | None" = None) -> list["Box"]:
        return [box for box in self.boxes if not box.deleted and box is not but]


class Grouping:
    """Some of a recording's calls, in memory. `place` each box that changes, and then `settle`."""

    def __init__(self, sha256: str, new_call: Callable[[], "Call"], boxes: Iterable["Box"] = ()) -> None:
        self._sha256, self._new_call = sha256, new_call
        self._group_of: dict[Any, Group] = {}
        self._cells: dict[int, dict[Group, None]] = defaultdict(dict)
        self._disturbed: dict[Group, None] = {}
        self.dismissed: set[Any] = set()
        """The uuids of the detector's boxes that somebody has dismissed."""
        self.sealed = False
        """People's boxes are then kept from every other's: see `annotations.calls.sealing`."""
        groups: dict[int, Group] = {}
        for box in boxes:
            if box.call_id not in groups:
                groups[box.call_id] = Group(box.call)
                self._index(groups[box.call_id])
            self._add(box, groups[box.call_id])

    def group_of(self, box: "Box") -> Group:
        return self._group_of[box.uuid]

    def place(self, box: "Box") -> None:
        """Give a new or changed box its call: its present one if it still fits that, else the best, else its own."""
        own = self._group_of.get(box.uuid)
        others = own.present(but=box) if own else []
        if box.deleted or box.pinned or _stays_with(box, others):
            self.put(box, own)
        else:
            self.put(box, self._best_for(box) or (None if others else own))
        for stray in _strays(own) if own else ():
            self.put(stray, self._best_for(stray))

    def put(self, box: "Box", group: Group | None) -> None:
        """Make a box one of a call's, or of a new one, whatever the rule says."""
        own, group = self._group_of.get(box.uuid), group or Group(self._new_call())
        if own is not group:
            self._add(box, group)
            if own:
                own.boxes = [each for each in own.boxes if each is not box]
                self._restate(own)
        self._restate(group)

    def settle(self) -> list["Call"]:
        """Find which neighbours are now covered and which are twins, and return every call that has changed."""
        for group in list(self._disturbed):
            if group.call.status in (CallStatus.PROPOSED, CallStatus.COVERED):
                covered = any(_covers(other.call, group.call) for other in self._near(group.call))
                if covered != (group.call.status == CallStatus.COVERED):
                    _set(group, status=CallStatus.COVERED if covered else CallStatus.PROPOSED)
                    self._disturb_round(group.call)
        disturbed, self._disturbed = list(self._disturbed), {}
        for group in disturbed:
            louder = [other.call for other in self._near(group.call) if _is_twin_of(group.call, other.call)]
            _set(group, twin_of=max(louder, key=_weight).lead_id if louder else None)
        return [group.call for group in disturbed if group.changed]

    def _best_for(self, box: "Box") -> Group | None:
        fitting = [each for each in self._near(box) if _may_join(box, each)]
        if self.sealed:
            fitting = [each for each in fitting if all(x.kind == Kind.DETECTED for x in (box, *each.boxes))]
        return max(fitting, key=lambda each: likeness(box, each.call) + _shared_band(box, each.call), default=None)

    def _add(self, box: "Box", group: Group) -> None:
        box.call = group.call
        group.boxes.append(box)
        self._group_of[box.uuid] = group

    def _restate(self, group: Group) -> None:
        call, present = group.call, group.present()
        if call.start_s is not None:
            self._disturb_round(call)
        group.changed, self._disturbed[group] = True, None
        people = [box for box in present if box.kind != Kind.DETECTED]
        call.score = max((box.score for box in present if box.score is not None), default=None)
        if people:
            lead = _lead(people)
            call.status = CallStatus.SEALED if self.sealed else lead.status
        elif present:
            lead = max(present, key=lambda box: box.score or 0)
            dismissed = not self.sealed and any(box.uuid in self.dismissed for box in group.boxes)
            call.status = CallStatus.DISMISSED if dismissed else CallStatus.PROPOSED
        else:
            call.status, call.label = CallStatus.GONE, None
            if not group.boxes:
                return
            lead = group.boxes[-1]
        for name in BOUNDS:
            setattr(call, name, getattr(lead, name))
        call.lead_id, call.key = lead.uuid, sound_key(lead, self._sha256)
        call.label, call.unsure = (lead.label, lead.unsure) if present else (None, False)
        self._index(group)
        self._disturb_round(call)

    def _disturb_round(self, call: "Call") -> None:
        """Only what it can be a twin of or cover. A far longer call's own neighbours may not be loaded."""
        for group in self._near(call):
            if group not in self._disturbed and (same_sound(call, group.call) or _covers(call, group.call)):
                self._disturbed[group] = None

    def _index(self, group: Group) -> None:
        for cell in _cells_of(group.call):
            self._cells[cell][group] = None

    def _near(self, place: Any) -> Iterator[Group]:
        start_s, end_s = _span(place)
        for group in {group: None for cell in _cells_of(place) for group in self._cells.get(cell, ())}:
            if group.call.start_s <= end_s + INSTANT_S / 2 and group.call.end_s >= start_s - INSTANT_S / 2:
                yield group


def _cells_of(place: Any) -> range:
    start_s, end_s = _span(place)
    return range(int(start_s // _CELL_S), int(end_s // _CELL_S) + 1)


def _set(group: Group, **values: Any) -> None:
    for name, value in values.items():
        if getattr(group.call, name) != value:
            setattr(group.call, name, value)
            group.changed = True


def _fits(box: "Box", other: "Box") -> bool:
    """An accepted proposal's box stays on it for as long as the two touch."""
    accepted = {box.kind, other.kind} == {Kind.ACCEPTED, Kind.DETECTED} and shared_s(box, other) > 0
    return box.channel == other.channel and (accepted or same_sound(box, other))


def _stays_with(box: "Box", others: list["Box"]) -> bool:
    """A rejected box that is brought back must not hide those that people have drawn while it was away."""
    if box.status == Status.REJECTED and box.judged_at:
        unjudged = [other for other in others if other.kind != Kind.DETECTED and other.status == Status.UNVERIFIED]
        if any(other.created_at > box.judged_at for other in unjudged):
            return False
    return any(_fits(box, other) for other in others) and all(other.source != box.source for other in others)


def _strays(group: Group) -> list["Box"]:
    """The boxes that nothing ties to their call any more, as when the long one that held them has gone."""
    loose = {box.uuid: box for box in group.present()}
    tied = [loose.pop(box.uuid) for box in group.present() if box.pinned or box.uuid == group.call.lead_id]
    while tied:
        box = tied.pop()
        tied += [loose.pop(other.uuid) for other in list(loose.values()) if _fits(box, other)]
    return list(loose.values())


def _may_join(box: "Box", group: Group) -> bool:
    """Two boxes from one source are two whales. Nor does a verdict on one box hide another that nobody has judged."""
    call = group.call
    if call.channel != box.channel or call.status == CallStatus.GONE or not same_sound(box, call):
        return False
    if any(other.source == box.source for other in group.present()):
        return False
    if box.kind == Kind.DETECTED and call.status not in Status.values:
        # Each score is for its own label, so a sure humpback must not come to stand for an unsure orca.
        return box.label == call.label or (_is_orca(box.label) and _is_orca(call.label))
    if box.kind == Kind.DETECTED or call.status not in Status.values:
        return True
    if box.status == call.status == Status.VERIFIED:
        return not disagree(box.label, call.label)
    statuses = {str(box.status), str(call.status)}
    return Status.REJECTED not in statuses or statuses <= {Status.REJECTED, Status.VERIFIED}


def _is_orca(label: "Label | None") -> bool:
    return label is None or getattr(label, "species", ORCA) == ORCA


def _precision(label: "Label | None") -> int:
    """Any label says more than "orca call", and that says more than none."""
    return 0 if label is None else 1 if vague(label) else 2


def _authority(box: "Box") -> tuple[Any, ...]:
    """Of like verdicts, the latest that was given on this site stands. An imported one has no time."""
    given_at = box.judged_at.timestamp() if box.judged_at else 0
    said = (_precision(box.label), not box.unsure)
    return VERDICTS.index(Status(box.status)), given_at, said, -box.created_at.timestamp()


def _lead(people: list["Box"]) -> "Box":
    """The box with the verdict or else, of those with the label that most people gave, the first."""
    if judged := [box for box in people if box.status != Status.UNVERIFIED]:
        return max(judged, key=_authority)
    types = [box.label and (box.label.parent_id or box.label.pk) for box in people]
    votes = Counter(types)

    def weight(place: int) -> tuple[Any, ...]:
        box = people[place]
        named = _precision(box.label)
        return named, votes[types[place]], not box.unsure, box.end_s > box.start_s, -box.created_at.timestamp()

    return people[max(range(len(people)), key=weight)]


def _covers(call: "Call", proposed: "Call") -> bool:
    """A longer box is round a bout. It says that there are calls, and not where each one is."""
    is_one_call = call.status in Status.values and call.end_s - call.start_s <= LONGEST_CALL_S
    return is_one_call and call.channel == proposed.channel and holds(call, proposed)


def _weight(call: "Call") -> tuple[Any, ...]:
    """Of twins, the one that counts is the one that most is known of."""
    by_people = call.status in LABELLED_BY_PEOPLE
    # The detector's guess at another sound must not hide the orca that it hears on the next channel.
    said = (_precision(call.label), not call.unsure) if by_people else (0, True)
    return call.status == CallStatus.VERIFIED, by_people, said, 0 if by_people else call.score, -call.channel


def _is_twin_of(call: "Call", other: "Call") -> bool:
    heard = (*LABELLED_BY_PEOPLE, CallStatus.PROPOSED)
    if call.channel == other.channel or call.status not in heard or other.status not in heard:
        return False
    return same_sound(call, other) and not disagree(call.label, other.label) and _weight(other) > _weight(call)
