"""M4A files, and HLS pieces with their playlists."""

import io
from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest

from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.pipeline.upkeep import every_2_seconds
from annotations.recordings.ingest import watched_folders
from annotations.recordings.ingest.starts import start_in_log
from annotations.recordings.media.sound import read_excerpt
from annotations.recordings.models import Recording
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import deploy
from tests.recordings.test_ingest import ingest

BEGAN = datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)
PLAYLIST = "#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2.5,\nlive000.ts\n#EXTINF:2.0,\nlive001.ts\n"


def write_aac(path, seed=0, duration_s=2):
    """Simulated noise, in the container that the suffix names."""
    samples = np.random.default_rng(seed).normal(0, 0.1, (1, 16_000 * duration_s)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.rate, frame.pts = 16_000, 0
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 16_000, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.fixture
def stream(world):
    (folder := world.folder / "1600000000").mkdir()
    for number in range(2):
        write_aac(folder / f"live00{number}.ts", number)
    (folder / "live.m3u8").write_text(PLAYLIST)
    return folder


def offsets_s():
    return [each.starts_at and (each.starts_at - BEGAN).total_seconds() for each in Recording.objects.order_by("name")]


@pytest.mark.parametrize("suffix", [".m4a", ".mp4", ".ts"])
def test_aac_is_added_whole_and_can_be_heard(world, suffix):
    [row] = ingest(write_aac(world.folder / f"a{suffix}"))[1]
    assert (row["status"], row["damaged"], row["duration_s"]) == ("added", False, pytest.approx(2, abs=0.15))
    assert read_excerpt(Recording.objects.get(), 1, 1, 1.5).samples.std() > 0.05


def test_a_piece_that_was_cut_off_is_added_as_damaged(world):
    path = write_aac(world.folder / "a.ts", duration_s=4)
    path.write_bytes(path.read_bytes()[:10_001])
    assert "cut off" in ingest(path)[1][0]["reason"]


@pytest.mark.parametrize(
    ("playlist", "expected"),
    [
        (PLAYLIST, [0, 2.5]),
        ("\ufeff" + PLAYLIST.replace("\n", "\r\n"), [0, 2.5]),
        (PLAYLIST.replace("SEQUENCE:0", "SEQUENCE:7\n#EXT-X-PROGRAM-DATE-TIME:2020-09-13T05:27:40-07:00"), [60, 62.5]),
        (PLAYLIST.replace("2.5", "nan"), [0, 10]),
        ("not a playlist", [0, 10]),
    ],
)
def test_pieces_start_by_their_playlist_or_else_by_their_numbers(stream, playlist, expected):
    (stream / "live.m3u8").write_bytes(playlist.encode())
    assert (ingest(stream)[0], offsets_s()) == (0, expected)


def test_a_playlist_adds_only_the_pieces_beside_it_and_names_the_rest(world, stream):
    elsewhere = write_aac(world.folder / "other.ts", 9)
    write_noise(stream / "beside.wav")
    strays = ["../other.ts", str(elsewhere), elsewhere.as_uri(), "beside.wav", "live.m3u8"]
    (stream / "live.m3u8").write_text(PLAYLIST + "\n".join([*strays, "gone.ts"]))
    status, rows, complaints = ingest(stream / "live.m3u8")
    assert (status, offsets_s(), complaints) == (1, [0, 2.5], [f"{stream / 'gone.ts'}: there is no such file"])
    assert [each["path"] for each in rows[0]["passed_over"]] == strays
    (stream / "disguised.ts").write_text(PLAYLIST)
    assert "it is not WAV" in ingest(stream / "disguised.ts")[2][0]


def test_watched_pieces_start_by_their_playlist(world, stream, monkeypatch):
    monkeypatch.setattr(watched_folders, "SETTLED_AFTER", timedelta(0))
    watched_folders.add_new_files(deploy(world, "North", folder=world.folder, watched=True), stand_in())
    assert offsets_s() == [0, 2.5]


def test_a_watched_piece_is_added_as_soon_as_its_playlist_names_it_and_not_before(world, stream, work):
    def look():
        every_2_seconds()
        work(task="recordings.watch")
        return Recording.objects.count()

    write_aac(stream / "live002.ts", 2)
    deployment = deploy(world, "North", folder=world.folder, watched=True)
    assert [look(), look()] == [2, 2]
    (stream / "live.m3u8").write_text(f"{PLAYLIST}#EXTINF:2.0,\nlive002.ts\n")
    assert look() == 3
    assert not deployment.watched_paths.filter(status__in=["growing", "added"]).exists()


def test_an_uploaded_piece_starts_by_the_playlist_sent_with_it(world, stream, work):
    with (stream / "live001.ts").open("rb") as file, (stream / "live.m3u8").open("rb") as playlist:
        sent = {"collection": world.collection.pk, "file": file, "playlist": playlist, "path": "1600000000/live001.ts"}
        world.client(Level.EXPERT).post("/api/uploads/", sent, format="multipart")
    work(task="recordings.upload")
    assert offsets_s() == [2.5]


@pytest.mark.parametrize(
    ("logged", "named", "start"),
    [
        ("7/14/2021 5:10:00 PM", None, "2021-07-14 17:10"),
        ("2021-07-14 17:20:00 UTC", None, "2021-07-14 17:20"),
        ("14/07/2021 12:10:00 a.m.", None, "2021-07-14 00:10"),
        ("14.07.2021 17:10:00", None, "2021-07-14 17:10"),
        ("7/4/2021 5:10:00 PM", "2021-07-04T10:10", "2021-07-04 17:10"),
        ("7/4/2021 5:10:00 PM", "2021-04-08T05:10", "2021-04-07 17:10"),
        ("7/4/2021 5:10:00 PM", None, None),
    ],
)
def test_a_soundtraps_log_is_read_in_each_form_and_never_guessed(logged, named, start):
    log = io.BytesIO(f'<ST><WavFileHandler SamplingStartTimeUTC="{logged}"/></ST>'.encode())
    assert start_in_log(log, named and datetime.fromisoformat(named)) == (start and datetime.fromisoformat(f"{start}Z"))
