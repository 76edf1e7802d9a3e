from uuid import uuid4

from annotations.matching.groups.models import Clustering, Member
from annotations.people.models import Level
from tests.rights.case import Case


def collection(world):
    return [group_of(world).clustering_id]


def group_of(world):
    group = Clustering.objects.get_or_create(collection=world.collection)[0].groups.create(number=1)
    Member.objects.create(call=world.propose().call, recording=world.recording, group=group, x=1, y=1)
    return group


def group(world):
    return [group_of(world).uuid]


def split(world):
    return {"change_id": uuid4(), "version": 0, "step": "split"}


CASES = [
    Case("start-catalog", Level.EXPERT),
    Case("start-catalog", Level.EXPERT, "post", data=lambda world: {"name": "New", "collection": world.collection.pk}),
    Case("publish-catalog", Level.EXPERT, "post", lambda world: [world.catalog.pk], lambda _: {"sure": "on"}),
    Case("groups", Level.EXPERT),
    Case("groups", Level.EXPERT, data=lambda world: {"collection": world.collection.pk}, private=True),
    Case("group-list", Level.EXPERT, args=collection, private=True),
    Case("group-list", Level.EXPERT, "post", collection, private=True),
    Case("group-map", Level.EXPERT, args=collection, private=True),
    Case("group-figure", Level.EXPERT, args=lambda world: [*collection(world), "csv"], private=True),
    Case("group-point", Level.EXPERT, args=lambda world: [world.annotation.call_id], private=True),
    Case("group-detail", Level.EXPERT, args=group, private=True),
    Case("group-detail", Level.EXPERT, "post", group, split, private=True),
]
