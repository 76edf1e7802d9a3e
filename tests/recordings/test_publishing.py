"""Nothing becomes public, or stops being so, without a word."""

import pytest

from annotations.exchange.models import Release
from annotations.people.models import Level
from annotations.recordings.models import Collection, Station
from annotations.vocabulary.models import Catalog
from tests.recordings.audio_files import write_noise
from tests.recordings.test_deployments import deploy, fresh, post
from tests.recordings.test_ingest import ingest

SHARED = "https://orchive.example.org"


@pytest.mark.parametrize(
    ("address", "options", "private"),
    [("", [], False), ("http://localhost:8000", [], False), (SHARED, [], True), (SHARED, ["--public"], False)],
)
def test_a_new_collection_starts_private_where_others_can_reach_the_site(world, settings, address, options, private):
    settings.ORCHIVE_URL = address
    said = ingest(write_noise(world.folder / "a.wav"), *options, as_json=False)[1]
    assert (Collection.objects.get().private, "--public" in said) == (private, private)
    assert ingest(world.folder)[1][0]["private"] == private


def test_a_shell_without_the_address_knows_that_the_site_is_shared(world, settings, command, home):
    settings.ORCHIVE_URL = SHARED
    command("prepare")
    settings.ORCHIVE_URL = ""
    said = ingest(write_noise(world.folder / "a.wav"), as_json=False)[1]
    assert Collection.objects.get().private
    assert f"Publish at {SHARED}/collections/" in said


def test_one_click_or_the_option_publishes_unless_a_private_catalog_would_show(world, settings):
    settings.ORCHIVE_URL = SHARED
    ingest(write_noise(world.folder / "a.wav"))
    collection = Collection.objects.get()
    for publish in (
        lambda: post(world, f"{collection.get_absolute_url()}publish/", Level.ADMIN),
        lambda: ingest(world.folder, "--public"),
    ):
        Collection.objects.update(private=True)
        collection.catalogs.add(Catalog.objects.get_or_create(name="Draft", private=True)[0])
        publish()
        assert Collection.objects.get().private
        collection.catalogs.clear()
        publish()
        assert not Collection.objects.get().private


def test_a_stations_exact_position_is_public_only_by_choice(world):
    url = deploy(world, "North").get_absolute_url()
    Station.objects.update(latitude=49.3125, longitude=-124.125)
    seen = [world.client(level).get(url).text for level in (Level.PUBLIC, Level.ANNOTATOR, Level.EXPERT)]
    assert ["49.3125" in text for text in seen] == [False, False, True]
    assert "About 49.3°, -124.1°" in seen[0]
    post(world, f"{url}settings/", part="station", name="North", latitude=49.3125, longitude=-1, position_public="on")
    assert "49.3125" in world.client().get(url).text


@pytest.mark.parametrize("way", ["move", "table", "settings"])
def test_hiding_a_release_is_asked_about_first(world, way):
    navy, recording = Collection.objects.create(name="Navy", private=True), world.recording
    Release.objects.create(name="Calls 2024", slug="calls-2024", sha256="a" * 64).recordings.add(recording)
    url, data = {
        "move": (f"/recordings/{recording.pk}/move/", {"collection": navy.pk}),
        "table": ("/recordings/edit/", {"collection": navy.pk, "ids": recording.pk}),
        "settings": (
            f"/collections/{world.collection.pk}/settings/",
            {"name": "A", "time_zone": "UTC", "private": "on"},
        ),
    }[way]
    assert "hides the release Calls 2024" in post(world, url, Level.ADMIN, **data).text
    assert not fresh(recording).collection.private
    post(world, url, Level.ADMIN, hide_releases="on", **data)
    assert fresh(recording).collection.private
