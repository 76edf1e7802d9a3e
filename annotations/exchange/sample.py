"""Simulated days at two stations and a cassette side, with a catalog, so that a new site has something to try."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

import numpy as np
from django.db import transaction

from analysis.audio.reading import write_clip
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import PlacedCall, Scene, simulate_scene
from annotations.calls.choices import Status
from annotations.calls.models import Box, Call
from annotations.calls.saving.bulk import add_imported
from annotations.core.errors import Refused
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.models import Sample
from annotations.exchange.sample_cassette import add_cassette, logs_of
from annotations.presence.models import Encounter
from annotations.recordings.ingest.erasing import erase_collection
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording, Station
from annotations.vocabulary.models import Catalog, Pod

CREDIT = "Simulated by Orchive. No whale made these sounds, and their labels are the simulator's."
LICENCE = "CC0 1.0"
RATE = 32_000
TAPE_S = 60
EXEMPLARS_PER_TYPE = 3
MARGIN_S = 0.12
# Each tape's name, the range of its calls' SNR in dB, and how its calls come: verified, boxed only, or untouched.
TAPES = (
    ("simulated-1_20200701T090000Z.flac", (14, 22), None),
    ("simulated-2_20200701T090100Z.flac", (10, 20), Status.VERIFIED),
    ("simulated-3_20200701T090200Z.flac", (8, 16), Status.UNVERIFIED),
    ("simulated-4_20200701T090300Z.flac", (0, 8), None),
)

ZONE, FIRST_MIDNIGHT = "America/Vancouver", datetime(2020, 6, 28, 7, tzinfo=UTC)
STRAIT, BANK = "Simulated strait", "Simulated bank"
CASSETTE_STATIONS = ("Simulated cove", "Simulated point")
"""Not the moorings', whose presence would otherwise open on decades and not on their few days."""
STATIONS = {
    STRAIT: {"latitude": 48.5, "longitude": -123.2, "depth_m": 25},
    BANK: {"latitude": 48.5, "longitude": -124.9, "depth_m": 70},
    CASSETTE_STATIONS[0]: {"latitude": 50.6, "longitude": -126.7, "depth_m": 15},
    CASSETTE_STATIONS[1]: {"latitude": 50.5, "longitude": -126.6, "depth_m": 20},
}
HOURS = {STRAIT: [*range(16, 37), *range(42, 58)], BANK: range(38, 55)}
"""The hours that are recorded, counted from the first midnight. The strait's recorder has an outage."""
MOORING_RATE = 22_050
MOMENT_S, VISIT_S, VISIT_EVERY_MIN = 10, 10, 12
"""An hour with under ten seconds of sound would be unusable, and have no noise level."""
# The station, the hour, the minutes that the pods stay, the pods, and how the first file's calls come.
VISITS = (
    (STRAIT, 19, 60, "X", Status.VERIFIED),
    (STRAIT, 46, 24, "Z", None),
    (BANK, 41, 24, "Y", None),
    (BANK, 51, 12, "X", Status.VERIFIED),
)

SampleFile = tuple[str, str, Scene, Status | None]


def add_sample() -> None:
    """Add the simulated sample. It is seeded and adds nothing twice, so the next start finishes an interrupted one."""
    with tempfile.TemporaryDirectory() as folder:
        catalog = _add_catalog(Path(folder))
        collection, _ = Collection.objects.get_or_create(
            name="Simulated sample", simulated=True, defaults={"credit": CREDIT, "licence": LICENCE}
        )
        collection.catalogs.add(catalog)
        for name, position in STATIONS.items():
            Station.objects.get_or_create(name=name, defaults={**position, "time_zone": ZONE})
        for name, station, scene, status in chain(_tapes(), _moorings()):
            write_clip(Path(folder, name), scene.clip)
            outcome = ingest_file(Path(folder, name), collection, keep_copy=True, stations=[station])
            if outcome.recording is None:
                raise Refused(f"The sample could not be added: {outcome.reason}")
            if status and not outcome.recording.boxes.annotations().exists():
                _annotate(outcome.recording, scene.calls, status, catalog)
        add_cassette(Path(folder), collection, CASSETTE_STATIONS)
    Sample.objects.create(collection=collection, catalog=catalog)


def remove_sample() -> bool:
    """Erase the sample with all the annotations on it, and say whether it was there."""
    sample = Sample.objects.exclude(collection=None, catalog=None).first()
    if sample is None:
        return False
    collections = list(Collection.objects.filter(sample=sample) | Collection.objects.filter(clips_of__sample=sample))
    with transaction.atomic():
        Call.objects.filter(recording__collection__in=collections).delete()
        for collection in collections:
            logs_of(collection).delete()
            erase_collection(collection)
        Catalog.objects.filter(sample=sample).delete()
        Station.objects.filter(name__in=STATIONS, deployments=None, channels=None).delete()
        _remove_unused_pods()
    return True


def _remove_unused_pods() -> None:
    """The sample's pods, with what was written of them, unless the lab's own work names them too."""
    names = {pod for call_type in REPERTOIRE for pod in call_type.pods} - Encounter.objects.confirmed_pods()
    Pod.objects.filter(name__in=names, labels=None, boxes=None).delete()


def _tapes() -> Iterator[SampleFile]:
    for seed, (name, snr_db, status) in enumerate(TAPES):
        yield name, STRAIT, simulate_scene(TAPE_S, np.random.default_rng(seed), RATE, snr_db=snr_db), status


def _moorings() -> Iterator[SampleFile]:
    """A moment of every hour, and more often while a pod is near."""
    for number, (station, hours) in enumerate(HOURS.items()):
        visits = {
            60 * hour + minute: (pods, status if minute == 0 else None)
            for at, hour, minutes, pods, status in VISITS
            if at == station
            for minute in range(0, minutes + 1, VISIT_EVERY_MIN)
        }
        for minute in sorted({*visits, *(60 * hour for hour in hours)}):
            pods, status = visits.get(minute, ("", None))
            rng, types = np.random.default_rng([number, minute]), [x for x in REPERTOIRE if set(x.pods) & set(pods)]
            scene = simulate_scene(
                VISIT_S if pods else MOMENT_S, rng, MOORING_RATE, repertoire=types, pause_s=(0.8, 1.5)
            )
            name = f"{station.split()[-1]}_{FIRST_MIDNIGHT + timedelta(minutes=minute):%Y%m%dT%H%M%SZ}.flac"
            yield name, station, scene, status


def _add_catalog(folder: Path) -> Catalog:
    rng = np.random.default_rng(len(TAPES))
    for call_type in REPERTOIRE:
        scene = simulate_scene(
            5 * EXEMPLARS_PER_TYPE, rng, RATE, repertoire=[call_type], snr_db=(20, 28), pause_s=(1, 1)
        )
        for number, call in enumerate(scene.calls[:EXEMPLARS_PER_TYPE], 1):
            clip = scene.clip.between(call.start_s - MARGIN_S, call.end_s + MARGIN_S)
            write_clip(folder / f"{call_type.name}-{','.join(call_type.pods)}-{number}.flac", clip)
    return import_catalog(folder, "Simulated calls", credit=CREDIT, licence=LICENCE, simulated=True).catalog


def _annotate(recording: Recording, calls: list[PlacedCall], status: Status, catalog: Catalog) -> None:
    annotations = [
        Box(
            start_s=max(round(call.start_s - MARGIN_S, 3), 0),
            end_s=min(round(call.end_s + MARGIN_S, 3), recording.duration_s),
            low_hz=round(call.low_hz),
            high_hz=round(call.high_hz),
            label=catalog.label_named(call.type_name) if status == Status.VERIFIED else None,
            status=status,
            note="Placed by the simulator.",
        )
        for call in calls
    ]
    add_imported(recording, [(annotation, []) for annotation in annotations], None)
