"""The whole of Shapiro, Tyack and Seneff's study, on any labelled contours."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from analysis.parts import Once, afresh, within
from analysis.subunits.corpus import Corpus, StudyCall
from analysis.subunits.experiments import MODELS, mistakes, train
from analysis.subunits.inventory import count_compositions, list_units, match_others, spell_types
from analysis.subunits.model import SubunitModel
from analysis.subunits.results import Findings, LeftOut, ModelError, Settings, StudyResult
from analysis.subunits.splits import Splitter
from analysis.voices.voices import VOICES

VERSION = 2
FINAL_REPEATS = 10
"""The repeats of the cross-validation that picks the reported inventory, which should not hang on one deal of folds."""
FEWEST_EXEMPLARS = 2
"""The fewest calls of a type: one to learn from and one to test."""
MOST_SUBUNITS = 30
"""The most subunits in one voice. More is a bout of calls or a broken tracing, and would slow every alignment."""
DEFAULT_SETTINGS = Settings()


class TooFewExemplars(ValueError):
    """There are too few calls for a study. The message says what they hold and what it needs."""


def run_study(
    calls: Sequence[StudyCall],
    others: Sequence[StudyCall] = (),
    settings: Settings = DEFAULT_SETTINGS,
    report: Callable[[float], None] = lambda _: None,
    once: Once = afresh,
) -> StudyResult:
    """Run the paper's experiments on labelled calls.

    The same calls, in any order and under any keys, give the same study. The seed changes only the splits.

    `others` are matched against the shared subunits, label by label. `report` hears the share done, up to 1.
    """
    if settings.splits < 1 or settings.seed < 0:
        raise ValueError("A study needs at least one split, and a seed of 0 or more.")
    calls, left_out = _eligible(_in_order(calls), max(settings.min_exemplars, FEWEST_EXEMPLARS))
    others = _in_order(others)
    if silent := [call.key for call in others if call.is_silent]:
        left_out.append(LeftOut("other calls with no contour", silent, []))
    labels = sorted({call.label for call in calls})
    wholes, parts = Corpus.build(calls, labels, whole=True), Corpus.build(calls, labels)
    splitter = Splitter(calls, settings.hold_out)

    def score_split(split: int, rng: np.random.Generator) -> NDArray[np.float64]:
        report(split / (settings.splits + 2))
        learn, test = splitter.split(rng)
        folds = within(once, f"split {split}")
        models = train(wholes.of(learn), parts.of(learn), settings.use_filter, rng, once=folds)
        return np.asarray(mistakes(models, wholes.of(test), parts.of(test), settings.use_filter).mean(axis=1))

    errors = np.empty((len(MODELS), settings.splits))
    for split, rng in enumerate(np.random.default_rng(settings.seed).spawn(settings.splits)):
        errors[:, split] = once(f"split {split}", partial(score_split, split, rng))

    report(settings.splits / (settings.splits + 2))
    final_rng = np.random.default_rng(0)
    final = train(wholes, parts, settings.use_filter, final_rng, FINAL_REPEATS, within(once, "final"))
    model = SubunitModel.calibrated(labels, final.shared, parts, settings.use_filter, final_rng)
    inventory = list_units(model, calls, parts)
    spellings = spell_types(model, parts, inventory)
    model_errors = [
        ModelError(name, round(float(values.mean()), 4), round(float(values.std()), 4), units, values.round(4).tolist())
        for name, values, units in zip(MODELS, errors, final.unit_counts, strict=True)
    ]
    findings = Findings(
        version=VERSION,
        settings=settings,
        calls=len(calls),
        types=len(labels),
        held_out=splitter.held_out,
        left_out=left_out,
        models=model_errors,
        inventory=inventory,
        spellings=spellings,
        composition=count_compositions(spellings),
        others=match_others(model, [call for call in others if not call.is_silent]),
    )
    report(1)
    return StudyResult(findings, model)


def _in_order(calls: Sequence[StudyCall]) -> list[StudyCall]:
    """The calls by type and then by contour.

    Keys only part identical calls, since they often tell the order of arrival.
    """

    def contents(call: StudyCall) -> tuple[object, ...]:
        frames = [[call.frames(part) for part in call.subunits[voice]] for voice in VOICES]
        shapes = [[(hz.tolist(), round(float(np.ptp(times_s)), 3)) for times_s, hz in voice] for voice in frames]
        return call.label, shapes, call.day, str(call.key)

    return sorted(calls, key=contents)


def _eligible(calls: list[StudyCall], min_exemplars: int) -> tuple[list[StudyCall], list[LeftOut]]:
    def is_broken(call: StudyCall) -> bool:
        return max(map(len, call.subunits.values())) > MOST_SUBUNITS

    sizes = Counter(call.label for call in calls if not call.is_silent and not is_broken(call))
    if sum(size >= min_exemplars for size in sizes.values()) < 2:
        largest = ", ".join(f"{label} has {size}" for label, size in sizes.most_common(3)) or "no call has one"
        raise TooFewExemplars(
            f"Too few exemplars: a study needs two call types with at least {min_exemplars} calls each "
            f"that have a contour, but {largest}."
        )
    reasons: dict[str, Callable[[StudyCall], bool]] = {
        "no contour": lambda call: call.is_silent,
        f"more than {MOST_SUBUNITS} subunits in one voice": is_broken,
        f"a type with fewer than {min_exemplars} exemplars": lambda call: sizes[call.label] < min_exemplars,
    }
    left_out = []
    for reason, applies in reasons.items():
        dropped, calls = [call for call in calls if applies(call)], [call for call in calls if not applies(call)]
        if dropped:
            lost = {call.label for call in dropped} - {call.label for call in calls}
            left_out.append(LeftOut(reason, [call.key for call in dropped], sorted(lost)))
    return calls, left_out
