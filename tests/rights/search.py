from annotations.people.models import Level
from tests.rights.case import Case


def call(world):
    return {"call": str(world.annotation.uuid)}


CASES = [
    Case("search", Level.PUBLIC),
    Case("search", Level.PUBLIC, data=call, private=True),
    Case("search-list", Level.PUBLIC, "post", data=call, private=True),
]
