import re
import struct
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.recordings.models import Collection, Recording, StartSource
from annotations.recordings.tasks import request_missing_measurements
from tests.recordings.audio_files import write_noise

LOG = b'<ST><PROC_EVENT ID="4"><WavFileHandler SamplingStartTimeUTC="2018-06-01T19:00:00"/></PROC_EVENT></ST>'
BEXT = b"bext", bytes(320) + b"2018:06:0109-15-30" + bytes(264)


def guano(timestamp):
    return b"guan", f"GUANO|Version: 1.0\r\nWA|Timestamp: 1\r\nTimestamp:  {timestamp}\r\n".encode()


def audiomoth(zone):
    text = f"Recorded at 10:25:00 04/03/2020 ({zone}) by AudioMoth 24526B065D325963 at medium gain.".encode()
    return b"LIST", b"INFOICMT" + struct.pack("<I", len(text)) + text


def post(world, url, **data):
    return world.client(Level.EXPERT).post(url, data, format="multipart")


def starts():
    return [
        start and f"{start:%Y-%m-%d %H:%M}"
        for start in Recording.objects.order_by("pk").values_list("segments__starts_at", flat=True)
    ]


@pytest.mark.parametrize(
    ("name", "chunk", "start"),
    [
        ("a.wav", BEXT, "2018-06-01T16:15:30Z"),
        ("20170101_120000.wav", BEXT, "2017-01-01T20:00:00Z"),
        ("2005/449A.wav", BEXT, None),
        ("a.wav", (b"bext", bytes(602)), None),
        ("20170101_120000.wav", guano("2018-06-01T09:15:30+02:00"), "2018-06-01T07:15:30Z"),
        ("a.wav", guano("2018-06-01 09:15:30-4:00"), "2018-06-01T13:15:30Z"),
        ("a.wav", guano("2018-06-01T09:15:30.25"), "2018-06-01T16:15:30.250000Z"),
        ("20180601_091530Z.wav", guano("2018-06-01T09:15:30"), "2018-06-01T09:15:30Z"),
        ("a.wav", guano("soon"), None),
        ("20200304_102500.wav", audiomoth("UTC"), "2020-03-04T10:25:00Z"),
        ("20200304_102500.wav", audiomoth("UTC-7"), "2020-03-04T17:25:00Z"),
        ("20200304_102500.wav", audiomoth("UTC+5:30"), "2020-03-04T04:55:00Z"),
    ],
)
def test_a_header_gives_the_start_unless_the_name_knows_better(world, command, name, chunk, start):
    path = write_noise(world.folder / name)
    path.write_bytes(path.read_bytes() + chunk[0] + struct.pack("<I", len(chunk[1])) + chunk[1])
    assert command("ingest", path, "--time-zone", "America/Vancouver", "--json")[1][0]["starts_at"] == start


@pytest.mark.parametrize(
    ("log", "hour"),
    [
        (LOG, 19),
        (LOG[:-9], 19),
        (LOG.decode().encode("utf-16"), 19),
        (b"", 12),
        (b"<!DOCTYPE a [<!ENTITY b 'c'>]><a/>", 12),
    ],
    ids=["whole", "cut off", "UTF-16", "empty", "not a log"],
)
def test_a_soundtraps_log_outranks_its_name(world, command, log, hour):
    write_noise(world.folder / "5783.180601120000.wav")
    (world.folder / "5783.180601120000.log.xml").write_bytes(log)
    assert [row["starts_at"] for row in command("ingest", world.folder, "--json")[1]] == [f"2018-06-01T{hour}:00:00Z"]


def test_the_made_files_get_their_starts_and_lengths(command, shared_data):
    names = ["bext.wav", "guano.wav", "5000.190705082400.wav", "wave64.w64", "1kHz.wav"]
    rows = command("ingest", *(shared_data / "made-files" / name for name in names), "--json")[1]
    assert [row["starts_at"] for row in rows[:3]] == [
        "2021-07-14T09:15:30Z",
        "2021-07-14T16:15:30Z",
        "2019-07-05T15:24:00Z",
    ]
    assert [row["duration_s"] for row in rows[3:]] == [1, 4]


def test_ingest_says_what_it_assumed_and_a_second_run_settles_it(world, command):
    for seed, name in enumerate(["20180601_120000", "20180601_120000Z", "3_04_2018_08_00_00", "tape"]):
        write_noise(world.folder / f"{name}.wav", seed)
    said = command("ingest", world.folder)[1]
    assert "1 file stated no time zone, so UTC was assumed" in said
    assert "2 files got no start time" in said
    assert "4 March 2018 or 3 April 2018" in said
    settled = ["2018-06-01 19:00", "2018-06-01 12:00", "2018-03-04 16:00", None]
    command("ingest", world.folder, "--pattern", "%m_%d_%Y_%H_%M_%S", "--time-zone", "UTC+2")
    for options in (["--time-zone", "America/Vancouver"], ["--time-zone", "America/Vancouver"], []):
        command("ingest", world.folder, *options)
        assert starts() == settled
    post(world, f"/collections/{Collection.objects.get().pk}/settings/", name="Recordings", time_zone="Asia/Tokyo")
    assert starts() == settled


def test_a_zone_reaches_only_the_files_that_it_was_given_for(world, command):
    command("ingest", write_noise(world.folder / "20180601_120000.wav", 1), "--time-zone", "America/Vancouver")
    command("ingest", write_noise(world.folder / "20180602_120000.wav", 2), "--time-zone", "UTC")
    assert (starts(), Collection.objects.get().time_zone) == (
        ["2018-06-01 19:00", "2018-06-02 12:00"],
        "America/Vancouver",
    )
    status, _, [complaint] = command("ingest", world.folder, "--time-zone", "Pacific")
    assert (status, "no time zone Pacific" in complaint) == (1, True)


def test_a_second_run_never_undoes_a_shift(world, command):
    world.add_recording(name="3_14_2018_08_00_00.wav")
    post(world, f"/collections/{world.collection.pk}/clock/", minutes=5, direction=1)
    command("ingest", world.folder, "--time-zone", "UTC-8")
    [row] = command("ingest", world.folder, "--pattern", "%m_%d_%Y_%H_%M_%S", "--json")[1]
    assert (row["starts_at"], "offered" in row["reason"]) == ("2018-03-14T16:05:00Z", True)


def test_starts_that_an_earlier_release_misread_are_offered_for_correction(world, work):
    stored = {
        "a_20180601_120000_PDT.wav": (12, True),
        "b_20180601_120000_PDT.wav": (12, True),
        "c_180601_120000.wav": (None, False),
        "right_20180601_120000.wav": (12, True),
        "shifted_20180601_120000.wav": (13, True),
        "typed_20180601_120000_PDT.wav": (5, False),
    }
    for name, (hour, local) in stored.items():
        world.add_recording(name=name).segments.update(
            precision="second" if hour else "",
            starts_at=hour and datetime(2018, 6, 1, hour, tzinfo=UTC),
            start_is_local=local,
            start_source=StartSource.UNCHECKED,
        )
    before, expert, url = starts(), world.client(Level.EXPERT), f"/collections/{world.collection.pk}/starts/"
    request_missing_measurements()
    work()
    assert starts() == before
    assert "3 files state another start" in expert.get(world.collection.get_absolute_url()).text
    page = expert.get(url).text
    first, _, third = re.findall(r'name="accepted" value="(\d+)"', page)
    for _ in range(2):
        post(world, url, shown=re.search(r'name="shown" value="([^"]+)"', page)[1], accepted=[first, third])
        assert starts() == ["2018-06-01 19:00", before[1], "2018-06-01 12:00", *before[3:]]
        request_missing_measurements()
        work()
    assert "No start time is waiting" in expert.get(url).text


def test_what_became_of_each_upload_outlasts_its_page_and_its_job(world, work):
    def send(name, seed, **data):
        content = write_noise(world.folder / "a.wav", seed).read_bytes() if seed else b"words"
        return post(
            world, "/api/uploads/", collection=world.collection.pk, file=SimpleUploadedFile(name, content), **data
        )

    def page(query="", name=None):
        return world.client(Level.EXPERT, name).get(f"/upload/?{query}").text

    send("5783.180601120000.wav", 1, log=SimpleUploadedFile("log.xml", LOG))
    send("3_04_2018_08_00_00.wav", 2, pattern="%d_%m_%Y_%H_%M_%S", time_zone="Europe/Oslo")
    send("<b>.wav", 3)
    send("notes.wav", 0)
    assert "needs a year" in send("a.wav", 4, pattern="%H").json()["detail"]
    assert "4 being read" in page()
    work()
    Job.objects.all().delete()
    assert starts() == ["2018-06-01 19:00", "2018-04-03 06:00", None]
    for words in ("3 added", "1 refused", "1 with no start time", "Europe/Oslo assumed", "It is not WAV", "&lt;b&gt;"):
        assert words in page()
    assert ("notes.wav" in page("stage=refused"), "5783" in page("stage=refused")) == (True, False)
    assert "notes.wav" not in page(name="colleague")
    Collection.objects.update(private=True)
    assert "notes.wav" not in page()
