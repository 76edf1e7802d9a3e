import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from PIL import Image

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from annotations.people.models import Level
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.media import pictures, sound
from annotations.recordings.media.sound import wav_response
from annotations.recordings.storage import repairs, tile_cache
from tests.recordings.audio_files import RATE, files_under, write_noise


def get(world, recording, kind, headers=None, **query):
    return world.client().get(f"/api/recordings/{recording.pk}/{kind}/", query, headers=headers)


def heard(response):
    assert response.status_code == 200, response.content
    return soundfile.read(io.BytesIO(response.content))[0]


def added(world, name, **options):
    return ingest_file(write_noise(world.folder / name, **options), world.collection).recording


@pytest.mark.parametrize("name", ["tape.wav", "tape.w64", "tape.aiff", "tape.flac", "tape.mp3", "tape.ogg"])
def test_a_byte_range_near_the_end_holds_exactly_its_samples(world, name):
    recording = added(world, name, duration_s=40, channels=2)
    first = 44 + 2 * 39 * RATE
    response = get(world, recording, "audio", {"Range": f"bytes={first}-{first + 1999}"}, channel=2)
    assert (response.status_code, response["Content-Range"]) == (206, f"bytes {first}-{first + 1999}/{44 + 80 * RATE}")
    original = read_clip(world.folder / name, 2, 39, 39.125).samples
    assert np.corrcoef(np.frombuffer(response.content, "<i2"), original)[0, 1] > 0.9999


def test_faint_float_audio_with_a_dc_offset_is_made_audible(world):
    faint = 0.66 + 1e-3 * np.sin(np.arange(40 * RATE)) * np.repeat([1, 0.1], 20 * RATE)
    soundfile.write(world.folder / "faint.wav", faint, RATE, "FLOAT")
    recording = ingest_file(world.folder / "faint.wav", world.collection).recording
    whole = heard(get(world, recording, "audio"))
    assert abs(whole.mean()) < 1e-3
    assert [half.std() for half in np.split(whole, 2)] == pytest.approx([0.2, 0.02], rel=0.05)
    assert heard(get(world, recording, "audio", start=30, end=31)).std() == pytest.approx(0.2, rel=0.05)
    assert heard(get(world, recording, "audio", start=30, gain_db=-20)).std() == pytest.approx(0.02, rel=0.05)


def test_speed_and_band_reach_the_sound(world):
    response = get(world, world.recording, "audio", start=1, end=3, speed=2, low_hz=1000, high_hz=2000)
    assert soundfile.info(io.BytesIO(response.content)).duration == 1
    power = np.abs(np.fft.rfft(heard(response))) ** 2
    assert power[1900:4100].sum() > 0.99 * power.sum()


def test_ranges_are_capped_and_a_long_download_is_streamed(world):
    url = f"/api/recordings/{added(world, 'long.wav', duration_s=40).pk}/audio/?speed=0.0625"
    client = world.client()
    part = client.get(url, headers={"Range": "bytes=0-"})
    assert (part.status_code, len(part.content)) == (206, 2 * 2**20)
    assert client.head(url).status_code == 200
    whole = client.get(url)
    data = whole.getvalue()
    assert (whole.streaming, len(data), data[: 2 * 2**20]) == (True, int(whole["Content-Length"]), part.content)


@pytest.mark.parametrize("header", ["bytes=999999-", "bytes=9-3", "bytes=-0", "bytes=x", f"bytes={'9' * 5000}-"])
def test_an_impossible_range_gets_416(world, header):
    response = get(world, world.recording, "audio", {"Range": header})
    assert (response.status_code, response["Content-Range"]) == (416, f"bytes */{44 + 8 * RATE}")


def test_a_clip_is_served_as_it_is(rf):
    samples = np.float32([0.25, -0.5, 0.9375])
    np.testing.assert_array_equal(heard(wav_response(rf.get("/"), Clip(samples, 44100))), samples)
    assert wav_response(rf.get("/", headers={"Range": "bytes=-2"}), Clip(samples, 44100)).content == b"\0\x78"


@pytest.mark.parametrize(
    ("kind", "query"),
    [
        *(("spectrogram", query) for query in ["width=0", "width=99999", "height=1e9", "window_s=9", "palette=x"]),
        *(("spectrogram", query) for query in ["start=-1", "start=4", "start=2&end=2", "end=1e12", "end=nan"]),
        *(("spectrogram", query) for query in ["channel=2", "low_hz=900&high_hz=100", "high_hz=inf", "start=%00"]),
        *(("audio", query) for query in ["speed=0", "speed=nan", "gain_db=500", "start=9", "channel=0"]),
    ],
)
def test_an_absurd_request_gets_400_even_from_an_image(world, kind, query):
    response = world.client().get(f"/api/recordings/{world.recording.pk}/{kind}/?{query}", HTTP_ACCEPT="image/png")
    assert response.status_code == 400
    assert set(response.json()) <= {pair.partition("=")[0] for pair in query.split("&")}


def test_a_picture_is_drawn_once_and_carries_cache_headers(world, monkeypatch):
    first = get(world, world.recording, "spectrogram", start=1, end=2, width=300, height=100)
    assert Image.open(io.BytesIO(first.content)).size == (300, 100)
    assert "max-age" in first["Cache-Control"]
    monkeypatch.delattr(pictures, "_draw")
    assert get(world, world.recording, "spectrogram", start=1, end=2, width=300, height=100).content == first.content
    again = {"If-None-Match": first["ETag"]}
    assert get(world, world.recording, "spectrogram", again, start=1, end=2, width=300, height=100).status_code == 304


def test_a_browser_must_ask_again_for_private_pictures(world):
    world.collection.private = True
    world.collection.save()
    response = world.client(Level.ADMIN).get(f"/api/recordings/{world.recording.pk}/spectrogram/?width=9")
    assert response["Cache-Control"] == "private, no-cache"


def test_the_tile_cache_keeps_within_its_cap_and_keeps_what_is_used(home, settings, monkeypatch):
    settings.ORCHIVE_TILE_CACHE_MB = 1
    monkeypatch.setattr(tile_cache, "SUBFOLDERS", 2)
    for number in range(60):
        assert tile_cache.cached("abc", "favourite", lambda: bytes([number]) * 50_000 + tile_cache.PNG_END)[0] == 0  # noqa: B023
        tile_cache.cached("abc", str(number), lambda: bytes(50_000))
        for path in files_under(home):
            os.utime(path, (0, path.stat().st_mtime - 1))
    assert 800_000 < sum(path.stat().st_size for path in files_under(home)) <= 1_000_000


@pytest.mark.parametrize("share_left", [None, 0, 0.5], ids=["deleted", "emptied", "cut off"])
@pytest.mark.parametrize("kind", ["summary", "overview", "flac"])
def test_derived_files_come_back_the_same_after_they_are_lost_or_cut(world, home, kind, share_left):
    recording = added(world, "tape.mp3", duration_s=4)

    def everything():
        views = [get(world, recording, "spectrogram", width=width) for width in (8, 200)]
        return [response.content for response in (*views, get(world, recording, "audio"))]

    before = everything()
    sound._load_summary.cache_clear()
    for path in [*home.glob(f"derived/recordings/*/*.{kind}*"), *home.glob("derived/tiles/*/*")]:
        path.unlink() if share_left is None else os.truncate(path, int(path.stat().st_size * share_left))
    assert everything() == before


@pytest.mark.parametrize("rate", [200, 250, 1000])
def test_a_low_rate_is_drawn_played_and_scanned(world, work, rate):
    tone = 0.3 * np.sin(2 * np.pi * rate / 4 * np.arange(60 * rate) / rate) * (np.arange(60 * rate) // rate % 20 == 5)
    recording = world.add_recording(Clip(np.float32(tone + np.random.default_rng(0).normal(0, 0.01, len(tone))), rate))
    for width in (20, 600):
        picture = get(world, recording, "spectrogram", width=width, height=100, palette="raw")
        assert np.asarray(Image.open(io.BytesIO(picture.content))).max(axis=1).argmax() == pytest.approx(50, abs=2)
    samples, played_rate = soundfile.read(io.BytesIO(get(world, recording, "audio", start=5, end=6).content))
    assert (len(samples), np.abs(np.fft.rfft(samples)).argmax()) == pytest.approx((played_rate, rate / 4), abs=1)
    world.draw(recording, start_s=5.0, end_s=6.0)
    work()
    assert world.client().get(f"/api/recordings/{recording.pk}/scan/").json()["stage"] == "done"


def test_a_long_recording_is_rebuilt_by_the_worker_while_the_request_is_told_to_wait(world, home, work, monkeypatch):
    recording = world.recording
    monkeypatch.setattr(repairs, "MOST_SAMPLES_WHILE_WAITING", 1000)
    shutil.rmtree(home / "derived")
    assert "being prepared" in get(world, recording, "spectrogram").json()["detail"]
    work()
    assert get(world, recording, "spectrogram").status_code == 200


@pytest.mark.parametrize("kind", ["audio", "spectrogram"])
def test_an_unmounted_folder_gets_a_plain_503_without_server_paths(world, kind):
    recording = world.recording
    shutil.rmtree(world.folder)
    response = get(world, recording, kind)
    assert response.status_code == 503
    assert "annotations are safe" in response.json()["detail"]
    assert str(world.folder) not in response.text


def test_the_site_starts_without_the_slow_libraries():
    code = "import sys, orchive.wsgi, orchive.urls; print(*{'av', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout.split() == []
