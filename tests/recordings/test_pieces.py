"""Files whose recorder paused: a HARP's .x.wav and an AudioMoth's T.WAV."""

import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from annotations.calls.models import Call
from annotations.recordings.curation.corrections import shift_clock
from annotations.recordings.ingest import starts
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import SegmentEdit, cut
from annotations.recordings.tasks import request_missing_measurements
from tests.world import run_pipeline

RATE = 16_000
TEN = datetime(2024, 7, 1, 10, tzinfo=UTC)


def noise(frames):
    return np.random.default_rng(frames).normal(0, 900, frames).astype("<i2").tobytes()


def write_wav(path, extra, data):
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, RATE, 2 * RATE, 2, 16) + extra
    body += b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def write_harp(path, after_s, version=1, first=TEN, garbled=()):
    """Writes of 2 s each."""
    more = bytes(4 * (version == 2))
    chunk = bytes([version]) + bytes(35) + struct.pack("<H", len(after_s)) + bytes(18) + more
    for seconds in after_s:
        at = first + timedelta(seconds=seconds)
        clock = at.year - 2000, 99 if seconds in garbled else at.month, at.day, at.hour, at.minute, at.second
        chunk += struct.pack("<6BH4I8x", *clock, at.microsecond // 1000, 0, 4 * RATE, 0, RATE) + more
    return write_wav(path, b"harp" + struct.pack("<I", len(chunk)) + chunk, noise(2 * RATE * len(after_s)))


def pieces(recording):
    recording.refresh_from_db()
    return [(x.start_s, x.starts_at and (x.starts_at - TEN).total_seconds()) for x in recording.all_segments()]


@pytest.mark.parametrize("version", [1, 2])
def test_a_harps_pieces_are_cut_only_where_it_paused(world, version):
    path = write_harp(world.folder / "renamed.wav", [0, 2, 600.25, 602.25, 1200, 1800], version, garbled=[1200])
    added = ingest_file(path, world.collection, stations=["Shelf"])
    assert pieces(added.recording) == [(0, 0), (4, 600.25), (8, None), (10, 1800)]
    assert "4 segments" in added.reason
    assert [each.station_names for each in added.recording.all_segments()] == [["Shelf"]] * 4
    shift_clock(world.collection, timedelta(hours=1))
    assert pieces(added.recording)[1] == (4, 4200.25)


def test_a_triggered_audiomoths_silences_are_put_back_on_the_clock(world):
    def silence(blocks):
        return struct.pack("<32h", *(1 if blocks >> bit & 1 else -1 for bit in range(32))) + bytes(448)

    comment = b"Recorded at 10:00:00 01/07/2024 (UTC) by AudioMoth 24E1 at medium gain.".ljust(448, b"\0")
    info = b"LIST" + struct.pack("<I", 460) + b"INFOICMT" + struct.pack("<I", 448) + comment
    data = noise(31_744) + silence(3751) + noise(31_488) + silence(626) + silence(626) + noise(16_128) + silence(9)
    added = ingest_file(write_wav(world.folder / "20240701_100000T.WAV", info, data), world.collection)
    assert pieces(added.recording) == [(0, 0), (2, 62), (4, 84)]


def test_a_doubted_harp_gets_all_its_starts_once_that_is_settled(world):
    path = write_harp(world.folder / "a.x.wav", [0, 600], first=datetime(2000, 1, 1, tzinfo=UTC))
    recording = ingest_file(path, world.collection).recording
    assert pieces(recording) == [(0, None), (2, None)]
    recording.set_start(TEN)
    recording.save_start()
    assert pieces(recording) == [(0, 0), (2, 600)]


@pytest.mark.parametrize("zone", ["UTC", "America/Vancouver"])
def test_a_harp_file_that_was_stored_whole_is_corrected(world, work, monkeypatch, command, zone):
    world.collection.time_zone = zone
    world.collection.save()
    with monkeypatch.context() as earlier:
        earlier.setattr(starts, "_header", lambda *_: starts._Header(starts.Tags()))
        path = write_harp(world.folder / "Site_XX01_240701_100000.x.wav", [0, 3600, 7200])
        recording = ingest_file(path, world.collection, stations=["Shelf"]).recording
    world.draw(recording, label=world.label(), start_s=4.5, end_s=5)
    Recording.objects.update(pieces_unread=True)
    request_missing_measurements()
    work()
    assert pieces(recording) == [(0, 0), (2, 3600), (4, 7200)]
    assert not any(each.assumed_zone for each in recording.all_segments())
    assert [(row["start"][11:16], row["calls"]) for row in command("presence", "--json")[1]] == [
        ("10:00", 0),
        ("11:00", 0),
        ("12:00", 1),
    ]


def test_the_made_up_harp_file_has_its_call_at_noon(world, shared_data, work, command):
    path = shared_data / "made-files/MadeUp_XX01_240701_100000.x.wav"
    recording = ingest_file(path, world.collection, stations=["Shelf"]).recording
    work()
    assert pieces(recording) == [(0, 0), (4, 3600), (8, 7200)]
    assert [row["start"][11:16] for row in command("presence", "--json")[1] if row["calls"]] == ["12:00"]
    deployment = recording.stations.first().deployment
    opened = world.client().get(f"/stations/{deployment.station_id}/moment/?at=2024-07-01T12:00:00Z")
    assert "start=8" in opened.url
    assert world.client().get(f"/deployments/{deployment.pk}/spectrogram/").status_code == 200
    assert np.frombuffer(deployment.days.get().recorded_s, "<f4").sum() == pytest.approx(12)


def test_a_cut_parts_a_proposal_and_leaves_a_persons_box(world):
    world.propose(start_s=1, end_s=2.5)
    drawn = world.draw(start_s=3, end_s=3.8)
    for at_s in (2, 3.5):
        cut(world.recording, at_s, SegmentEdit(None))
    run_pipeline()
    assert sorted(Call.objects.proposed().values_list("start_s", "end_s")) == [(1, 2), (2, 2.5)]
    assert world.change(drawn, label=world.label()).end_s == 3.8


def test_an_import_by_the_clock_finds_its_piece_and_a_row_across_a_cut_is_a_problem(world, command):
    ingest_file(write_harp(world.folder / "a.x.wav", [0, 3600]), world.collection, stations=["Shelf"])
    table = world.folder / "calls.csv"
    table.write_text("utc,duration,label\n2024-07-01 11:00:00.5,1,orca\n2024-07-01 10:00:01.5,1,orca\n")
    result = command("import_annotations", table, "--good-rows", "--json")[1]
    assert list(Call.objects.annotated().values_list("start_s", "end_s")) == [(2.5, 3.5)]
    assert "across the cut at 2 s" in str(result)
