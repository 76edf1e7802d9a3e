from annotations.people.models import Level
from tests.rights.case import Case


def call_type(world):
    if world.annotation.status != "verified":
        world.annotation = world.change(world.annotation, status="verified")
    return [world.label().pk]


def catalog(world):
    call_type(world)
    return [world.catalog.pk]


def by_encounter(world):
    return {"by": "encounter"}


CASES = [
    Case("comparison", Level.PUBLIC, args=call_type),
    Case("repertoires", Level.PUBLIC, args=catalog, data=by_encounter),
    Case("sequences", Level.PUBLIC, args=catalog),
]
