"""The calls round a change: read under the recording's lock, worked out again, and written back in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from annotations.calls.assignment.box_assignment import assign
from annotations.calls.assignment.box_comparison import same_sound
from annotations.calls.assignment.call_summary import CallWithBoxes, mark_overlaps, peoples, proposals, restate
from annotations.calls.assignment.nearby_boxes import NearbyBoxes, boxes_round, tangles
from annotations.calls.bounded import BOUNDS
from annotations.calls.choices import Kind
from annotations.calls.models import Box, Call
from annotations.calls.saving.lock import RecordingLock, lock_recording
from annotations.core.inserting import update
from annotations.jobs.models import Priority
from annotations.recordings.changes import record_changed_calls
from annotations.recordings.models import Recording

BATCH = 500
_STANDING = ["lead_id", *BOUNDS, "label_id", "unsure", "status", "score", "twin_of", "key"]
_CHANGEABLE = [
    *(*BOUNDS, "call", "pin", "label", "unsure", "note", "status", "judged_at"),
    *("score", "scored_by", "learned_score", "lowered_by", "field_values", "deleted", "version", "updated_at"),
]
_standing_of = attrgetter(*_STANDING)


class CallChanges(NamedTuple):
    """What is to be stored for one recording."""

    recording_id: int
    cursor: int
    groups: list[CallWithBoxes]
    placed: list[Box]
    moved: list[Box]
    """The other boxes that are now on another call."""


class NearbyCalls:
    """Some of a recording's boxes, in memory. `place` each one that is new or has changed, and then `save`.

    `cursor` comes from `lock_recording`. `places` are all that will be placed, where they were and where they go.
    `read` is what lies round them, if `boxes_round_many` has read that already.
    """

    def __init__(
        self,
        recording: Recording,
        cursor: RecordingLock,
        places: Iterable[Any],
        *,
        whole: bool = False,
        read: NearbyBoxes | None = None,
    ) -> None:
        self.recording, self._cursor = recording, cursor
        self.blinded = cursor.blinded
        """People's boxes are then kept from every other's: see `annotations.calls.saving.blinding`."""
        self._read = read or boxes_round(recording, list(places), whole=whole)
        loaded: list[Any] = sorted((box for tangle in self._read.tangles for box in tangle), key=attrgetter("pk"))
        self.boxes: dict[UUID, Box] = {box.uuid: box for box in loaded}
        self.dismissed = {box.uuid for box in loaded if box.is_dismissed}
        """The uuids of the detector's boxes that somebody has dismissed."""
        self._groups: dict[int, CallWithBoxes] = {}
        for box in loaded:
            group = self._groups.setdefault(box.call_id, CallWithBoxes(box.call))
            box.call = group.call
            box.recording = box.call.recording = recording
            group.boxes.append(box)
        self._placed: dict[UUID, Box] = {}
        self._doubted: set[UUID] = set()

    def group_of(self, box: Box) -> CallWithBoxes:
        """The call that a stored box is on."""
        return self._groups[self.boxes[box.uuid].call_id]

    def place(self, box: Box) -> None:
        """Have `save` store a new or changed box, and work out its call and those round it."""
        self.boxes[box.uuid] = self._placed[box.uuid] = box

    def reconsider(self, boxes: Iterable[UUID]) -> None:
        """Have `save` work out the calls of boxes that have not changed, and store only what then differs."""
        self._doubted.update(boxes)

    def save(self, priority: Priority = Priority.FOLLOW_UP, *, joining: bool = True) -> int:
        """Store what has changed, leave the rest to a worker, and return how many calls changed.

        Without `joining`, no box comes onto a call that it is not on already.
        """
        changes = self.work_out(joining=joining)
        store_changes([changes], priority)
        return len(changes.groups) + self.follow_chains(changes, priority, joining=joining)

    def work_out(self, *, joining: bool) -> CallChanges:
        """The first part of `save`, which stores nothing."""
        changes = CallChanges(self.recording.pk, self._cursor, [], list(self._placed.values()), [])
        for tangle in self._changed_tangles():
            for group, came in self._settle(tangle, joining):
                group.call.cursor = self._cursor
                changes.groups.append(group)
                changes.moved.extend(box for box in came if box.uuid not in self._placed)
        return changes

    def follow_chains(self, stored: CallChanges, priority: Priority, *, joining: bool) -> int:
        """The last part of `save`: a change may run along a chain of boxes past those that were read."""
        at_edge = [box for group in stored.groups for box in group.present() if self._read.is_at_edge(box)]
        if not at_edge:
            return 0
        farther = NearbyCalls(self.recording, self._cursor, at_edge, whole=True)
        farther.reconsider(box.uuid for box in at_edge)
        return farther.save(priority, joining=joining)

    def _changed_tangles(self) -> list[list[Box]]:
        """The tangles that hold a placed box, or one that was in a tangle with it."""
        touched = {*self._placed, *self._doubted}
        touched |= {box.uuid for each in self._read.tangles if any(x.uuid in touched for x in each) for box in each}
        found = tangles(list(self.boxes.values())) if self._placed else self._read.tangles
        return [tangle for tangle in found if any(box.uuid in touched for box in tangle)]

    def _settle(self, boxes: list[Box], joining: bool) -> list[tuple[CallWithBoxes, list[Box]]]:
        """Put a tangle's boxes on their calls. Returns each call that changed, with the boxes that came to it."""
        former = [self._groups[pk] for pk in dict.fromkeys(box.call_id for box in boxes) if pk]
        before = {group: (_standing_of(group.call), {box.uuid for box in group.boxes}) for group in former}
        present = [box for box in boxes if not box.deleted]
        if not joining:
            sets = _by_call(present)
        else:
            sets = [proposals(present), *_by_call(peoples(present))] if self.blinded else [present]
        sounds = [sound for some in sets for sound in assign(some)]
        groups = self._fill_calls(sounds, former, [box for box in boxes if box.deleted])
        for group in groups:
            for box in group.boxes:
                box.call = group.call
            restate(group, self.dismissed, self.blinded)
        mark_overlaps(groups)
        changed = []
        for group in groups:
            standing, held = before.get(group, (None, set[UUID]()))
            holds = {box.uuid for box in group.boxes}
            # A call at the edge of what was read lacks the neighbours that may hold it back, or be its twins.
            is_restated = standing != _standing_of(group.call) and not any(map(self._read.is_at_edge, group.present()))
            if is_restated or held != holds or not holds.isdisjoint(self._placed):
                changed.append((group, [box for box in group.boxes if box.uuid not in held]))
        return changed

    def _fill_calls(
        self, sounds: list[list[Box]], former: list[CallWithBoxes], deleted: list[Box]
    ) -> list[CallWithBoxes]:
        """Give each sound's boxes a call, new or former. Returns all of them, with the former ones that are left."""
        # While it is blinded, a proposal on a call that people have boxed would give their work away.
        hidden = {group for group in former if self.blinded and peoples(group.boxes)}
        claims = [(n, group) for n, group in self._claims(sounds) if group not in hidden or peoples(sounds[n])]
        group_of: dict[int, CallWithBoxes] = {}
        heirs: dict[CallWithBoxes, CallWithBoxes] = {}
        for place, group in claims:
            if place not in group_of and group not in heirs:
                group_of[place] = heirs[group] = group
        new = {n: CallWithBoxes(Call(recording=self.recording)) for n in range(len(sounds)) if n not in group_of}
        group_of |= new
        # Where a call becomes part of another, its deleted boxes go along, with the comments and dismissals on them.
        for place, group in claims:
            if group not in heirs and any(same_sound(box, group.call) for box in sounds[place]):
                heirs[group] = group_of[place]
        groups = [*former, *new.values()]
        for group in former:
            group.boxes = []
        for place, group in group_of.items():
            group.boxes = sounds[place]
        for box in deleted:
            own = self._groups.get(box.call_id)
            home = own and heirs.get(own, own)
            if home is None or (box.kind == Kind.DETECTED and own in hidden):
                groups.append(home := CallWithBoxes(Call(recording=self.recording)))
            home.boxes.append(box)
        return groups

    def _claims(self, sounds: list[list[Box]]) -> list[tuple[int, CallWithBoxes]]:
        """Each sound's place in the list with each call that its boxes are on, the best claim first.

        A call stays with the boxes that are still round its sound, and then with the one that is its address. Of calls
        that become one the oldest stays, since it has the game's votes and the place in a group.
        """
        claims = []
        for place, sound in enumerate(sounds):
            for pk in {box.call_id for box in sound if box.call_id}:
                call = self._groups[pk].call
                has_left = not any(same_sound(box, call) for box in sound)
                claims.append((has_left, all(box.uuid != call.lead_id for box in sound), pk, place))
        return [(place, self._groups[pk]) for *_, pk, place in sorted(claims)]


def _by_call(boxes: Sequence[Box]) -> list[list[Box]]:
    """Boxes by the call that they are on. Each new one is by itself."""
    found = defaultdict(list)
    for box in boxes:
        found[box.call_id or box.uuid].append(box)
    return list(found.values())


def store_changes(changes: Sequence[CallChanges], priority: Priority) -> None:
    """Write any number of recordings' calls and boxes in a few queries, and tell the pipeline."""
    for each in changes:
        # An open page asks for whole changes, so one of very many calls counts as several.
        if more := (len(each.groups) - 1) // BATCH if each.groups else 0:
            last = lock_recording(each.recording_id, by=more)
            for place, group in enumerate(each.groups[BATCH:]):
                group.call.cursor = last - place // BATCH
    calls = [group.call for each in changes for group in each.groups]
    stored = [call for call in calls if call.pk]
    Call.objects.bulk_create([call for call in calls if not call.pk], BATCH)
    update(
        Call,
        [call.pk for call in stored],
        {name: [getattr(call, name) for call in stored] for name in (*_STANDING, "cursor")},
    )
    placed = [box for each in changes for box in each.placed]
    new, old = [box for box in placed if not box.pk], [box for box in placed if box.pk]
    Box.objects.bulk_create(new, BATCH)
    Box.objects.bulk_create(old, BATCH, update_conflicts=True, update_fields=_CHANGEABLE, unique_fields=["id"])
    moved = [box for each in changes for box in each.moved]
    for box in moved:
        box.call = box.call  # A new call has only now got its id.
    update(Box, [box.pk for box in moved], {"call_id": [box.call_id for box in moved]})
    record_changed_calls({each.recording_id: each.cursor for each in changes}, priority)
