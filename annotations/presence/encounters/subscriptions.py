"""Telling people of new or confirmed encounters that they may see, by mail and by a feed."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import F
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.addresses import mail_address
from annotations.people.models import User, Visitor
from annotations.presence.encounters.evidence import listed
from annotations.presence.models import NEWS_FOR, Encounter, EncounterQuerySet, Subscription

ANNOUNCE = "presence.announce"
QUIET = timedelta(minutes=15)
"""After one round of mail, new encounters wait for the next."""
MOST_LISTED = 20


def headline(encounter: Encounter) -> str:
    """In words that never pass the machine's opinion off as an expert's."""
    start = encounter.start
    when = f"{start.moment.day} {start.moment:%B %Y %H:%M %Z}" if start.moment else str(start) if start else "undated"
    if encounter.pods:
        who = listed(encounter.pods.split())
    else:
        who = "Orcas" if encounter.verified else "Possible orcas"
        who += f", probably {listed(encounter.likely_pods.split())}," if encounter.likely_pods else ""
    simulated = " (simulated)" if encounter.collection.simulated else ""
    return f"{who} {encounter.place_in_words}, {when}{simulated}"


def request_announcement() -> None:
    enqueue(ANNOUNCE, Priority.LONG, key="all")


class Occasion(NamedTuple):
    """A moment at which people are told of an encounter, once."""

    field: str
    """Of an encounter, which says when they were."""
    confirmed_only: bool
    kind: str

    def untold(self) -> EncounterQuerySet:
        untold = Encounter.objects.present().filter(first_s=None, **{self.field: None})
        return untold.confirmed() if self.confirmed_only else untold

    def is_quiet(self, now: datetime) -> bool:
        """Whether its subscribers had a mail too lately to get another."""
        subscribers = Subscription.objects.filter(confirmed_only=self.confirmed_only, person__is_active=True)
        return subscribers.exists() and Encounter.objects.filter(**{f"{self.field}__gt": now - QUIET}).exists()


FOUND = Occasion("announced_at", confirmed_only=False, kind="new")
CONFIRMED = Occasion("confirmation_announced_at", confirmed_only=True, kind="confirmed")


def request_due_announcement() -> None:
    """Queue the mail about encounters that have been confirmed, or that had to wait for the next round."""
    if any(each.untold().exists() and not each.is_quiet(timezone.now()) for each in (FOUND, CONFIRMED)):
        request_announcement()


@transaction.atomic
def announce() -> None:
    """Mail each subscriber the encounters that are news. Those in old audio are passed over."""
    now = timezone.now()
    Encounter.objects.filter(announced_at=None, ends_at__lt=now - NEWS_FOR).update(announced_at=F("ends_at"))
    subscriptions = list(Subscription.objects.select_for_update().filter(person__is_active=True).order_by("pk"))
    CONFIRMED.untold().filter(ends_at__lt=F("found_at") - NEWS_FOR).update(confirmation_announced_at=F("ends_at"))
    for occasion in (FOUND, CONFIRMED):
        if not occasion.is_quiet(now) and occasion.untold().update(**{occasion.field: now}):
            for subscription in subscriptions:
                if subscription.confirmed_only == occasion.confirmed_only:
                    _mail(subscription, Encounter.objects.filter(**{occasion.field: now}), occasion.kind)


def _mail(subscription: Subscription, encounters: EncounterQuerySet, kind: str) -> None:
    new = encounters.visible_to(subscription.person)
    new = new.filter(station=subscription.station_id) if subscription.station_id else new
    if (count := new.count()) and (address := mail_address(subscription.person)):
        newest = list(new.select_related("station", "collection").order_by("-starts_at")[:MOST_LISTED])
        context = {"encounters": [(headline(x), x) for x in newest], "more": count - len(newest)}
        body = render_to_string("presence/mail.txt", {**context, "site": settings.ORCHIVE_URL})
        subject = " ".join(headline(newest[0]).split()) if count == 1 else f"{count:,} {kind} encounters"
        enqueue("orchive.send_mail", Priority.FOLLOW_UP, subject=f"[Orchive] {subject}", body=body, to=[address])


def unsubscribe(user: User) -> None:
    Subscription.objects.filter(person=user).delete()


def feed_key(user: User) -> str:
    """It shows the person's encounters and nothing else, and ends with their password."""
    return f"{user.pk}-{salted_hmac('encounter feed', f'{user.pk} {user.password}', algorithm='sha256').hexdigest()}"


def reader_with(key: str) -> Visitor | None:
    if not key:
        return AnonymousUser()
    pk = key.partition("-")[0]
    user = (
        User.objects.filter(pk=pk, is_active=True).first() if pk.isascii() and pk.isdecimal() and len(pk) < 18 else None
    )
    return user if user and constant_time_compare(key, feed_key(user)) else None
