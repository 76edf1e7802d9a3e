import pytest

from annotations.people.models import Level
from annotations.recordings.ingest.erasing import erase_collection
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog
from tests.recordings.audio_files import write_noise


def move(world, recording, target, level=Level.ADMIN, **choices):
    data = {"collection": target.pk, **choices}
    response = world.client(level).post(f"/recordings/{recording.pk}/move/", data, format="multipart", follow=True)
    recording.refresh_from_db()
    return response.text


def test_a_recording_is_hidden_by_a_move_and_published_only_on_purpose(world):
    recording, public = world.annotation.recording, world.client()
    hidden = Collection.objects.create(name="Navy", private=True)
    assert "Navy" not in move(world, recording, hidden, Level.EXPERT)
    assert recording.collection == world.collection
    for _ in range(2):
        assert "is now in Navy" in move(world, recording, hidden)
    assert public.get(f"/api/recordings/{recording.pk}/audio/").status_code == 404
    assert not public.get("/api/annotations/").json()["results"]
    assert "Tick this to publish" in move(world, recording, world.collection)
    assert recording.collection == hidden
    move(world, recording, world.collection, publish="on")
    assert len(public.get("/api/annotations/").json()["results"]) == 1


@pytest.mark.parametrize(("choices", "hour", "year"), [({}, 2, 2017), ({"reread_clock": "on"}, 10, 2018)])
def test_a_start_stays_the_same_moment_unless_it_is_to_be_read_again(world, choices, hour, year):
    recording = world.add_recording(name="20180101_020000.wav")
    move(world, recording, Collection.objects.create(name="West", time_zone="America/Vancouver"), **choices)
    assert (recording.starts_at.hour, recording.year) == (hour, year)
    move(world, recording, world.collection, **choices)
    assert (recording.starts_at.hour, recording.year, recording.first_segment.start_zone) == (2, 2018, "")


def test_labels_from_a_catalog_that_no_longer_applies_are_kept_and_said(world):
    call, target = world.annotation, Collection.objects.create(name="South", station_names=["Lime Kiln"])
    target.catalogs.add(Catalog.objects.create(name="Southern residents"))
    assert "does not offer the call types of Northern residents" in move(world, call.recording, target)
    assert world.change(call, end_s=2.5).label.name == "N4"
    assert call.recording.station_names == ["Lime Kiln"]


def test_real_and_simulated_audio_never_mix_and_no_collection_holds_audio_twice(world):
    hidden = Collection.objects.create(name="Navy", private=True)
    assert "valid choice" in move(world, world.recording, Collection.objects.create(name="Sample", simulated=True))
    Recording.objects.filter(pk=world.add_recording(collection=hidden).pk).update(sha256=world.recording.sha256)
    assert "already holds the same audio" in move(world, world.recording, hidden)


def test_an_upload_outlives_the_collection_that_it_left(world, django_capture_on_commit_callbacks):
    recording = ingest_file(write_noise(world.folder / "a.wav"), world.collection, keep_copy=True).recording
    move(world, recording, Collection.objects.create(name="Other"))
    with django_capture_on_commit_callbacks(execute=True):
        erase_collection(world.collection)
    assert world.client().get(f"/api/recordings/{recording.pk}/audio/").status_code == 200
