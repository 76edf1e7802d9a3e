"""Which calls a study must keep together when it holds some out."""

from annotations.calls.models import Exemplar
from annotations.recordings.models import Recording
from annotations.recordings.segments.starts import Precision


def exemplar_groups() -> dict[int, str]:
    """Each exemplar's group by its call's id, where its catalog says which clips are from one day."""
    return dict(Exemplar.objects.exclude(group="").values_list("box__call", "group"))


def day_of(recording: Recording, start_s: float) -> str:
    """The local date or, failing that, the month, tape or recording, whose calls are at least as alike as a day's."""
    segment = recording.segment_at(start_s)
    if moment := segment.moment_at(start_s):
        return moment.astimezone(recording.collection.zone).date().isoformat()
    if segment.precision in (Precision.DAY, Precision.MONTH):
        return segment.start.iso_date
    if recording.collection.clips_of_id:
        return ""
    if recording.tape:
        return f"tape {recording.tape} of {recording.year or 'no year'} in collection {recording.collection_id}"
    return f"recording {recording.pk}"
