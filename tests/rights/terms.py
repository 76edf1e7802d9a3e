from annotations.calls.models import LabField
from annotations.people.models import Level
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Label, Pod
from tests.rights.case import Case


def drilled(world):
    """From a collection that stays public."""
    collection, new = Collection.objects.get_or_create(name="Drilled")
    if new:
        recording = world.add_recording(collection=collection, name="drilled.wav")
        for start_s, name in enumerate(["N4", "N4", "N9"]):
            bounds = {"start_s": start_s, "end_s": start_s + 0.5}
            world.draw(recording, world.user(Level.EXPERT), label=world.label(name), status="verified", **bounds)
    return {"type": [world.label("N4").pk, world.label("N9").pk]}


CASES = [
    Case("terms", Level.EXPERT),
    Case("edit-field", Level.EXPERT, args=lambda world: [LabField.objects.get_or_create(name="range")[0].pk]),
    Case("edit-class", Level.EXPERT, args=lambda world: [Label.objects.get_or_create(name="walrus")[0].pk]),
    Case("add-pods", Level.EXPERT, "post", data=lambda world: {"pods": "A30"}),
    Case("edit-pod", Level.EXPERT, args=lambda world: [Pod.objects.named(["OR"])[0].pk]),
    Case("call-type", Level.PUBLIC, args=lambda world: [world.label().pk]),
    Case("drill", Level.PUBLIC, data=lambda world: {"type": world.label().pk}),
    Case("game-drill", Level.PUBLIC, data=drilled),
]
