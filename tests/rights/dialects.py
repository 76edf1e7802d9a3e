from annotations.matching.models import Trace
from annotations.people.models import Level
from tests.rights.case import Case


def call_type(world):
    """A type with two traced calls, one after the other."""
    if not Trace.objects.exists():
        for start_s in (2.1, 3.0):
            fields = {"start_s": start_s, "end_s": start_s + 0.5, "label": world.label(), "status": "verified"}
            call = world.draw(by=world.user(Level.EXPERT), pods=["J"], **fields).call
            Trace.objects.create(call=call, key=call.key, low=[[start_s, 700], [start_s + 0.5, 900]])
    return [world.label().pk]


def catalog(world):
    call_type(world)
    return [world.catalog.pk]


def a_cell(world):
    return {"first": "N4", "next": "N4"}


def by_encounter(world):
    return {"by": "encounter"}


CASES = [
    Case("call-type-file", Level.PUBLIC, args=lambda world: [*call_type(world), "csv"]),
    Case("comparison", Level.PUBLIC, args=call_type),
    Case("repertoires", Level.PUBLIC, args=catalog, data=by_encounter),
    Case("sequences", Level.PUBLIC, args=catalog),
    Case("catalog-repertoires", Level.PUBLIC, args=catalog, data=by_encounter),
    Case("catalog-sequences", Level.PUBLIC, args=catalog, data=a_cell),
    Case("comparison-file", Level.PUBLIC, args=lambda world: [*call_type(world), "contours", "csv"], private=True),
    Case("repertoires-file", Level.PUBLIC, args=lambda world: [*catalog(world), "use", "csv"], private=True),
    Case("sequences-file", Level.PUBLIC, args=lambda world: [*catalog(world), "matrix", "csv"], private=True),
]
