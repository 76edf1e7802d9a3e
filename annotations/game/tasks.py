from django.utils import timezone

from annotations.game.lineups import prepare
from annotations.game.models import Player
from annotations.game.stock import TASK, restock
from annotations.jobs.models import Job, Queue
from annotations.jobs.running import job_task

# Few, since the player is waiting, or other bulk work is.
AT_ONCE = {Queue.INTERACTIVE: 2, Queue.BULK: 4}


@job_task(TASK)
def prepare_rounds(job: Job, player: int) -> None:
    stocked = Player.objects.filter(pk=player)
    # Set first, so that a job that fails is not asked for again at once.
    stocked.update(stocked_at=timezone.now())
    found = stocked.first()
    if found is None:
        return
    made = prepare(found, AT_ONCE[job.queue], job)
    found.stocked_at = None if made else timezone.now()
    found.save(update_fields=["stocked_at"])
    restock(found, waiting=False)
