import errno
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.pipeline.upkeep import hourly
from annotations.recordings.ingest import uploads
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from tests.recordings.audio_files import files_under, write_noise


def post(world, url, **data):
    return world.client(Level.EXPERT).post(url, data, format="multipart")


def save_settings(world, **changes):
    data = {"name": world.collection.name, "time_zone": "UTC", **changes}
    response = post(world, f"/collections/{world.collection.pk}/settings/", **data)
    world.collection.refresh_from_db()
    return response


def described(world, recording):
    return world.client().get(f"/api/recordings/{recording.pk}/").json()


def send(world, content, name="tape.wav", **data):
    return post(world, "/api/uploads/", collection=world.collection.pk, file=SimpleUploadedFile(name, content), **data)


def outcome(world, work, response):
    assert response.status_code == 202
    work()
    return world.client(Level.EXPERT).get(f"/api/jobs/{response.json()['job']}/").json()["result"]


def test_an_upload_is_kept_by_the_site_whatever_its_name_says(world, work, home):
    content = write_noise(world.folder / "a.wav").read_bytes()
    result = outcome(world, work, send(world, content, path="../../..\\2005/449A.wav"))
    recording = Recording.objects.get(pk=result["id"])
    assert (result["status"], recording.name, recording.year) == ("added", "449A.wav", 2005)
    assert recording.file.is_relative_to(home / "audio")
    assert recording.file.read_bytes() == content
    assert outcome(world, work, send(world, content))["status"] == "known"
    assert not files_under(home / "uploads")


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"words", "not WAV")])
def test_an_upload_without_audio_is_refused_and_leaves_nothing(world, work, home, content, cause):
    result = outcome(world, work, send(world, content))
    assert result["status"] == "refused"
    assert cause in result["reason"]
    assert not files_under(home)


def test_an_upload_job_that_runs_twice_gives_one_answer(world, work):
    response = send(world, write_noise(world.folder / "a.wav").read_bytes())
    first = outcome(world, work, response)
    Job.objects.update(state="queued")
    assert outcome(world, work, response) == first


def test_an_upload_past_the_limit_or_onto_a_full_disk_is_refused(world, home, monkeypatch):
    def fill(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(uploads, "flush_to_disk", fill)
    assert "disk is full" in send(world, bytes(2000)).json()["detail"]
    monkeypatch.setattr(uploads, "LARGEST_UPLOAD", 1000)
    assert "at most" in send(world, bytes(2000)).json()["detail"]
    assert not files_under(home)


def test_tidying_removes_abandoned_uploads_but_not_those_still_waiting(world, work):
    work()
    send(world, b"waiting")
    (uploads.upload_folder() / "abandoned").touch()
    for path in uploads.upload_folder().iterdir():
        os.utime(path, (0, 0))
    hourly()
    assert [path.read_bytes() for path in uploads.upload_folder().iterdir()] == [b"waiting"]


def test_a_corrected_time_zone_moves_only_the_times_that_stated_none(world):
    local, stated = (world.add_recording(name=name) for name in ("20181231_230000.wav", "20190101T010000Z.wav"))
    save_settings(world, time_zone="America/Vancouver")
    assert described(world, local)["starts_at"] == "2019-01-01T07:00:00Z"
    assert described(world, stated)["starts_at"] == "2019-01-01T01:00:00Z"
    assert [described(world, recording)["year"] for recording in (local, stated)] == [2018, 2018]
    assert described(world, world.add_recording(name="20190701_120000.wav"))["starts_at"] == "2019-07-01T19:00:00Z"


def test_the_year_is_the_stations_own_in_a_zone_of_fixed_offset(world):
    recording = world.add_recording(name="20190101T090000Z.wav")
    save_settings(world, time_zone="Etc/GMT+10")
    assert described(world, recording)["year"] == 2018


def test_shifting_the_clock_moves_every_known_start_and_can_be_undone(world):
    dated, undated = world.add_recording(name="20181231_230000.wav"), world.add_recording()
    url = f"/collections/{world.collection.pk}/clock/"
    post(world, url, hours=1, seconds="2.5", direction=1)
    assert [described(world, dated)[key] for key in ("starts_at", "year")] == ["2019-01-01T00:00:02.500000Z", 2019]
    assert described(world, undated)["starts_at"] is None
    assert post(world, url, days=36600, direction=1).status_code == 400
    post(world, url, hours=1, seconds="2.5", direction=-1)
    assert described(world, dated)["starts_at"] == "2018-12-31T23:00:00Z"


def test_an_expert_corrects_a_start_in_the_stations_clock_time(world):
    save_settings(world, time_zone="America/Vancouver")
    recording = world.add_recording(name="20190705T082400.250Z.wav")
    url = f"/recordings/{recording.pk}/settings/"
    assert 'value="2019-07-05T01:24:00"' in world.client(Level.EXPERT).get(url).text
    post(world, url, name="Renamed", start="2019-07-05T01:24:00")
    assert described(world, recording)["starts_at"] == "2019-07-05T08:24:00.250000Z"
    post(world, url, name="Renamed", start="2005-08-01T10:00")
    assert [described(world, recording)[key] for key in ("starts_at", "year")] == ["2005-08-01T17:00:00Z", 2005]
    assert "The year must be" in post(world, url, name="Renamed", start="0001-01-01T00:00").text


def test_a_recording_from_the_hour_that_autumn_repeats_can_be_renamed(world):
    save_settings(world, time_zone="America/Vancouver")
    recording = world.add_recording(name="20191103T093000.250Z.wav")
    post(world, f"/recordings/{recording.pk}/settings/", name="Renamed", start="2019-11-03T01:30")
    kept = [described(world, recording)[key] for key in ("name", "starts_at")]
    assert kept == ["Renamed", "2019-11-03T09:30:00.250000Z"]


def test_a_collections_stations_reach_old_and_new_recordings_but_spare_their_own(world):
    def stereo(seed):
        return ingest_file(write_noise(world.folder / f"{seed}.wav", seed, channels=2), world.collection).recording

    old, moved = stereo(1), stereo(2)
    save_settings(world, station_1="Lime Kiln", station_2="Bush Point")
    post(world, f"/recordings/{moved.pk}/settings/", name="2.wav", station_1="Cracroft", station_2="bush point")
    save_settings(world, station_1="Parson Island", station_2="")
    stations = [described(world, recording)["stations"] for recording in (old, moved, stereo(3))]
    assert stations == [["Parson Island", ""], ["Cracroft", ""], ["Parson Island", ""]]


def test_making_a_collection_private_keeps_its_editor_and_names_unknown_members(world):
    world.user(Level.ACCOUNT, "Ada")
    assert "Nobody is called Grace" in save_settings(world, private="on", member_names="ada, Grace").text
    assert not world.collection.private
    save_settings(world, private="on", member_names="ada")
    assert sorted(map(str, world.collection.members.all())) == ["Ada", "expert"]
    post(world, "/collections/new/", name="Mine", time_zone="UTC", private="on")
    assert list(Collection.objects.get(name="Mine").members.all()) == [world.user(Level.EXPERT)]


def test_a_deleted_recording_is_hidden_with_its_annotations_and_comes_back_with_them(world):
    pk, public = world.annotation.recording_id, world.client()
    post(world, f"/recordings/{pk}/delete/")
    assert public.get(f"/api/recordings/{pk}/audio/").status_code == 404
    assert not public.get("/api/annotations/").json()["results"]
    page = world.collection.get_absolute_url()
    assert world.recording.name not in public.get(page).text
    assert world.recording.name in world.client(Level.EXPERT).get(page).text
    assert "bring it back" in ingest_file(world.recording.file, world.collection).reason
    post(world, f"/recordings/{pk}/restore/")
    assert len(public.get("/api/annotations/").json()["results"]) == 1


def test_neighbours_follow_the_series_and_skip_deleted_files(world):
    third, first, second = (world.add_recording(name=name) for name in ("10A.wav", "9A.wav", "9B.wav"))
    assert [described(world, second)[key] for key in ("previous", "next")] == [first.pk, third.pk]
    post(world, f"/recordings/{second.pk}/delete/")
    assert [described(world, first)[key] for key in ("previous", "next")] == [None, third.pk]


def test_the_list_filters_and_pages_in_a_fixed_number_of_queries(world, django_assert_num_queries):
    save_settings(world, station_1="Lime Kiln")
    for name in ("20190101_000000.wav", "20200101_000000.wav", "449A.wav"):
        world.add_recording(name=name)
    world.add_recording(collection=Collection.objects.create(name="Clips", clips_of=world.catalog))

    def names(query):
        return [row["name"][:4] for row in world.client().get(f"/api/recordings/?{query}").json()["results"]]

    with django_assert_num_queries(4):
        assert names("") == ["2019", "2020", "449A"]
    assert names("year=2020") == names("starts_after=2019-06-01T00:00Z") == ["2020"]
    assert names("tape=449&side=a") == names("name=9a&station=lime kiln&damaged=false") == ["449A"]
    assert names("page_size=2") == ["2019", "2020"]
    assert names("station=Elsewhere") == names("damaged=true") == []
    assert world.client().get("/api/recordings/?starts_before=9999-12-31T23:00-10:00").status_code == 400


def test_markup_in_names_stays_text(world):
    recording = world.add_recording(name="<b>.wav")
    save_settings(world, name="<b>", credit="<b>", licence="<b>", description="<b>", station_1="<b>")
    page = world.collection.get_absolute_url()
    for url in ("/collections/", page, f"{page}settings/", "/upload/", f"/recordings/{recording.pk}/settings/"):
        text = world.client(Level.EXPERT).get(url).text
        assert "<b>" not in text
        assert "&lt;b&gt;" in text


def test_a_shift_that_is_sent_twice_shifts_once(world):
    recording = world.add_recording(name="20180601_120000.wav")
    for hour in (13, 14):
        form = world.client(Level.EXPERT).get(f"/collections/{world.collection.pk}/settings/").context["clock"]
        for _ in range(2):
            post(
                world,
                f"/collections/{world.collection.pk}/clock/",
                hours=1,
                direction=1,
                shifts_seen=form["shifts_seen"].value(),
            )
        assert described(world, recording)["starts_at"] == f"2018-06-01T{hour}:00:00Z"


def test_a_new_year_moves_the_start_or_is_refused(world):
    recording = world.add_recording(name="20200229_120000.wav")
    url, form = f"/recordings/{recording.pk}/settings/", {"name": "Tape", "start": "2020-02-29T12:00:00"}
    assert "2019 has no 29 February" in post(world, url, **form, year=2019).text
    assert "make them agree" in post(world, url, name="Tape", start="2018-01-01T12:00", year=2019).text
    post(world, url, **form, year=2016)
    assert [described(world, recording)[key] for key in ("starts_at", "year")] == ["2016-02-29T12:00:00Z", 2016]
    post(world, url, name="Tape", start="2018-01-01T12:00", year=2016)
    assert described(world, recording)["year"] == 2018
