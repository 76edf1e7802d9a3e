"""A lab's own fields and labels, and the pages that teach a call type."""

import csv
import io
import zipfile

import pytest

from annotations.calls.models import Box, LabField
from annotations.exchange.models import Release
from annotations.exchange.releasing.freeze import freeze, reserve
from annotations.jobs.models import stand_in
from annotations.matching.models import Prediction, Trace
from annotations.people.models import Level
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog, Label
from tests.world import run_pipeline


@pytest.fixture
def expert(world):
    return world.client(Level.EXPERT)


@pytest.fixture
def keys(expert):
    for name, kind, more in (("quality", "choice", "good, poor"), ("range", "number", ""), ("ship", "text", "")):
        assert expert.post("/terms/", {"name": name, "kind": kind, "more": more}, format="multipart").status_code == 302
    return [field.key for field in LabField.objects.all()]


def patch(client, box, **fields):
    box.refresh_from_db()
    return client.patch(f"/api/annotations/{box.uuid}/", {"version": box.version, **fields})


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_a_change_sets_only_the_fields_that_it_names(world, expert, keys, django_assert_max_num_queries):
    (quality, distance, _), box = keys, world.annotation
    patch(world.client(Level.ANNOTATOR), box, **{quality: "Good"})
    with django_assert_max_num_queries(16):
        saved = expert.patch(f"/api/annotations/{box.uuid}/", {"version": 2, distance: 2.5}).json()
    assert (saved[quality], saved[distance]) == (1, 2.5)
    assert quality not in patch(expert, box, **{quality: None}).json()
    history = expert.get(f"/api/annotations/{box.uuid}/history/").json()
    assert [each["state"].get(quality) for each in history] == [None, 1, 1, None]
    for bad in ({quality: 9}, {quality: True}, {distance: "nan"}, {distance: [1]}, {keys[2]: 4}, {"field_999": 1}):
        assert patch(expert, box, **bad).status_code == 400, bad


def test_fields_and_species_filter_the_api_the_gallery_and_exports(world, expert, keys):
    world.draw(label=world.label(), **dict(zip(keys, ["good", 200, "The Ferry"], strict=True)))
    world.draw(start_s=3, end_s=3.5, label=Label.objects.get(name="humpback"), **{keys[1]: 30})
    run_pipeline()
    counts = {"quality=good": 1, "quality=poor": 0, "quality=": 1, "range>=30": 2, "range>99; ship~ferry": 1}
    for field, count in (counts | {"range=30": 1, "ship=the ferry": 1}).items():
        assert len(expert.get("/api/annotations/", {"field": field}).json()["results"]) == count, field
        assert len(expert.get("/calls/", {"field": field}).context["calls"]) == count, field
        assert len(rows_of(b"".join(expert.get("/api/exports/csv/", {"field": field})))) == count, field
    for field in ("colour=red", "quality>good", "range>", "range"):
        assert expert.get("/api/annotations/", {"field": field}).status_code == 400
    assert [call.start_s for call in expert.get("/calls/?species=humpback").context["calls"]] == [3]


@pytest.mark.parametrize("form", ["csv", "raven"])
def test_an_export_comes_back_after_renaming_and_retiring(world, expert, keys, command, tmp_path, form):
    box = world.draw(label=world.label(), **dict(zip(keys, ["poor", -1.234, "=a/b.wav"], strict=True)))
    (file := tmp_path / "calls.txt").write_bytes(b"".join(expert.get(f"/api/exports/{form}/")))
    world.change(box, deleted=True)
    url = f"/terms/fields/{LabField.objects.first().pk}/"
    changed = {"name": "grade", "retired": "on", "choice_1": "good", "choice_2": "faint", "retired_2": "on"}
    changed["seen"] = expert.get(url).context["form"]["seen"].value()
    assert expert.post(url, changed, format="multipart").status_code == 302
    assert b"since you opened" in expert.post(url, changed | {"name": "quality"}, format="multipart").content
    command("import_annotations", str(file))
    assert Box.objects.present().get().field_values == box.field_values
    [row] = rows_of(b"".join(expert.get("/api/exports/csv/")))
    assert (row["grade"], row["range"]) == ("faint", "-1.234")
    assert not any("quality" in heading or "imported" in heading for heading in row)


def test_a_bad_value_is_a_problem_row(world, keys, command, tmp_path):
    name, file, rest = world.recording.name, tmp_path / "calls.csv", tmp_path / "rest.csv"
    file.write_text(f"file,start,end,Quality,range\n{name},0,1,GOOD,n/a\n{name},1,2,fine,\n{name},2,3,,far\n")
    command("import_annotations", str(file), "--good-rows", "--problems", str(rest))
    assert Box.objects.get().field_values == {keys[0]: 1}
    assert "quality is one of good, poor, not “fine”" in rest.read_text()
    assert "range takes a number" in rest.read_text()


def test_both_manifests_hold_the_fields(world, expert, keys):
    world.change(world.annotation, status="verified", **{keys[0]: "poor"})
    freeze(release := reserve(Release(name="One", licence="CC0")), stand_in())
    for file in (release.file, io.BytesIO(b"".join(expert.get("/api/exports/clips/")))):
        assert rows_of(zipfile.ZipFile(file).read("manifest.csv"))[0]["quality"] == "poor"


@pytest.mark.parametrize("name", ["QUALITY", "Species", "start (s)", "a=b"])
def test_a_fields_name_means_nothing_else(expert, keys, name):
    assert expert.post("/terms/", {"name": name, "kind": "text"}, format="multipart").context["form"].errors["name"]


def test_a_label_that_is_added_twice_is_one(world, expert):
    url, catalog = f"/api/labels/?collection={world.collection.pk}", world.catalog.pk
    first, again = (expert.post(url, {"name": name, "catalog": catalog}) for name in ("N47", "n 047"))
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    assert expert.post(url, {"name": "n47"}).json()["id"] == first.json()["id"]
    elsewhere = Catalog.objects.create(name="Made up", simulated=True)
    assert expert.post(url, {"name": "X1", "catalog": elsewhere.pk}).status_code == 400
    assert expert.post(url, {"name": "?!"}).status_code == 400


def test_an_added_class_is_renamed_and_deleted_only_while_unused(world, expert):
    used, unused = (expert.post("/api/labels/", {"name": name}).json()["id"] for name in ("bel", "knock"))
    world.draw(label=used)
    expert.post(f"/terms/classes/{used}/", {"name": "bell", "species": "Walrus"}, format="multipart")
    assert Label.objects.spelled("bel").values_list("name", "species").get() == ("bell", "walrus")
    for pk in (used, unused, seal := Label.objects.get(name="seal").pk):
        expert.post(f"/terms/classes/{pk}/", {"delete": ""}, format="multipart")
    assert set(Label.objects.filter(pk__in=[used, unused, seal]).values_list("name", flat=True)) == {"bell", "seal"}


def test_a_types_page_and_its_drill_show_only_what_is_in_sight(world):
    n4, n9, public = world.label("N4"), world.label("N9"), world.client()
    box = world.change(world.draw(label=n9), label=n4, status="verified")
    for start_s, label in ((0, n4), (3, n9)):
        world.draw(by=world.user(Level.EXPERT), start_s=start_s, end_s=start_s + 0.5, label=label, status="verified")
    Prediction.objects.create(call=box.call, key=box.call.key, call_type=n9)
    Trace.objects.create(call=box.call, key=box.call.key, low=[[1, 900], [1.01, 950], [1.5, 800]], high=[[1.2, 6e3]])
    page = public.get(f"/types/{n4.pk}/").context
    assert [(each["label"], each["people"], each["matcher"]) for each in page["mistakes"]] == [(n9, 1, 1)]
    assert [(line["voice"], line["path"].count("M")) for line in page["spread"]["paths"]] == [("low", 2), ("high", 1)]
    drill = f"/api/game/drill/?type={n4.pk}&type={n9.pk}"
    types = public.get(drill).json()["types"]
    assert (types["call"], {types["left"], types["right"]}) == ("N4", {"N4", "N9"})

    Collection.objects.update(private=True)
    page = public.get(f"/types/{n4.pk}/").context
    assert (page["mistakes"], page["spread"]["paths"], public.get(drill).status_code) == ([], [], 400)


def test_a_types_description_is_shown_and_outlives_a_merge(world, expert, work):
    pk = world.label().pk
    expert.post(f"/labels/{pk}/curate/", {"name": "N4", "description": "Rises <b>fast</b>."}, format="multipart")
    target = world.label("N9").pk
    expert.post(f"/labels/{pk}/merge/", {"target": target, "sure": "on"}, format="multipart")
    work()
    assert "Rises &lt;b&gt;fast" in world.client().get(f"/types/{target}/").text
