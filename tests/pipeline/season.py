"""A small lab whose people do things at random, and whose workers run jobs in any order and die part way."""

from contextlib import suppress
from datetime import timedelta
from itertools import count

import numpy as np
import soundfile
from celery import current_app
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.utils import timezone

from annotations.calls.models import Box, Call, Revision
from annotations.calls.saving import box_changes
from annotations.calls.saving.dismissals import dismiss, reopen
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.joins import regroup
from annotations.campaigns.blinding import request_settling
from annotations.campaigns.models import Campaign
from annotations.core.errors import Conflict, Refused
from annotations.detection.requests import scan_collection
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.models import Batch
from annotations.jobs.models import Job, State
from annotations.jobs.running import run_job
from annotations.people.models import Level
from annotations.recordings.curation.corrections import shift_clock
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording, Segment, SegmentChange
from annotations.recordings.segments import edits
from annotations.recordings.segments.starts import Start
from annotations.review.catalogs.merges import start_merge
from annotations.vocabulary.models import Label
from tests.simulated import RATE, scene

SECONDS = 14
# Each file's start, its stations, and whether whales call in it. The first runs across an hour.
FILES = [
    ("095953", ["North"], True),
    ("102000", ["North"], False),
    ("110000", ["North", "South"], True),
    ("140000", ["North"], False),
    ("143000", ["South"], False),
]


class Killed(BaseException):
    pass


class Season:
    """Each of `ACTIONS` is a method. What the site refuses is part of the story."""

    ACTIONS = {
        **{"draw": 8, "label": 3, "judge": 5, "undo": 3, "join": 1, "part": 1, "import_table": 2, "undo_import": 1},
        **{"scan": 1, "blind": 1, "open": 2, "move": 2, "correct_clock": 1, "merge_labels": 1, "add_file": 2},
        **{"delete_file": 1, "undelete_file": 2, "cut": 3, "date": 5, "join_segments": 1, "undo_segments": 1},
    }

    def __init__(self, world, command, catalog_folder, chance):
        self.world, self.command, self.chance, self.numbers = world, command, chance, count()
        self.catalog = import_catalog(catalog_folder, "Southern Residents").catalog
        self.collections = [world.collection, Collection.objects.create(name="Navy", private=True)]
        self.admin = world.user(Level.ADMIN)
        self.people = [world.user(Level.ANNOTATOR, name) for name in ("ada", "ben")]
        self.collections[1].members.set(self.people)
        self.unadded, self.story = chance.sample(FILES, len(FILES)), []
        for _ in range(3):
            self.add_file()

    def act(self, action=None):
        action = action or self.chance.choices(list(self.ACTIONS), self.ACTIONS.values())[0]
        self.story.append(action)
        with suppress(Refused, Conflict, PermissionDenied, IndexError):
            getattr(self, action)()

    def work_a_little(self):
        """Run a few jobs, whichever they are, and kill some at any query."""
        current_app.loader.import_default_modules()
        for _ in range(self.chance.randint(0, 4)):
            if waiting := list(Job.objects.in_turn()):
                job, queries = self.chance.choice(waiting), self.chance.choice([0, 0, self.chance.randint(4, 80)])
                self.story.append(f"{job.task} to query {queries}" if queries else job.task)
                with suppress(Killed), connection.execute_wrapper(_killing_at(queries)):
                    run_job(job.pk)
                Job.objects.filter(state=State.RUNNING).update(state=State.QUEUED, attempts=0)

    def any(self, rows):
        return self.chance.choice(list(rows.order_by("pk")))

    def any_recording(self):
        return self.any(Recording.objects.in_archive().filter(deleted=False))

    def any_label(self):
        general = Label.objects.filter(catalog=None, name__in=["orca call", "humpback", "background"])
        return self.chance.choice([None, *general.order_by("pk"), *self.catalog.labels.order_by("pk")])

    def any_box(self):
        return self.any(Box.objects.in_archive().annotations().present())

    def any_span(self):
        start_s = self.chance.choice([0.5, 0.8, 3, 5.5, 6, 9])
        return {"start_s": start_s, "end_s": start_s + self.chance.choice([1, 1.3, 1.3, 4.5])}

    def add_file(self):
        time, stations, has_calls = self.unadded.pop()
        heard = scene(int(time), duration_s=SECONDS).clip.samples
        noise = np.random.default_rng(int(time)).normal(0, 0.05, len(heard))
        path = self.world.folder / f"20210714T{time}Z.wav"
        soundfile.write(path, np.column_stack([heard if has_calls else noise] * len(stations)), RATE)
        ingest_file(path, self.world.collection, stations=stations)

    def delete_file(self):
        self.world.set_deleted(self.any_recording())

    def undelete_file(self):
        self.world.set_deleted(self.any(Recording.objects.filter(deleted=True)), False)

    def draw(self):
        recording = self.any_recording()
        fields = {"label": self.any_label(), "channel": self.chance.randint(1, recording.channels), **self.any_span()}
        box_changes.draw(recording, fields, Edit(self.chance.choice(self.people)))

    def label(self):
        box = self.any_box()
        fields = self.chance.choice([{"label": self.any_label()}, self.any_span(), {"deleted": True}])
        box_changes.change(box, box.version, fields, Edit(box.author or self.admin))

    def judge(self):
        if self.chance.random() < 0.3:
            return dismiss(self.any(Box.objects.proposals().present()), Edit(self.admin))
        box, status = self.any_box(), self.chance.choice(["verified", "verified", "rejected", "uncertain"])
        box_changes.change(box, box.version, {"status": status}, Edit(self.admin))

    def undo(self):
        last = self.chance.choice(list(Revision.objects.filter(editor__in=self.people).order_by("-pk")[:3]))
        before = last.box.revisions.filter(version=last.version - 1).first()
        fields = {"deleted": True}
        if before:
            fields = {name: before.state[name] for name in ("start_s", "end_s", "deleted")}
            fields["label"] = Label.objects.filter(pk=before.state["label"]).first()
        box_changes.change(last.box, last.box.version, fields, Edit(last.editor, undoes=last.change_id))

    def join(self):
        box = self.any_box()
        others = box.recording.boxes.annotations().present().filter(channel=box.channel).exclude(call=box.call_id)
        regroup(box, box.version, self.any(others), Edit(self.admin))

    def part(self):
        box = self.any_box()
        regroup(box, box.version, None, Edit(self.admin))

    def import_table(self):
        rows = [[self.any_recording().name, *self.any_span().values(), self.any_label() or ""] for _ in range(3)]
        path = self.world.folder / f"{next(self.numbers)}.csv"
        path.write_text("\n".join(["file,start,end,label", *(",".join(map(str, row)) for row in rows)]))
        self.command("import_annotations", path, "--good-rows", *["--verified"] * self.chance.randint(0, 1))

    def undo_import(self):
        batch = self.any(Batch.objects.filter(undone_at=None).exclude(imported_at=None))
        self.command("import_annotations", "--undo", batch.pk)

    def scan(self):
        scan_collection(self.chance.choice(self.collections), again=True)

    def blind(self):
        recording = self.any_recording()
        campaign = recording.collection.campaigns.create(name=next(self.numbers), author=self.admin)
        campaign.pieces.create(recording=recording, channel=1, start_s=0, end_s=SECONDS)
        request_settling(campaign)

    def open(self):
        campaign = self.any(Campaign.objects.hiding())
        Campaign.objects.filter(pk=campaign.pk).update(opened_at=timezone.now())
        request_settling(campaign)

    def move(self):
        recording = self.any_recording()
        (target,) = set(self.collections) - {recording.collection}
        move_recording(recording.pk, recording.collection, target)

    def correct_clock(self):
        shift_clock(self.chance.choice(self.collections), timedelta(minutes=self.chance.choice([-60, -25, 7, 180])))

    def cut(self):
        keep_clock = self.chance.random() < 0.5
        edits.cut(
            self.any_recording(),
            self.chance.choice([2, 4, 7, 11]),
            edits.SegmentEdit(self.admin),
            keep_clock=keep_clock,
        )

    def date(self):
        starts = ["", "1987", "1987-08", "2021-07-14", "2021-07-15", f"2021-07-15T{next(self.numbers):02}:59:58Z"]
        recording = self.any_recording()
        facts = {"start": Start.parse(self.chance.choice(starts))}
        if self.chance.random() < 0.4:
            facts["stations"] = self.chance.sample(["North", "South", "West", ""], recording.channels)
        edits.fill_in(recording, self.chance.choice([0, 5, 12]), edits.SegmentEdit(self.admin), **facts)

    def join_segments(self):
        later = self.any(Segment.objects.filter(start_s__gt=0))
        edits.join(later.recording, later.start_s, edits.SegmentEdit(self.admin))

    def undo_segments(self):
        edits.undo(self.any(SegmentChange.objects), edits.SegmentEdit(self.admin))

    def merge_labels(self):
        if len(types := list(self.catalog.labels.order_by("pk"))) > 2:
            start_merge(*self.chance.sample(types, 2), self.admin)


class AnsweringSeason(Season):
    """A season in which people mostly answer proposals, in all of the files."""

    ACTIONS = {
        "turn_down": 8,
        "reopen": 2,
        "draw": 2,
        "judge": 1,
        "scan": 1,
        "blind": 1,
        "open": 2,
        "move": 1,
        "cut": 1,
    }

    def __init__(self, *arguments):
        super().__init__(*arguments)
        while self.unadded:
            self.add_file()

    def turn_down(self):
        dismiss(self.any(Call.objects.proposed()).lead, Edit(self.admin))

    def reopen(self):
        reopen(self.any(Call.objects.filter(status="dismissed")).lead, Edit(self.admin))


def _killing_at(query):
    asked = count(1)

    def execute(run, sql, *arguments):
        if next(asked) == query and "SAVEPOINT" not in sql:
            raise Killed
        return run(sql, *arguments)

    return execute
