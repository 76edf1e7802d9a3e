"""A small site for tests: people of every level, a catalog, and a recording with one call."""

from contextlib import nullcontext
from functools import cached_property
from unittest.mock import patch

import numpy as np
import soundfile
from celery import current_app
from django.db import transaction
from rest_framework.test import APIClient

from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.choices import Kind
from annotations.calls.models import Box
from annotations.calls.saving.box_changes import change, draw
from annotations.calls.saving.edits import Edit
from annotations.calls.saving.lock import lock_recording
from annotations.jobs.models import Job, State
from annotations.jobs.running import run_job
from annotations.matching.models import Prediction
from annotations.people.models import Level, User
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog, Pod
from tests.sites import PASSWORD

SECRET = "zzsecret"
"""In the name of everything in the world's collection, so that a test can look for leaks."""


def run_waiting_jobs(allow_failure=False, **which):
    """Run every waiting job or, with no pause for the others, only those that `which` picks."""
    current_app.loader.import_default_modules()
    while job := Job.objects.filter(**which).in_turn().first():
        with patch.object(Job, "should_pause", lambda _: False) if which else nullcontext():
            run_job(job.pk)
        job.refresh_from_db()
        assert allow_failure or job.state != State.FAILED, f"{job}: {job.error}"


def run_pipeline():
    """What a worker does a moment after each change, without the analysis that it then asks for."""
    run_waiting_jobs(task=UPDATE_DERIVED)


class World:
    """Each part is made when first used."""

    def __init__(self, folder):
        self.folder = folder
        self._made = 0

    def user(self, level, name=None):
        user, new = User.objects.get_or_create(username=name or str(level))
        if new:
            user.email = f"{user.username}@example.org"
            user.set_password(PASSWORD)
            user.save()
            user.set_level(level)
        return user

    def client(self, level=Level.PUBLIC, name=None):
        """Sends JSON by default; pass `format="multipart"` for a form."""
        client = APIClient()
        if level > Level.PUBLIC:
            client.force_login(self.user(level, name))
        return client

    @cached_property
    def catalog(self):
        return Catalog.objects.create(name="Northern residents")

    def label(self, name="N4"):
        return self.catalog.label_named(name)

    @cached_property
    def collection(self):
        return Collection.objects.create(name=f"{SECRET} strait")

    def add_recording(self, clip=None, collection=None, name=None):
        """Ingest a clip or, by default, four seconds of noise."""
        self._made += 1
        path = self.folder / (name or f"{SECRET}-{self._made}.wav")
        if clip is None:
            soundfile.write(path, np.random.default_rng(self._made).normal(0, 0.05, 4 * 8000), 8000)
        else:
            soundfile.write(path, clip.samples, clip.rate)
        outcome = ingest_file(path, collection or self.collection)
        assert outcome.status == "added", outcome.reason
        return outcome.recording

    @transaction.atomic
    def set_deleted(self, recording, deleted=True):
        Recording.objects.filter(pk=recording.pk).update(deleted=deleted)
        update_timeline([recording.pk])

    @cached_property
    def recording(self):
        return self.add_recording()

    def draw(self, recording=None, by=None, **fields):
        fields = {"start_s": 1.0, "end_s": 2.0, **fields}
        Pod.objects.named(fields.get("pods", ()))
        return draw(recording or self.recording, fields, Edit(by or self.user(Level.ANNOTATOR))).box

    @transaction.atomic
    def propose(self, recording=None, suggested_type=None, **fields):
        """A box of the detector's."""
        recording, fields = recording or self.recording, {"start_s": 2.5, "end_s": 3.5, "score": 0.9, **fields}
        box = Box(recording=recording, kind=Kind.DETECTED, **{"source": "detector", **fields})
        near = NearbyCalls(recording, lock_recording(recording.pk), [box])
        near.place(box)
        near.save()
        if suggested_type:
            Prediction.objects.create(call=box.call, key=box.call.key, call_type=suggested_type, confidence=0.7)
        return box

    def change(self, annotation, by=None, **fields):
        annotation.refresh_from_db()
        return change(annotation, annotation.version, fields, Edit(by or self.user(Level.EXPERT))).box

    @cached_property
    def annotation(self):
        """Drawn and labelled by the user "annotator", and not verified."""
        return self.draw(label=self.label(), note=SECRET)
