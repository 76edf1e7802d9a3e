"""Comparing two boxes: whether they are round the same sound, and whether their labels agree."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA

ANY_CALL = "orca call"
SAME_SOUND = 0.5
INSTANT_S = 1.0
"""An instant is taken to mark the middle of a call of this length."""


def shared_s(one: Any, other: Any) -> float:
    """The seconds that two boxes have in common, which is negative where there is a gap between them."""
    return float(min(one.end_s, other.end_s) - max(one.start_s, other.start_s))


def likeness(one: Any, other: Any) -> float:
    """The time that two boxes share, over the geometric mean of their lengths; 0 if their bands lie apart."""
    if not _bands_meet(one, other):
        return 0
    (start, end), (other_start, other_end) = span_of(one), span_of(other)
    return (min(end, other_end) - max(start, other_start)) / math.sqrt((end - start) * (other_end - other_start))


def same_sound(one: Any, other: Any) -> bool:
    """Whether two boxes are round the same sound. This is the one rule for that.

    Boxes of one length must share half of it, and one inside another must fill a quarter of that.
    """
    return likeness(one, other) >= SAME_SOUND


def overlap(one: Any, other: Any) -> bool:
    """Whether two boxes share more than their edges: a fifth of the shorter one's time."""
    (start, end), (other_start, other_end) = span_of(one), span_of(other)
    return min(end, other_end) - max(start, other_start) >= min(end - start, other_end - other_start) / 5 - 1e-6


def holds(outer: Any, inner: Any) -> bool:
    """Whether at least half of `inner` lies in `outer`."""
    return shared_s(outer, inner) >= (inner.end_s - inner.start_s) / 2 and _bands_meet(outer, inner)


def span_of(box: Any) -> tuple[float, float]:
    """A box's start and end, or the second round an instant."""
    margin_s = 0 if box.end_s - box.start_s > 1e-6 else INSTANT_S / 2
    return box.start_s - margin_s, box.end_s + margin_s


def _bands_meet(one: Any, other: Any) -> bool:
    return shared_band(one, other) >= 0


def shared_band(one: Any, other: Any) -> float:
    """The share of their whole band that two boxes have in common: below 0 for a gap, and 0.5 if one has no band."""
    if getattr(one, "low_hz", None) is None or getattr(other, "low_hz", None) is None:
        return 0.5
    whole = max(one.high_hz, other.high_hz) - min(one.low_hz, other.low_hz)
    return float((min(one.high_hz, other.high_hz) - max(one.low_hz, other.low_hz)) / (whole or 1))


def is_vague(label: Label) -> bool:
    return label.catalog_id is None and label.name == ANY_CALL


def disagree(one: Label | None, other: Label | None) -> bool:
    """Whether two labels contradict each other.

    Subtypes of one type agree, "orca call" agrees with any call, and no label agrees with anything.
    """
    if one is None or other is None:
        return False
    if is_vague(one) or is_vague(other):
        return not all(label.catalog_id or label.name.endswith(" call") for label in (one, other))
    return (one.parent_id or one.pk) != (other.parent_id or other.pk)


def is_orca(label: Label | None) -> bool:
    """Whether a label is an orca's. No label is not."""
    return label is not None and label.species == ORCA


def overlapping_pairs(boxes: Sequence[Any]) -> Iterator[tuple[int, int]]:
    """The places in `boxes` of every two that share some time, the lower first."""
    still_open: list[tuple[float, int]] = []
    for (start_s, end_s), place in sorted((span_of(box), place) for place, box in enumerate(boxes)):
        still_open = [each for each in still_open if each[0] > start_s]
        yield from ((min(place, other), max(place, other)) for _, other in still_open)
        still_open.append((end_s, place))
