"""The rule by which `0003_group_boxes` puts boxes on calls. It is that migration's own copy, and never changes."""

import math
from collections import Counter, defaultdict
from typing import Any

from annotations.core.digests import digest

BOUNDS = ("channel", "start_s", "end_s", "low_hz", "high_hz")
VERDICTS = ["rejected", "uncertain", "verified"]
STANDING = ("unverified", "verified", "uncertain")
BOXED = (*STANDING, "rejected")


class Call:
    def __init__(self) -> None:
        self.id = self.twin_of = None
        self.boxes: list[Any] = []


class Grouping:
    """One recording's calls, in memory. Each box is placed or put once."""

    def __init__(self, sha256: str, dismissed: set[Any]) -> None:
        self.sha256, self.dismissed = sha256, dismissed
        self.calls: list[Any] = []
        self.cells: dict[int, dict[Any, None]] = defaultdict(dict)

    def place(self, box: Any) -> None:
        fitting = [] if box.deleted else [call for call in self.near(box) if may_join(box, call)]
        self.put(box, max(fitting, key=lambda call: likeness(box, call) + shared_band(box, call), default=None))

    def put(self, box: Any, call: Any) -> None:
        if call is None:
            self.calls.append(call := Call())
        box.call = call
        call.boxes.append(box)
        present = [each for each in call.boxes if not each.deleted]
        call.score = max((each.score for each in present if each.score is not None), default=None)
        if people := [each for each in present if each.kind != "detected"]:
            lead = lead_of(people)
            call.status = lead.status
        elif present:
            lead = max(present, key=lambda each: each.score or 0)
            call.status = "dismissed" if any(each.uuid in self.dismissed for each in call.boxes) else "proposed"
        else:
            call.status, lead = "gone", box
        vars(call).update({name: getattr(lead, name) for name in BOUNDS})
        edges = (lead.start_s, lead.end_s, *(() if lead.low_hz is None else (lead.low_hz, lead.high_hz)))
        call.lead_id, call.key = lead.uuid, digest(self.sha256, lead.channel, *(f"{x + 0.0:.6f}" for x in edges))
        call.label, call.unsure = (lead.label, lead.unsure) if present else (None, False)
        for cell in cells_of(call):
            self.cells[cell][call] = None

    def settle(self) -> list[Any]:
        """Every call, with those marked that are covered or are twins."""
        for call in self.calls:
            if call.status == "proposed" and any(covers(other, call) for other in self.near(call)):
                call.status = "covered"
        for call in self.calls:
            louder = [other for other in self.near(call) if is_twin_of(call, other)]
            call.twin_of = max(louder, key=weight).lead_id if louder else None
        return self.calls

    def near(self, place: Any) -> list[Any]:
        start_s, end_s = span(place)
        found = {call: None for cell in cells_of(place) for call in self.cells.get(cell, ())}
        return [call for call in found if call.start_s <= end_s + 0.5 and call.end_s >= start_s - 0.5]


def span(box: Any) -> tuple[float, float]:
    margin_s = 0 if box.end_s - box.start_s > 1e-6 else 0.5
    return box.start_s - margin_s, box.end_s + margin_s


def cells_of(place: Any) -> range:
    start_s, end_s = span(place)
    return range(int(start_s // 4), int(end_s // 4) + 1)


def shared_s(one: Any, other: Any) -> float:
    return float(min(one.end_s, other.end_s) - max(one.start_s, other.start_s))


def shared_band(one: Any, other: Any) -> float:
    if getattr(one, "low_hz", None) is None or getattr(other, "low_hz", None) is None:
        return 0.5
    whole = max(one.high_hz, other.high_hz) - min(one.low_hz, other.low_hz)
    return float((min(one.high_hz, other.high_hz) - max(one.low_hz, other.low_hz)) / (whole or 1))


def likeness(one: Any, other: Any) -> float:
    if shared_band(one, other) < 0:
        return 0
    (start, end), (other_start, other_end) = span(one), span(other)
    return (min(end, other_end) - max(start, other_start)) / math.sqrt((end - start) * (other_end - other_start))


def same_sound(one: Any, other: Any) -> bool:
    return likeness(one, other) >= 0.5


def precision(label: Any) -> int:
    return 0 if label is None else 1 if label.catalog_id is None and label.name == "orca call" else 2


def disagree(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return False
    if 1 in (precision(one), precision(other)):
        return not all(label.catalog_id or label.name.endswith(" call") for label in (one, other))
    return bool((one.parent_id or one.pk) != (other.parent_id or other.pk))


def may_join(box: Any, call: Any) -> bool:
    if call.channel != box.channel or call.status == "gone" or not same_sound(box, call):
        return False
    if any(other.source == box.source for other in call.boxes):
        return False
    if box.kind == "detected" or call.status not in BOXED:
        return True
    if box.status == call.status == "verified":
        return not disagree(box.label, call.label)
    statuses = {box.status, call.status}
    return "rejected" not in statuses or statuses <= {"rejected", "verified"}


def lead_of(people: list[Any]) -> Any:
    def authority(box: Any) -> tuple[Any, ...]:
        given_at = box.judged_at.timestamp() if box.judged_at else 0
        return VERDICTS.index(box.status), given_at, precision(box.label), not box.unsure, -box.created_at.timestamp()

    def type_of(box: Any) -> Any:
        return box.label and (box.label.parent_id or box.label.pk)

    def support(box: Any) -> tuple[Any, ...]:
        said = precision(box.label), votes[type_of(box)], not box.unsure
        return *said, box.end_s > box.start_s, -box.created_at.timestamp()

    judged, votes = [box for box in people if box.status != "unverified"], Counter(map(type_of, people))
    return max(judged, key=authority) if judged else max(people, key=support)


def covers(call: Any, proposed: Any) -> bool:
    is_one_call = call.status in BOXED and call.end_s - call.start_s <= 30 and call.channel == proposed.channel
    holds_half = shared_s(call, proposed) >= (proposed.end_s - proposed.start_s) / 2
    return bool(is_one_call and holds_half and shared_band(call, proposed) >= 0)


def weight(call: Any) -> tuple[Any, ...]:
    by_people = call.status in STANDING
    said = (precision(call.label), not call.unsure) if by_people else (0, True)
    return call.status == "verified", by_people, said, 0 if by_people else call.score, -call.channel


def is_twin_of(call: Any, other: Any) -> bool:
    if call.channel == other.channel or not {call.status, other.status} <= {*STANDING, "proposed"}:
        return False
    return same_sound(call, other) and not disagree(call.label, other.label) and weight(other) > weight(call)
