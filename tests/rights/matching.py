from annotations.matching.call_analysis import CallAnalysis
from annotations.people.models import Level
from tests.rights.calls import annotation
from tests.rights.case import Case


def cleaned(world):
    CallAnalysis(world.annotation.call).clean()
    return [world.annotation.uuid, "removed"]


CASES = [
    Case("annotation-analysis", Level.PUBLIC, args=annotation, private=True),
    Case("annotation-analysis", Level.PUBLIC, "post", annotation, private=True),
    Case("vector-list", Level.PUBLIC, data=lambda world: {"recording": world.annotation.recording_id}),
    Case("annotation-sound", Level.PUBLIC, args=cleaned, private=True),
]
