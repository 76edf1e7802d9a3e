"""What the front page shows a person who is signed in: the work that waits for them, and what is new."""

from typing import Any

from django.db.models import QuerySet

from annotations.campaigns.progress import standings
from annotations.core.prepared import prepared
from annotations.people.models import Level, RightsRequest, User
from annotations.presence.encounters.subscriptions import headline
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording
from annotations.review.desk.queue import MOST_COUNTED, review_queue
from annotations.threads.models import Notice

SHOWN = 5


def desk_of(me: User) -> dict[str, Any]:
    return {
        "standings": standings(me) if me.level >= Level.ANNOTATOR else [],
        "notices": _newest_notices(me),
        "waiting": len(_waiting_for_review(me)) if me.level >= Level.EXPERT else None,
        "askers": RightsRequest.objects.count() if me.level >= Level.ADMIN else 0,
        "most_counted": MOST_COUNTED,
        "new_files": _newest_files(me),
        "encounters": [(each, headline(each)) for each in _newest_encounters(me)],
    }


@prepared
def _newest_notices(me: User) -> QuerySet[Notice]:
    return Notice.objects.inbox_of(me).for_display()[:SHOWN]


@prepared
def _waiting_for_review(me: User) -> QuerySet[Any, int]:
    return review_queue(me).values_list("pk", flat=True)[:MOST_COUNTED]


@prepared
def _newest_files(me: User) -> QuerySet[Recording]:
    return Recording.objects.visible_to(me).in_archive().select_related("collection").order_by("-pk")[:SHOWN]


@prepared
def _newest_encounters(me: User) -> QuerySet[Encounter]:
    return Encounter.objects.visible_to(me).present().for_display().by_start(newest_first=True)[:SHOWN]
