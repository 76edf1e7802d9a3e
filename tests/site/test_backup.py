import json
import stat
import threading
import zipfile
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from annotations.calls.models import Box, ChangeCounter
from annotations.exchange.catalogs import import_catalog
from annotations.logbooks.models import ScannedPage
from annotations.people.models import Level, User
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording
from annotations.recordings.segments.edits import SegmentEdit, set_segments
from annotations.recordings.segments.parts import Part
from annotations.recordings.segments.starts import Start
from orchive.backup import restoring, writing
from tests.logbooks.scans import scanned, upload
from tests.pages.archive import tape, visit
from tests.pages.test_citing import cite, opened
from tests.pipeline.test_any_history import figures, rebuild_from_nothing
from tests.world import run_pipeline

REBUILT = ("jobs.job", "matching.clock")
RENAMED_DERIVED = ("review.waiting", "review.reading")

pytestmark = pytest.mark.django_db(transaction=True)


def contents():
    """Less the counters, which a restore sets back so that all that is derived is made again."""
    models = [model for model in writing.backed_up_models() if model is not ChangeCounter]
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items() if key != "cursor")
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


@pytest.fixture
def empty_the_site(settings, tmp_path):
    def empty():
        call_command("flush", interactive=False)
        settings.ORCHIVE_HOME = tmp_path / "new-home"
        settings.ORCHIVE_HOME.mkdir()

    return empty


def test_a_backup_restores_every_row_and_all_uploaded_audio(
    world, command, work, catalog_folder, tmp_path, empty_the_site
):
    import_catalog(catalog_folder, "Catalog")
    world.change(world.annotation, status="verified", pods=["A30"], note="Grüße\n“🐋”")
    upload(world, "log.png", scanned("PNG"))
    work()
    image = ScannedPage.objects.get().file.read_bytes()
    released = command("release", "Frozen", tmp_path / "frozen.zip", "--licence", "CC0", "--json")[1]
    addresses = [cite(world, call=world.annotation.uuid), cite(world, recording=world.recording.pk, segment=True)]
    cited_pages = [opened(world, each) for each in addresses]
    before = contents()
    code, said, _ = command("backup", tmp_path / "site.zip")
    assert (code, "NOT included" in said, str(world.folder) in said) == (0, True, True)
    assert stat.S_IMODE((tmp_path / "site.zip").stat().st_mode) == 0o600
    assert "not empty" in command("restore", tmp_path / "site.zip")[2][0]

    empty_the_site()
    assert command("restore", tmp_path / "site.zip")[0] == 0
    after = contents()
    assert [model for model in before if after[model][: len(before[model])] != before[model]] == []
    assert command("verify", "--json")[1] == {"checked": 10, "problems": []}
    assert command("release", "Frozen", tmp_path / "again.zip", "--json")[1]["sha256"] == released["sha256"]
    assert User.objects.get(username="expert").level == Level.EXPERT
    assert ScannedPage.objects.get().file.read_bytes() == image
    assert [opened(world, each) for each in addresses] == cited_pages
    assert [hit.row.pk for hit in visit(world, "recordings", q="grüsse").context["hits"]] == [world.annotation.pk]
    assert world.draw(Recording.objects.in_archive().get()).pk > world.annotation.pk


def test_a_backup_is_one_moment_though_people_write_during_it(world, tmp_path, monkeypatch):
    write_table = writing._write_table

    def draw_from_elsewhere():
        world.draw()
        connection.close()

    def write_table_then_draw(archive, model):
        written = write_table(archive, model)
        if model is Box:
            drawing = threading.Thread(target=draw_from_elsewhere)
            drawing.start()
            drawing.join()
        return written

    assert world.annotation
    monkeypatch.setattr(writing, "_write_table", write_table_then_draw)
    tables = writing.write_backup(tmp_path / "site.zip")["tables"]
    assert (
        tables["calls.box"]["rows"],
        tables["calls.revision"]["rows"],
        Box.objects.annotations().count(),
    ) == (
        1,
        1,
        2,
    )


def test_nothing_in_a_backup_points_at_what_it_leaves_out():
    models = writing.backed_up_models()
    assert [
        field for model in models for field in model._meta.fields if field.related_model not in (None, *models)
    ] == []


@pytest.mark.parametrize(("spoil", "cause"), [("cut", "damaged"), ("row", "incomplete"), ("future", "newer release")])
def test_a_bad_backup_is_refused_and_leaves_the_site_empty(world, command, tmp_path, empty_the_site, spoil, cause):
    assert world.annotation
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    manifest = writing.write_backup(good)
    manifest["tables"]["calls.revision"]["rows"] += spoil == "row"
    manifest["migrations"]["calls"] += "_and_more" * (spoil == "future")
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w") as target:
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    bad.write_bytes(bad.read_bytes()[: -200 if spoil == "cut" else None])
    empty_the_site()
    code, _, errors = command("restore", bad)
    assert (code, cause in errors[0], User.objects.exists()) == (1, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.2.0-in-use", "0.3.0", "0.3.0-in-use"])
def test_the_backup_of_each_release_restores_whole(world, command, work, monkeypatch, release):
    """Beside each backup lie the API's answers at the time. A later release may add to them, never take away.

    One that is in use has its derived rows and waiting jobs too, and is only migrated, as a site is by an upgrade.
    """
    if release.endswith("in-use"):
        monkeypatch.setattr(restoring, "queue_rebuild", lambda: None)
    backup = Path(__file__).parent / "backups" / f"{release}.zip"
    code, _, errors = command("restore", backup)
    assert (code, errors, command("verify")[0]) == (0, [], 0)
    rows = {model._meta.label_lower: model._base_manager.count() for model in writing.backed_up_models()}
    tables = json.loads(zipfile.ZipFile(backup).read("manifest.json"))["tables"]
    rows |= {"calls.annotation": Box.objects.annotations().count(), "calls.annotation_pods": rows["calls.box_pods"]}
    rows |= {"detection.proposal": Box.objects.proposals().count(), "groups.sorting": rows["groups.clustering"]}
    derived = {model._meta.label_lower for model in apps.get_models() if getattr(model, "derived", False)}
    tables = {label: table for label, table in tables.items() if label not in {*derived, *RENAMED_DERIVED}}
    lost = [label for label, table in tables.items() if label not in REBUILT and rows.get(label, 0) < table["rows"]]
    assert lost == []
    admin = world.client(Level.ADMIN)
    for url, then in json.loads(backup.with_suffix(".json").read_text()).items():
        now = admin.get(url).json()
        if url == "/api/labels/":
            now = [label for label in now if label["catalog"] or label["id"] in {each["id"] for each in then}]
        assert holds(now, then), url
    work()
    migrated = figures(world)
    rebuild_from_nothing(work)
    assert figures(world) == migrated
    assert migrated["statistics"]


def test_a_cited_encounter_is_found_after_a_restore(world, command, tmp_path, empty_the_site):
    side = tape(world)
    set_segments(side, [Part(0, stations=("North",)), Part(600, Start.parse("1987-09"), ("South",))], SegmentEdit(None))
    for at_s in (700, 10):
        world.draw(side, start_s=at_s, end_s=at_s + 1, label=world.label())
        run_pipeline()
    cited = {each.first_call_s: cite(world, encounter=each.pk) for each in Encounter.objects.filter(anchor=side)}
    command("backup", tmp_path / "site.zip")
    empty_the_site()
    assert command("restore", tmp_path / "site.zip")[0] == 0
    run_pipeline()
    restored = Encounter.objects.present().filter(anchor=side)
    assert {at_s: opened(world, cited[at_s]) for at_s in (10, 700)} == {
        x.first_call_s: x.get_absolute_url() for x in restored
    }
