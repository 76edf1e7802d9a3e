"""Storing what the first reading of a file has measured."""

from collections.abc import Mapping
from typing import Any

from annotations.recordings.ingest.incoming import IncomingFile
from annotations.recordings.models import LongTermColumns, NoiseLevels, Recording, UnusableSpan
from annotations.recordings.noise_levels import store_noise_levels
from annotations.recordings.storage.derived_files import AudioFacts


def measured_fields(incoming: IncomingFile) -> dict[str, Any]:
    """The fields of a recording that follow from its file's bytes."""
    facts = incoming.read()
    return {
        "sha256": incoming.sha256,
        "object_stamp": incoming.stamp,
        "sound_print": facts.outline.sound_print(),
        "frames": facts.frames,
        "rate": facts.rate,
        "channels": facts.channels,
        "duration_s": facts.frames / facts.rate,
        "damage": facts.damage,
        "decoded": facts.decoded,
        "usable_measured": True,
    }


def store_measurements(measured: Mapping[Recording, AudioFacts]) -> None:
    """Store the unusable spans, noise levels and long-term columns of recordings that have none, in three queries.

    A worker makes the columns of a file that is cut, or gets its station later.
    """
    spans, columns = [], []
    for recording, facts in measured.items():
        spans += [UnusableSpan(recording=recording, **vars(span)) for span in facts.faults]
        links = recording.first_segment.links if recording.is_plain else {}
        columns += [LongTermColumns(link=link, levels=facts.long_term[channel - 1]) for channel, link in links.items()]
    UnusableSpan.objects.bulk_create(spans, 500)
    LongTermColumns.objects.bulk_create(columns, 500)
    store_noise_levels(NoiseLevels(recording=recording, levels=facts.noise) for recording, facts in measured.items())
