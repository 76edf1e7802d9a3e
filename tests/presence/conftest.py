from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from annotations.detection.models import Scan, Stage
from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.vocabulary.models import Pod
from tests.pages.archive import tape
from tests.world import run_pipeline, run_waiting_jobs

DAY = datetime(2021, 7, 14, tzinfo=UTC)
USERS = {"S01": "J", "S03": "J", "S04": "J", "S10": "JKL", "S16": "KL", "S19": "L", "S22": "L"}


class Lab:
    """Files without audio at a station, from minutes after midnight."""

    def __init__(self, world):
        self.world, self._seconds = world, count()

    def file(self, minute, minutes=5, scanned=True, station="Lime Kiln", **fields):
        made = tape(self.world, start=DAY + timedelta(minutes=minute), duration_s=round(60 * minutes), **fields)
        name_stations(made, [station] if isinstance(station, str) else station)
        if scanned:
            Scan.objects.create(recording=made, stage=Stage.DONE)
        return made

    def label(self, name):
        label = self.world.label(name)
        label.pods.set(Pod.objects.named(USERS[name]))
        return label

    def propose(self, file, start_s, call_type=None, **fields):
        return self.world.propose(
            file, call_type and self.label(call_type), start_s=start_s, end_s=start_s + 1, **fields
        )

    def verify(self, file, start_s, label, **fields):
        label = self.label(label) if isinstance(label, str) else label
        fields |= {"start_s": start_s, "end_s": start_s + 1, "label": label, "status": "verified"}
        return self.world.draw(file, self.world.user(Level.EXPERT), **fields)

    def settle(self):
        run_pipeline()
        run_waiting_jobs(task__startswith="presence.")

    def get(self, url, level=Level.PUBLIC, **query):
        self.settle()
        reply = self.world.client(level).get(url, query)
        assert reply.status_code == 200, reply
        return reply


@pytest.fixture
def lab(world):
    return Lab(world)
