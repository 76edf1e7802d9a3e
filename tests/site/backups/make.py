"""Makes this release's backup of a small simulated site, with something in every kind of table that people fill.

It is not part of the suite. Run it once for a release, and add the release to test_backup.py.
"""

import json
import tomllib
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from django.apps import apps
from django.db.models import F

from analysis.audio.reading import write_clip
from annotations.calls.models import Box, LabField, Note, Stretch
from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.dismissals import dismiss
from annotations.calls.saving.edits import Edit
from annotations.campaigns.models import Assignment, Campaign, Piece
from annotations.detection.models import Run
from annotations.detection.runs import choose_threshold
from annotations.detection.validation.precision_recall import draw_sample
from annotations.exchange.catalogs import import_catalog
from annotations.jobs.models import Job
from annotations.matching.groups.models import Clustering, Member
from annotations.people.models import Level, RightsRequest, Token
from annotations.presence.models import Encounter, Subscription
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import PeriodMark, Recording
from annotations.vocabulary.models import Pod
from orchive.backup import writing
from tests.detection.onnx_models import loudness_model
from tests.game.arcade import Arcade
from tests.groups.test_naming_groups import Page
from tests.logbooks.scans import scanned, upload
from tests.pages.test_lab import picture
from tests.pages.test_lab import save as save_lab
from tests.simulated import TYPES, scene
from tests.studies.test_study import SPELLINGS, checked_call, start
from tests.world import run_waiting_jobs

VERSION = tomllib.loads(Path(__file__).parents[3].joinpath("pyproject.toml").read_text())["project"]["version"]

pytestmark = pytest.mark.django_db(transaction=True)


def add_a_labs_work(world, command, tmp_path):
    """Returns the addresses that show it."""
    expert, tape, client = world.user(Level.EXPERT), world.recording, world.client(Level.EXPERT)
    field = LabField.objects.create(name="range", kind="number")
    call = world.draw(start_s=3.3, end_s=3.6, field_values={field.key: 300})
    comment = {"id": uuid4(), "call": call.uuid, "text": "Is this an echo, @annotator?"}
    assert client.post("/api/comments/", comment).status_code == 201
    Subscription.objects.create(person=expert)
    encounter = Encounter.objects.present().first()
    form = client.get(encounter.get_absolute_url()).context["form"].initial | {"pods": "A30", "notes": "Simulated"}
    assert client.post(f"/encounters/{encounter.pk}/curate/", form, format="multipart").status_code == 302

    (tmp_path / "files.csv").write_text(f"file,start,end,label,is_box\n{tape},0,4,humpback,0\n")
    (tmp_path / "run.csv").write_text(f"file,start,end,score\n{tape},3.7,3.8,0.82\n{tape},3.85,3.95,0.71\n")
    command("import_annotations", tmp_path / "files.csv")
    command("import_annotations", tmp_path / "run.csv", "--detector", "Simulated", "--holds", "orca")
    run = Run.objects.get()
    judged = draw_sample(world.collection, run, 5, expert).judgements.first()
    client.patch(f"/api/judgements/{judged.uuid}/", {"answer": True})
    choose_threshold(world.collection, run, 0.7)

    group = Clustering.objects.create(collection=world.collection).groups.create(number=1)
    for box in tape.boxes.filter(source=run.source):
        Member.objects.create(call=box.call, recording=tape, group=group)
    sheet = Page(world).open(group.uuid)
    sheet.name(label=world.label().pk, shown=sheet.shown[:1])
    frozen = ("release", "Simulated", tmp_path / "release.zip", "--licence", "CC0", "--recording", tape.pk)
    assert command(*frozen)[::2] == (0, [])

    blind = world.add_recording()
    campaign = Campaign.objects.create(name="Simulated", collection=world.collection, author=expert)
    piece = Piece.objects.create(campaign=campaign, recording=blind, channel=1, start_s=0, end_s=4)
    Assignment.objects.create(piece=piece, person=world.user(Level.ANNOTATOR))
    set_blinded(blind, lambda: True)
    world.draw(blind, label=world.label())
    return [f"/api/comments/?call={call.uuid}", f"/api/recordings/{blind.pk}/changes/"]


def add_a_tape_and_a_front_page(world, command, tmp_path):
    """Returns the addresses that show them."""
    side = world.add_recording()
    rows = [f"{side},0,2,1987-07-09,08:15:00,North,A30,Simulated", f"{side},2,4,Sep 1987,,South,,Simulated"]
    (tmp_path / "log.csv").write_text("\n".join(["File,From,To,Date,Time,Station,Pods,Notes", *rows]))
    assert command("import_logbook", tmp_path / "log.csv")[::2] == (0, [])
    upload(world, "simulated.png", scanned("PNG"))
    run_waiting_jobs(task="logbooks.add_pages")
    mark = PeriodMark.objects.create(usable=False, length_s=1, reason="Simulated", author=world.user(Level.EXPERT))
    mark.spans.create(recording=side, channel=1, start_s=0, end_s=1)
    save_lab(world, picture((8, 8)), name="Simulated lab", about="Simulated")
    Pod.objects.update(description="Simulated")
    options = ("--name", "Loud", "--rate", 8000, "--window", 1, "--labels", "orca")
    assert command("add_detector", loudness_model(tmp_path), *options)[::2] == (0, [])
    return [f"/api/recordings/{side.pk}/segments/", f"/api/recordings/{side.pk}/segments/history/"]


def test_make(world, work, command, tmp_path, monkeypatch):
    def add_kept_recording(collection=None):
        """Kept by the site, so that the backup holds it, and at a low rate, so that the backup is small."""
        path = tmp_path / f"simulated-{Recording.objects.count()}_20200701T090000Z.wav"
        write_clip(path, scene(Recording.objects.count(), TYPES[:1], 4).clip.resampled(2500))
        return ingest_file(path, collection or world.collection, keep_copy=True).recording

    monkeypatch.setattr(world, "add_recording", add_kept_recording)
    (tmp_path / "catalog").mkdir()
    write_clip(tmp_path / "catalog" / "N4ii-A30-1.wav", scene(9, TYPES[:1], 4).clip.between(1, 2.5).resampled(2500))
    world.catalog = import_catalog(tmp_path / "catalog", "Simulated calls", credit="Simulated").catalog
    expert, tape = world.user(Level.EXPERT), world.recording

    call = world.change(world.draw(label=world.label(), pods=["A30"], note="Grüße 🐋"), status="verified", end_s=2.5)
    world.change(world.draw(start_s=3, end_s=3), deleted=True)
    Note.objects.create(recording=tape, author=expert, text="Simulated rain")
    Stretch.objects.create(recording=tape, author=expert, start_s=0, end_s=4)
    name_stations(tape, ["Simulated Point"])
    Token.issue(expert, "Notebook")
    RightsRequest.objects.create(person=world.user(Level.ACCOUNT), level=Level.ANNOTATOR)
    (tmp_path / "old.csv").write_text(f"file,start,end,label,weather\n{tape},0.2,0.8,N4 twice,calm\n")
    command("import_annotations", tmp_path / "old.csv")
    for name in [*SPELLINGS] * 4:
        checked_call(
            world, world.label(name), SPELLINGS[name], np.random.default_rng(Box.objects.annotations().count())
        )
    start(world)
    work()
    arcade = Arcade(world)
    dismiss(world.propose(start_s=0.9, end_s=1), Edit(expert))
    arcade.puzzle(world.draw(start_s=2.6, end_s=2.9))
    arcade.probe()
    arcade.player("player").hears("N1")
    urls = add_a_labs_work(world, command, tmp_path)
    urls += add_a_tape_and_a_front_page(world, command, tmp_path)
    world.collection.members.add(expert)
    world.collection.private = True
    world.collection.save()
    # Nothing of the machine that made it belongs in the project.
    Recording.objects.update(place=F("name"))
    Job.objects.update(worker="")

    urls += ["/api/recordings/", "/api/collections/", "/api/labels/", "/api/annotations/"]
    urls += [f"/api/annotations/{call.uuid}/history/", f"/api/recordings/{tape.pk}/proposals/?state=dismissed"]
    urls += [f"/api/recordings/{tape.pk}/changes/"]
    admin = world.client(Level.ADMIN)
    answers = json.dumps({url: admin.get(url).json() for url in urls}, indent=1) + "\n"
    backup = Path(__file__).with_name(f"{VERSION}.zip")
    print("Empty:", *(name for name, table in writing.write_backup(backup)["tables"].items() if not table["rows"]))
    backup.with_suffix(".json").write_text(answers)

    # With its derived rows too, it stands for the site's own database, which an upgrade migrates in place.
    models = [*writing.backed_up_models(), *(each for each in apps.get_models() if getattr(each, "derived", False))]
    monkeypatch.setattr(writing, "backed_up_models", lambda: models)
    writing.write_backup(backup.with_name(f"{VERSION}-in-use.zip"))
    backup.with_name(f"{VERSION}-in-use.json").write_text(answers)
