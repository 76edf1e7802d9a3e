"""A small site for tests: people of every level, a catalog, and a recording with one call."""

from functools import cached_property

import numpy as np
import soundfile
from rest_framework.test import APIClient

from annotations.calls.editing import Edit, change, draw
from annotations.people.models import Level, User
from annotations.recordings.ingest import ingest_file
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog
from tests.sites import PASSWORD

SECRET = "zzsecret"
"""In the name of everything in the world's collection, so that a test can look for leaks."""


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

    @cached_property
    def recording(self):
        return self.add_recording()

    def draw(self, recording=None, by=None, **fields):
        fields = {"start_s": 1.0, "end_s": 2.0, **fields}
        return draw(recording or self.recording, fields, Edit(by or self.user(Level.ANNOTATOR))).annotation

    def change(self, annotation, by=None, **fields):
        annotation.refresh_from_db()
        return change(annotation, annotation.version, fields, Edit(by or self.user(Level.EXPERT))).annotation

    @cached_property
    def annotation(self):
        """Drawn and labelled by the user "annotator", and not verified."""
        return self.draw(label=self.label(), note=SECRET)
