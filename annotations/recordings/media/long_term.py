"""A deployment's long-term spectrogram: from overviews when close, else from columns stored by file or by day."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import Exists, Max, OuterRef

from analysis.spectrogram.long_term import POWER, ROWS, Columns, column_count
from analysis.spectrogram.view import default_high_hz
from annotations.core.errors import Unavailable
from annotations.jobs.models import Checkpoint, Job, Priority, no_checkpoint
from annotations.jobs.sending import enqueue
from annotations.recordings.deployments.timeline import SEAM_S, Timeline, TimelineFile, pieces_of
from annotations.recordings.media.sound import summary_of
from annotations.recordings.models import (
    ChannelStation,
    Deployment,
    LongTermColumns,
    LongTermDay,
    Recording,
    RecordingQuerySet,
)
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.repairs import read_derived

TASK = "recordings.long_term"
DAY_S = 86_400
DAY_COLUMNS = 288
# The widest views, in seconds and in files, that are drawn from each finer source.
_FROM_OVERVIEWS_S, _MOST_OVERVIEWS = 2 * 3600, 26
_FROM_FILES_S, _MOST_FILES = 3 * DAY_S, 1500
_AT_ONCE = 500
_PIECE = ("recording", "channel", "segment__start_s")


class _Stored(NamedTuple):
    """One piece's columns, which are empty if it is still to be measured."""

    high_hz: float
    levels: bytes


def refresh_later(deployments: Iterable[int | None]) -> None:
    for pk in sorted(set(filter(None, deployments))):
        enqueue(TASK, Priority.LONG, key=f"deployment {pk}", deployment_id=pk)


def is_being_drawn(deployment: Deployment) -> bool:
    return Job.objects.of(TASK).unfinished().filter(arguments__deployment_id=deployment.pk).exists()


def request_long_term_spectrograms(recordings: RecordingQuerySet) -> None:
    """Queue the days of long-term spectrogram that these new recordings lie in. Later files find those jobs waiting."""
    links = ChannelStation.objects.filter(recording__in=recordings, deployment__isnull=False)
    # The end of the file before is drawn up to this one's start.
    days = {(pk, day) for x, [pk] in pieces_of(links, "deployment") for day in _days(x.start - SEAM_S, x.end)}
    for pk, day in sorted(days):
        enqueue(TASK, Priority.BACKLOG, key=f"deployment {pk} day {day}", deployment_id=pk, day=day)


def _days(start: float, end: float) -> range:
    """The days since 1970 that a span touches."""
    return range(int(start // DAY_S), math.ceil(end / DAY_S))


def request_collections_spectrograms(recordings: RecordingQuerySet) -> None:
    """Queue the long-term spectrogram of every deployment of their collections, since any may have lost a file."""
    deployments = Deployment.objects.filter(collection__in=recordings.values("collection"))
    refresh_later(deployments.values_list("pk", flat=True))


def forget_days_of(recording: Recording) -> None:
    """Delete the pooled days that hold a recording, and queue them to be made again.

    One that leaves its collection cannot wait for a worker, since the same people may no longer see its sound.
    """
    deployments = list(recording.stations.values_list("deployment", flat=True))
    pieces = [piece for piece, _ in pieces_of(recording.stations.all())]
    for days in {(piece.start // DAY_S, piece.end // DAY_S) for piece in pieces}:
        LongTermDay.objects.filter(deployment__in=deployments, day__range=days).delete()
    refresh_later(deployments)


def high_hz_of(deployment: Deployment) -> float:
    if stored := deployment.days.aggregate(top=Max("high_hz"))["top"]:
        return float(stored)
    return default_high_hz(_rate_of(deployment))


def noise_lift_db(deployment: Deployment) -> float:
    """How far steady noise lies above its true level in the columns, which average loudest moments."""
    from analysis.spectrogram.overview import Geometry

    return float(Geometry(_rate_of(deployment)).pooling_db[0])


def _rate_of(deployment: Deployment) -> int:
    return deployment.channels.values_list("recording__rate", flat=True).first() or 48_000


def view(deployment: Deployment, start: float, end: float, width: int) -> Columns:
    columns = Columns(start, end, width, high_hz_of(deployment))
    if end - start <= _FROM_FILES_S:
        pieces = _without_seams(Timeline(deployment=deployment.pk).between(start, end))
        if end - start <= _FROM_OVERVIEWS_S and len(pieces) <= _MOST_OVERVIEWS:
            recordings = Recording.objects.in_bulk([piece.recording for piece in pieces])
            for piece in pieces:
                try:
                    _add_overview(columns, recordings[piece.recording], piece)
                except Unavailable:
                    _add_files(columns, [piece])
            return columns
        if len(pieces) <= _MOST_FILES:
            _add_files(columns, pieces)
            return columns
    days = deployment.days.filter(day__range=(start // DAY_S, end // DAY_S))
    for day, high_hz, recorded_s, stored in days.values_list("day", "high_hz", "recorded_s", "levels").iterator(100):
        edges = np.linspace(day * DAY_S, (day + 1) * DAY_S, DAY_COLUMNS + 1)
        share = np.frombuffer(recorded_s, "<f4").astype(np.float64) * DAY_COLUMNS / DAY_S
        levels = np.frombuffer(stored, np.uint8).reshape(-1, ROWS)
        if (unmeasured := (share > 0) & ~levels.any(axis=1)).any():
            columns.add(edges, None, high_hz, share * unmeasured)
        columns.add(edges, POWER.take(levels), high_hz, share * ~unmeasured)
    return columns


def _without_seams(pieces: list[TimelineFile]) -> list[TimelineFile]:
    """The files, each lengthened to the next one's start where only a name's rounding parts them."""
    closed = (
        piece._replace(end=later.start) if 0 < later.start - piece.end <= SEAM_S else piece
        for piece, later in pairwise(pieces)
    )
    return [*closed, *pieces[-1:]]


def _add_overview(columns: Columns, recording: Recording, piece: TimelineFile) -> None:
    # It loads SciPy, which the site can start without.
    from analysis.spectrogram.overview import Geometry, column_power, even_rows, map_tiers

    summary, geometry = summary_of(recording), Geometry(recording.rate)
    overview = DerivedFiles(recording.sha256).overview
    steps = read_derived(recording, overview, lambda path: map_tiers(path, geometry, summary))[0][:, piece.channel - 1]
    skipped = min(int(piece.start_s / geometry.column_s), len(steps) - 1)
    steps = steps[skipped : math.ceil(piece.clock.time_s(piece.end) / geometry.column_s)]
    times_s = (skipped + np.arange(len(steps) + 1)) * geometry.column_s
    edges = np.clip(piece.start + (times_s - piece.start_s) * piece.speed, piece.start, piece.end)
    edges[-1] = piece.end
    first, last = np.searchsorted(edges, [columns.start, columns.start + columns.count * columns.column_s])
    background = summary.backgrounds[piece.channel - 1]
    for at in range(max(first - 1, 0), min(last, len(steps)), 8 * _AT_ONCE):
        until = min(at + 8 * _AT_ONCE, last, len(steps))
        power = even_rows(column_power(steps[at:until], geometry, background), geometry, columns.high_hz, ROWS)
        columns.add(edges[at : until + 1], power, columns.high_hz)


def _batches(pieces: list[TimelineFile]) -> Iterator[list[TimelineFile]]:
    return (pieces[at : at + _AT_ONCE] for at in range(0, len(pieces), _AT_ONCE))


def _add_files(columns: Columns, pieces: list[TimelineFile]) -> None:
    _add_stored(columns, pieces, _stored_columns(pieces))


def _stored_columns(pieces: list[TimelineFile]) -> list[_Stored]:
    """What is stored for each piece."""
    stored: dict[tuple[int, int, float], _Stored] = {}
    for batch in _batches(pieces):
        rows = LongTermColumns.objects.filter(link__recording__in=[piece.recording for piece in batch])
        found = rows.values_list(*(f"link__{name}" for name in (*_PIECE, "recording__rate")), "levels")
        stored |= {row[:3]: _Stored(default_high_hz(row[3]), bytes(row[4])) for row in found}
    return [stored.get((piece.recording, piece.channel, piece.start_s), _Stored(0, b"")) for piece in pieces]


def _add_stored(columns: Columns, pieces: list[TimelineFile], stored: list[_Stored]) -> None:
    """Pool some pieces' columns. Those that are alike and follow each other exactly go in at once."""
    runs: list[tuple[float, list[float], list[bytes]]] = []
    for piece, (high_hz, levels) in zip(pieces, stored, strict=True):
        if not runs or (runs[-1][0], runs[-1][1][-1]) != (high_hz, piece.start):
            runs.append((high_hz, [piece.start], []))
        count = max(len(levels) // ROWS, 1)
        runs[-1][1].extend(piece.end - (piece.end - piece.start) * left / count for left in reversed(range(count)))
        runs[-1][2].append(levels)
    for high_hz, edges, parts in runs:
        power = POWER.take(np.frombuffer(b"".join(parts), np.uint8).reshape(-1, ROWS)) if high_hz else None
        columns.add(np.array(edges), power, high_hz)


def refresh(deployment: Deployment, checkpoint: Checkpoint = no_checkpoint, only_day: int | None = None) -> None:
    """Make again each day whose files have changed, or only one. A day is stored as soon as it is made."""
    timeline, days, by_day = Timeline(deployment=deployment.pk), deployment.days.all(), defaultdict(list)
    if only_day is None:
        pieces = timeline.all()
    else:
        days = days.filter(day=only_day)
        pieces = timeline.between(only_day * DAY_S - SEAM_S, (only_day + 1) * DAY_S + SEAM_S)
    for piece in _without_seams(pieces):
        for day in _days(piece.start, piece.end):
            if only_day in (None, day):
                by_day[day].append(piece)
    keys = dict(days.values_list("day", "key"))
    days.filter(day__in=keys.keys() - by_day.keys()).delete()
    for done, (day, pieces) in enumerate(sorted(by_day.items(), reverse=True)):
        for link in _unmeasured_links(pieces):
            if _measure(link):
                # Without its key the day is made again, by this run or by the next.
                if keys.pop(day, None):
                    days.filter(day=day).update(key="")
                checkpoint(done / len(by_day))
        key = hashlib.sha256(np.array(pieces).tobytes()).hexdigest()
        if key != keys.get(day):
            _store_day(deployment, day, pieces, key)
            checkpoint(done / len(by_day))


def _unmeasured_links(pieces: list[TimelineFile]) -> Iterator[int]:
    for batch in _batches(pieces):
        wanted = {(piece.recording, piece.channel, piece.start_s) for piece in batch}
        links = ChannelStation.objects.filter(recording__in=[piece.recording for piece in batch], long_term=None)
        yield from [row[3] for row in links.values_list(*_PIECE, "pk") if row[:3] in wanted]


def _store_day(deployment: Deployment, day: int, pieces: list[TimelineFile], key: str) -> None:
    stored = _stored_columns(pieces)
    high_hz = max(each.high_hz for each in stored) or high_hz_of(deployment)
    columns = Columns(day * DAY_S, (day + 1) * DAY_S, DAY_COLUMNS, high_hz)
    _add_stored(columns, pieces, stored)
    made = {"recorded_s": columns.recorded_s.astype("<f4").tobytes(), "levels": columns.levels().tobytes()}
    with suppress(IntegrityError):
        deployment.days.update_or_create(day=day, defaults={"key": key, "high_hz": high_hz, **made})


def _measure(link_id: int) -> bool:
    """Store the long-term columns of one channel of a file, and say whether that was done.

    A file that is away, or has meanwhile left its station, is passed over.
    """
    with suppress(Unavailable, IntegrityError, ChannelStation.DoesNotExist):
        link = ChannelStation.objects.select_related("recording", "segment").get(pk=link_id)
        recording, length_s = link.recording, link.segment.end_s - link.segment.start_s
        columns = Columns(0, length_s, column_count(length_s), recording.default_high_hz)
        _add_overview(columns, recording, TimelineFile(recording.pk, link.channel, 0, length_s, link.segment.start_s))
        with transaction.atomic():
            LongTermColumns.objects.create(link=link, levels=columns.levels().tobytes())
        return True
    return False


def unmeasured_deployments() -> Iterable[int | None]:
    """The ids of the deployments with files that lack columns, as after an upgrade or a restore."""
    dated = ChannelStation.objects.filter(recording__deleted=False, segment__starts_at__isnull=False)
    earlier = ChannelStation.objects.filter(
        segment=OuterRef("segment"), deployment=OuterRef("deployment"), channel__lt=OuterRef("channel")
    )
    return dated.filter(~Exists(earlier), long_term=None).values_list("deployment", flat=True).distinct()
