"""Which calls a study must keep together when it holds some out."""

from datetime import timedelta

from annotations.calls.models import Exemplar
from annotations.recordings.models import Recording


def exemplar_groups() -> dict[int, str]:
    """Each exemplar's group by its call's id, where its catalog says which clips are from one day."""
    return dict(Exemplar.objects.exclude(group="").values_list("box__call", "group"))


def day_of(recording: Recording, start_s: float) -> str:
    """The local date or, failing that, the tape or the recording, whose calls are at least as alike as a day's."""
    if recording.starts_at:
        return (
            (recording.starts_at + timedelta(seconds=start_s)).astimezone(recording.collection.zone).date().isoformat()
        )
    if recording.collection.clips_of_id:
        return ""
    if recording.tape:
        return f"tape {recording.tape} of {recording.year or 'no year'} in collection {recording.collection_id}"
    return f"recording {recording.pk}"
