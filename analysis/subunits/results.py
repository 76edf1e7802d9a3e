"""What a study finds: the paper's figures and tables as plain data. Calls are named by the caller's keys."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from analysis.subunits.corpus import Key
from analysis.subunits.model import SubunitModel
from analysis.voices.voices import Voice

HoldOut: TypeAlias = Literal["days", "calls"]


@dataclass(frozen=True)
class Settings:
    """How a study is run. The defaults are the paper's, except that it held out single calls."""

    min_exemplars: int = 10
    use_filter: bool = True
    splits: int = 100
    seed: int = 0
    hold_out: HoldOut = "days"


@dataclass(frozen=True)
class ModelError:
    """One model's error.

    `errors` has a value for each split (Figure 4), and as in the paper `standard_error` is their deviation.

    `units` counts the classes of the model fitted to all calls.
    """

    model: str
    error: float
    standard_error: float
    units: int
    errors: list[float]


@dataclass(frozen=True)
class LeftOut:
    reason: str
    keys: list[Key]
    labels: list[str]
    """The types that are missing from the study for this reason."""


@dataclass(frozen=True)
class Member:
    """One subunit of one call, in the contour's own seconds."""

    key: Key
    label: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Trace(Member):
    points: list[list[float]]
    """`[seconds from the subunit's start, hertz]`."""


@dataclass(frozen=True)
class Unit:
    """A class of the shared inventory (Figure 6). `traces` are a sample of `members` across its types."""

    name: str
    voice: Voice
    labels: list[str]
    is_shared: bool
    mean_points: list[list[float]]
    traces: list[Trace]
    members: list[Member]


@dataclass(frozen=True)
class SpelledType:
    """A type's commonest sequence of units in each voice, and the share of its calls that are cut just so."""

    label: str
    calls: int
    low: list[str]
    high: list[str]
    share: float
    built_from: str
    """Its column of Table 2: own, shared or mixed."""


@dataclass(frozen=True)
class Composition:
    """A row of Table 2: of the types with these voices (any, both, low or high), how many are built in each way."""

    voices: str
    own: int
    shared: int
    mixed: int


@dataclass(frozen=True)
class Threshold:
    """How many subunits fit better than `percentile` percent of correct matches, and how many calls hold one."""

    percentile: int
    subunits: int
    calls: int


@dataclass(frozen=True)
class Match:
    """A panel of Figure 5."""

    unit: str
    percentile: float
    trace: Trace


@dataclass(frozen=True)
class OtherCalls:
    """Table 1 and Figure 5, for the other calls of one label."""

    label: str
    calls: int
    subunits: int
    thresholds: list[Threshold]
    best_matches: list[Match]


@dataclass(frozen=True)
class HeldOut:
    """What the splits held out, which is single calls where the calls' days allow no more."""

    by: HoldOut
    days: int
    undated_calls: int
    untested_types: list[str]
    """The types that were heard on one day only, so that nothing is left to learn them from when it is held out."""


@dataclass(frozen=True)
class Findings:
    version: int
    settings: Settings
    calls: int
    types: int
    held_out: HeldOut
    left_out: list[LeftOut]
    models: list[ModelError]
    inventory: list[Unit]
    spellings: list[SpelledType]
    composition: list[Composition]
    others: list[OtherCalls]


@dataclass(frozen=True)
class StudyResult:
    findings: Findings
    model: SubunitModel

    def to_json(self) -> dict[str, Any]:
        """The findings' fields, and "model" for `SubunitModel.from_json`."""
        return asdict(self.findings) | {"model": self.model.to_json()}
