"""From raw audio to who was there, with default settings, on real recordings."""

import shutil

import numpy as np
import pytest
import soundfile

from analysis.audio.reading import read_clip
from annotations.people.models import Level
from tests.pages.archive import words

pytestmark = pytest.mark.slow


def test_real_catalog_names_j_and_l_and_no_pod_for_other_orcas(world, command, work, shared_data, tmp_path):
    (folder := tmp_path / "season").mkdir()
    sources = [
        "recordings/j-pod.flac",
        "recordings/l-pod.flac",
        "recordings/northern-g-clan_20120206T084546Z.flac",
        "made-files/effort/unplugged_20240701T020000Z.flac",
        "made-files/effort/quiet_20240701T000000Z.flac",
    ]
    for day, source in enumerate(sources, 1):
        shutil.copy(shared_data / source, folder / f"LK_2024070{day}T120000Z.flac")
    biggs = [read_clip(path).resampled(22_050).samples for path in sorted(shared_data.glob("other-orcas/biggs-*"))]
    soundfile.write(folder / "LK_20240706T120000Z.flac", np.concatenate(biggs)[: 40 * 22_050], 22_050)
    assert command("import_catalog", shared_data / "catalog", "--name", "Southern Residents")[0] == 0
    assert command("ingest", folder, "--collection", "Summer", "--station", "Lime Kiln")[0] == 0
    work()

    hours = [row["state"] for row in command("presence", "--json")[1] if row["recorded_s"]]
    assert hours == ["detected", "detected", "detected", "unusable", "absent", "detected"]
    found = command("encounters", "--json")[1]
    assert [[x["pod"] for x in row["pods"] if x["probability"] >= 0.8] for row in found] == [["J"], ["L"], [], []]
    assert [(row["pods"], row["likely_ecotype"]) for row in found[2:]] == [([], None)] * 2
    pages = [words(world.client(Level.PUBLIC).get(f"/encounters/{row['id']}/")) for row in found]
    assert ["probably" in page for page in pages] == [True, True, False, False]
