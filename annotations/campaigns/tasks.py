from django.db import transaction
from django.db.models import Exists, OuterRef

from annotations.campaigns.blinding import SETTLE, settle
from annotations.campaigns.models import Piece
from annotations.campaigns.readings import readings
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.recordings.models import Recording, RecordingQuerySet
from annotations.review.models import CampaignCall


@job_task(SETTLE)
def settle_recordings(job: Job, campaign: int) -> None:
    recordings = Recording.objects.filter(pk__in=Piece.objects.filter(campaign=campaign).values("recording"))
    for [recording] in job.batches(recordings):
        settle(recording)


def list_campaign_calls(recordings: RecordingQuerySet) -> None:
    """List the calls in campaigns' pieces of these recordings for the review queue, and mark the disputed ones."""
    for recording in recordings.filter(Exists(Piece.objects.filter(recording=OuterRef("pk")))):
        _list_calls(recording)


def _list_calls(recording: Recording) -> None:
    pieces = Piece.objects.filter(recording=recording, campaign__cancelled=False)
    read = {(each.piece.campaign_id, each.call_id): each for each in readings(pieces)}
    calls = list(recording.calls.counted().values_list("pk", "channel", "start_s"))
    rows = []
    for piece in pieces:
        for pk, channel, start_s in calls:
            if channel == piece.channel and piece.start_s <= start_s < piece.end_s:
                found = read.get((piece.campaign_id, pk))
                disputed, missed_by = (found.is_disputed, found.missed_by) if found else (False, [])
                rows.append(
                    CampaignCall(call_id=pk, campaign=piece.campaign_id, disputed=disputed, missed_by=missed_by)
                )
    with transaction.atomic():
        CampaignCall.objects.filter(call__recording=recording).delete()
        CampaignCall.objects.bulk_create(rows, 500, ignore_conflicts=True)
