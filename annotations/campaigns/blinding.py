"""A recording is blinded while any blind campaign that has not been opened holds a piece of it."""

from django.db import transaction

from annotations.calls.models import blinded_recordings, is_blinded
from annotations.calls.saving.blinding import set_blinded
from annotations.calls.saving.lock import mark_changed
from annotations.campaigns.models import Campaign, Piece
from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.matching.groups.machine_labels import remove_group_labels
from annotations.matching.models import Comparison, Prediction
from annotations.recordings.models import Recording

SETTLE = "campaigns.settle"


def request_settling(campaign: Campaign) -> None:
    enqueue(SETTLE, Priority.SHORT, key=f"campaign {campaign.pk}", campaign=campaign.pk)


def resume_settling() -> None:
    """Settle the campaigns whose recordings are not as they should be, as when a backup was made before their job."""
    hidden = Piece.objects.filter(campaign__in=Campaign.objects.hiding())
    still_blinded = Piece.objects.filter(recording__in=blinded_recordings()).exclude(
        recording__in=hidden.values("recording")
    )
    for pieces in (still_blinded, hidden.exclude(recording__in=blinded_recordings())):
        for campaign in Campaign.objects.filter(pk__in=pieces.values("campaign")):
            request_settling(campaign)


@transaction.atomic
def settle(recording: Recording) -> None:
    if set_blinded(recording, Campaign.objects.hiding().filter(pieces__recording=recording).exists):
        if is_blinded(recording):
            remove_group_labels(recording)
        # Suggestions borrow from the verified calls nearby, so they would give those away.
        for model in (Prediction, Comparison):
            model.objects.filter(call__recording=recording).delete()
        mark_changed(recording.pk, recording.calls.without_staged().values_list("pk", flat=True))
    else:
        mark_changed(recording.pk)
