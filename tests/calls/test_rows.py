from django.urls import reverse

from annotations.calls.models import Box
from annotations.calls.saving.bulk import add_imported
from annotations.people.models import Level


def test_changes_give_annotations_just_as_the_list_does(world):
    world.change(world.draw(label=world.label(), pods=["L", "J"], low_hz=100, high_hz=900), status="verified")
    world.draw(note="mine", unsure=True)
    add_imported(world.recording, [(Box(start_s=0, end_s=0), [])], None)
    for level in Level:
        client = world.client(level)
        changes = client.get(reverse("recording-changes", args=[world.recording.pk])).json()
        assert changes["annotations"] == client.get(reverse("annotation-list")).json()["results"]
