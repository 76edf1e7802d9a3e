from annotations.detection.models import TrainedModel
from annotations.people.models import Level
from tests.rights.case import Case


def recording(world):
    return [world.recording.pk]


def proposal(world):
    return [world.propose(world.recording, start_s=2.5, end_s=3.5, score=0.9).uuid]


def model(world):
    made = TrainedModel.objects.create(report={"learned": {}, "held_out": {}, "new": {}, "current": {"name": ""}})
    made.collections.add(world.collection)
    return [made.pk]


CASES = [
    Case("recording-proposals", Level.PUBLIC, args=recording, private=True),
    Case("recording-scan", Level.PUBLIC, args=recording, private=True),
    Case("proposal-detail", Level.PUBLIC, args=proposal, private=True),
    Case("proposal-accept", Level.ANNOTATOR, "post", proposal, private=True),
    Case("proposal-dismiss", Level.ANNOTATOR, "post", proposal, private=True),
    Case("proposal-reopen", Level.ANNOTATOR, "post", proposal, private=True),
    Case("detection", Level.EXPERT),
    Case("detection", Level.EXPERT, "post", data=lambda world: {"collections": [world.collection.pk]}),
    Case("scan-collection", Level.ADMIN, "post", lambda world: [world.collection.pk], private=True),
    Case("model-report", Level.EXPERT, args=model, private=True),
    Case("use-model", Level.EXPERT, "post"),
]
