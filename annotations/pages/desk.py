"""What the front page shows a person who is signed in: the work that waits for them, and what is new."""

from typing import Any

from annotations.campaigns.progress import standings
from annotations.people.models import Level, RightsRequest, User
from annotations.presence.encounters.subscriptions import headline
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording
from annotations.review.desk.queue import MOST_COUNTED, review_queue
from annotations.threads.models import Notice

SHOWN = 5


def desk_of(me: User) -> dict[str, Any]:
    encounters = Encounter.objects.visible_to(me).present().for_display()
    return {
        "standings": standings(me) if me.level >= Level.ANNOTATOR else [],
        "notices": Notice.objects.inbox_of(me).for_display()[:SHOWN],
        "waiting": review_queue(me)[:MOST_COUNTED].count() if me.level >= Level.EXPERT else None,
        "askers": RightsRequest.objects.count() if me.level >= Level.ADMIN else 0,
        "most_counted": MOST_COUNTED,
        "new_files": Recording.objects.visible_to(me).in_archive().select_related("collection").order_by("-pk")[:SHOWN],
        "encounters": [(each, headline(each)) for each in encounters.by_start(newest_first=True)[:SHOWN]],
    }
