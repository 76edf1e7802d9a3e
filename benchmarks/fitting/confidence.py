"""Fit `analysis.matching.confidence.CALIBRATION` to real calls against random catalogs of many sizes, and print it.

It uses the catalog, as it is and as hydrophones would hear it, and other populations' calls under the MIT licence.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from analysis.matching.confidence import (
    Calibration,
    Values,
    call_predictors,
    known_predictors,
    matched_length_s,
    type_predictors,
)
from analysis.matching.features import CallFeatures
from analysis.matching.methods import LabelledCall, comparable
from analysis.matching.ranking import RANKED_TYPES, ReferenceIndex
from benchmarks.accuracy import hydrophones, real_calls
from benchmarks.accuracy.real_calls import RATE
from tests.real_data import REAL_DATA

# Types, most references of each, and how many such catalogs are drawn.
CATALOGS = ((26, 13, 1), (12, 1, 1), (8, 3, 2), (3, 13, 3), (3, 1, 4), (1, 3, 3))
# Whatever a catalog's size, these shares of calls are taken to be of types that it lacks, and of other populations.
UNKNOWN_SHARE, STRANGER_SHARE = 0.04, 0.1
BACKGROUND_SHARE = 0.15
STRANGERS_PER_CATALOG = 30
RIDGE = 1e-4
BOLDNESS = 1.35
"""What the types' weights are multiplied by. Without it, confidence was too modest on every set of real calls."""


@dataclass(frozen=True)
class Trial:
    query: CallFeatures
    scores: Values
    """Of the types, best first."""
    matched_s: float
    answer: int
    """The right type's place; the number of types if there is none."""
    is_call: bool
    weight: float


@dataclass(frozen=True)
class Queries:
    calls: list[LabelledCall]
    strangers: list[LabelledCall]
    backgrounds: list[LabelledCall]


def trials_against(references: list[LabelledCall], practice: Queries, rng: np.random.Generator) -> Iterator[Trial]:
    calls = practice.calls
    labels = sorted({call.label for call in references})
    index = ReferenceIndex(lambda keys: {key: references[key].features for key in keys})
    keys = range(len(references))
    index.put(keys, [c.features.vector for c in references], [labels.index(c.label) for c in references], keys)
    own_type = {
        call: np.array([reference.label == call.label for reference in references])
        for call in calls + practice.strangers
    }
    known = [call for call in calls if (comparable(call, references) & own_type[call]).any()]

    def some(pool: list[LabelledCall]) -> list[LabelledCall]:
        return [pool[place] for place in rng.permutation(len(pool))[: max(STRANGERS_PER_CATALOG, len(known) // 4)]]

    kinds = (
        (known, 1 - UNKNOWN_SHARE - STRANGER_SHARE, True),
        (some(calls), UNKNOWN_SHARE, True),
        (practice.strangers, STRANGER_SHARE, True),
        (some(practice.backgrounds), BACKGROUND_SHARE, False),
    )
    for queries, share, is_call in kinds:
        for query in queries:
            allowed = comparable(query, references)
            if is_call and queries is not known:
                allowed &= ~own_type[query]
            if found := index.rank(query.features, allowed=allowed, count=RANKED_TYPES).suggestions:
                answer = [*(labels[suggestion.type] for suggestion in found), query.label].index(query.label)
                scores = np.array([suggestion.score for suggestion in found])
                matched_s = matched_length_s(found[0].span, references[found[0].key].features)
                yield Trial(query.features, scores, matched_s, answer, is_call, share * len(known) / len(queries))


def fit_odds(predictors: list[Values], answers: list[bool], trials: list[Trial]) -> Values:
    """A logistic regression."""
    signed = np.array(predictors) * np.where(answers, 1, -1)[:, None]

    def loss(values: Values) -> float:
        logs = special.log_expit(signed @ values)
        return float(RIDGE * values @ values - np.average(logs, weights=[trial.weight for trial in trials]))

    return np.asarray(optimize.minimize(loss, np.zeros(signed.shape[1])).x)


def fit_type_weights(trials: list[Trial]) -> Values:
    """The weights that tell the right type from the others, for calls of types that their catalogs have."""
    gaps = np.array(
        [np.pad(type_predictors(t.query, t.scores), ((0, RANKED_TYPES - len(t.scores)), (0, 0))) for t in trials]
    )
    present = np.array([np.arange(RANKED_TYPES) < len(trial.scores) for trial in trials])

    def loss(values: Values) -> float:
        logs = special.log_softmax(np.where(present, gaps @ values, -1e3), axis=1)
        right = logs[np.arange(len(trials)), [trial.answer for trial in trials]]
        return float(RIDGE * values @ values - np.average(right, weights=[trial.weight for trial in trials]))

    return np.asarray(optimize.minimize(loss, np.ones(gaps.shape[2])).x)


def calibration_for(trials: list[Trial]) -> Calibration:
    calls = [trial for trial in trials if trial.is_call]
    fitted = (
        fit_odds([call_predictors(t.query) for t in trials], [t.is_call for t in trials], trials),
        fit_odds(
            [known_predictors(t.query, t.scores, t.matched_s) for t in calls],
            [t.answer < len(t.scores) for t in calls],
            calls,
        ),
        BOLDNESS * fit_type_weights([trial for trial in calls if trial.answer < len(trial.scores)]),
    )
    return Calibration(*(tuple(weights.round(2).tolist()) for weights in fitted))


def in_chorus(call: LabelledCall, rng: np.random.Generator) -> LabelledCall:
    """The call with two or three answers of its own type, each at its own pitch and pace, which may overlap it."""
    samples, cleaned = np.zeros(4 * RATE, np.float32), denoise(call.clip.resampled(RATE)).cleaned.samples
    for level in rng.uniform(0.3, 1, rng.integers(3, 5)):
        answer = Clip(cleaned, round(RATE * rng.lognormal(0, 0.08))).resampled(RATE).samples[: len(samples) - 1]
        samples[rng.integers(len(samples) - len(answer)) :][: len(answer)] += level * answer
    return replace(call, clip=Clip(samples, RATE))


def practice_queries(catalog: list[LabelledCall], rng: np.random.Generator) -> Queries:
    """Calls from clean to faint and crowded, other populations' calls, and boxes of background."""
    data = REAL_DATA
    noises = hydrophones.streams(data, held_out=False)
    calls = catalog[::2] + [hydrophones.on_a_hydrophone(call, noises, rng) for call in catalog[1::2]]
    calls += [real_calls.in_noise(in_chorus(call, rng), noises, 6, rng) for call in catalog]
    return Queries(calls, hydrophones.other_populations(data, held_out=False), real_calls.background_boxes(noises)[::2])


def main() -> None:
    rng, catalog = np.random.default_rng(1), real_calls.labelled_calls(REAL_DATA / "catalog")
    practice = practice_queries(catalog, rng)
    trials: list[Trial] = []
    for types, each, draws in CATALOGS:
        for _ in range(draws):
            labels = rng.permutation(sorted({call.label for call in catalog}))[:types]
            shuffled = [catalog[place] for place in rng.permutation(len(catalog))]
            references = [call for label in labels for call in [c for c in shuffled if c.label == label][:each]]
            trials += trials_against(references, practice, rng)
    print(calibration_for(trials))


if __name__ == "__main__":
    main()
