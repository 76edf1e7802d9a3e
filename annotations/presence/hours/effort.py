"""How much of each hour was recorded, usable and examined, and whether anything in it is still undecided."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import F

from annotations.calls.models import Call, Stretch, blinded_recordings
from annotations.core.spans import Span, covered_s, merged, within, without
from annotations.presence.hours.places import HOUR_S, CountingPlace
from annotations.presence.hours.sounds import Sound, Sounds
from annotations.presence.models import FileLabel, Hour
from annotations.recordings.deployments.timeline import SEAM_S
from annotations.recordings.usable.spans import unusable_spans

EYE_S = 0.5
"""Stretches are marked by eye, so one that stops this near to the end of its file reaches it."""
BOUT_S = 5
"""A box that lasts longer than this into a later hour may hold calls there too."""


def effort_in(place: CountingPlace, hours: range, sounds: Sequence[Sound]) -> Iterator[Hour]:
    """A row for each of the hours that has sound. A moment is usable if any of the station's channels is."""
    by_id = Sounds(sounds)
    unusable, stretches = unusable_spans(by_id), _stretches(by_id)
    usable, scanned, annotated = list[Span](), list[Span](), list[Span]()
    for sound in sounds:
        for channel in sound.channels:
            working = [(sound.start, sound.end)]
            for start_s, end_s in unusable.get((sound.recording, channel), ()):
                working[-1:] = without(working[-1:], (sound.clock.at(start_s), sound.clock.at(end_s)))
            usable += working
            if sound.measured:
                scanned += within(working, (sound.start, sound.scanned_until))
                marked = (_marked(sound, *each) for each in stretches[sound.recording, channel])
                annotated += (part for each in marked for part in within(working, each))
    recorded, undecided = [(sound.start, sound.end) for sound in sounds], list(_undecided(place, by_id))
    lowered = list(_lowered(by_id, stretches))
    undecided += lowered
    for hour in hours:
        whole = (hour, hour + HOUR_S)
        recorded_s, usable_s, examined_s, annotated_s = (
            round(covered_s(within(spans, whole)), 3) for spans in (recorded, usable, scanned + annotated, annotated)
        )
        if recorded_s:
            yield Hour(
                **place.where,
                hour=hour,
                recorded_s=recorded_s,
                usable_s=usable_s,
                examined_s=examined_s,
                annotated_s=annotated_s,
                undecided=bool(within(undecided, whole)),
                lowered=bool(within(lowered, whole)),
                usable_spans=[[round(edge - hour, 3) for edge in x] for x in merged(within(usable, whole), SEAM_S)],
            )


def _stretches(sounds: Sounds) -> dict[tuple[int, int], list[Span]]:
    """What is marked fully annotated on each recording's channel, in its file."""
    found = defaultdict(list)
    stretches = Stretch.objects.visible_to(None).filter(recording__in=list(sounds), deleted=False)
    for recording, channel, start_s, end_s in stretches.values_list("recording", "channel", "start_s", "end_s"):
        found[recording, channel].append((start_s, end_s))
    return found


def _marked(sound: Sound, start_s: float, end_s: float) -> Span:
    """A stretch on a sound's clock. Where it stops near to an end of the sound, it reaches it."""
    start, end = sound.span_of(start_s, end_s)
    if end <= start:
        return start, start
    return sound.start if start - sound.start <= EYE_S else start, sound.end if sound.end - end <= EYE_S else end


def _lowered(sounds: Sounds, stretches: dict[tuple[int, int], list[Span]]) -> Iterator[Span]:
    """The starts of lowered proposals outside fully annotated stretches. Likeness alone shows no absence."""
    calls = Call.objects.visible_to(None).filter(recording__in=list(sounds)).lowered()
    for pk, channel, start_s in calls.values_list("recording", "channel", "start_s"):
        sound = sounds.holding(pk, channel, start_s)
        if sound and not sound.cutoff and not any(first <= start_s < last for first, last in stretches[pk, channel]):
            yield sound.span_of(start_s, start_s + 1e-3)


def _undecided(place: CountingPlace, sounds: Sounds) -> Iterable[Span]:
    """The spans in which an orca may have been heard, though none is counted there.

    All the sound of a blind campaign is among them, or an hour's state would tell where people have drawn.
    """
    ids = list(sounds)
    blind = blinded_recordings().filter(recording__in=ids).values_list("recording", flat=True)
    nameless = FileLabel.objects.filter(recording__in=ids, label=None).values_list("recording", flat=True)
    yield from ((sound.start, sound.end) for pk in (*blind, *nameless) for sound in sounds[pk])
    calls, bounds = (
        Call.objects.visible_to(None).filter(recording__in=ids),
        ("recording", "channel", "start_s", "end_s"),
    )
    for pk, channel, start_s, end_s in calls.unidentified().values_list(*bounds):
        for sound in (each for each in sounds[pk] if channel in each.channels):
            yield sound.span_of(start_s, max(end_s, start_s + 1e-3))
    # An orca's box counts in the hour and the segment in which it starts.
    bouts = calls.annotated().of_orcas().filter(end_s__gt=F("start_s") + BOUT_S)
    for pk, channel, start_s, end_s in bouts.values_list(*bounds):
        for sound in (each for each in sounds[pk] if channel in each.channels):
            start, end = sound.span_of(start_s, end_s - BOUT_S)
            yield start if start_s < sound.clock.start_s else place.hour_of(start) + HOUR_S, end
