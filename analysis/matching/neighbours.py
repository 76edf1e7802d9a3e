"""What the calls round a call say of its type. Whales repeat a call, so a faint one can borrow from its repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.clip import Span
from analysis.grouping.likeness import MANY_CALLS, Scores, likeness, pair_scores
from analysis.matching.confidence import SURELY_A_CALL, Chances
from analysis.matching.features import CallFeatures

LENDERS = 6
# Repeats that agree are more evidence than one call, but far from independent: their mean chances are raised to a power
# that grows by this much each time that the evidence doubles.
SHARPENING = 0.25
# How common a type is at a site changes its odds by the square root, and at most by this factor.
COMMONNESS_LIMIT, IMAGINED_CALLS_OF_EACH_TYPE = 2, 5
# A stretch may be another population's if it has this many calls, and this share of them have no good match.
STRETCH_CALLS, STRANGE_SHARE = 8, 0.5


@dataclass(frozen=True, eq=False)
class HeardCall:
    features: CallFeatures
    chances: Chances
    """The call's chances, going by its own sound alone or by an expert's verdict."""
    span: Span | None = None
    """Where the call lies. Calls whose spans overlap may be one sound, and lend each other nothing."""


def judge_together(calls: Sequence[HeardCall]) -> list[Chances]:
    """Each call's chances, mixed with those of its likely repeats. Many calls are taken a stretch at a time."""
    judged = [call.chances for call in calls]
    audible = [place for place, call in enumerate(calls) if not call.features.is_empty]
    if len(audible) < 2:
        return judged
    for places in np.array_split(audible, -(-len(audible) // MANY_CALLS)):
        stretch = [calls[place] for place in places]
        for place, links in zip(places, _links(stretch), strict=True):
            lent = [(float(links[other]), stretch[other].chances) for other in np.argsort(-links)[:LENDERS]]
            judged[place] = _mixed(judged[place], [(link, chances) for link, chances in lent if link > 0])
    return judged


def _links(calls: Sequence[HeardCall]) -> Scores:
    """How strongly each pair is linked: 0 for calls that would only just be grouped, and 1 if twice as alike."""
    features = [call.features for call in calls]
    links = np.clip(likeness(pair_scores(features)) - 1, 0, 1)
    copies = np.unique([call.vector for call in features], axis=0, return_inverse=True)[1].ravel()
    starts, ends = np.array([call.span or (0, 0) for call in calls]).T
    same_sound = (copies[:, None] == copies) | (starts[:, None] < ends) & (ends[:, None] > starts)
    return np.asarray(links * ~same_sound * [call.chances.is_call for call in calls])


def _mixed(own: Chances, lent: Sequence[tuple[float, Chances]]) -> Chances:
    if not lent:
        return own
    weights = np.array([1, *(link for link, _ in lent)])
    table = [[each.types.get(key, 0) for key in own.types] for each in (own, *(chances for _, chances in lent))]
    known = weights @ np.array(table) / weights.sum()
    # Strangers repeat themselves too, so agreeing makes one type stand out, but no known type likelier as a whole.
    odds = (known + 1e-9) ** (1 + SHARPENING * np.log2(weights.sum()))
    return Chances(own.is_call, dict(zip(own.types, (known.sum() * odds / odds.sum()).tolist(), strict=True)))


def weighted_by_counts(chances: Chances, counts: Mapping[int, int]) -> Chances:
    """Favour the types of which most calls have been verified at a site. The chance of an unknown type stays."""
    known = np.array(list(chances.types.values()))
    if not (counts and known.any()):
        return chances
    seen = np.array([counts.get(key, 0) for key in chances.types]) + IMAGINED_CALLS_OF_EACH_TYPE
    odds = known * np.clip(np.sqrt(seen / seen.mean()), 1 / COMMONNESS_LIMIT, COMMONNESS_LIMIT)
    return Chances(chances.is_call, dict(zip(chances.types, (odds * known.sum() / odds.sum()).tolist(), strict=True)))


def may_be_another_population(stretch: Sequence[Chances]) -> bool:
    """Whether calls from one place and time fit the catalog badly as a whole. Background does not count."""
    strange = [not chances.match for chances in stretch if chances.is_call >= SURELY_A_CALL]
    return len(strange) >= STRETCH_CALLS and sum(strange) >= STRANGE_SHARE * len(strange)
