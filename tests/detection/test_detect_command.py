import numpy as np
import pytest
import soundfile

from annotations.exchange.catalogs import import_catalog
from tests.scoring.nuisances import moans
from tests.simulated import RATE, scene


@pytest.fixture(scope="module")
def heard():
    return scene(1)


def write(path, *channels):
    soundfile.write(path, np.column_stack(channels), RATE)
    return path


def test_every_channel_is_scanned_and_a_call_on_two_is_listed_once(command, tmp_path, heard):
    calls, quiet = heard.clip.samples, np.zeros_like(heard.clip.samples)
    files = write(tmp_path / "right.wav", quiet, calls), write(tmp_path / "both.mp3", calls, calls)
    code, answers, _ = command("detect", *files, "--json")
    assert (code, [answer["file"] for answer in answers]) == (0, list(map(str, files)))
    for answer, channels in zip(answers, ([2], [1, 2]), strict=True):
        assert [box["start_s"] for box in answer["detections"]] == pytest.approx(
            [c.start_s for c in heard.calls], abs=0.3
        )
        assert all(box["channels"] == channels and 0.5 <= box["score"] <= 1 for box in answer["detections"])
    assert command("detect", files[0], "--channel", 1, "--json")[1][0]["detections"] == []


def test_a_refused_file_gets_one_line_after_the_others_are_done(command, tmp_path, heard):
    (tmp_path / "notes.wav").write_text("not audio")
    good = write(tmp_path / "good.wav", heard.clip.samples)
    code, output, errors = command("detect", tmp_path / "notes.wav", good, tmp_path / "absent.wav")
    assert (code, [line.split(":")[0] for line in errors]) == (1, [f"{tmp_path}/notes.wav", f"{tmp_path}/absent.wav"])
    assert f"good.wav: {len(heard.calls)} calls." in output
    for option, cause in (("--channel", "no channel 7"), ("--threshold", "0 to 1")):
        assert cause in command("detect", good, option, 7)[2][0]


def test_other_sounds_are_listed_only_with_all(command, tmp_path, heard):
    file = write(tmp_path / "both.wav", heard.clip.samples, moans(14, RATE).samples)
    assert {box["channel"] for box in command("detect", file, "--json")[1][0]["detections"]} == {1}
    song = write(tmp_path / "song.wav", moans(14, RATE).samples)
    assert {box["sound"] for box in command("detect", song, "--all", "--json")[1][0]["detections"]} == {"humpback"}
    assert "orca" in command("detect", file, "--all")[1]


def test_types_come_from_the_imported_catalogs(command, tmp_path, heard, catalog_folder):
    file = write(tmp_path / "tape.flac", heard.clip.samples)
    assert "no catalog" in command("detect", file, "--types")[2][0]
    import_catalog(catalog_folder, "Calls")
    found = command("detect", file, "--types", "--json")[1][0]["detections"]
    assert [box["type"] for box in found] == [call.type_name for call in heard.calls]
