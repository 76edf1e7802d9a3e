"""The rows of presence and encounters, which the commands, the API and releases all give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain
from typing import Any, Self

from annotations.presence.encounters.assembly import usual_gap_s
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.hours.counts import Counted, count_all, count_segment
from annotations.presence.hours.places import HOUR_S, StationInCollection, detected_by
from annotations.presence.hours.series import Bin, merged, midnight, stored_dates, stored_hours
from annotations.presence.models import Encounter, Hour, in_utc
from annotations.presence.noise.levels import Noise
from annotations.presence.off_timeline import places_off_timeline, possibly_off_timeline
from annotations.presence.records import ORCAS, Subject
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Recording
from annotations.recordings.segments.starts import Precision

Row = dict[str, Any]


@dataclass(frozen=True)
class StationPresence:
    """One subject at one station, in all of some collections."""

    places: Sequence[StationInCollection]
    hours: dict[int, Bin]
    dated: list[tuple[date, Bin]]
    """The sound of which only the day is known."""
    noise: Noise

    @classmethod
    def counted(cls, places: Sequence[StationInCollection]) -> Self:
        """All of the orcas' presence, from the calls themselves, so that no worker has to be running."""
        hours = merged([_binned(count_all(place, usual_gap_s(), [])) for place in places])
        return cls(places, hours, list(chain(*map(_dated_only, places))), Noise.pooled(places, hours))

    @classmethod
    def stored(cls, places: Sequence[StationInCollection], subject: Subject, first: date, last: date) -> Self:
        """Some days of it, as the workers have counted them."""
        span = midnight(first, places[0].zone), midnight(last + timedelta(1), places[0].zone)
        hours = merged([stored_hours(place, subject, *span) for place in places])
        periods = Hour.objects.filter(station=places[0].station, hour=None).values_list("period", flat=True).distinct()
        days = [x for x in periods if len(x) == len("1987-08-15") and first.isoformat() <= x <= last.isoformat()]
        by_place = (stored_dates(place, subject, days) for place in places if days)
        dated = [(date.fromisoformat(key.period), here) for each in by_place for key, here in each.items()]
        return cls(places, hours, dated, Noise.stored(places, hours))

    def hour_rows(self, hours: Iterable[int] | None = None, *, with_bands: bool = False) -> Iterator[Row]:
        """By default, of every hour from its first sound to its last."""
        if hours is None:
            hours = range(min(self.hours), max(self.hours) + 1, HOUR_S) if self.hours else ()
        return self._rows(((hour, hour + HOUR_S, self.hours.get(hour) or Bin()) for hour in hours), with_bands)

    def day_rows(self, days: Iterable[date] | None = None, *, with_bands: bool = False) -> Iterator[Row]:
        """By default, of every day from its first sound to its last."""
        zone, bins = self.places[0].zone, defaultdict[date, Bin](Bin)
        for day, here in chain(((moment(x, zone).date(), here) for x, here in sorted(self.hours.items())), self.dated):
            bins[day].add(here)
        if days is None:
            days = map(date.fromordinal, range(min(bins).toordinal(), max(bins).toordinal() + 1)) if bins else ()
        spans = ((midnight(day, zone), midnight(day + timedelta(1), zone), bins.get(day) or Bin()) for day in days)
        return self._rows(spans, with_bands)

    def _rows(self, spans: Iterable[tuple[int, int, Bin]], with_bands: bool) -> Iterator[Row]:
        detectors = detected_by((place, place.channels) for place in self.places)
        unmeasured = self.noise.between(0, 0).cells(with_bands=with_bands)
        for start, end, here in spans:
            yield {
                "station": self.places[0].station.name,
                "start": in_utc(start),
                "recorded_s": round(float(here.recorded_s), 3),
                "usable_s": round(float(here.usable_s), 3),
                "examined_s": round(float(here.examined_s), 3),
                "calls": here.calls,
                "verified": here.verified,
                "state": here.state,
                **(self.noise.between(start, end).cells(with_bands=with_bands) if here.usable_s else unmeasured),
                "detected_by": detectors,
                "simulated": self.places[0].collection.simulated,
                "still_counting": here.counting,
            }


def _binned(counts: Iterable[Counted]) -> dict[int, Bin]:
    hours: dict[Any, Bin] = defaultdict(Bin)
    for counted in counts:
        for hour in counted.hours:
            hours[hour.hour].add(Bin(hour.recorded_s, hour.usable_s, hour.examined_s, undecided=hour.undecided))
        for count in counted.counts:
            if count.subject == ORCAS.key:
                hours[count.hour].add(
                    Bin(calls=count.calls, verified=count.verified, undecided=count.possible, reported=count.reported)
                )
    return hours


def _dated_only(place: StationInCollection) -> Iterator[tuple[date, Bin]]:
    """The sound at a place of which only the day is known."""
    links = place.channels.filter(segment__precision=Precision.DAY)
    recordings = possibly_off_timeline(Recording.objects.filter(pk__in=links.values("recording")))
    for each in places_off_timeline(recordings):
        if each.station == place.station and each.segment.precision == Precision.DAY and (day := each.segment.date):
            yield from ((day, here) for here in _binned([count_segment(each, usual_gap_s(), [])]).values())


def _stored_id(encounter: Encounter) -> int | None:
    """The address of the encounter on the site that shares most of its time. None until a worker has counted it."""
    there = Encounter.objects.present().filter(station=encounter.station)
    there = there.filter(first_s=None) if encounter.is_on_timeline else there.filter(anchor=encounter.anchor_id)
    stored = encounter if encounter.pk else there.fitting_best(*encounter.span, in_file=not encounter.is_on_timeline)
    return stored.pk if stored else None


def encounter_row(encounter: Encounter, repertoires: Repertoires) -> Row:
    repertoires.estimate(encounter)
    types: dict[str, int] = {}
    for share in repertoires.mix(encounter):
        if share.label:
            types[share.label.name] = types.get(share.label.name, 0) + share.calls
    return {
        "id": _stored_id(encounter),
        "station": encounter.station and encounter.station.name,
        "start": encounter.utc_span[0],
        "end": encounter.utc_span[1],
        "date": encounter.start.iso_date or None,
        "recording": encounter.anchor_id,
        "file": encounter.anchor and encounter.anchor.name,
        "start_s": round(encounter.anchor_s, 3),
        "duration_s": round(encounter.duration_s, 3),
        "calls": encounter.calls,
        "verified": encounter.verified,
        "types": types,
        "pods": [{"pod": pod, "probability": chance} for pod, chance in encounter.pod_chances],
        "confirmed": bool(encounter.pods),
        "ecotype": encounter.ecotype or None,
        "likely_ecotype": encounter.likely_ecotype or None,
        "other_whales": encounter.other_whales,
        "evidence": list(repertoires.reasons(encounter)),
        "notes": encounter.notes,
        "log_pods": encounter.log_pods,
        "simulated": encounter.collection.simulated,
    }
