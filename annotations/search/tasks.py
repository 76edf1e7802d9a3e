from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.dispatch import receiver

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import read_clip
from analysis.matching.features import describe
from annotations.calls.models import Annotation
from annotations.core.errors import Refused
from annotations.detection.models import Proposal
from annotations.jobs.models import Job, Queue
from annotations.jobs.running import job_task, worker_starting
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.models import LONGEST_CALL_S
from annotations.recordings.models import Recording
from annotations.search.api import held_clip
from annotations.search.searching import archive


@job_task("search.nearest")
def nearest(job: Job, source: int | None, channel: int, year: int | None, **filters: str) -> list[dict[str, Any]]:
    """Search from an annotation's id, a proposal's negated id or, with no source, the job's uploaded clip."""
    recordings = Recording.objects.visible_to(job.owner or AnonymousUser()).in_archive()
    box = None
    if source:
        box = (Annotation if source > 0 else Proposal).objects.filter(pk=abs(source)).first()
        if box is None:
            raise Refused("The call to search from is no longer there.")
        query = describe(read_with_context(box), box_in_context(box), box.band)
    else:
        try:
            query = describe(read_clip(held_clip(job.key), channel, longest_s=LONGEST_CALL_S))
        except UnreadableAudio as error:
            raise Refused(f"The clip cannot be used: {error}.") from error
        finally:
            held_clip(job.key).unlink(missing_ok=True)
    recordings = recordings.filter(collection__simulated=bool(box and box.recording.collection.simulated))
    return archive().nearest(query, recordings.filter(year=year) if year else recordings, box, **filters)


@receiver(worker_starting)
def prepare(queue: Queue, **kwargs: Any) -> None:
    if queue == Queue.INTERACTIVE:
        archive().catch_up()
