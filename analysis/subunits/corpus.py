"""Many calls' features, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.subunits.features import FEATURES, Numbers, Values, legendre_features, proportional
from analysis.subunits.gaussians import products
from analysis.subunits.segmentation import Subunit, segment
from analysis.voices.voices import VOICES, Voice, Voices

Key: TypeAlias = int | str


@dataclass(frozen=True, eq=False)
class StudyCall:
    """A call, under the caller's own key. `boundaries` are subunits that a person set, in place of the found ones.

    `day` is any text that the calls of one day or encounter share, and is empty where that is not known.
    """

    key: Key
    label: str
    voices: Voices
    boundaries: Sequence[Subunit] | None = None
    day: str = ""

    @cached_property
    def subunits(self) -> dict[Voice, list[Subunit]]:
        subunits = segment(self.voices) if self.boundaries is None else self.boundaries
        sounding = sorted((part for part in subunits if len(self.frames(part)[0])), key=lambda part: part.start_s)
        return {voice: [part for part in sounding if part.voice == voice] for voice in VOICES}

    @property
    def is_silent(self) -> bool:
        return not any(self.subunits.values())

    def frames(self, subunit: Subunit) -> tuple[Values, Values]:
        return subunit.frames(getattr(self.voices, subunit.voice))


@dataclass(frozen=True, eq=False)
class Stretches:
    """One voice of many calls: a row of `products` for each stretch, call after call, and how many each call has."""

    rows: Values
    counts: Numbers

    @cached_property
    def firsts(self) -> Numbers:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def calls(self) -> Numbers:
        """The call of each row."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def of(self, chosen: NDArray[np.bool_]) -> "Stretches":
        return Stretches(self.rows[chosen[self.calls]], self.counts[chosen])


def stretches_of(calls: Sequence[StudyCall], voice: Voice, *, whole: bool = False) -> Stretches:
    """A voice's subunits or, if `whole`, the one stretch from the start of its first to the end of its last."""
    features, counts = [], []
    for call in calls:
        parts = call.subunits[voice]
        if whole and parts:
            parts = [Subunit(voice, parts[0].start_s, parts[-1].end_s)]
        features += [legendre_features(*call.frames(part)) for part in parts]
        counts.append(len(parts))
    return Stretches(products(proportional(np.reshape(features, (-1, len(FEATURES))))), np.array(counts, np.intp))


@dataclass(frozen=True, eq=False)
class Corpus:
    """Labelled calls. `types` are numbers under `type_count`, and `patterns` [call, voice] count their subunits."""

    voices: tuple[Stretches, ...]
    patterns: Numbers
    types: Numbers
    type_count: int

    @classmethod
    def build(cls, calls: Sequence[StudyCall], labels: Sequence[str], *, whole: bool = False) -> "Corpus":
        return cls(
            tuple(stretches_of(calls, voice, whole=whole) for voice in VOICES),
            np.array([[len(call.subunits[voice]) for voice in VOICES] for call in calls], np.intp),
            np.array([labels.index(call.label) for call in calls], np.intp),
            len(labels),
        )

    def of(self, chosen: NDArray[np.bool_]) -> "Corpus":
        voices = tuple(voice.of(chosen) for voice in self.voices)
        return Corpus(voices, self.patterns[chosen], self.types[chosen], self.type_count)

    def folds(self, count: int, rng: np.random.Generator) -> list[NDArray[np.bool_]]:
        """Disjoint shares of the calls, with each type dealt evenly among them."""
        dealt = np.empty(len(self.types), np.intp)
        dealt[np.lexsort((rng.random(len(dealt)), self.types))] = np.arange(len(dealt)) % count
        return [dealt == fold for fold in range(min(count, len(dealt)))]

    def seen_patterns(self) -> Numbers:
        """Distinct rows of a type, and its low and high subunit counts."""
        rows = np.column_stack([self.types, self.patterns])
        codes = np.ravel_multi_index(tuple(rows.T), rows.max(axis=0) + 1)
        return np.asarray(rows[np.unique(codes, return_index=True)[1]])


def candidates(seen_patterns: Numbers, patterns: Numbers, type_count: int) -> NDArray[np.bool_]:
    """[type, call]: the types seen with each call's voices and subunit counts, or all types where none was."""
    allowed = np.zeros((type_count, len(patterns)), bool)
    seen, calls = np.nonzero((seen_patterns[:, 1:2] == patterns[:, 0]) & (seen_patterns[:, 2:] == patterns[:, 1]))
    allowed[seen_patterns[seen, 0], calls] = True
    return np.asarray(allowed | ~allowed.any(axis=0))
