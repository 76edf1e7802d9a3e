from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.logbooks.models import ScannedPage
from annotations.people.models import Level
from tests.logbooks.scans import scanned
from tests.rights.case import Case
from tests.world import SECRET


def page(world):
    made = ScannedPage.objects.get_or_create(name=f"{SECRET} \"'><zz>.jpg", sha256="0" * 64)[0]
    made.links.get_or_create(collection=world.collection, recording=world.recording)
    made.file.parent.mkdir(exist_ok=True)
    made.file.write_bytes(scanned("JPEG"))
    return [made.pk]


def collection(world):
    return page(world) and [world.collection.pk]


def a_file(world):
    return {"file": SimpleUploadedFile("log.png", scanned("PNG"))}


CASES = [
    Case("logbook-imports", Level.EXPERT),
    Case("scanned-pages", Level.PUBLIC, args=collection, private=True),
    Case("attach-offered-pages", Level.EXPERT, "post", args=collection, private=True),
    Case("scanned-page", Level.PUBLIC, args=page, private=True),
    Case("edit-scanned-page", Level.EXPERT, "post", args=page, data=lambda world: {"delete": ""}, private=True),
    Case("scanned-page-image", Level.PUBLIC, args=page, private=True),
    Case("scanned-page-upload", Level.EXPERT, "post", args=collection, data=a_file, private=True, form=True),
    Case("recording-pages", Level.PUBLIC, args=lambda world: page(world) and [world.recording.pk], private=True),
]
