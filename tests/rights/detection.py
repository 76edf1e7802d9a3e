from annotations.detection.models import LabModel, Run
from annotations.detection.runs import add_table
from annotations.detection.validation.precision_recall import draw_sample
from annotations.people.models import Level
from tests.rights.case import Case


def recording(world):
    return [world.recording.pk]


def proposal(world):
    return [world.propose(world.recording, start_s=2.5, end_s=3.5, score=0.9).uuid]


def sample(world):
    proposal(world)
    return draw_sample(world.collection, None, 1, world.user(Level.EXPERT, "sampler"))


def validation(world):
    return [sample(world).pk]


def run(world):
    add_table(made := Run(name="Ketos"), 1, [world.recording.pk])
    return [made.pk]


def lab_model(world):
    return [LabModel.objects.create(run=Run.objects.create(name="Ours"), rate=8000, window_s=1, labels=["orca"]).pk]


def posted(world):
    box = {"recording": world.recording.pk, "start_s": 0, "end_s": 1, "label": "orca", "score": 0.8}
    return {"run": "Script", "boxes": [box]}


def sampling(world):
    proposal(world)
    return {"collection": world.collection.pk, "run": "own", "each": 5}


CASES = [
    Case("draw-validation", Level.EXPERT, "post", data=sampling, private=True),
    Case("validation", Level.EXPERT, args=validation, private=True),
    Case("judge-validation", Level.EXPERT, args=validation, private=True),
    Case("validation-file", Level.EXPERT, args=lambda world: [*validation(world), "csv"], private=True),
    Case("choose-threshold", Level.EXPERT, "post", validation, lambda world: {"score": "0.7"}, True),
    Case("remove-run", Level.EXPERT, "post", run, private=True),
    Case(
        "judgement",
        Level.EXPERT,
        "patch",
        lambda world: [sample(world).judgements.get().uuid],
        lambda world: {"answer": True},
        True,
    ),
    Case("recording-proposals", Level.PUBLIC, args=recording, private=True),
    Case("recording-scan", Level.PUBLIC, args=recording, private=True),
    Case("proposal-detail", Level.PUBLIC, args=proposal, private=True),
    Case("proposal-accept", Level.ANNOTATOR, "post", proposal, private=True),
    Case("proposal-dismiss", Level.ANNOTATOR, "post", proposal, private=True),
    Case("proposal-reopen", Level.ANNOTATOR, "post", proposal, private=True),
    Case("detection", Level.EXPERT),
    Case("lab-models", Level.ADMIN),
    Case("change-lab-model", Level.ADMIN, "post", lab_model, lambda world: {"action": "stop"}),
    Case("run-boxes", Level.ANNOTATOR, "post", data=posted, private=True),
    Case("scan-collection", Level.ADMIN, "post", lambda world: [world.collection.pk], private=True),
]
