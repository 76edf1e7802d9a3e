from annotations.calls.models import Note, Stretch
from annotations.people.models import Level
from tests.rights.case import Case


def annotation(world):
    return [world.annotation.uuid]


def box(world):
    return {"recording": world.recording.pk, "start_s": 0.5, "end_s": 1.5}


def join(world):
    return {"version": 1, "into": world.draw(start_s=2, end_s=3).uuid}


def remark(model, **fields):
    return lambda world: [
        model.objects.create(recording=world.recording, author=world.annotation.author, **fields).uuid
    ]


def in_collection(world):
    return {"collection": world.collection.pk}


CASES = [
    Case("label-choices", Level.EXPERT),
    Case("label-list", Level.EXPERT, "post", data=lambda world: {"name": "walrus"}),
    Case("field-list", Level.PUBLIC),
    Case("annotation-list", Level.PUBLIC),
    Case("annotation-list", Level.PUBLIC, data=in_collection),
    Case("annotation-list", Level.ANNOTATOR, "post", data=box, private=True),
    Case("annotation-detail", Level.PUBLIC, args=annotation, private=True),
    Case("annotation-detail", Level.ANNOTATOR, "patch", annotation, lambda _: {"version": 1, "end_s": 3}, private=True),
    Case("annotation-detail", Level.EXPERT, "patch", annotation, lambda _: {"version": 1, "status": "verified"}, True),
    Case("annotation-detail", Level.ANNOTATOR, "delete", annotation, lambda _: {"version": 1}, private=True),
    Case("annotation-regroup", Level.EXPERT, "post", annotation, join, private=True),
    Case("annotation-history", Level.PUBLIC, args=annotation, private=True),
    Case("recording-changes", Level.PUBLIC, args=lambda world: [world.recording.pk], private=True),
    Case("label-list", Level.PUBLIC, data=in_collection, private=True),
    Case("exemplar-list", Level.PUBLIC, data=in_collection, private=True),
    Case("note-list", Level.ANNOTATOR, "post", data=lambda world: {**box(world), "text": "Rain"}, private=True),
    Case("note-detail", Level.ANNOTATOR, "delete", remark(Note, text="Rain"), private=True),
    Case("stretch-list", Level.ANNOTATOR, "post", data=box, private=True),
    Case("stretch-detail", Level.ANNOTATOR, "delete", remark(Stretch, start_s=0, end_s=1), private=True),
]
