from annotations.people.models import Level
from tests.rights.case import Case


def label(world):
    return [world.label().pk]


def catalog(world):
    return [world.catalog.pk]


def verified(world):
    return [world.change(world.annotation, status="verified").uuid]


def with_exemplar(args):
    """A page must hide a private collection's exemplars too."""

    def prepare(world):
        call = world.draw(by=world.user(Level.EXPERT), label=world.label(), status="verified", start_s=3, end_s=4)
        world.client(Level.EXPERT).put(f"/api/annotations/{call.uuid}/exemplar/", {"version": 1})
        return args(world)

    return prepare


def of_type(world):
    return {"type": world.label().pk}


CASES = [
    Case("review", Level.EXPERT, data=lambda world: {"recording": world.recording.pk}),
    Case("regroup", Level.EXPERT, args=lambda world: [world.collection.pk], private=True),
    Case("regroup", Level.EXPERT, "post", lambda world: [world.collection.pk], private=True),
    Case("review-grid", Level.EXPERT, data=of_type),
    Case("agreement", Level.EXPERT),
    Case("my-work", Level.ANNOTATOR, data=lambda _: {"outcome": "waiting"}),
    Case("curate-catalog", Level.EXPERT, args=with_exemplar(catalog)),
    Case("curate-catalog", Level.EXPERT, "post", catalog, lambda _: {"name": "N47"}),
    Case("curate-label", Level.EXPERT, args=with_exemplar(label)),
    Case("curate-label", Level.EXPERT, "post", label, lambda _: {"name": "N47"}),
    Case("merge-label", Level.EXPERT, "post", label, lambda world: {"target": world.label("N9").pk, "sure": "on"}),
    Case("delete-label", Level.EXPERT, "post", lambda world: [world.label("N99").pk]),
    Case("review-queue", Level.EXPERT),
    Case("review-queue", Level.EXPERT, data=lambda world: {"recording": world.recording.pk}),
    Case("review-sheet", Level.EXPERT, data=of_type),
    Case("annotation-exemplar", Level.EXPERT, "put", verified, lambda _: {"version": 2}, private=True),
    Case("annotation-exemplar", Level.EXPERT, "delete", verified, private=True),
]
