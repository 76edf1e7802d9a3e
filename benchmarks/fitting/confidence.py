"""Fit `analysis.matching.confidence.CALIBRATION` to real calls against random catalogs of many sizes, and print it.

It uses the catalog, as it is and as hydrophones would hear it, and other populations' calls under the MIT licence.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from analysis.matching.confidence import Calibration, Values, call_predictors, type_predictors, unknown_predictors
from analysis.matching.features import CallFeatures
from analysis.matching.methods import LabelledCall, comparable
from analysis.matching.ranking import RANKED_TYPES, ReferenceIndex
from benchmarks.accuracy import hydrophones, real_calls

# Types, most references of each, and how many such catalogs are drawn.
CATALOGS = ((26, 13, 1), (12, 1, 1), (8, 3, 2), (3, 13, 3), (3, 1, 4), (1, 3, 3))
# Whatever a catalog's size, this share of the calls that people box is taken to be of types that it lacks.
UNKNOWN_SHARE = 0.12
BACKGROUND_SHARE = 0.15
STRANGERS_PER_CATALOG = 30
RIDGE = 1e-4


@dataclass(frozen=True)
class Trial:
    query: CallFeatures
    scores: Values
    """Of the types, best first."""
    answer: int
    """The right type's place; the number of types if there is none."""
    is_call: bool
    weight: float


def trials_against(
    references: list[LabelledCall], calls: list[LabelledCall], backgrounds: list[LabelledCall], rng: np.random.Generator
) -> Iterator[Trial]:
    labels = sorted({call.label for call in references})
    index = ReferenceIndex(lambda keys: {key: references[key].features for key in keys})
    keys = range(len(references))
    index.put(keys, [c.features.vector for c in references], [labels.index(c.label) for c in references], keys)
    own_type = {call: np.array([reference.label == call.label for reference in references]) for call in calls}
    known = [call for call in calls if (comparable(call, references) & own_type[call]).any()]

    def some(pool: list[LabelledCall]) -> list[LabelledCall]:
        return [pool[place] for place in rng.permutation(len(pool))[: max(STRANGERS_PER_CATALOG, len(known) // 4)]]

    kinds = (
        (known, 1 - UNKNOWN_SHARE, True),
        (some(calls), UNKNOWN_SHARE, True),
        (some(backgrounds), BACKGROUND_SHARE, False),
    )
    for queries, share, is_call in kinds:
        for query in queries:
            allowed = comparable(query, references)
            if is_call and queries is not known:
                allowed &= ~own_type[query]
            if found := index.rank(query.features, allowed=allowed, count=RANKED_TYPES).suggestions:
                answer = [*(labels[suggestion.type] for suggestion in found), query.label].index(query.label)
                scores = np.array([suggestion.score for suggestion in found])
                yield Trial(query.features, scores, answer, is_call, share * len(known) / len(queries))


def fit_call_weights(trials: list[Trial]) -> Values:
    signs = np.array([call_predictors(trial.query, trial.scores) for trial in trials])
    sides, weights = np.array([(1 if trial.is_call else -1, trial.weight) for trial in trials]).T

    def loss(values: Values) -> float:
        return float(
            -np.average(special.log_expit(sides * (signs @ values)), weights=weights) + RIDGE * values @ values
        )

    return np.asarray(optimize.minimize(loss, np.zeros(signs.shape[1])).x)


def fit_type_weights(trials: list[Trial]) -> list[Values]:
    """The weights for known types, and those for an unknown one."""
    unknown = np.array([unknown_predictors(trial.query, trial.scores) for trial in trials])
    known = np.array(
        [np.pad(type_predictors(t.query, t.scores), ((0, RANKED_TYPES - len(t.scores)), (0, 0))) for t in trials]
    )
    present = np.array([np.arange(RANKED_TYPES) < len(trial.scores) for trial in trials])
    answers = [trial.answer if trial.answer < len(trial.scores) else RANKED_TYPES for trial in trials]
    split = known.shape[2]

    def loss(values: Values) -> float:
        odds = np.column_stack([np.where(present, known @ values[:split], -1e3), unknown @ values[split:]])
        logs = special.log_softmax(odds, axis=1)[np.arange(len(trials)), answers]
        return float(RIDGE * values @ values - np.average(logs, weights=[trial.weight for trial in trials]))

    return np.split(optimize.minimize(loss, np.ones(split + unknown.shape[1])).x, [split])


def main() -> None:
    data, rng = real_calls.data_folder(), np.random.default_rng(1)
    catalog, noises = real_calls.labelled_calls(data / "catalog"), hydrophones.streams(data, held_out=False)
    calls = catalog + [hydrophones.on_a_hydrophone(call, noises, rng) for call in catalog]
    calls += [real_calls.in_noise(call, noises, -3, rng) for call in catalog[::2]]
    calls += 2 * hydrophones.other_populations(data, held_out=False)
    backgrounds = real_calls.background_boxes(noises)[::2]
    trials: list[Trial] = []
    for types, each, draws in CATALOGS:
        for _ in range(draws):
            labels = rng.permutation(sorted({call.label for call in catalog}))[:types]
            shuffled = [catalog[place] for place in rng.permutation(len(catalog))]
            references = [call for label in labels for call in [c for c in shuffled if c.label == label][:each]]
            trials += trials_against(references, calls, backgrounds, rng)

    fitted = fit_call_weights(trials), *fit_type_weights([trial for trial in trials if trial.is_call])
    print(Calibration(*(tuple(weights.round(2).tolist()) for weights in fitted)))


if __name__ == "__main__":
    main()
