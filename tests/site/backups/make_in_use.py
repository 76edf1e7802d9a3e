"""Made 0.1.0-in-use.zip: a simulated site in the middle of its work, with its derived rows and its waiting jobs.

It is not part of the suite, and runs only in a checkout of commit d6aa104. Each case has its own five seconds of tape.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from django.apps import apps
from django.db.models import F

from analysis.detection.classifier import Classifier
from analysis.detection.scanner import Scanner
from annotations.calls.models import Annotation, Stretch
from annotations.detection.models import Proposal, Scan, TrainedModel
from annotations.exchange.catalogs import import_catalog
from annotations.game.models import Puzzle
from annotations.jobs.models import Job
from annotations.people.models import Level, Token
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Recording
from orchive.backup import writing
from tests.game.arcade import Arcade
from tests.simulated import RATE, scene
from tests.studies.test_study import SPELLINGS, checked_call, start

pytestmark = pytest.mark.django_db(transaction=True)


def test_make(world, work, command, tmp_path, monkeypatch):
    rng, named = np.random.default_rng(0), {}

    def noise(path, duration_s=4, channels=1):
        """Of a few levels and at a low rate, so that the backup is small."""
        soundfile.write(path, rng.integers(0, 2, (duration_s * 2000, channels), np.int16) * 256, 2000)
        return path

    def add_recording(collection=None, name=None, **shape):
        path = noise(tmp_path / f"simulated-{name or Recording.objects.count()}.flac", **shape)
        return ingest_file(path, collection or world.collection, keep_copy=True).recording

    monkeypatch.setattr(world, "add_recording", add_recording)
    (tmp_path / "catalog").mkdir()
    noise(tmp_path / "catalog" / "N4-A30-1.wav", 1)
    world.catalog = import_catalog(tmp_path / "catalog", "Simulated calls", credit="Simulated").catalog
    tape, quiet = add_recording(name="tape", duration_s=90, channels=2), add_recording(name="quiet")
    arcade = Arcade(world)
    for name in [*SPELLINGS] * 4:
        checked_call(world, world.label(name), SPELLINGS[name], rng)
    start(world)
    work()
    Proposal.objects.all().delete()
    clients = {name: world.client(Level.ANNOTATOR, name) for name in ("ann", "bo", "cy")}
    clients["expert"] = world.client(Level.EXPERT)
    n4, n5 = world.label("N4").pk, world.label("N5").pk

    def send(who, method, url, **fields):
        reply = getattr(clients[who], method)(url, fields)
        assert reply.status_code < 300, reply.text
        return reply

    def draw(name, who, start_s, **fields):
        fields = {"recording": tape.pk, "start_s": start_s, "end_s": start_s + 1, **fields}
        named[name] = send(who, "post", "/api/annotations/", **fields).json()["id"]

    def box(name):
        return Annotation.objects.get(uuid=named[name])

    def change(name, who="expert", **fields):
        send(who, "patch", f"/api/annotations/{named[name]}/", version=box(name).version, **fields)

    def propose(name, start_s, **fields):
        proposal = Proposal.objects.create(
            recording=tape, start_s=start_s, end_s=start_s + 1, score=0.9, suggested_type_id=n4, **fields
        )
        named[name] = str(proposal.uuid)
        return proposal

    def accept(name, **fields):
        named[f"{name} box"] = send("ann", "post", f"/api/proposals/{named[name]}/accept/", **fields).json()["id"]

    def vote(call, players):
        Puzzle.objects.exclude(lineup=None).update(state="unsettled")
        puzzle = arcade.puzzle(call)
        for player in players:
            if Puzzle.objects.playable().exists():
                seats[player].hears("N1")
        puzzle.refresh_from_db()
        arcade_states[puzzle.pk] = puzzle.state

    for who, start_s in (("ann", 0), ("bo", 0.1), ("cy", 0.2)):
        draw(f"{who} of three", who, start_s, label=n5 if who == "cy" else n4, pods=["A30"], note="Grüße 🐋")
    change("bo of three", status="verified", comment="Clear")
    for name, who in (("shown", "ann"), ("verified again", "bo"), ("rejected again", "cy")):
        draw(name, who, 5, label=n4)
        change(name, status="rejected" if who == "cy" else "verified")
    send("expert", "put", f"/api/annotations/{named['shown']}/exemplar/", version=2)
    draw("rejected", "ann", 10)
    draw("beside rejected", "bo", 10)
    change("rejected", status="rejected")
    draw("left", "ann", 15, label=n4)
    draw("right", "ann", 15, label=n4, channel=2)
    draw("one whale", "ann", 20)
    draw("another whale", "ann", 20.1)
    draw("restored", "ann", 25)
    for fields in ({"label": n5, "unsure": True}, {"deleted": True}, {"deleted": False}, {"end_s": 26.5}):
        change("restored", "ann", **fields)
    draw("uncorrected", "ann", 30, label=n4)
    draw("corrected", "bo", 30, label=n4)
    contour = {"low": [[30.1 + n / 100, 300 + n] for n in range(50)], "high": []}
    box("corrected").corrections.create(number=1, channel=1, author=box("corrected").author, **contour)

    scanner = Scanner(RATE)
    traits = [each.traits for each in scanner.feed(scene(1, duration_s=18).clip.samples) + scanner.finish()]
    arrays = Classifier.fit(traits, np.arange(len(traits)) % 2).to_bytes()
    model = TrainedModel.objects.create(arrays=arrays, chosen=True, learned_from=[tape.pk], report=None)
    model.collections.add(world.collection)
    propose("open", 35, model=model)
    for start_s, name in enumerate(("accepted", "deleted", "moved", "dismissed", "covered"), 8):
        propose(name, 5 * start_s)
    propose("covered too", 61.2)
    for name in ("accepted", "deleted", "moved"):
        accept(name, label=n4)
    change("deleted box", "ann", deleted=True)
    change("moved box", "ann", start_s=52, end_s=53)
    send("bo", "post", f"/api/proposals/{named['dismissed']}/dismiss/")
    draw("covering", "bo", 59.9, end_s=62.5)
    for author, end_s in (("first", 66), ("second", 66.1)):
        (table := tmp_path / f"{author}.csv").write_text(f"file,start,end,label,weather\n{tape},65,{end_s},N4,calm\n")
        command("import_annotations", table)
        named[f"{author} import"] = str(Annotation.objects.latest("pk").uuid)

    seats, arcade_states = {n: arcade.player(f"player-{n}", [0] * 30) for n in range(8)}, {}
    draw("played", "ann", 70)
    draw("played too", "bo", 70.1)
    vote(box("played"), [0])
    vote(box("played too"), [0, 1])
    vote(propose("settled", 75), range(8))
    vote(propose("played and accepted", 80), [0])
    accept("played and accepted")
    vote(propose("played and moved", 85), range(8))
    accept("played and moved", start_s=85.8, end_s=89)
    for pk, state in arcade_states.items():
        Puzzle.objects.filter(pk=pk).update(state=state)
    Stretch.objects.create(recording=quiet, author=world.user(Level.EXPERT), start_s=0, end_s=4)
    work()

    half = add_recording(name="half", duration_s=20)
    Scan.objects.filter(recording=half).update(done_s=10, job=Job.objects.get(task="detection.scan", state="queued"))
    draw("last", "cy", 88)
    start(world)
    secret = Token.issue(world.user(Level.EXPERT), "Notebook")
    # Nothing of the machine that made it belongs in the project.
    Recording.objects.update(place=F("name"))
    Job.objects.filter(state="done").exclude(task="studies.study").delete()
    Job.objects.update(worker="")

    derived = [each for each in apps.get_models() if getattr(each, "derived", False)]
    models = [*writing.backed_up_models(), *derived]
    monkeypatch.setattr(writing, "backed_up_models", lambda: models)
    backup = Path(__file__).with_name("0.1.0-in-use.zip")
    writing.write_backup(backup)
    urls = ["/api/recordings/", f"/api/annotations/?recording={tape.pk}", "/api/exemplars/"]
    for name in ("bo of three", "restored", "first import", "deleted box"):
        urls += [f"/api/annotations/{named[name]}/history/"]
    urls += [f"/api/proposals/{named[name]}/" for name in ("open", "accepted", "dismissed", "covered", "covered too")]
    urls += [f"/api/annotations/{named['corrected']}/contour/history/"]
    admin = world.client(Level.ADMIN)
    facts = {"named": named, "token": secret, "derived": [each._meta.label_lower for each in derived]}
    facts["answers"] = {url: admin.get(url).json() for url in urls}
    backup.with_suffix(".json").write_text(json.dumps(facts) + "\n")
    print(list(Puzzle.objects.values_list("state", "votes", "start_s")), list(Job.objects.values_list("task", "state")))
