from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.people.models import Level
from tests.rights.case import Case


def catalog(world):
    return [world.catalog.pk]


def clips(world):
    return {"name": "More", "files": [SimpleUploadedFile("N4.wav", b"")]}


CASES = [
    Case("add-catalog", Level.EXPERT),
    Case("edit-catalog", Level.EXPERT, "post", catalog, lambda world: {"name": "Renamed"}),
    Case("remove-sample", Level.ADMIN, "post"),
    Case("catalog-list", Level.PUBLIC),
    Case("catalog-list", Level.EXPERT, "post", data=clips, form=True),
]
