import struct
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from analysis.audio.errors import NotAudio, UnreadableAudio
from analysis.audio.reading import read_clip, read_through, write_clip
from analysis.audio.seekable import open_seekable
from analysis.clip import Clip

RATE = 16000
SECONDS = 6
TIMES = np.arange(SECONDS * RATE) / RATE
# Two different sweeps, so that a wrong channel or a shift of one sample shows.
STEREO = 0.4 * np.sin(2 * np.pi * np.column_stack([300 * TIMES + 90 * TIMES**2, 3000 * TIMES - 110 * TIMES**2]))
LOSSLESS = [
    ("WAV", "PCM_16"),
    ("WAV", "FLOAT"),
    ("WAVEX", "PCM_24"),
    ("RF64", "PCM_16"),
    ("AIFF", "PCM_16"),
    ("AIFF", "FLOAT"),
    ("FLAC", "PCM_16"),
]
LOSSY = [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS")]


def saved(folder, form, subtype=None, samples=STEREO, **options):
    """A file whose name says nothing of its format."""
    path = folder / "tape.dat"
    soundfile.write(path, samples, RATE, subtype, format=form, **options)
    return path


def whole(path):
    return read_through(path, lambda audio: (np.concatenate(list(audio.blocks())), audio.damage))


def patch(path, marker, offset, data):
    content = bytearray(path.read_bytes())
    at = content.index(marker) + offset
    content[at : at + len(data)] = data
    path.write_bytes(content)


@pytest.mark.parametrize(("form", "subtype"), LOSSLESS + LOSSY)
def test_each_format_is_known_by_content_and_read_at_the_right_place(tmp_path, form, subtype):
    path = saved(tmp_path, form, subtype)
    clip = read_clip(path, 2, 4.5, 5.0).resampled(RATE)
    error = (clip.samples - STEREO[72000:80000, 1])[100:-100]
    assert error.std() < (1e-4 if (form, subtype) in LOSSLESS else 0.05)
    assert read_clip(path).duration_s == pytest.approx(SECONDS, abs=1e-3)
    assert whole(path)[1] == ""


@pytest.mark.parametrize(("form", "subtype"), LOSSLESS + LOSSY)
def test_a_cut_off_file_gives_what_it_holds_and_is_marked(tmp_path, form, subtype):
    path = saved(tmp_path, form, subtype, np.random.default_rng(0).normal(0, 0.1, STEREO.shape))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5 + 1])
    assert "cut off" in whole(path)[1]
    assert 3 < read_clip(path).duration_s < 5.5


@pytest.mark.parametrize("declared", [0, 4000, 2 * STEREO.size - 40, 0xFFFFFFFF])
def test_a_wav_with_an_unfinished_header_is_read_to_its_real_end(tmp_path, declared):
    path = saved(tmp_path, "WAV")
    patch(path, b"RIFF", 4, struct.pack("<I", min(declared + 36, 0xFFFFFFFF)))
    patch(path, b"data", 4, struct.pack("<I", declared))
    samples, damage = whole(path)
    np.testing.assert_allclose(samples, STEREO, atol=1e-4)
    assert "never finished" in damage


@pytest.mark.parametrize(
    ("form", "patches"),
    [
        ("AIFF", [(b"FORM", 4, bytes(4)), (b"COMM", 10, bytes(4)), (b"SSND", 4, bytes(4))]),
        ("RF64", [(b"ds64", 8, bytes(24))]),
        ("FLAC", [(b"fLaC", 22, bytes(20))]),
        ("FLAC", [(b"fLaC", 22, struct.pack(">I", 8192))]),
    ],
)
def test_other_unfinished_headers_lose_nothing_either(tmp_path, form, patches):
    path = saved(tmp_path, form)
    for change in patches:
        patch(path, *change)
    samples, damage = whole(path)
    np.testing.assert_allclose(samples, STEREO, atol=1e-4)
    assert "never finished" in damage


def test_a_wav_that_outgrew_its_32_bit_sizes_is_read_to_the_end(tmp_path):
    path = saved(tmp_path, "WAV")
    with path.open("r+b") as file:
        file.seek(44 + 2**32 + STEREO.size * 2 - 4)
        file.write(struct.pack("<hh", 0, 16384))
    with open_seekable(path) as audio:
        assert audio.frames == 2**30 + len(STEREO)
        assert audio.read(2, audio.frames - 1, audio.frames) == [0.5]


def test_a_flac_that_is_corrupt_in_the_middle_keeps_its_timing(tmp_path):
    path = saved(tmp_path, "FLAC")
    patch(path, b"fLaC", path.stat().st_size // 2, bytes(300))
    samples, damage = whole(path)
    assert "corrupt" in damage
    assert len(samples) == len(STEREO)
    np.testing.assert_allclose(samples[-RATE:], STEREO[-RATE:], atol=1e-4)


def test_a_hole_in_an_mp3_is_filled_with_as_much_silence(tmp_path):
    path = saved(tmp_path, "MP3", bitrate_mode="CONSTANT", compression_level=0.5)
    patch(path, b"", path.stat().st_size // 3, bytes(path.stat().st_size // 6))
    samples, damage = whole(path)
    assert "corrupt" in damage
    assert len(samples) / RATE == pytest.approx(SECONDS, abs=0.1)


def test_mp3s_of_different_kinds_joined_end_to_end_keep_their_lengths(tmp_path):
    soundfile.write(tmp_path / "other.mp3", STEREO[:44100], 22050)
    path = saved(tmp_path, "MP3", samples=STEREO[:, 0])
    path.write_bytes(path.read_bytes() + (tmp_path / "other.mp3").read_bytes())
    assert read_clip(path).duration_s == pytest.approx(SECONDS + 2, abs=0.25)


def test_a_compressed_wav_is_decoded_and_checked_like_any_other(tmp_path):
    path = saved(tmp_path, "WAV", "IMA_ADPCM")
    assert (read_clip(path, 1, 0, 2).samples - STEREO[: 2 * RATE, 0]).std() < 0.02
    assert whole(path)[1] == ""
    path.write_bytes(path.read_bytes()[:50_000])
    assert "cut off" in whole(path)[1]


def test_a_variable_rate_mp3_without_its_xing_header_is_read_in_full(tmp_path):
    loud_then_silent = np.random.default_rng(0).normal(0, 0.2, len(TIMES)) * (TIMES < 1)
    path = saved(tmp_path, "MP3", samples=loud_then_silent, bitrate_mode="VARIABLE", compression_level=0.1)
    patch(path, b"Xing", 0, bytes(4))
    samples, damage = whole(path)
    assert SECONDS <= len(samples) / RATE < SECONDS + 0.2
    assert damage == ""
    path.write_bytes(path.read_bytes()[:-7])
    assert "cut off" in whole(path)[1]


@pytest.mark.parametrize(
    "trailer",
    [b"LIST\xe8\x03\0\0" + bytes(1000), b"xtra\xe8\x03\0\0" + bytes(1000), b"TAG" + bytes(125), bytes(3000)],
    ids=["list", "unknown chunk", "tag", "padding"],
)
def test_what_follows_the_samples_is_not_taken_for_audio(tmp_path, trailer):
    path = saved(tmp_path, "WAV")
    path.write_bytes(path.read_bytes() + trailer)
    samples, damage = whole(path)
    assert (len(samples), damage) == (len(STEREO), "")


@pytest.mark.parametrize("form", ["WAV", "FLAC", "MP3"])
def test_a_tag_before_the_audio_changes_nothing(tmp_path, form):
    path = saved(tmp_path, form)
    clean, _ = whole(path)
    path.write_bytes(b"ID3\3\0\0\0\0\1\0" + bytes(128) + path.read_bytes())
    samples, damage = whole(path)
    np.testing.assert_array_equal(samples, clean)
    assert damage == ""


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    path = saved(tmp_path, "WAV", "FLOAT", np.array([0.5, np.nan, np.inf, -3e38, -0.5]))
    assert read_clip(path).samples.tolist() == [0.5, 0, 0, 0, -0.5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"start,end\n1,2\n" * 99, "not WAV"), (b"RIFF\0\0\0\0WAVEfmt ", "header"), (b"fLaC\0", "header")],
    ids=["empty", "text", "wav", "flac"],
)
def test_a_file_without_audio_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "tape.wav").write_bytes(content)
    with pytest.raises(UnreadableAudio, match=cause):
        read_clip(tmp_path / "tape.wav")


@pytest.mark.parametrize("seed", range(10))
def test_random_bytes_are_not_an_mp3(tmp_path, seed):
    (tmp_path / "tape.mp3").write_bytes(np.random.default_rng(seed).bytes(100_000))
    with pytest.raises(NotAudio):
        read_clip(tmp_path / "tape.mp3")


def test_a_program_or_an_archive_is_not_an_mp3(tmp_path):
    with zipfile.ZipFile(tmp_path / "tapes.zip", "w") as archive:
        archive.write(saved(tmp_path, "MP3"), "tape.mp3")
    for path in (tmp_path / "tapes.zip", sys.executable):
        with pytest.raises(NotAudio):
            read_clip(path)


@pytest.mark.parametrize("form", ["WAV", "AIFF", "FLAC", "OGG", "MP3"])
@given(at=st.integers(0, 80), junk=st.binary(min_size=1, max_size=4))
def test_a_mangled_header_gives_finite_audio_or_a_refusal(tmp_path_factory, form, at, junk):
    path = saved(tmp_path_factory.getbasetemp(), form, samples=STEREO[:4000])
    patch(path, b"", at, junk)
    with suppress(UnreadableAudio):
        assert np.isfinite(read_clip(path).samples).all()


@pytest.mark.parametrize("form", ["WAV", "MP3"])
def test_a_missing_channel_and_an_overlong_clip_are_refused(tmp_path, form):
    path = saved(tmp_path, form)
    with pytest.raises(UnreadableAudio, match="no channel 3"):
        read_clip(path, 3)
    with pytest.raises(UnreadableAudio, match="longer than 5 s"):
        read_clip(path, longest_s=5)
    assert read_clip(path, 1, 2, 4, longest_s=5).duration_s == 2
    assert read_clip(path, 1, 50, 60).duration_s == 0


@pytest.mark.parametrize("name", ["call.wav", "call.FLAC", "call.aif", "call.ogg", "call.mp3"])
def test_a_written_clip_reads_back(tmp_path, name):
    write_clip(tmp_path / name, Clip(STEREO[:, 0].astype(np.float32), RATE))
    assert (read_clip(tmp_path / name).samples - STEREO[:, 0]).std() < 0.02


def test_every_real_file_is_read_whole_and_undamaged(shared_data):
    for path in [*(shared_data / "odd-audio").iterdir(), *(shared_data / "background").glob("*.mp3")]:
        samples, damage = whole(path)
        assert len(samples) == pytest.approx(soundfile.info(path).frames, rel=0.03), path.name
        assert damage == "", path.name


@pytest.mark.parametrize(("form", "subtype"), [("FLAC", "PCM_16"), ("WAV", "IMA_ADPCM"), LOSSY[0]])
def test_tags_that_are_not_utf8_change_nothing(tmp_path, form, subtype):
    path = tmp_path / "tape.dat"
    with soundfile.SoundFile(path, "w", RATE, 2, subtype, format=form) as file:
        file.title = "Tysfjord"
        file.write(STEREO)
    plain, _ = whole(path)
    path.write_bytes(path.read_bytes().replace(b"Tysfjord", "Tysfjørd".encode("latin-1")))
    assert np.array_equal(whole(path)[0], plain)
