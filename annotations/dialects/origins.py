"""Whose each call is and when it was made: its pod, year and station, and the encounter that it is evidence of."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.subunits.features import Numbers
from annotations.calls.inheritance import inherited
from annotations.calls.models import Attribution, Box, Call, CallQuerySet, Exemplar
from annotations.dialects.questions import GroupBy
from annotations.presence.encounters.membership import ClockKey, EncounterFinder
from annotations.recordings.models import Recording, Segment
from annotations.studies.days import day_of


@dataclass(frozen=True, slots=True)
class CallOrigin:
    unit: Hashable
    """Names the evidence that it is part of: its encounter or, off the timeline, its day."""
    encounter: int | None
    when: str
    """The date of its sound, or else its file's name."""
    pods: tuple[str, ...]
    """As people named them on it, or an expert for its encounter. Never an estimate, which rests on call types."""
    year: int | None
    station: str

    def group(self, by: str) -> str:
        """Its group's name, or nothing if that is not known."""
        if by == GroupBy.POD:
            return self.pods[0] if len(self.pods) == 1 else ""
        if by == GroupBy.ENCOUNTER:
            return f"{self.when} #{self.encounter}" if self.encounter else self.when
        return self.station if by == GroupBy.STATION else str(self.year or "")

    def why_no_group(self, by: str) -> str:
        if by == GroupBy.POD:
            return "put down to several pods at once" if self.pods else "with no pod that a person has named"
        return f"with no known {by}"


class Origins:
    """Reads calls' origins batch by batch, and then numbers their units of evidence."""

    def __init__(self) -> None:
        self._same_as: dict[Hashable, Hashable] = {}

    def read(self, recordings: Sequence[Recording], calls: CallQuerySet) -> dict[int, CallOrigin]:
        """The origins of some calls by id. Their recordings are loaded `with_segments`."""
        by_id, encounters = {each.pk: each for each in recordings}, EncounterFinder(recordings)
        named, attributions = _named_pods(recordings), defaultdict(list)
        for each in Attribution.objects.filter(recording__in=recordings).select_related("pod"):
            attributions[each.recording_id].append(each)
        clips = Exemplar.objects.filter(box__recording__in=[x for x in recordings if x.collection.clips_of_id])
        days, found = dict(clips.values_list("box__call", "group")), {}
        for call in calls.values_list("pk", "recording", "channel", "start_s", named=True):
            recording = by_id[call.recording]
            segment = recording.segment_at(call.start_s)
            encounter = encounters.holding(segment, call.channel, call.start_s)
            station = segment.station_names[call.channel - 1]
            unit: Hashable = encounter
            if encounter and ClockKey.of(segment, call.channel).segment is None:
                self._join_channels(encounter, encounters, segment, call.start_s)
            else:
                # Two parts of a cassette from one day may well hold the same whales. Undated clips all count as one.
                day = days.get(call.pk) or day_of(recording, call.start_s)
                unit = (recording.collection_id, "" if len(set(segment.station_names)) > 1 else station, day)
            start = segment.start_at(call.start_s, call.channel)
            pods = named.get(call.pk) or inherited(attributions[call.recording], call.channel, call.start_s)[0]
            year = start.date.year if start.date else recording.year
            when = start.iso_date or recording.name
            found[call.pk] = CallOrigin(unit, encounter, when, tuple(sorted(pods)), year, station)
        return found

    def _join_channels(self, encounter: int, encounters: EncounterFinder, segment: Segment, time_s: float) -> None:
        """Count as one the encounters that a recorder's hydrophones heard at the same time."""
        for channel in segment.links if len(segment.links) > 1 else ():
            if (other := encounters.holding(segment, channel, time_s)) and self._root(other) != self._root(encounter):
                self._same_as[self._root(other)] = self._root(encounter)

    def _root(self, unit: Hashable) -> Hashable:
        while unit in self._same_as:
            unit = self._same_as[unit]
        return unit

    def units(self, origins: Iterable[CallOrigin]) -> Numbers:
        """A number for each call's unit of evidence. Ask once all batches are read."""
        return numbered(self._root(origin.unit) for origin in origins)


def numbered(keys: Iterable[Hashable]) -> Numbers:
    """A number for each key, in order of first appearance.

    >>> numbered("JKJ").tolist()
    [0, 1, 0]
    """
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _named_pods(recordings: Sequence[Recording]) -> dict[int, set[str]]:
    """The pods on each call's boxes, and on those of its twins."""
    links = Box.pods.through.objects.filter(box__recording__in=recordings, box__deleted=False)
    twinned = Call.objects.filter(recording__in=recordings, twin_of__isnull=False)
    leads = dict(Box.objects.filter(uuid__in=twinned.values("twin_of")).values_list("uuid", "call"))
    pods = defaultdict(set)
    for call, twin_of, pod in links.values_list("box__call", "box__call__twin_of", "pod__name"):
        pods[call].add(pod)
        pods[leads.get(twin_of, call) if twin_of else call].add(pod)
    return pods
