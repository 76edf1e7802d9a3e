"""The pipeline's step for noise: pooling recordings' stored levels into their stations' hours. It reads no sound."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from django.db import transaction

from analysis.noise.bands import NAMES_HZ, SLICE_S, band_count, pack, slice_count, unpack
from analysis.noise.summaries import CALL_BANDS, at_true_speed, median_db, summed_db
from annotations.core.spans import Span, covered_s, merged, within
from annotations.presence.hours.places import HOUR_S, StationInCollection
from annotations.presence.models import NoiseHour
from annotations.presence.refresh import lock
from annotations.recordings.deployments.timeline import TimelineFile, pieces_of
from annotations.recordings.models import ChannelStation, Collection, RecordingQuerySet, Station
from annotations.recordings.usable.spans import unusable_spans

HOURS_AT_ONCE = 24
LONGEST_SKIP_S = 6 * HOUR_S
"""Hours nearer than this are read together, so that a duty cycle does not cost queries for each file."""


class NoiseSource(NamedTuple):
    """Sound whose levels may be pooled."""

    channel: int
    deployment: int | None
    bands: int
    speed: float


class Slice(NamedTuple):
    """Ten seconds of a channel: where they lie on the clock, and their packed levels."""

    start: float
    end: float
    levels: bytes


@dataclass
class Pool:
    """One source's slices in one hour, each with the usable seconds that it has there."""

    levels: list[bytes] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def medians(self, source: NoiseSource) -> bytes:
        bands = np.full((len(self.levels), len(NAMES_HZ)), np.nan)
        bands[:, : source.bands] = unpack(b"".join(self.levels), len(self.levels), source.bands)
        bands = at_true_speed(bands, source.speed)
        columns = np.column_stack([summed_db(bands[:, CALL_BANDS]), summed_db(bands), bands])
        return pack(median_db(columns, np.array(self.seconds)))


def pool_noise(recordings: RecordingQuerySet) -> None:
    """Pool the hours again that these recordings lie in, or lay in when those were last pooled."""
    ids = set(recordings.values_list("pk", flat=True))
    spans: dict[tuple[int, int], list[Span]] = defaultdict(list)
    links = ChannelStation.objects.filter(recording__in=recordings.in_archive().exclude(noise=None))
    for piece, (station, collection) in pieces_of(links, "station", "recording__collection"):
        spans[station, collection].append((piece.start, piece.end))
    near = NoiseHour.objects.filter(last_recording__gte=min(ids, default=0), first_recording__lte=max(ids, default=0))
    for station, collection, hour, held in near.values_list("station", "collection", "hour", "recordings").iterator():
        if not ids.isdisjoint(held):
            spans[station, collection].append((hour, hour + HOUR_S))
    stations = Station.objects.in_bulk({station for station, _ in spans})
    collections = Collection.objects.in_bulk({collection for _, collection in spans})
    for (station, collection), changed in sorted(spans.items()):
        place = StationInCollection(stations[station], collections[collection])
        for hours in _batches(place, changed):
            _store(place, hours)


def all_noise_hours(place: StationInCollection) -> Iterator[NoiseHour]:
    """Unsaved rows for all of a place's sound."""
    for hours in _batches(place, [(piece.start, piece.end) for piece in place.timeline.all()]):
        yield from noise_hours(place, hours)


def _batches(place: StationInCollection, spans: Iterable[Span]) -> Iterator[range]:
    for span in merged(spans, LONGEST_SKIP_S):
        hours = place.hours(*span)
        yield from (hours[first : first + HOURS_AT_ONCE] for first in range(0, len(hours), HOURS_AT_ONCE))


@transaction.atomic
def _store(place: StationInCollection, hours: range) -> None:
    lock(place)
    rows = noise_hours(place, hours)
    # A change of zone may have left rows that start within an hour.
    NoiseHour.objects.filter(**place.where, hour__gt=hours[0] - HOUR_S, hour__lt=hours[-1] + HOUR_S).delete()
    NoiseHour.objects.bulk_create(rows)


def noise_hours(place: StationInCollection, hours: range) -> list[NoiseHour]:
    """An unsaved row for each of the hours with measured, usable sound, from the source that has the most of it."""
    ids = {piece.recording for piece in place.timeline.between(hours[0], hours[-1] + HOUR_S)}
    links = ChannelStation.objects.filter(recording__in=ids, recording__noise__isnull=False)
    facts = ("station", "deployment", "recording__rate", "recording__duration_s", "recording__noise__levels")
    unusable = unusable_spans(ids)
    pools: dict[int, dict[NoiseSource, Pool]] = defaultdict(lambda: defaultdict(Pool))
    heard: dict[int, set[int]] = defaultdict(set)
    for piece, (station, deployment, rate, duration_s, stored) in pieces_of(links, *facts):
        if station != place.station.pk:
            continue
        source, clock = NoiseSource(piece.channel, deployment, band_count(rate), piece.speed), piece.clock
        spoilt = [(clock.at(first), clock.at(last)) for first, last in unusable.get(piece[:2], ())]
        for start, end, levels in _slices(piece, duration_s, source.bands, bytes(stored)):
            for hour in hours[max(int(start - hours[0]) // HOUR_S, 0) : max(int(end - hours[0]) // HOUR_S + 1, 0)]:
                first, last = max(start, hour), min(end, hour + HOUR_S)
                if (seconds := last - first - covered_s(within(spoilt, (first, last)))) > 1e-3:
                    pools[hour][source].levels.append(levels)
                    pools[hour][source].seconds.append(seconds)
                    heard[hour].add(piece.recording)
    return [_row(place, hour, sources, sorted(heard[hour])) for hour, sources in sorted(pools.items())]


def _slices(piece: TimelineFile, duration_s: float, bands: int, stored: bytes) -> Iterator[Slice]:
    """The slices that lie mostly in a segment. Any other is mostly the sound of another time."""
    count, size, clock = slice_count(duration_s), 2 * bands, piece.clock
    for number in range(int(piece.start_s // SLICE_S), min(int(clock.time_s(piece.end) // SLICE_S) + 1, count)):
        whole = clock.at(number * SLICE_S), clock.at(duration_s if number == count - 1 else (number + 1) * SLICE_S)
        start, end = max(whole[0], piece.start), min(whole[1], piece.end)
        if 2 * (end - start) > whole[1] - whole[0]:
            at = ((piece.channel - 1) * count + number) * size
            yield Slice(start, end, stored[at : at + size])


def _row(place: StationInCollection, hour: int, pools: dict[NoiseSource, Pool], recordings: list[int]) -> NoiseHour:
    source = min(pools, key=lambda x: (-round(sum(pools[x].seconds)), x.channel, x.deployment or 0, -x.bands, x.speed))
    return NoiseHour(
        **place.where,
        hour=hour,
        deployment_id=source.deployment,
        measured_s=round(min(sum(pools[source].seconds), HOUR_S), 3),
        levels=pools[source].medians(source),
        recordings=recordings,
        first_recording=recordings[0],
        last_recording=recordings[-1],
    )
