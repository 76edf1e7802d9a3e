from annotations.exchange.models import Release
from annotations.exchange.releasing.freeze import freeze, reserve
from annotations.jobs.models import stand_in
from annotations.people.models import Level
from tests.rights.case import Case


def release(world):
    if not Release.objects.exists():
        world.draw(by=world.user(Level.EXPERT), start_s=3, end_s=3.9, label=world.label(), status="verified")
        freeze(reserve(Release(name="Frozen", licence="CC0")), stand_in())
    return ["frozen"]


def pair(world):
    return release(world) * 2


CASES = [
    Case("releases", Level.PUBLIC, data=lambda world: {"with": release(world)}),
    Case("new-release", Level.EXPERT),
    Case("new-release", Level.EXPERT, "post", data=lambda world: {"name": "New", "licence": "CC0"}),
    Case("release", Level.PUBLIC, args=release, private=True),
    Case("release-file", Level.PUBLIC, args=release, private=True),
    Case("release-changes", Level.ACCOUNT, args=pair, private=True),
    Case("release-changes-file", Level.ACCOUNT, args=pair, private=True),
    Case("withdraw-release", Level.EXPERT, "post", release, lambda world: {"why": "A slip"}, private=True),
]
