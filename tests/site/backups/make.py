"""Makes this release's backup of a small simulated site, with something in every kind of table that people fill.

It is not part of the suite. Run it once for a release, and add the release to test_backup.py.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from django.db.models import F

from analysis.audio.reading import write_clip
from annotations.calls.dismissals import dismiss
from annotations.calls.edits import Edit
from annotations.calls.models import Box, Note, Stretch
from annotations.exchange.catalogs import import_catalog
from annotations.jobs.models import Job
from annotations.people.models import Level, RightsRequest, Token
from annotations.recordings.corrections import name_stations
from annotations.recordings.ingest import ingest_file
from annotations.recordings.models import Recording
from orchive.backup.writing import write_backup
from tests.game.arcade import Arcade
from tests.simulated import TYPES, scene
from tests.studies.test_study import SPELLINGS, checked_call, start

pytestmark = pytest.mark.django_db(transaction=True)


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
    arcade.puzzle()
    arcade.probe()
    arcade.player("player").hears("N1")
    world.collection.members.add(expert)
    world.collection.private = True
    world.collection.save()
    # Nothing of the machine that made it belongs in the project.
    Recording.objects.update(place=F("name"))
    Job.objects.update(worker="")

    backup = Path(__file__).with_name(f"{version('orchive')}.zip")
    write_backup(backup)
    urls = ["/api/recordings/", "/api/collections/", "/api/labels/", "/api/annotations/"]
    urls += [f"/api/annotations/{call.uuid}/history/", f"/api/recordings/{tape.pk}/proposals/?state=dismissed"]
    urls += [f"/api/recordings/{tape.pk}/changes/"]
    admin = world.client(Level.ADMIN)
    backup.with_suffix(".json").write_text(json.dumps({url: admin.get(url).json() for url in urls}, indent=1) + "\n")
