"""Which calls are unnamed, and which of a group's an expert is shown."""

from collections import Counter
from typing import TypedDict

from django.db.models import Exists, F, OuterRef, Q

from annotations.calls.assignment.box_comparison import ANY_CALL
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call, CallQuerySet
from annotations.matching.groups.models import Clustering, Group, Member, MemberQuerySet
from annotations.people.models import Visitor
from annotations.recordings.models import Segment
from annotations.vocabulary.models import Label

PART = 8
"""A sheet has this many typical, doubtful and random calls, as has the simulated expert's of the benchmark."""
MOST_SAMPLED = 96
SUGGESTED_FROM = 200


class Suggestion(TypedDict):
    label: int | None
    name: str
    share: float | None
    """Of the calls that were asked about. None for the name of a group that these are offered for."""


def unnamed(calls: CallQuerySet) -> CallQuerySet:
    """The detector's likely proposals, and people's calls that are unlabelled or just "orca call"."""
    is_vague = Q(label=None) | Q(label__in=Label.objects.filter(catalog=None, name=ANY_CALL))
    return calls.proposed() | calls.filter(is_vague, status__in=[CallStatus.UNVERIFIED, CallStatus.VERIFIED])


def labelled_by_groups(calls: CallQuerySet) -> CallQuerySet:
    """The unnamed calls with a label from a group of their collection. One that left takes no private type along."""
    return unnamed(calls).filter(member__label__isnull=False, member__group__clustering=F("recording__collection"))


def judged_as(group: Group, calls: CallQuerySet) -> CallQuerySet:
    """Those with the verdict that the group's name gives: verified as it or, for "not a call", turned down."""
    if group.no_call:
        return calls.filter(status__in=[CallStatus.REJECTED, CallStatus.DISMISSED])
    return calls.verified().filter(label=group.label) if group.label else calls.none()


def calls_of(clustering: Clustering, visitor: Visitor | None) -> CallQuerySet:
    return Call.objects.visible_to(visitor).filter(recording__collection=clustering.pk).not_blinded()


def sortable(clustering: Clustering) -> CallQuerySet:
    """The period's unnamed calls that no group has given a label, twins too. A segment counts by its start."""
    calls = _nameless(clustering)
    if clustering.first_day or clustering.last_day:
        within = Segment.objects.within_days(clustering.first_day, clustering.last_day, [clustering.collection])
        calls = calls.filter(Exists(within.holding(OuterRef("recording"), OuterRef("start_s"))))
    return calls


def later_calls(clustering: Clustering) -> CallQuerySet:
    """The unnamed calls, of any period, that have come since calls were last sorted or offered."""
    return _nameless(clustering).filter(pk__gt=clustering.last_call, member=None)


def _nameless(clustering: Clustering) -> CallQuerySet:
    return unnamed(calls_of(clustering, None)).of_orcas_or_unlabelled().analysable().filter(member__label=None)


def members_of(clustering: Clustering, visitor: Visitor | None) -> MemberQuerySet:
    """The members of a collection's groups that a visitor may see, with twins once."""
    return Member.objects.filter(group__clustering=clustering, recording__collection=clustering.pk).listed_for(visitor)


def sheet(group: Group, visitor: Visitor, sample: int = PART) -> dict[str, list[Member]]:
    """The members to show for a group, by part of the page.

    Dropped calls keep their places, so that the random ones stay a fair sample of those that are not shown.
    """
    calls = calls_of(group.clustering, visitor).filter(member__group=group)
    members = members_of(group.clustering, visitor).filter(group=group).select_related("call__recording", "call__label")
    waiting = members.filter(call__in=unnamed(calls))
    if group.label:
        judged = members.filter(call__in=judged_as(group, calls), shown=True, dropped=False)
        return {
            "random": list(waiting.filter(shown=False).order_by("lot")[:sample]),
            "rejected" if group.no_call else "verified": list(judged.order_by("-typicality")[:MOST_SAMPLED]),
        }
    typical = list(waiting.order_by("-typicality", "pk")[:PART])
    rest = waiting.exclude(pk__in=[member.pk for member in typical])
    doubtful = list(rest.order_by("typicality", "-pk")[:PART])
    rest = rest.exclude(pk__in=[member.pk for member in doubtful])
    return {"typical": typical, "doubtful": doubtful, "random": list(rest.order_by("lot")[:sample])}


def suggestion(group: Group) -> Suggestion | None:
    """The name of the group that these calls are offered for, or else the type that the matcher gives most of them."""
    named = group if group.label else group.offered_for
    if named and named.label:
        return {"label": None if named.no_call else named.label_id, "name": named.name, "share": None}
    some = list(group.members.filter(twin_of=None, dropped=False).order_by("lot").values_list("pk")[:SUGGESTED_FROM])
    return commonest_prediction(group.clustering, [pk for (pk,) in some])


def commonest_prediction(clustering: Clustering, calls: list[int]) -> Suggestion | None:
    """The type that the matcher gives these calls, if it gives it to half of them or more and to no other as many."""
    usable = Label.objects.usable_with(clustering.collection.applicable_catalogs())
    predicted = calls_of(clustering, None).filter(pk__in=calls, prediction__key=F("key"))
    types = predicted.filter(prediction__call_type__in=usable)
    votes = Counter(types.values_list("prediction__call_type", "prediction__call_type__name")).most_common(2)
    if not votes or 2 * votes[0][1] < len(calls) or (len(votes) > 1 and votes[0][1] == votes[1][1]):
        return None
    (label, name), count = votes[0]
    return {"label": label, "name": name, "share": count / len(calls)}
