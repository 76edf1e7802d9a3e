from uuid import uuid4

from annotations.people.models import Level
from annotations.studies.models import Evaluation, Study
from tests.rights.calls import annotation
from tests.rights.case import Case

LINE = [[1.2, 700], [1.3, 800]]


def choice(world):
    return {"catalog": world.catalog.pk, "collections": [world.collection.pk]}


def study_choice(world):
    if world.annotation.status != "verified":
        world.annotation = world.change(world.annotation, status="verified")
    return choice(world) | {"min_exemplars": 2, "splits": 2, "seed": 0}


def evaluation(world):
    made = Evaluation.objects.create(catalog=world.catalog, author=world.user(Level.ADMIN))
    made.collections.add(world.collection)
    return [made.pk]


def finished_evaluation(world):
    scores = {"method": "default", "n": 1, "types": [], "calibration": [], "four_type_top1": 1, "four_type_map": 1}
    for name in ("top1", "top3", "map"):
        scores |= {name: 1, f"{name}_count": 1, f"{name}_interval": (0, 1)}
    made = evaluation(world)
    Evaluation.objects.filter(pk__in=made).update(result={"calls": [], "methods": [scores]})
    return made


def study(world):
    models = [{"model": "whole", "error": 0, "standard_error": 0, "units": 2, "errors": [0]}]
    left_out = [{"reason": "no contour", "keys": [world.annotation.pk], "labels": []}]
    nothing = {name: [] for name in ("inventory", "spellings", "composition", "others")}
    result = {"calls": 4, "models": models, "left_out": left_out, **nothing}
    made = Study.objects.create(catalog=world.catalog, author=world.user(Level.ADMIN), result=result)
    made.collections.add(world.collection)
    return [made.pk]


def contour(world):
    return {"low": LINE, "high": [], "change_id": uuid4(), "number": 0, "key": world.annotation.call.key}


CASES = [
    Case("evaluations", Level.EXPERT),
    Case("evaluations", Level.EXPERT, "post", data=choice),
    Case("evaluation", Level.EXPERT, args=evaluation, private=True),
    Case("evaluation-report", Level.EXPERT, args=finished_evaluation, private=True),
    Case("evaluation-figure", Level.EXPERT, args=lambda world: [*finished_evaluation(world), "csv"], private=True),
    Case("studies", Level.EXPERT),
    Case("studies", Level.EXPERT, "post", data=study_choice),
    Case("study", Level.PUBLIC, args=study, private=True),
    Case("study-calls", Level.PUBLIC, args=study, data=lambda world: {"reason": "no contour"}, private=True),
    Case("study-figure", Level.PUBLIC, args=lambda world: [*study(world), "figure-4"], private=True),
    Case("study-picture", Level.PUBLIC, args=lambda world: [*study(world), "figure-4"], private=True),
    Case("study-table", Level.PUBLIC, args=lambda world: [*study(world), "contours"], private=True),
    Case("repeat-study", Level.EXPERT, "post", study, private=True),
    Case("contour", Level.PUBLIC, args=annotation, private=True),
    Case("contour", Level.ANNOTATOR, "post", annotation, contour, private=True),
    Case("contour-undo", Level.ANNOTATOR, "post", annotation, lambda _: {"undoes": uuid4()}, private=True),
    Case("contour-history", Level.PUBLIC, args=annotation, private=True),
    Case("contour-snap", Level.ANNOTATOR, "post", annotation, lambda _: {"voice": "low", "points": LINE}, private=True),
    Case("contour-subunits", Level.ANNOTATOR, "post", annotation, contour, private=True),
]
