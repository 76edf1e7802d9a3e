"""The calls that the site learns from, and the proposals whose scores follow them."""

from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, Subquery

from annotations.calls.choices import DEFAULT_THRESHOLD, OWN_DETECTOR, CallStatus
from annotations.calls.models import Box, BoxQuerySet, Call, CallQuerySet
from annotations.recordings.models import ChannelStation
from annotations.vocabulary.models import Label
from annotations.vocabulary.species import ORCA

LONGEST_ANSWER_S = 5
"""A longer box is round a bout or a boat, and holds other sounds too."""
NOT_CALLS = ("background", "boat", "echolocation", "rub", "sonar", "voice-over")
"""The general labels that name no species and say that a sound is no call."""


def standing_answers() -> CallQuerySet:
    """The calls of which people have said whether they are an orca's, each with `is_orca` and its `station`.

    Validate's judgements are not among them, so that its sample stays a test.
    """
    no_call = Q(species="") & (Q(catalog__isnull=False) | Q(name__in=NOT_CALLS))
    other_labels = Label.objects.filter(no_call | ~Q(species__in=["", ORCA]))
    sure = Q(status__in=[CallStatus.UNVERIFIED, CallStatus.VERIFIED], unsure=False)
    orca = sure & Q(label__isnull=False, label__in=Label.objects.of_orcas())
    turned_down = Q(status__in=[CallStatus.DISMISSED, CallStatus.REJECTED]) | (sure & Q(label__in=other_labels))
    short = _teachable().filter(orca | turned_down, end_s__lte=F("start_s") + LONGEST_ANSWER_S)
    return short.annotate(is_orca=ExpressionWrapper(orca, BooleanField()))


def likely_boxes() -> BoxQuerySet:
    """The boxes that Orchive's own detector takes for an orca's, and that no group has named."""
    return Box.objects.present().filter(source=OWN_DETECTOR, score__gte=DEFAULT_THRESHOLD, label=None)


def open_proposals() -> CallQuerySet:
    """The undecided calls of `likely_boxes`, each with that `box`, its `own_score` and its `station`."""
    own = likely_boxes().filter(call=OuterRef("pk")).order_by("pk")
    calls = _teachable().filter(Exists(own), status=CallStatus.PROPOSED)
    return calls.annotate(box=Subquery(own.values("pk")[:1]), own_score=Subquery(own.values("score")[:1]))


def _teachable() -> CallQuerySet:
    """The archive's calls, less those of blinded recordings, which neither teach nor learn."""
    link = ChannelStation.objects.holding(OuterRef("recording"), OuterRef("channel"), OuterRef("start_s"))
    calls = Call.objects.not_blinded().in_archive().analysable().filter(recording__deleted=False)
    return calls.annotate(station=Subquery(link.values("station")[:1]))
