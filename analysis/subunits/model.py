"""The shared-subunit model as a study leaves it: it reads a new call's subunits and gives a second opinion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.subunits.corpus import Corpus, StudyCall, candidates, stretches_of
from analysis.subunits.features import Numbers, Values
from analysis.subunits.gaussians import Gaussians, products
from analysis.subunits.segmentation import Subunit
from analysis.subunits.spelling import NO_UNIT, Spellings, VoiceModel, type_scores, unit_sums
from analysis.voices.voices import VOICES, Voice, Voices

PERCENTILES = np.linspace(0, 100, 21)
FOLDS = 10
FEWEST_MATCHES = 5
"""The fewest correct matches by which a unit is measured. With fewer, those of its whole voice are used."""
RUNNERS_UP = 2


@dataclass(frozen=True)
class SubunitReading:
    """A subunit and the shared unit that it is most like, if the study had any for its voice.

    `percentile` is the share of that unit's own correct matches that fit it worse, from 0 to 100.
    """

    voice: Voice
    start_s: float
    end_s: float
    unit: str | None
    percentile: float


@dataclass(frozen=True)
class Classification:
    """What the model makes of a call. `label` is the likeliest type, or None for a call with no contour.

    `is_typical` is false if the call is too far from that type's exemplars for the label to mean much.
    """

    label: str | None
    is_typical: bool
    runners_up: list[str]
    subunits: list[SubunitReading]


def unit_name(voice: Voice, unit: int) -> str:
    return f"{voice[0].upper()}{unit + 1}"


@dataclass(frozen=True, eq=False)
class SubunitModel:
    labels: list[str]
    voices: list[VoiceModel]
    match_levels: list[Values]
    """For each voice [unit, percentile]: the log-likelihoods of correct matches on held-out calls."""
    typical_scores: Values
    """For each type, the score per subunit that all but the oddest of its held-out calls reach."""
    seen_patterns: Numbers | None
    """The subunit counts seen for each type, if the study used the candidate filter."""

    @classmethod
    def calibrated(
        cls, labels: list[str], voices: list[VoiceModel], corpus: Corpus, use_filter: bool, rng: np.random.Generator
    ) -> "SubunitModel":
        matches: list[list[Values]] = [[] for _ in voices]
        scores = np.zeros(len(corpus.types))
        for fold in corpus.folds(FOLDS, rng):
            held, rest = corpus.of(fold), corpus.of(~fold)
            models = [
                VoiceModel.fit(voice.spellings, unit_sums(voice.spellings, stretches, rest.types))
                for voice, stretches in zip(voices, rest.voices, strict=True)
            ]
            own = type_scores(models, held.voices, None)[held.types, np.arange(len(held.types))]
            scores[fold] = own / held.patterns.sum(axis=1)
            for found, model, stretches in zip(matches, models, held.voices, strict=True):
                units, levels = _best_units(model, stretches.rows)
                correct = units == model.spellings.units_of(stretches, held.types)
                found.append(np.column_stack([units, levels])[correct])
        return cls(
            labels,
            voices,
            [_match_levels(np.vstack(found), voice) for found, voice in zip(matches, voices, strict=True)],
            np.array([np.quantile(scores[corpus.types == number], 0.02) for number in range(len(labels))]),
            corpus.seen_patterns() if use_filter else None,
        )

    def read(self, calls: Sequence[StudyCall]) -> list[list[SubunitReading]]:
        """Each call's subunits, the low voice's first."""
        readings: list[list[SubunitReading]] = [[] for _ in calls]
        for voice, model, levels in zip(VOICES, self.voices, self.match_levels, strict=True):
            parts = [(number, part) for number, call in enumerate(calls) for part in call.subunits[voice]]
            best = _best_units(model, stretches_of(calls, voice).rows)
            for (number, part), unit, level in zip(parts, *best, strict=True):
                name = None if unit == NO_UNIT else unit_name(voice, unit)
                percentile = round(float(np.interp(level, levels[unit], PERCENTILES)), 1) if name else 0.0
                readings[number].append(SubunitReading(voice, part.start_s, part.end_s, name, percentile))
        return readings

    def judge(self, voices: Voices, boundaries: Sequence[Subunit] | None = None) -> Classification:
        call = StudyCall("", "", voices, boundaries)
        if call.is_silent:
            return Classification(None, False, [], [])
        stretches = [stretches_of([call], voice) for voice in VOICES]
        pattern = np.column_stack([voice.counts for voice in stretches])
        allowed = None if self.seen_patterns is None else candidates(self.seen_patterns, pattern, len(self.labels))
        scores = type_scores(self.voices, stretches, allowed)[:, 0]
        best, *others = (number for number in np.argsort(-scores, kind="stable") if np.isfinite(scores[number]))
        readings = self.read([call])[0]
        is_typical = scores[best] / pattern.sum() >= self.typical_scores[best] and any(r.percentile for r in readings)
        return Classification(
            self.labels[best], bool(is_typical), [self.labels[n] for n in others[:RUNNERS_UP]], readings
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "typical_scores": self.typical_scores.tolist(),
            "seen_patterns": None if self.seen_patterns is None else self.seen_patterns.tolist(),
            "voices": [
                {
                    "types": voice.spellings.types.tolist(),
                    "units": voice.spellings.units.tolist(),
                    "shares": voice.spellings.shares.tolist(),
                    "means": np.vstack([voice.units.means, voice.anything.means]).tolist(),
                    "covariances": np.vstack([voice.units.covariances, voice.anything.covariances]).tolist(),
                    "match_levels": levels.tolist(),
                }
                for voice, levels in zip(self.voices, self.match_levels, strict=True)
            ],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "SubunitModel":
        voices = []
        for voice in stored["voices"]:
            spellings = Spellings(
                np.array(voice["types"]), np.array(voice["units"], np.intp), np.array(voice["shares"])
            )
            means, covariances = np.array(voice["means"]), np.array(voice["covariances"])
            units, anything = Gaussians(means[:-1], covariances[:-1]), Gaussians(means[-1:], covariances[-1:])
            voices.append(VoiceModel(spellings, units, anything))
        return cls(
            list(stored["labels"]),
            voices,
            [np.array(voice["match_levels"]) for voice in stored["voices"]],
            np.array(stored["typical_scores"]),
            None if stored["seen_patterns"] is None else np.array(stored["seen_patterns"]),
        )


def _best_units(model: VoiceModel, rows: Values) -> tuple[Numbers, Values]:
    if not len(model.units.means):
        return np.full(len(rows), NO_UNIT), np.zeros(len(rows))
    likelihoods = model.units.log_likelihoods(rows)
    return likelihoods.argmax(axis=0), likelihoods.max(axis=0)


def _match_levels(matches: Values, model: VoiceModel) -> Values:
    """Each unit's percentiles of log-likelihood, from rows of a unit and that of one correct match to it."""
    units, levels = matches[:, 0].astype(int), matches[:, 1]
    peaks = np.diag(model.units.log_likelihoods(products(model.units.means)))
    # With no correct match at all, only a subunit at a unit's very centre can be said to match it.
    shortfalls = levels - peaks[units] if len(matches) else np.zeros(1)
    own = [levels[units == unit] for unit in range(len(peaks))]
    usable = [
        found if len(found) >= FEWEST_MATCHES else peak + shortfalls for found, peak in zip(own, peaks, strict=True)
    ]
    return np.array([np.percentile(found, PERCENTILES) for found in usable])
