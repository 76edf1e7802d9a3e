"""The interface through which a site describes, ranks, aligns and groups calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from analysis.clip import Band, Clip, Span
from analysis.grouping import groups
from analysis.grouping.groups import Grouping, Load, MappedGrouping, Report, Vectors
from analysis.matching import alignment, features, neighbours, ranking
from analysis.matching.alignment import Alignment
from analysis.matching.confidence import Chances
from analysis.matching.features import CallFeatures
from analysis.matching.neighbours import HeardCall
from analysis.matching.ranking import ReferenceIndex


@dataclass(frozen=True)
class Matcher:
    """A way to compare calls. What is stored under one name and version is never compared with what another made."""

    name: str
    version: int
    describe: Callable[[Clip, Span | None, Band | None], CallFeatures]
    from_bytes: Callable[[bytes], CallFeatures]
    index: Callable[[Callable[[Sequence[int]], Mapping[int, CallFeatures]]], ReferenceIndex]
    """An empty index, given the function that loads the features of its keys."""
    together: Callable[[Sequence[HeardCall]], list[Chances]]
    """The chances of calls from one place and time, once they have informed each other."""
    align: Callable[[CallFeatures, CallFeatures], Alignment]
    group: Callable[[Vectors, Load, Report], MappedGrouping]
    """Sorts calls into groups. `analysis.grouping.groups` documents this and the next three."""
    gather: Callable[[Vectors, Grouping, Mapping[int, int]], MappedGrouping]
    split: Callable[[Vectors, Load, Report], Grouping]
    fit: Callable[[Sequence[Sequence[CallFeatures]], Vectors, Load, Report], Grouping]
    warm_up: Callable[[], None]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


MATCHER = Matcher(
    "frames",
    features.VERSION,
    features.describe,
    CallFeatures.from_bytes,
    ReferenceIndex,
    neighbours.judge_together,
    alignment.explain,
    groups.group_calls,
    groups.gather_groups,
    groups.split_group,
    groups.fit_groups,
    ranking.warm_up,
)
