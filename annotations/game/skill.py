"""How often each player is right, as far as the probes show."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Count

from analysis.crowd.skill import NO_RECORD, Record, Skill, answered, skill
from annotations.game.models import Round


def records(user_ids: Iterable[int], *, simulated: bool) -> defaultdict[int, Record]:
    """Players' records on probes. Simulated calls are easier than real ones, so each sort has a record of its own."""
    probes = Round.objects.filter(player__in=list(user_ids), probe=True, collection__simulated=simulated)
    found: defaultdict[int, Record] = defaultdict(lambda: NO_RECORD)
    for player, outcome, count in probes.values_list("player", "outcome").annotate(Count("pk")):
        found[player] = tuple(count if index == outcome else held for index, held in enumerate(found[player]))
    return found


def skills(user_ids: Iterable[int]) -> dict[int, Skill]:
    """Players' skills on real calls. Those who have answered no probe are left out."""
    return {user: skill(record) for user, record in records(user_ids, simulated=False).items() if answered(record)}
