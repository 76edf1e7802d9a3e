from annotations.people.models import Level
from annotations.recordings.models import Collection


def test_a_settings_page_left_open_cannot_make_a_private_collection_public(world):
    admin, url = world.client(Level.ADMIN), f"/collections/{world.collection.pk}/settings/"
    form = {
        "name": "Strait",
        "time_zone": "UTC",
        "audience_seen": admin.get(url).context["form"]["audience_seen"].value(),
    }
    assert admin.post(url, {**form, "private": "on"}, format="multipart").status_code == 302
    assert "Somebody has changed who may see" in admin.post(url, form, format="multipart").text
    assert Collection.objects.get().private
