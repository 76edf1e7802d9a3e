"""A dated tape, and the import command."""

from datetime import UTC, datetime

import numpy as np
import pytest

from analysis.clip import Clip
from annotations.recordings.curation.corrections import name_stations

START = datetime(2021, 7, 14, 16, tzinfo=UTC)


@pytest.fixture
def seconds():
    return 4


@pytest.fixture
def dated(world, seconds):
    noise = np.random.default_rng(0)

    def dated(name, station="Lime Kiln", start=START):
        recording = world.add_recording(Clip(noise.normal(0, 0.05, seconds * 8000), 8000), name=name)
        recording.set_start(start)
        recording.save_start()
        name_stations(recording, [station])
        return recording

    return dated


@pytest.fixture
def tape(world, dated):
    world.label("N4")
    world.collection.time_zone = "America/Vancouver"
    world.collection.save()
    return dated("tape.wav")


@pytest.fixture
def load(command, tmp_path, tape):
    def load(text, *options):
        (tmp_path / "table.csv").write_text(text)
        return command("import_annotations", tmp_path / "table.csv", "--json", *options)[1]

    return load
