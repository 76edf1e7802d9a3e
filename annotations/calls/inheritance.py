"""Calls inherit the pods and the ecotype of their encounter. Pods that a call's own boxes name stand instead."""

from typing import Any

from django.db.models import Exists, OuterRef, Q

from annotations.calls.models import Attribution, Box, is_orca_call
from annotations.vocabulary.models import Label


def _attributed(call: str, **to: Any) -> Q:
    """Orca calls, or their boxes, that lie in such an encounter. The list of recordings spares most rows a look."""
    given = Attribution.objects.filter(**to).not_blinded()
    start_s, here = OuterRef("start_s"), {"recording": OuterRef("recording"), "channel": OuterRef("channel")}
    within = Exists(given.filter(**here, start_s__lte=start_s, end_s__gte=start_s))
    orca = is_orca_call("" if call == "pk" else f"{call}__")
    return Q(recording__in=given.values("recording")) & orca & Q(within)


def inherits_pod(name: str, call: str) -> Q:
    """The rows whose call has this pod from its encounter. `call` is the field that holds a row's call."""
    if not Attribution.objects.filter(pod__name__iexact=name).exists():
        return Q(pk__in=[])
    own = Box.pods.through.objects.filter(box__call=OuterRef(call), box__deleted=False)
    return _attributed(call, pod__name__iexact=name) & ~Q(Exists(own))


def inherits_ecotype(name: str, call: str) -> Q:
    """The rows whose call has this ecotype from its encounter."""
    return _attributed(call, ecotype__iexact=name)


def of_ecotype(name: str, call: str) -> Q:
    """The rows of an ecotype: their encounter's or, where an expert gave that none, their label's."""
    by_label = Q(label__in=Label.objects.filter(ecotype__iexact=name)) & ~_attributed(call, ecotype__gt="")
    return inherits_ecotype(name, call) | by_label


def inherited(attributions: list[Attribution], channel: int, start_s: float) -> tuple[set[str], str]:
    """The pods and the ecotype at a place, from its recording's attributions."""
    here = [each for each in attributions if each.channel == channel and each.start_s <= start_s <= each.end_s]
    return {each.pod.name for each in here if each.pod}, here[0].ecotype if here else ""
