"""Introducing the pods, from the lab's words and from the catalogs."""

from collections import Counter
from dataclasses import dataclass

from annotations.calls.choices import CallStatus
from annotations.calls.models import Call
from annotations.presence.encounters.evidence import Repertoires
from annotations.vocabulary.models import Pod

MOST_FROM_CATALOGS = 6


@dataclass(frozen=True)
class PodIntroduction:
    name: str
    words: str
    """The lab's own."""
    call: Call | None
    """One of a type that the fewest other pods share."""
    sharers: list[str]


def introduce_pods(calls: list[Call]) -> list[PodIntroduction]:
    """The pods that the lab has described or, until it has, those that use the most of these calls' types.

    Only a call whose type an expert has verified is played as a pod's.
    """
    calls = [call for call in calls if call.status == CallStatus.VERIFIED and not call.unsure]
    repertoires = Repertoires()
    users = {call: repertoires.pods_using(call.label) for call in calls}
    counts = Counter(sorted(name for names in users.values() for name in names))
    words = dict(Pod.objects.exclude(description="").values_list("name", "description"))
    introductions: list[PodIntroduction] = []
    for name in words or sorted(dict(counts.most_common(MOST_FROM_CATALOGS))):
        shown = {each.call for each in introductions}
        its_calls = (call for call in calls if name in users[call])
        call = min(its_calls, key=lambda each: (each in shown, len(users[each])), default=None)
        introductions.append(
            PodIntroduction(name, words.get(name, ""), call, sorted(users[call] - {name}) if call else [])
        )
    return introductions
