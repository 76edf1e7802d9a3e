"""The main job on Orchive as a user installs it. `.ci/run` names each such Python in ORCHIVE_TEST_PYTHON."""

import io
import os

import pytest
import soundfile

from analysis.audio.reading import read_clip
from tests.running import RunningSite, wait_for
from tests.simulated import TYPES, write_call

PYTHON = os.environ.get("ORCHIVE_TEST_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="ORCHIVE_TEST_PYTHON names no Python with Orchive installed")


@pytest.fixture
def simulated(catalog_folder, tmp_path):
    """A catalog, a recording of one call, its type, and other recordings."""
    return catalog_folder, write_call(tmp_path / "call.flac", TYPES[1], 9), TYPES[1].name, []


@pytest.fixture
def real(shared_data):
    """A call of which the matcher is sure on the pinned libraries, so that a wrong answer is the install's fault."""
    others = [shared_data / "recordings" / "j-pod.flac", min((shared_data / "background").glob("*.mp3"))]
    return shared_data / "catalog", shared_data / "tape-queries" / "FO-S04.flac", "S04", others


@pytest.mark.parametrize("sounds", ["simulated", "real"])
def test_flac_mp3_and_ogg_are_added_seen_heard_matched_verified_and_exported(request, tmp_path, sounds):
    catalog, flac, call_type, others = request.getfixturevalue(sounds)
    call = read_clip(flac).resampled(44_100)
    tapes = [flac, tmp_path / "call.mp3", tmp_path / "call.ogg"]
    for lossy in tapes[1:]:
        soundfile.write(lossy, call.samples, call.rate)

    with RunningSite(tmp_path, cwd=tmp_path, python=PYTHON).start() as site:
        assert "site-packages" in site.python("import orchive; print(orchive.__file__)")
        site.run("import_catalog", catalog, check=True)
        added = site.json("ingest", *tapes, *others)
        assert [row["status"] for row in added] == ["added"] * len(tapes + others)
        site.add_people(eve="expert")
        site.wait_until_idle()
        for row in added:
            address = f"/api/recordings/{row['id']}"
            assert site.api("GET", f"{address}/spectrogram/").content.startswith(b"\x89PNG")
            heard, rate = soundfile.read(io.BytesIO(site.api("GET", f"{address}/audio/").content))
            assert len(heard) / rate == pytest.approx(row["duration_s"], abs=0.01)
            assert heard.std() > 1e-3

        calls = []
        for row in added[: len(tapes)]:
            box = {"recording": row["id"], "start_s": 0, "end_s": call.duration_s - 0.01}
            calls.append(f"/api/annotations/{site.api('POST', '/api/annotations/', box, 'eve').json()['id']}/")
            ranking = wait_for(lambda: site.api("GET", f"{calls[-1]}analysis/").json()["ranking"])
            best = ranking["suggestions"][0]
            assert best["name"] == call_type
        for address in calls:
            assert site.api("PATCH", address, {"version": 1, "label": best["label"], "status": "verified"}, "eve").ok
        site.run("export_annotations", tmp_path / "calls.csv", check=True)
        exported = (tmp_path / "calls.csv").read_text().splitlines()
        assert all(any(tape.name in line and call_type in line for line in exported) for tape in tapes)
    assert "Traceback" not in site.output
