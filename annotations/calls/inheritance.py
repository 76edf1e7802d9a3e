"""Calls inherit the pods and the ecotype of their encounter. Pods that a call's own boxes name stand instead."""

from typing import Any

from django.db.models import Exists, OuterRef, Q

from annotations.calls import sight
from annotations.calls.models import Attribution, Box
from annotations.vocabulary.models import Label


def _attributed(**to: Any) -> Q:
    """For calls or boxes. The list of recordings lets the database pass over most rows unread."""
    given = sight.unsealed(Attribution.objects.filter(**to))
    start_s, here = OuterRef("start_s"), {"recording": OuterRef("recording"), "channel": OuterRef("channel")}
    within = Exists(given.filter(**here, start_s__lte=start_s, end_s__gte=start_s))
    orca = Q(label=None) | Q(label__in=Label.objects.of_orcas())
    return Q(recording__in=given.values("recording")) & orca & Q(within)


def inherits_pod(name: str, call: str) -> Q:
    """`call` is the field that holds a row's call."""
    if not Attribution.objects.filter(pod__name__iexact=name).exists():
        return Q(pk__in=[])
    own = Box.pods.through.objects.filter(box__call=OuterRef(call), box__deleted=False)
    return _attributed(pod__name__iexact=name) & ~Q(Exists(own))


def of_ecotype(name: str) -> Q:
    """Its encounter's or, where an expert gave that none, its label's."""
    by_label = Q(label__in=Label.objects.filter(ecotype__iexact=name)) & ~_attributed(ecotype__gt="")
    return _attributed(ecotype__iexact=name) | by_label


def inherited(attributions: list[Attribution], channel: int, start_s: float) -> tuple[set[str], str]:
    """The pods and the ecotype at a place, from its recording's attributions."""
    here = [each for each in attributions if each.channel == channel and each.start_s <= start_s <= each.end_s]
    return {each.pod.name for each in here if each.pod}, here[0].ecotype if here else ""
