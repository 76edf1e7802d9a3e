from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.exchange.exporting.formats import FORMATS
from annotations.people.models import Level
from annotations.vocabulary.models import Catalog
from tests.rights.case import Case


def catalog(world):
    return [world.catalog.pk]


def clips(world):
    return {"name": "More", "files": [SimpleUploadedFile("N4.wav", b"")]}


def table(world):
    return {"file": SimpleUploadedFile("labels.txt", b"1\t2\tN4\n")}


def in_collection(world):
    return {"collection": world.collection.pk}


CASES = [
    Case("imports", Level.ANNOTATOR),
    Case("imports", Level.ANNOTATOR, "post", data=table),
    Case("export", Level.ACCOUNT, data=in_collection),
    Case("measure", Level.EXPERT, "post"),
    *(Case("export-file", Level.ACCOUNT, args=lambda _, form=form: [form], data=in_collection) for form in FORMATS),
    Case("add-catalog", Level.EXPERT),
    Case("edit-catalog", Level.EXPERT, "post", catalog, lambda world: {"name": "Renamed"}),
    Case(
        "delete-catalog",
        Level.EXPERT,
        "post",
        lambda _: [Catalog.objects.get_or_create(name="Slip")[0].pk],
        lambda _: {"sure": "on"},
    ),
    Case("publish-clips", Level.EXPERT, "post", catalog, lambda world: {"clips": "0"}),
    Case("remove-sample", Level.ADMIN, "post"),
    Case("catalog-list", Level.PUBLIC),
    Case("catalog-list", Level.EXPERT, "post", data=clips, form=True),
]
