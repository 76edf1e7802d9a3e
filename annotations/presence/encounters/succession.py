"""Which call comes before each orca call, whatever a filter picks.

Every sound that may be an orca's call takes its turn, with or without a type: people's, and the detector's likely
ones. Two follow each other only within one encounter, with nothing between them unrecorded, unusable or hidden.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Case, F, When

from annotations.calls.choices import LABELLED_BY_PEOPLE, LONGEST_CALL_S, CallStatus
from annotations.calls.models import Call, CallQuerySet, blinded_recordings
from annotations.core.spans import Span, merged, within, without
from annotations.matching.groups.sheets import labelled_by_groups
from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.encounters.membership import ClockKey, EncounterFinder
from annotations.recordings.deployments.timeline import SEAM_S, Timeline
from annotations.recordings.models import Recording, Segment
from annotations.recordings.usable.spans import unusable_spans

RECORDINGS_AT_ONCE = 500
SOUND_AT_ONCE_S = 12 * 3600
IDS_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class TimedCall:
    """A call on its `ClockKey`'s clock, with the ids of the labels that it has been given."""

    pk: int
    lead: UUID
    twin_of: UUID | None
    recording: int
    start: float
    end: float
    encounter: int | None
    segment: int
    peoples_label: int | None
    sure: bool
    machines_label: int | None
    is_bout: bool
    """Its box is too long for one call, and says only that there are some."""


@dataclass(frozen=True, slots=True)
class SequencedCall:
    call: TimedCall
    previous: TimedCall | None

    @property
    def gap_s(self) -> float | None:
        """From the end of the call before, in true seconds. It is negative where the two overlap."""
        return round(self.call.start - self.previous.end, 4) + 0.0 if self.previous else None


def possible_orca_calls() -> CallQuerySet:
    """The calls that take a turn."""
    calls = Call.objects.visible_to(None).not_blinded()
    return calls.of_orcas() | calls.unidentified()


def in_batches(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """Recordings in lists that are small enough for `sequenced_calls_in`, be they tapes or ten-second files."""
    batch, sound_s = [], 0.0
    for recording in recordings:
        batch.append(recording)
        sound_s += recording.duration_s
        if len(batch) == RECORDINGS_AT_ONCE or sound_s >= SOUND_AT_ONCE_S:
            yield batch
            batch, sound_s = [], 0.0
    if batch:
        yield batch


def sequenced_calls_in(recordings: Sequence[Recording]) -> dict[int, SequencedCall]:
    """The turn of each such call in some recordings, by its id. Load the recordings `with_segments`.

    A twin on another channel of the same station has the turn of the call that it is a twin of.
    """
    own = {each.pk: each for each in recordings if not each.collection.clips_of_id}
    encounters = EncounterFinder(list(own.values()))
    earlier = sorted(set(_earlier_recordings(list(own.values()), encounters)) - own.keys())
    loaded = dict(own)
    for ids in _parts(earlier):
        loaded |= Recording.objects.with_segments().in_bulk(ids)
    calls, sound = _calls_in(loaded, encounters), _Sound(loaded)
    turns = {}
    for key, heard in calls.items():
        leads = {call.lead: call.pk for call in heard}
        ordered = sorted((x for x in heard if x.twin_of not in leads), key=lambda x: (x.start, x.end, x.pk))
        starts = [start for start, _ in sound.unbroken(key, ordered)]
        for before, call in zip([None, *ordered], ordered, strict=False):
            turns[call.pk] = SequencedCall(call, before if before and _follows(call, before, starts) else None)
        twins = [(call, leads[call.twin_of]) for call in heard if call.twin_of and call.twin_of in leads]
        turns |= {call.pk: replace(turns[pk], call=call) for call, pk in twins if pk in turns}
    return {pk: turn for pk, turn in turns.items() if turn.call.recording in own}


def _follows(call: TimedCall, before: TimedCall, unbroken_starts: list[float]) -> bool:
    is_near = call.start - before.end < usual_gap_s() and (call.encounter or call.segment == before.segment)
    is_unbroken = bisect_right(unbroken_starts, before.start) == bisect_right(unbroken_starts, call.start)
    is_in_order = before.start < call.start and not (before.is_bout or call.is_bout)
    return bool(call.encounter == before.encounter and is_near and is_unbroken and is_in_order)


def _parts(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[first : first + IDS_AT_ONCE] for first in range(0, len(ids), IDS_AT_ONCE))


def _earlier_recordings(recordings: Sequence[Recording], encounters: EncounterFinder) -> Iterator[int]:
    """Those that may hold the call before the first in one of these, since its encounter began in them."""
    spans: dict[ClockKey, list[Span]] = defaultdict(list)
    for segment in (segment for each in recordings for segment in each.all_segments()):
        for key in {ClockKey.of(segment, channel) for channel in segment.links}:
            start = key.time_of(segment, segment.start_s)
            if key.segment is None and (under_way := encounters.at(key, start)):
                spans[key].append((max(under_way.start, start - usual_gap_s() - LONGEST_CALL_S), start))
    for key, wanted in spans.items():
        timeline = Timeline(Recording.objects.filter(collection=key.collection), station=key.station or 0)
        for span in merged(wanted):
            yield from (piece.recording for piece in timeline.between(*span))


def _calls_in(recordings: dict[int, Recording], encounters: EncounterFinder) -> dict[ClockKey, list[TimedCall]]:
    found = defaultdict(list)
    for ids in _parts(list(recordings)):
        calls = possible_orca_calls().filter(recording__in=ids)
        grouped = dict(labelled_by_groups(Call.objects.filter(recording__in=ids)).values_list("pk", "member__label"))
        suggested = calls.annotate(suggested=Case(When(prediction__key=F("key"), then="prediction__call_type")))
        fields = ("pk", "lead", "twin_of", "recording", "channel", "start_s", "end_s", "label", "status", "unsure")
        for row in suggested.values_list(*fields, "suggested", named=True):
            segment = recordings[row.recording].segment_at(row.start_s)
            key, by_people = ClockKey.of(segment, row.channel), row.status in LABELLED_BY_PEOPLE
            start, end = key.time_of(segment, row.start_s), key.time_of(segment, row.end_s)
            under_way = encounters.at(key, start)
            call = TimedCall(
                pk=row.pk,
                lead=row.lead,
                twin_of=row.twin_of,
                recording=row.recording,
                start=start,
                end=end,
                encounter=under_way.pk if under_way else None,
                segment=segment.pk,
                peoples_label=row.label if by_people else None,
                sure=not row.unsure and row.status != CallStatus.UNCERTAIN,
                machines_label=(None if by_people else row.label) or grouped.get(row.pk) or row.suggested,
                is_bout=row.end_s - row.start_s > LONGEST_CALL_S,
            )
            found[key].append(call)
    return found


class _Sound:
    """The sound of some recordings in which a call would have been noticed."""

    def __init__(self, recordings: dict[int, Recording]) -> None:
        hidden = set(blinded_recordings().values_list("recording", flat=True))
        self._unusable = unusable_spans(recordings)
        self._channels: dict[ClockKey, list[tuple[Segment, int]]] = defaultdict(list)
        for recording in (each for each in recordings.values() if each.pk not in hidden):
            for segment in recording.all_segments():
                for channel in range(1, recording.channels + 1):
                    self._channels[ClockKey.of(segment, channel)].append((segment, channel))

    def unbroken(self, key: ClockKey, calls: Sequence[TimedCall]) -> list[Span]:
        """Its unbroken stretches on one clock. Sound in which a call was heard is usable, whatever was measured."""
        spans = [(call.start, call.end) for call in calls]
        heard = merged(spans)
        for segment, channel in self._channels[key]:
            whole = segment.start_s, segment.end_s
            usable = [(key.time_of(segment, whole[0]), key.time_of(segment, whole[1]))]
            for first_s, last_s in within(self._unusable.get((segment.recording_id, channel), ()), whole):
                fault = key.time_of(segment, first_s), key.time_of(segment, last_s)
                usable = usable if within(heard, fault) else without(usable, fault)
            spans += usable
        return merged(spans, SEAM_S)
