"""Adding up some hours at a place: the effort, the calls, and the bouts that encounters are made of."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from analysis.population import Fit
from annotations.presence.hours.effort import EYE_S, effort_in
from annotations.presence.hours.heard_calls import HeardCall, calls_in
from annotations.presence.hours.places import HOUR_S, CountingPlace, SegmentOffTimeline, StationInCollection
from annotations.presence.hours.sounds import Sound, Sounds
from annotations.presence.models import Bout, Count, FileLabel, Hour
from annotations.presence.records import Subject, SubjectKind
from annotations.vocabulary.species import ORCA

HOURS_AT_ONCE = 24


@dataclass(frozen=True)
class Counted:
    sounds: list[Sound]
    hours: list[Hour]
    counts: list[Count]
    bouts: list[Bout]


def count_hours(place: CountingPlace, hours: range, gap_s: float, cuts: Sequence[float]) -> Counted:
    """Nothing is stored. No bout runs across one of the sorted `cuts`."""
    start, end = hours[0], hours[-1] + HOUR_S
    sounds = place.sounds(start, end)
    calls = calls_in(sounds, start, end)
    counts: dict[tuple[int, Subject], Count] = {}
    bouts: list[Bout] = []

    def count(hour: int, subject: Subject) -> Count:
        if (hour, subject) not in counts:
            counts[hour, subject] = Count(**place.where, hour=hour, subject=subject.key)
        return counts[hour, subject]

    for sound, subject in _file_labels(sounds):
        for hour in (hour for hour in hours if sound.start - HOUR_S < hour < sound.end - EYE_S):
            count(hour, subject).possible = True
            is_short = sound.is_whole_file and sound.end - sound.start <= HOUR_S + EYE_S
            count(hour, subject).reported |= is_short and hour <= (sound.start + sound.end) / 2 < hour + HOUR_S
    for call in calls:
        hour = hours[int(call.start - start) // HOUR_S]
        for subject, verified in call.subjects().items():
            here = count(hour, subject)
            here.calls, here.verified = here.calls + 1, here.verified + verified
        if call.species == ORCA:
            last = bouts[-1] if bouts else None
            goes_on = last and last.hour == hour and call.start - last.end < gap_s
            if not (last and goes_on and bisect_right(cuts, last.start) == bisect_right(cuts, call.start)):
                anchor = {"anchor_id": call.recording, "anchor_channel": call.channel, "anchor_s": call.start_s}
                bouts.append(Bout(**place.where, **anchor, hour=hour, start=call.start, end=call.end, gap_s=gap_s))
            _add(call, bouts[-1])
    return Counted(sounds, list(effort_in(place, hours, sounds)), list(counts.values()), bouts)


def _file_labels(sounds: Sequence[Sound]) -> Iterator[tuple[Sound, Subject]]:
    """What whole files' labels say is somewhere in each sound."""
    by_id = Sounds(sounds)
    for each in FileLabel.objects.visible_to(None).filter(recording__in=list(by_id)).select_related("label"):
        if (label := each.label) and label.species:
            subjects = [Subject(SubjectKind.SPECIES, label.species)]
            subjects += [Subject(SubjectKind.ECOTYPE, label.ecotype)] * bool(label.ecotype)
            subjects += [Subject(SubjectKind.TYPE, str(label.call_type_id))] * bool(label.catalog_id)
            yield from product(by_id[each.recording_id], subjects)


def count_all(place: StationInCollection, gap_s: float, cuts: Sequence[float]) -> Iterator[Counted]:
    """From its first sound to its last, a day at a time, passing over the years between tapes."""
    reached = -math.inf
    for piece in place.timeline.all():
        while reached < piece.end - 1e-3:
            start = max(piece.start, reached)
            hours = place.hours(start, start + HOURS_AT_ONCE * HOUR_S)
            yield count_hours(place, hours, gap_s, cuts)
            reached = hours[-1] + HOUR_S


def count_segment(place: SegmentOffTimeline, gap_s: float, cuts: Sequence[float]) -> Counted:
    """All of a segment that is off the timeline, in hours of its file. The effort is corrected for its speed."""
    speed = place.segment.speed
    counted = count_hours(place, place.all_hours, gap_s / speed, cuts)
    for hour in counted.hours:
        for name in ("recorded_s", "usable_s", "examined_s", "annotated_s"):
            setattr(hour, name, round(getattr(hour, name) * speed, 3))
    for bout in counted.bouts:
        bout.gap_s = gap_s
    return counted


def _add(call: HeardCall, bout: Bout) -> None:
    bout.end = max(bout.end, call.end)
    bout.calls += 1
    bout.verified += call.verified
    bout.named += bool(call.pods)
    bout.unmatched += call.unmatched and not call.pods
    by_machine = call.confidence is not None and not call.pods
    bout.add_fit(call.kind, Fit(by_machine=1, confidence=call.confidence or 0) if by_machine else Fit(by_people=1))
