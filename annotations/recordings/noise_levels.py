"""Storing a recording's noise levels, and measuring them in recordings that were added without."""

from collections.abc import Iterable

from django.db.models import QuerySet

from annotations.core.errors import Unavailable
from annotations.recordings.models import NoiseLevels, Recording
from annotations.recordings.storage.repairs import rebuild


def without_noise_levels() -> QuerySet[Recording]:
    """The recordings that lack levels and need them: those with a start and a station."""
    placed = Recording.objects.filter(segments__starts_at__isnull=False, segments__stations__isnull=False)
    return placed.visible_to(None).in_archive().filter(noise=None).distinct()


def store_noise_levels(rows: Iterable[NoiseLevels]) -> None:
    """Store some recordings' levels in one query, in place of any that they had."""
    NoiseLevels.objects.bulk_create(rows, update_conflicts=True, update_fields=["levels"], unique_fields=["recording"])


def measure_noise_levels(recording: Recording) -> NoiseLevels | None:
    """Read a recording through for its levels, which are not saved. None if its sound is away."""
    try:
        facts = rebuild(recording, afresh=True)
    except Unavailable:
        return None
    return NoiseLevels(recording=recording, levels=facts.noise) if facts else None
