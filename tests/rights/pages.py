from annotations.pages.models import Lab
from annotations.people.models import Level
from tests.rights.case import Case

CASES = [
    Case("home", Level.PUBLIC),
    Case("front", Level.PUBLIC),
    Case("lab", Level.ADMIN),
    Case("lab", Level.ADMIN, "post", data=lambda world: {"name": "Strait Lab"}),
    Case("lab-logo", Level.PUBLIC, args=lambda world: [Lab.objects.get_or_create(logo_hash="0a")[0].logo_hash]),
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
