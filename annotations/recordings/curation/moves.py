"""Moving a recording, with all that is on it, to another collection."""

from django.apps import apps
from django.db import transaction

from annotations.core.errors import Refused
from annotations.recordings.changes import rebuild_derived, record_change
from annotations.recordings.deployments.assignment import DeploymentAssigner, update_timeline
from annotations.recordings.media.long_term import forget_days_of
from annotations.recordings.models import Change, Collection, Recording, RecordingQuerySet


@transaction.atomic
def move_recording(pk: int, source: Collection, target: Collection, *, reread_clock: bool = False) -> Recording:
    """Move a recording, with all that is on it, to another collection.

    Its start stays the same moment or, with `reread_clock`, the same clock time in the target's zone.
    """
    recording = Recording.objects.select_for_update().get(pk=pk)
    if recording.collection_id != source.pk:
        raise Refused("Somebody has just moved this recording. Open its settings again.")
    if twin := target.recordings.filter(sha256=recording.sha256).first():
        raise Refused(f"{target} already holds the same audio, as {twin}.")
    for catalog in Recording.objects.filter(pk=pk).private_catalogs():
        if catalog not in target.applicable_catalogs():
            raise Refused(f"It has types of the private catalog {catalog}, which {target} does not use.")
    forget_days_of(recording)
    former_zones = [(segment, segment.assumed_zone) for segment in recording.all_segments()]
    recording.collection = target
    for segment, zone in former_zones:
        if zone and reread_clock:
            segment.reread_start(zone)
        elif segment.starts_at:
            segment.start_zone = "" if zone == target.time_zone else zone
    recording.fit_year()
    recording.save(update_fields=["collection"])
    recording.save_start()
    DeploymentAssigner(target).assign_moved(recording)
    _move_dependent_rows(recording, source)
    if source.applicable_catalogs().filter(private=True).exclude(pk__in=target.applicable_catalogs()).exists():
        forget_suggestions(Recording.objects.filter(pk=pk))
    update_timeline([pk])
    return recording


def forget_suggestions(recordings: RecordingQuerySet) -> None:
    """Delete the suggested types on recordings to which a private catalog no longer applies.

    It cannot be left to the pipeline, since they would show that catalog's types until a worker came.
    """
    for name in ("Comparison", "Prediction"):
        apps.get_model("matching", name).objects.filter(call__recording__in=recordings).delete()
    rebuild_derived(recordings)


def _move_dependent_rows(recording: Recording, source: Collection) -> None:
    """Bring into line any app's rows that name a collection, since that says who may see them.

    Those that also name the recording go with it. Derived ones may hold its sound, and are left to be made again.
    """
    record_change(Change.REBUILD, [recording.pk])
    for model in apps.get_models():
        if getattr(model, "is_recounted", False):
            continue
        links = {field.related_model: field.name for field in model._meta.fields if field.many_to_one}
        if Collection in links and Recording in links:
            model._base_manager.filter(**{links[Recording]: recording}).update(
                **{links[Collection]: recording.collection}
            )
        elif Collection in links and getattr(model, "derived", False):
            model._base_manager.filter(**{links[Collection]: source}).delete()
