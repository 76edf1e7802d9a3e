"""Every settings page, left open while a colleague saves it."""

import pytest
from django.urls import reverse

from annotations.calls.models import LabField
from annotations.people.models import Level
from annotations.recordings.models import Collection, Deployment, Station
from annotations.vocabulary.models import Label


def deployment(world):
    return Deployment.objects.create(collection=world.collection, station=Station.objects.create(name="Reef"))


CHECKS = {"first_check_at": "2021-01-01T00:00:00", "second_check_at": "2021-02-01T00:00:00"}
PAGES = [
    ("collection-settings", lambda world: world.collection, "form", {"credit": "Ada"}),
    ("recording-settings", lambda world: world.recording, "form", {"start": "2021-07-14T09:00:00", "year": 2021}),
    ("deployment-settings", deployment, "form", {"hydrophone": "HTI-96"}),
    ("deployment-settings", deployment, "station", {"depth_m": 20}),
    ("deployment-settings", deployment, "drift", {**CHECKS, "first_error_s": 0, "second_error_s": 2}),
    ("edit-catalog", lambda world: world.catalog, "form", {"credit": "Ford"}),
    ("curate-label", lambda world: world.label(), "form", {"description": "Rises", "pods": "A"}),
    ("edit-class", lambda world: Label.objects.create(name="walrus"), "form", {"species": "seal"}),
    ("edit-field", lambda world: LabField.objects.create(name="range", kind="text"), "form", {"name": "distance"}),
]


def opened(client, url, part="form"):
    """What a browser would send back from a page."""
    values = {field.name: field.value() for field in client.get(url).context[part]}
    return {name: value for name, value in values.items() if value not in (None, False)} | {"part": part}


@pytest.mark.parametrize(("page", "make", "part", "change"), PAGES, ids=[f"{x[0]} {x[2]}" for x in PAGES])
def test_a_page_left_open_cannot_wipe_a_colleagues_edit(world, page, make, part, change):
    admin, url = world.client(Level.ADMIN), reverse(page, args=[make(world).pk])
    stale = opened(admin, url, part)
    for _ in range(2):
        assert admin.post(url, stale | change, format="multipart").status_code == 302, "sent twice, it is no conflict"
    saved = opened(admin, url, part)
    assert "Somebody has changed" in admin.post(url, stale, format="multipart").text
    assert opened(admin, url, part) == saved != stale
    assert admin.post(url, stale | {"seen": saved["seen"]}, format="multipart").status_code == 302


def test_a_settings_page_left_open_cannot_make_a_private_collection_public(world):
    admin, url = world.client(Level.ADMIN), f"/collections/{world.collection.pk}/settings/"
    form = opened(admin, url)
    assert admin.post(url, {**form, "private": "on"}, format="multipart").status_code == 302
    assert "Somebody has changed “Private”" in admin.post(url, form, format="multipart").text
    assert Collection.objects.get().private
