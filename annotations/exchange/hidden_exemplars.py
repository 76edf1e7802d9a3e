"""A catalog's exemplars that lie in private recordings, and publishing just their clips."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from django.db import transaction
from django.utils.text import slugify

from annotations.calls.models import Call, CallQuerySet, Exemplar
from annotations.calls.saving.lock import mark_changed
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.exchange.catalogs import add_exemplar, open_catalog
from annotations.exchange.exporting.clips import wav_bytes
from annotations.jobs.models import Checkpoint
from annotations.people.models import Level, User, Visitor
from annotations.recordings.media.sound import read_whole
from annotations.studies.days import day_of
from annotations.vocabulary.folders import LabelledFile
from annotations.vocabulary.models import Catalog

PUBLISH_CLIPS = "exchange.publish_clips"


def hidden_exemplars(catalog: Catalog, visitor: Visitor) -> CallQuerySet:
    """The exemplars that this person can hear, and the public cannot."""
    return Call.objects.visible_to(visitor).exemplars([catalog]).filter(recording__collection__private=True)


def publish_clips(catalog: Catalog, ids: Sequence[int], editor: User, checkpoint: Checkpoint) -> None:
    """Copy these hidden exemplars into the catalog's public clips, which take their place. Safe to run again.

    A clip has its call's sound, band, type and pods. It tells nothing of the recording, time, place or author.
    """
    if editor.level < Level.EXPERT:
        raise Refused("Only an expert can publish clips.")
    catalog, clips = open_catalog(catalog.name, "", "", catalog.simulated)
    calls = list(hidden_exemplars(catalog, editor).filter(pk__in=ids).with_sound())
    with tempfile.TemporaryDirectory() as folder:
        for done, call in enumerate(calls):
            shown = Exemplar.objects.on_show().filter(box__call=call)
            file = _cut(call, Path(folder), shown.values_list("group", flat=True).first() or "")
            add_exemplar(catalog, clips, file, editor)
            with transaction.atomic():
                shown.update(shown=False, group=file.group)
                mark_changed(call.recording_id, [call.pk])
            checkpoint(done / len(calls))


def _cut(call: Call, folder: Path, group: str) -> LabelledFile:
    """Write a call's sound to a file. It shares a group with its original, so neither is scored against the other."""
    assert call.label, "an exemplar is verified"
    path = folder / f"{slugify(call.label.name).upper()}-{digest(call.lead_id)[:6]}.wav"
    path.write_bytes(wav_bytes(read_whole(call.recording, call.channel, call.start_s, call.end_s)))
    group = group or digest(call.recording.collection_id, day_of(call.recording, call.start_s))
    return LabelledFile(path, call.label.name, pods=tuple(call.lead.pod_names), group=group, band=call.band)
