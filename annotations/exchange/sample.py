"""A few minutes of simulated hydrophone audio with a catalog of its own, so that a new site has something to try."""

import tempfile
from pathlib import Path

import numpy as np
from django.db import transaction

from analysis.audio.reading import write_clip
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import PlacedCall, simulate_scene
from annotations.calls.bulk import add_imported
from annotations.calls.choices import Status
from annotations.calls.models import Box, Call
from annotations.core.errors import Refused
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.models import Sample
from annotations.recordings.ingest import erase_collection, ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog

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


def add_sample() -> None:
    """Everything here is seeded and adds nothing twice, so an interrupted start is simply finished by the next."""
    with tempfile.TemporaryDirectory() as folder:
        catalog = _add_catalog(Path(folder))
        collection, _ = Collection.objects.get_or_create(
            name="Simulated sample", simulated=True, defaults={"credit": CREDIT, "licence": LICENCE}
        )
        collection.catalogs.add(catalog)
        for seed, (name, snr_db, status) in enumerate(TAPES):
            scene = simulate_scene(TAPE_S, np.random.default_rng(seed), RATE, snr_db=snr_db)
            write_clip(Path(folder, name), scene.clip)
            outcome = ingest_file(Path(folder, name), collection, keep_copy=True)
            if outcome.recording is None:
                raise Refused(f"The sample could not be added: {outcome.reason}")
            if status and not outcome.recording.boxes.annotations().exists():
                _annotate(outcome.recording, scene.calls, status, catalog)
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
            erase_collection(collection)
        Catalog.objects.filter(sample=sample).delete()
    return True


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
