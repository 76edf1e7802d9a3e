from annotations.people.models import Level
from tests.rights.case import Case

CASES = [
    Case("home", Level.PUBLIC),
    Case("recordings", Level.PUBLIC),
    Case("next-recording", Level.PUBLIC),
    Case("annotator", Level.PUBLIC, args=lambda world: [world.recording.pk], private=True),
    Case("calls", Level.PUBLIC),
    Case("catalogs", Level.PUBLIC),
    Case("catalog", Level.PUBLIC, args=lambda world: [world.catalog.pk]),
    Case("statistics", Level.PUBLIC),
]
