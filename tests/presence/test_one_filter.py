"""Every page, the API and the exports pick the same sounds for a filter."""

import csv
import io

from annotations.calls.models import FieldKind, LabField
from annotations.people.models import Level
from annotations.studies.models import Study
from annotations.studies.subunits.forms import chosen_calls
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.species import ecotype_in
from tests.pages.archive import collection, tape
from tests.presence.test_encounters import curate, stored


def sounds(lab):
    """Each starts at its own second, by which the test knows it."""
    world, ada = lab.world, lab.world.user(Level.ANNOTATOR, "ada")
    pair = lab.file(0, channels=2, station=["East", "West"])
    for channel in (1, 2):
        lab.verify(pair, 10, "S10", channel=channel)
    (west,) = [each for each in stored(lab) if each.station.name == "West"]
    curate(lab, west, pods="K", ecotype="SRKW")

    twins = tape(world, year=1990, channels=2)
    lab.verify(twins, 20, "S01")
    world.draw(twins, ada, start_s=20, end_s=21, channel=2, label=lab.label("S01"), pods=["L"])
    quality = LabField.objects.create(name="quality", kind=FieldKind.TEXT)
    subtype = world.catalog.label_named("S10", "ii")
    world.draw(twins, start_s=30, end_s=31, label=subtype, pods=["J"], field_values={quality.key: "good"})
    world.change(world.draw(twins, ada, start_s=35, end_s=36, label=subtype, pods=["J"]), deleted=True)

    unlabelled = tape(world, year=1991)
    lab.propose(unlabelled, 40)
    lab.propose(unlabelled, 45)
    for start_s in (40, 50):
        world.draw(unlabelled, ada, start_s=start_s, end_s=start_s + 1)

    elsewhere = tape(world, year=1991, collection=collection("Elsewhere"))
    lab.verify(elsewhere, 55, Label.objects.get(name="humpback"))
    return elsewhere.collection


def exported(lab, **query):
    table = lab.get("/api/exports/csv/", Level.EXPERT, **query).getvalue().decode("utf-8-sig")
    return sorted(float(row["start_s"]) for row in csv.DictReader(io.StringIO(table)))


def test_each_filter_picks_the_same_sounds_everywhere(lab):
    elsewhere, s10, s01 = sounds(lab), lab.label("S10").pk, lab.label("S01").pk
    for query, expected in [
        ({}, [10, 20, 30, 40, 50, 55]),
        ({"label": s10}, [10, 30]),
        ({"species": "orca"}, [10, 20, 30, 40]),
        ({"species": "humpback"}, [55]),
        ({"pod": "J"}, [30]),
        ({"pod": "K"}, [10]),
        ({"pod": "L"}, [20]),
        ({"pod": "J", "label": s10}, [30]),
        ({"pod": "J", "label": s01}, []),
        ({"ecotype": ecotype_in("SRKW")}, [10]),
        ({"author": "ADA"}, [20, 40, 50]),
        ({"author": "ada", "species": "orca"}, [20, 40]),
        ({"status": "verified"}, [10, 20, 55]),
        ({"year": 1991}, [40, 50, 55]),
        ({"collection": elsewhere.pk}, [55]),
        ({"field": "quality=good"}, [30]),
    ]:
        boxes = lab.get("/api/annotations/", **query).json()["results"]
        assert sorted({box["start_s"] for box in boxes}) == expected, query
        assert exported(lab, **query) == expected, query
        assert exported(lab, boxes="true", **query) == sorted(box["start_s"] for box in boxes), query
        assert lab.get("/export/", Level.EXPERT, **query).context["calls"] == len(expected), query
        if "ecotype" not in query:
            assert sorted(call.start_s for call in lab.get("/calls/", **query).context["calls"]) == expected, query
        if query.keys() <= {"label", "pod", "year", "collection"}:
            listed = {each.pk for each in lab.get("/recordings/", **query).context["recordings"]}
            assert listed == {box["recording"] for box in boxes}, query


def test_a_study_of_a_pod_takes_the_verified_calls_that_an_export_does(lab):
    sounds(lab)
    lab.settle()
    for pod, expected in (("J", []), ("K", [10]), ("L", [20])):
        study = Study(catalog=lab.world.catalog, pod=Pod.objects.get(name=pod))
        taken = [call.start_s for call in chosen_calls(study, [lab.world.collection])]
        assert taken == exported(lab, pod=pod, status="verified") == expected


def test_proposals_are_picked_by_species_and_by_a_type_with_its_subtypes(lab):
    file = lab.file(0)
    lab.propose(file, 10)
    lab.propose(file, 20, label=lab.world.catalog.label_named("S10", "ii"))
    lab.propose(file, 30, label=Label.objects.get(name="humpback"))
    assert exported(lab, proposals="true", species="orca") == [10, 20]
    assert exported(lab, proposals="true", species="humpback") == [30]
    assert exported(lab, proposals="true", label=lab.label("S10").pk) == [20]
