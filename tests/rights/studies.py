from annotations.people.models import Level
from annotations.studies.models import Evaluation
from tests.rights.case import Case


def choice(world):
    return {"catalog": world.catalog.pk, "collections": [world.collection.pk]}


def evaluation(world):
    made = Evaluation.objects.create(catalog=world.catalog, author=world.user(Level.ADMIN))
    made.collections.add(world.collection)
    return [made.pk]


CASES = [
    Case("evaluations", Level.EXPERT),
    Case("evaluations", Level.EXPERT, "post", data=choice),
    Case("evaluation", Level.EXPERT, args=evaluation, private=True),
]
