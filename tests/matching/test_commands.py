import numpy as np
import pytest
import soundfile

from analysis.audio.reading import write_clip
from tests.simulated import TYPES, scene, write_call


@pytest.mark.parametrize("method", ["default", "sacf-dtw-hz"])
def test_suggest_names_each_file_in_order_and_refuses_a_bad_one_alone(command, catalog_folder, tmp_path, method):
    command("import_catalog", catalog_folder)
    files = [write_call(tmp_path / f"{number}.flac", TYPES[number], 50) for number in (2, 0)]
    (tmp_path / "notes.wav").write_text("not sound")
    code, answers, errors = command("suggest", files[0], tmp_path / "notes.wav", files[1], "--method", method, "--json")
    assert [(answer["file"], answer["suggestions"][0]["type"]) for answer in answers] == [
        (str(files[0]), TYPES[2].name),
        (str(files[1]), TYPES[0].name),
    ]
    assert (code, len(errors)) == (1, 1)
    assert "notes.wav" in errors[0]


def test_suggest_says_when_there_is_no_catalog(command, catalog_folder):
    code, _, errors = command("suggest", next(catalog_folder.iterdir()))
    assert code == 1
    assert "import_catalog" in errors[0]


def test_denoise_keeps_rate_and_length_unless_it_trims(command, tmp_path):
    heard = scene(1, TYPES[:1], 3.6)
    source, cleaned, removed = (tmp_path / f"{name}.wav" for name in ("in", "out", "removed"))
    write_clip(source, heard.clip)
    _, span, _ = command("denoise", source, cleaned, "--residual", removed, "--json")
    assert span["start_s"] == pytest.approx(heard.calls[0].start_s, abs=0.1)
    assert soundfile.info(cleaned).samplerate == heard.clip.rate
    assert np.abs(soundfile.read(cleaned)[0] + soundfile.read(removed)[0] - heard.clip.samples).max() < 1e-4
    command("denoise", source, cleaned, "--trim")
    assert soundfile.info(cleaned).duration == pytest.approx(span["end_s"] - span["start_s"], abs=0.001)


@pytest.mark.parametrize(
    ("target", "cause"), [("in.wav", "never overwritten"), ("out.txt", ".wav"), ("no/o.wav", "No")]
)
def test_denoise_refuses_an_output_that_it_cannot_or_must_not_write(command, tmp_path, target, cause):
    source = write_call(tmp_path / "in.wav", TYPES[0], 1)
    before = source.read_bytes()
    code, _, errors = command("denoise", source, tmp_path / target)
    assert (code, len(errors), source.read_bytes()) == (1, 1, before)
    assert target in errors[0]
    assert cause in errors[0]
