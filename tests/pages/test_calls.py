"""The gallery, the catalogs and the call on the front page."""

import re

import pytest

from annotations.calls.models import Box, Exemplar
from annotations.calls.saving.bulk import add_imported
from annotations.exchange.catalogs import import_catalog
from annotations.pages.browsing.gallery import PAGE_SIZE
from annotations.people.models import Level
from tests.pages.archive import collection, tape, visit, words


def shown(world, **query):
    return [call.lead for call in visit(world, "calls", **query).context["calls"]]


def exemplar(world, recording, name, pods):
    call = world.change(world.draw(recording, label=world.label(name), pods=pods), status="verified")
    return Exemplar.objects.create(box=call, label=call.label).box


def test_the_gallery_filters_by_each_thing_it_offers(world):
    other = collection("Elsewhere")
    first, ada = tape(world, year=1990), world.user(Level.ANNOTATOR, "Ada")
    wanted = world.draw(first, by=ada, label=world.catalog.label_named("N9", "ii"), pods=["A5"])
    world.change(wanted, status="verified")
    beside = world.draw(first, label=world.label("N4"), start_s=5, end_s=6)
    elsewhere = world.draw(tape(world, collection=other))
    for gone in ({"deleted": True}, {"status": "rejected"}):
        world.change(world.draw(first, by=ada, label=world.label("N9"), pods=["A5"]), **gone)
    for query in ({"label": world.label("N9").pk}, {"pod": "A5"}, {"author": "ada"}, {"status": "verified"}):
        assert shown(world, **query) == [wanted], query
    assert shown(world, year=1990) == [wanted, beside]
    assert shown(world, collection=other.pk) == [elsewhere]
    assert "No call matches" in words(visit(world, "calls", author="nobody"))


def test_each_type_is_shown_by_a_verified_call_with_its_count(world):
    verified = world.change(world.draw(tape(world, year=1990), label=world.label()), status="verified")
    later = world.draw(tape(world, year=1991), label=world.label())
    for query, expected in (({}, (verified, 2)), ({"year": 1991}, (later, 1))):
        [kind] = visit(world, "calls", **query).context["types"]
        assert (kind["call"].lead, kind["sums"].total) == expected


@pytest.mark.parametrize("looked_at_first", [1, 100])
def test_the_gallerys_pages_hold_each_call_once(world, monkeypatch, looked_at_first):
    monkeypatch.setattr("annotations.pages.browsing.gallery.LOOKED_AT", (0, looked_at_first, 2 * looked_at_first, None))
    for count in (PAGE_SIZE, 5, PAGE_SIZE + 1):
        add_imported(tape(world), [(Box(start_s=n, end_s=n + 1), []) for n in range(count)], None)
    seen, after = [], ""
    while after is not None:
        page = visit(world, "calls", after=after).context
        seen, after = seen + page["calls"], page["after"]
    assert sorted(call.pk for call in seen) == sorted(Box.objects.annotations().values_list("call", flat=True))


def test_a_catalog_shows_its_exemplars_by_pod_and_credits_each_source(world):
    world.catalog.credit, world.catalog.licence = "Ford 1987", "CC BY 4.0"
    world.catalog.save()
    recording = tape(world, collection=collection("Strait", credit="OrcaLab"))
    of_a5, of_g = exemplar(world, recording, "N4", ["A5"]), exemplar(world, recording, "N23", ["G"])
    hidden = exemplar(world, tape(world, collection=collection("Navy", private=True)), "N4", ["A5"])
    page = visit(world, "catalog", world.catalog.pk)
    assert all(text in words(page) for text in ("Ford 1987", "CC BY 4.0", "OrcaLab"))
    assert [str(call.uuid) in page.text for call in (of_a5, of_g, hidden)] == [True, True, False]
    assert str(hidden.uuid) not in visit(world, "catalogs").text
    page = visit(world, "catalog", world.catalog.pk, pod="g")
    assert [str(kind["label"]) for kind in page.context["types"]] == ["N23"]
    assert "/edit/" not in page.text
    assert "/edit/" in visit(world, "catalog", world.catalog.pk, level=Level.EXPERT).text


@pytest.mark.parametrize("page", ["catalogs", "home"])
@pytest.mark.parametrize("pods", [[], ["A5"]])
def test_a_types_name_under_its_example_opens_the_types_page(world, page, pods):
    examples = [exemplar(world, tape(world), name, pods) for name in ("N4", "N9")]
    named = re.findall(r'<figcaption>\s*<a href="([^"]+)">(N\d)</a>', visit(world, page).text)
    assert named
    assert set(named) <= {(f"/types/{each.label_id}/", each.label.name) for each in examples}


def test_the_front_page_prefers_any_real_call_to_a_simulated_one(world, catalog_folder):
    simulated = import_catalog(catalog_folder, "Made up", simulated=True).catalog
    assert "Simulated SIM" in words(visit(world, "home"))
    assert "No whale made these calls" in words(visit(world, "catalog", simulated.pk))
    assert "Made up Simulated" in words(visit(world, "catalogs"))
    real = world.draw(tape(world, collection=collection("Strait", credit="OrcaLab")), label=world.label())
    page = visit(world, "home")
    assert page.context["call"].lead == real
    assert "OrcaLab" in page.text
    assert "Simulated" not in page.text


def test_an_admin_is_told_what_to_add_until_the_site_has_real_recordings_and_a_catalog(world):
    tape(world, collection=collection("Sample", simulated=True))
    assert "Set up this archive" not in visit(world, "home").text
    assert all(step in words(visit(world, "home", level=Level.ADMIN)) for step in ("ingest FOLDER", "Remove the sim"))
    tape(world)
    assert "There are recordings" in words(visit(world, "home", level=Level.ADMIN))
    assert world.catalog
    assert "Set up this archive" not in visit(world, "home", level=Level.ADMIN).text
