"""The paper's three experiments on one split of the calls."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.parts import Once, afresh
from analysis.subunits.corpus import Corpus, candidates
from analysis.subunits.features import Numbers
from analysis.subunits.merging import merged_classes, shared_model
from analysis.subunits.spelling import VoiceModel, type_scores, unit_sums, unshared_spellings

MODELS = ("whole", "unshared", "unshared-relaxed", "shared")


@dataclass(frozen=True, eq=False)
class Models:
    """All that is learned from some calls, voice by voice."""

    whole: list[VoiceModel]
    unshared: list[VoiceModel]
    shared: list[VoiceModel]
    seen_patterns: Numbers

    @property
    def unit_counts(self) -> list[int]:
        """How many units each of MODELS has. The whole-call model's units are the call types."""
        unshared, shared = (sum(len(voice.units.means) for voice in model) for model in (self.unshared, self.shared))
        return [len(np.unique(self.seen_patterns[:, 0])), unshared, unshared, shared]


def train(
    wholes: Corpus,
    parts: Corpus,
    use_filter: bool,
    rng: np.random.Generator,
    repeats: int = 1,
    once: Once = afresh,
) -> Models:
    """Fit the three models.

    Fit the models. `wholes` and `parts` are the same calls, uncut and in subunits.
    """
    whole, unshared, sums = [], [], []
    for uncut, cut in zip(wholes.voices, parts.voices, strict=True):
        spellings = unshared_spellings(uncut.counts, parts.types, parts.type_count)
        whole.append(VoiceModel.fit(spellings, unit_sums(spellings, uncut, parts.types)))
        spellings = unshared_spellings(cut.counts, parts.types, parts.type_count)
        sums.append(unit_sums(spellings, cut, parts.types))
        unshared.append(VoiceModel.fit(spellings, sums[-1]))
    spelled = [model.spellings for model in unshared]
    shared = list(map(shared_model, spelled, sums, merged_classes(parts, spelled, use_filter, rng, repeats, once)))
    return Models(whole, unshared, shared, parts.seen_patterns())


def mistakes(models: Models, wholes: Corpus, parts: Corpus, use_filter: bool) -> NDArray[np.bool_]:
    """Which calls each model gets wrong: [model, call], in the order of MODELS."""
    allowed = candidates(models.seen_patterns, parts.patterns, parts.type_count) if use_filter else None
    whole, unshared, shared = (
        type_scores(model, corpus.voices, allowed).argmax(axis=0)
        for model, corpus in ((models.whole, wholes), (models.unshared, parts), (models.shared, parts))
    )
    wrong = unshared != parts.types
    return np.array(
        [whole != parts.types, wrong, wrong & ~_spelled_alike(models, parts, unshared), shared != parts.types]
    )


def _spelled_alike(models: Models, parts: Corpus, chosen: Numbers) -> NDArray[np.bool_]:
    """The second scoring: whether the units matched in the chosen type spell the true type too, as shared subunits."""
    alike = np.ones(len(chosen), bool)
    for unshared, shared, stretches in zip(models.unshared, models.shared, parts.voices, strict=True):
        types, sequences = shared.spellings.types, shared.spellings.sequences()
        known = set(zip(types.tolist(), sequences, strict=True))
        best = np.where(types[:, None] == chosen, unshared.scores(stretches), -np.inf).argmax(axis=0)
        same = [(true, sequences[spelling]) in known for true, spelling in zip(parts.types.tolist(), best, strict=True)]
        alike &= np.array(same) | (stretches.counts == 0)
    return alike
