from annotations.people.models import Level
from tests.rights.case import Case

CASES = [
    Case("home", Level.PUBLIC),
    Case("recordings", Level.PUBLIC),
    Case("next-recording", Level.PUBLIC),
    Case("annotator", Level.PUBLIC, args=lambda world: [world.recording.pk], private=True),
    Case("cited", Level.PUBLIC, args=lambda world: [world.recording.pk, world.recording.sha256[:8], 1], private=True),
    Case("citation", Level.PUBLIC, data=lambda world: {"recording": world.recording.pk}, private=True),
    Case("citation", Level.PUBLIC, data=lambda world: {"call": world.annotation.uuid}, private=True),
    Case("tapes", Level.PUBLIC),
    Case("calls", Level.PUBLIC),
    Case("catalogs", Level.PUBLIC),
    Case("catalog", Level.PUBLIC, args=lambda world: [world.catalog.pk]),
    Case("statistics", Level.PUBLIC),
    Case("statistics-file", Level.PUBLIC, args=lambda world: ["types", "csv"]),
]
