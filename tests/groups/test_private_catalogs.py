"""tests/rights also looks for a private catalog's name, type and pod in the reply of every URL."""

import pytest
from django.urls import reverse

from annotations.core.errors import Refused
from annotations.game.models import Puzzle
from annotations.people.models import Level
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.models import Collection


@pytest.fixture
def secret(world):
    """A type of a private catalog, whose collection has the expert "ada" as its member."""
    world.collection.private = True
    world.collection.save()
    world.collection.members.add(world.user(Level.EXPERT, "ada"))
    return world.collection.start_catalog("Fjord").label_named("F1")


def test_only_members_see_a_catalog_until_it_is_published(world, secret):
    member, outsider = world.client(Level.EXPERT, "ada"), world.client(Level.EXPERT)
    other = Collection.objects.create(name="Other", private=True)
    pages = [reverse(name, args=[secret.catalog_id]) for name in ("catalog", "edit-catalog", "curate-catalog")]
    pages.append(reverse("curate-label", args=[secret.pk]))
    publish = reverse("publish-catalog", args=[secret.catalog_id])
    assert {member.get(page).status_code for page in pages} == {200}
    assert {outsider.get(page).status_code for page in pages} == {404}
    assert outsider.post(publish, {"sure": "on"}, format="multipart").status_code == 404
    assert b"F1" in member.get("/api/labels/").content
    assert not other.applicable_catalogs()

    member.post(publish, {"sure": "on"}, format="multipart")
    assert b"F1" in world.client().get("/api/labels/").content
    assert list(other.applicable_catalogs()) == [secret.catalog]


def test_its_types_cannot_reach_a_public_collection_even_in_history(world, secret):
    ada = world.user(Level.EXPERT, "ada")
    world.change(world.draw(by=ada, label=secret), by=ada, label=None)
    public = Collection.objects.create(name="Open")
    public.catalogs.add(secret.catalog)
    with pytest.raises(Refused, match="private catalog"):
        move_recording(world.recording.pk, world.collection, public)
    with pytest.raises(Refused, match="does not apply"):
        world.draw(world.add_recording(collection=public), label=secret)
    settings, url = {"name": "Strait", "time_zone": "UTC"}, f"{world.collection.get_absolute_url()}settings/"
    assert b"Publish that first" in world.client(Level.EXPERT, "ada").post(url, settings, format="multipart").content


def test_a_collection_can_have_no_catalog(world):
    catalog = world.catalog
    assert list(world.collection.applicable_catalogs()) == [catalog]
    world.collection.no_catalog = True
    assert not world.collection.applicable_catalogs()
    own = world.collection.start_catalog("Own")
    assert list(world.collection.applicable_catalogs()) == [own]


def test_a_whole_files_label_and_the_games_answer_keep_a_recording_private(world, secret):
    public, labelled, call = Collection.objects.create(name="Open"), world.add_recording(), world.draw().call
    labelled.file_labels.create(label=secret, batch=1)
    Puzzle.objects.create(call=call, label=secret)
    for recording in (labelled, world.recording):
        with pytest.raises(Refused, match="private catalog"):
            move_recording(recording.pk, world.collection, public)


@pytest.mark.parametrize("moved", [False, True])
def test_its_suggestions_do_not_go_public_with_a_recording(world, secret, moved):
    proposal = world.propose(suggested_type=secret)
    if moved:
        move_recording(world.recording.pk, world.collection, Collection.objects.create(name="Open"))
    else:
        settings, url = {"name": "Strait", "time_zone": "UTC"}, f"{world.collection.get_absolute_url()}settings/"
        world.client(Level.EXPERT, "ada").post(url, settings, format="multipart")
    assert world.client().get(f"/api/proposals/{proposal.uuid}/").json()["suggested_type_name"] == ""
