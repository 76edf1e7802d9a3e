"""Every export comes into a second site with nothing lost that its format holds, or is refused by name."""

import csv
import io
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest

from analysis.clip import Clip
from annotations.calls.models import Box, Call, Stretch
from annotations.exchange.exporting.formats import FORMATS
from annotations.people.models import Level
from annotations.presence.models import FileLabel
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Station
from annotations.vocabulary.models import Catalog, Label, Pod
from tests.world import run_pipeline, run_waiting_jobs

PLACE = ("start_s", "end_s", "unsure")
WHOLE = (*PLACE, "low_hz", "uuid", "status", "pods__name")
WHOLE += ("label__name", "label__species", "label__ecotype", "label__catalog__name", "label__catalog__species")
MAKARA = "/presence/makara.zip?organization=UW&platform=BOTTOM_MOUNTED_MOORING&detector=OTHER"
STANDING, VERIFIED, REJECTED = (1, 3, 5, 7, 9), (1, 3, 5), (11,)

EXPORTS = {
    # The address and the file in its zip; then the starts of the calls and what is kept of each, or a refusal.
    "csv": ("/api/exports/csv/", "", STANDING, (*WHOLE, "note")),
    "csv of boxes": ("/api/exports/csv/?boxes=true", "", STANDING, (*WHOLE, "note")),
    "csv of rejected calls": ("/api/exports/csv/?status=rejected", "", REJECTED, WHOLE),
    "csv with proposals": ("/api/exports/csv/?proposals=true", "", None, "detector's proposal"),
    "raven": ("/api/exports/raven/", "", STANDING, (*WHOLE, "note")),
    "raven of rejected calls": ("/api/exports/raven/?status=rejected", "", REJECTED, WHOLE),
    "audacity": ("/api/exports/audacity/", "", STANDING, (*PLACE, "low_hz", "pods__name")),
    "audacity of rejected calls": ("/api/exports/audacity/?status=rejected", "", REJECTED, (*PLACE, "status")),
    "audacity with proposals": ("/api/exports/audacity/?proposals=true", "", None, "detector's proposal"),
    "textgrid": ("/api/exports/textgrid/", "", STANDING, (*PLACE, "pods__name")),
    "contours": ("/api/exports/contours/", "", None, "export of contours"),
    "stretches": ("/api/exports/stretches/", "", None, "export of stretches"),
    "file-labels": ("/api/exports/file-labels/", "", (), PLACE),
    "clips": ("/api/exports/clips/", "", None, "export of clips"),
    "clips' manifest": ("/api/exports/clips/", "manifest.csv", STANDING, (*WHOLE, "note")),
    "release": ("/releases/first/release.zip", "", None, "a release"),
    "release's manifest": ("/releases/first/release.zip", "manifest.csv", VERIFIED, WHOLE),
    "release's dclde": ("/releases/first/release.zip", "dclde.csv", VERIFIED, (*PLACE, "low_hz")),
    "presence": ("/presence/grid.csv", "", None, "table of presence"),
    "presence by day": ("/presence/day.csv", "", None, "table of presence"),
    "encounters": ("/encounters.csv", "", None, "table of encounters"),
    "makara": (MAKARA, "", None, "Makara"),
    **{f"makara's {name}": (MAKARA, f"{name}.csv", None, "Makara") for name in ("detections", "recordings")},
}


@pytest.fixture
def first_site(world):
    tape = world.add_recording(Clip(np.random.default_rng(0).normal(0, 0.05, 16 * 8000), 8000), name="tape.wav")
    tape.set_start(datetime(2021, 7, 14, 16, tzinfo=UTC))
    tape.save_start()
    name_stations(tape, ["Lime Kiln"])
    Station.objects.update(latitude=48.5, longitude=-123.15, depth_m=20)
    songs, ferry = Catalog.objects.create(name="Song units", species="humpback"), Label.objects.create(name="ferry")
    verified, expert = {"status": "verified", "low_hz": 300, "high_hz": 900}, world.user(Level.EXPERT)
    for start_s, fields in {
        1: {"label": world.label("N4"), "pods": ["A30", "T049A1"], "note": "Loud", **verified},
        3: {"label": ferry, **verified},
        5: {"label": songs.label_named("U1"), **verified},
        7: {"note": "Speech"},
        9: {"pods": ["A30"], "unsure": True},
        11: {"label": world.label("N4"), "status": "rejected"},
    }.items():
        world.draw(tape, expert, start_s=start_s, end_s=start_s + 1, **fields)
    world.propose(tape, world.label("N4"), start_s=13, end_s=14)
    Stretch.objects.create(recording=tape, author=expert, start_s=0, end_s=12)
    FileLabel.objects.create(recording=tape, label=ferry, label_as_typed="Ferry", batch=0, fingerprint="x")
    return tape


def become_second_site():
    """It has the sound, and none of the calls or the lab's own terms."""
    for rows in (Call.objects, FileLabel.objects, Catalog.objects, Pod.objects, Label.objects.filter(name="ferry")):
        rows.all().delete()


def held(fields, **where):
    return set(Box.objects.annotations().filter(**where).values_list(*fields))


def orcas():
    return set(Call.objects.of_orcas().values_list("start_s", flat=True))


def export(world, tmp_path, url, member=""):
    reply = world.client(Level.EXPERT).get(url)
    assert reply.streaming, reply.text
    data = reply.getvalue()
    (path := tmp_path / "tape.txt").write_bytes(zipfile.ZipFile(io.BytesIO(data)).read(member) if member else data)
    return path


def test_every_format_is_tried():
    assert set(FORMATS) <= set(EXPORTS)


@pytest.mark.parametrize(("url", "member", "starts", "kept"), EXPORTS.values(), ids=EXPORTS)
def test_an_export_comes_back_whole_or_is_refused(world, first_site, command, tmp_path, url, member, starts, kept):
    if "release" in url:
        assert command("release", "First", tmp_path / "first.zip", "--licence", "CC0")[0] == 0
    elif "/api/" not in url:
        run_pipeline()
        run_waiting_jobs(task__startswith="presence.")
    path, before = export(world, tmp_path, url, member), starts is not None and held(kept, start_s__in=starts)
    become_second_site()
    code, _, errors = command("import_annotations", path)
    if starts is None:
        assert (code, kept in errors[0], Box.objects.count()) == (1, True, 0), errors
        return
    assert (code, held(kept)) == (0, before), errors
    assert orcas() == {1} & set(starts) or (orcas() == set() and "label__name" not in kept)
    assert list(FileLabel.objects.values_list("label__name", "label__species")) == [("ferry", "")] * (not starts)


@pytest.mark.parametrize("form", ["csv", "raven"])
def test_proposals_come_as_a_run_when_one_is_named(world, first_site, command, tmp_path, form):
    path = export(world, tmp_path, f"/api/exports/{form}/?proposals=true")
    become_second_site()
    for options in ((), ("--detector", "First site")):
        command("import_annotations", path, "--good-rows", *options)
    assert list(Box.objects.proposals().values_list("start_s", "score")) == [(13, 0.9)]
    assert (held(["start_s"]), orcas()) == ({(start,) for start in STANDING}, {1, 13})


def test_an_annotator_adds_no_label_and_cannot_turn_a_rejected_call_into_an_orca(world, first_site, command, tmp_path):
    tables = [export(world, tmp_path, f"/api/exports/csv/{query}").read_bytes() for query in ("", "?status=rejected")]
    become_second_site()
    for table, code in zip(tables, (0, 1), strict=True):
        (tmp_path / "in.csv").write_bytes(table)
        assert command("import_annotations", tmp_path / "in.csv", "--author", world.user(Level.ANNOTATOR))[0] == code
    assert held(["label__name"], label__isnull=False) == {("orca call",), ("unknown",), ("humpback",)}
    assert orcas() == {1}


def test_an_exports_species_follows_the_rule_of_what_counts(world, first_site, tmp_path):
    world.propose(first_site, start_s=9, end_s=10)
    with export(world, tmp_path, "/api/exports/csv/?proposals=true").open(encoding="utf-8-sig") as table:
        assert {float(row["start_s"]) for row in csv.DictReader(table) if row["call_species"] == "orca"} == orcas()
    assert orcas() == {1, 9, 13}
