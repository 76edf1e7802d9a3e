"""Recordings without audio, which are quick to make, for tests of lists and figures."""

import re
from itertools import count

from django.urls import reverse

from annotations.people.models import Level
from annotations.recordings.models import Collection, Recording, StorageFolder
from tests.world import run_pipeline

_numbers = count(1)


def tape(world, name=None, collection=None, start=None, duration_s=3600, channels=1, **fields):
    number = next(_numbers)
    recording = Recording(
        collection=collection or world.collection,
        name=name or f"tape-{number}",
        storage=StorageFolder.objects.get_or_create(name="nowhere")[0],
        sha256=f"{number:064}",
        frames=duration_s * 8000,
        rate=8000,
        channels=channels,
        duration_s=duration_s,
        **{"usable_measured": True, **fields},
    )
    recording.set_start(start)
    recording.save()
    return recording


def collection(name, **fields):
    return Collection.objects.create(name=name, **fields)


def mark(world, recording, start_s, end_s, channel=1):
    """Mark a stretch as fully annotated, and return its URL."""
    stretch = {"recording": recording.pk, "start_s": start_s, "end_s": end_s, "channel": channel}
    reply = world.client(Level.ANNOTATOR).post(reverse("stretch-list"), stretch)
    assert reply.status_code == 201, reply.content
    run_pipeline()
    return reverse("stretch-detail", args=[reply.json()["id"]])


def visit(world, name, *args, level=Level.PUBLIC, **query):
    run_pipeline()
    reply = world.client(level).get(reverse(name, args=args), query)
    assert reply.status_code == 200
    return reply


def words(reply):
    """The page as it reads."""
    return " ".join(re.sub(r"<[^>]+>", " ", reply.text).split())
