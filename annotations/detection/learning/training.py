"""Training a classifier on some recordings, and judging it on the others beside the model in use."""

from collections import Counter

from analysis.detection.classifier import Classifier, Sound
from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.core.digests import digest
from annotations.core.errors import Refused
from annotations.detection.learning.examples import Example, examples_in
from annotations.detection.models import BUILT_IN, TrainedModel
from annotations.detection.scanning.scans import detector_with
from annotations.jobs.models import Job

HELD_OUT_SHARE = 0.25
FEWEST_EXAMPLES = 5
"""The fewest calls, and the fewest other sounds, that a model learns from."""


def train(model: TrainedModel, job: Job) -> None:
    current = TrainedModel.objects.in_use()
    seen = set(current.learned_from) if current else set()
    examples = examples_in(model.collections.all(), job)
    held_out = _held_out(examples, seen)
    training = _training_examples(examples, held_out)
    tests = [example for example in examples if example.recording_id in held_out]

    traits, scores, sounds = zip(*((each.box.traits, each.box.score, each.sound) for each in training), strict=True)
    model.arrays = Classifier.fit(traits, scores, sounds).to_bytes()
    model.learned_from = sorted({example.recording_id for example in training})
    model.report = {
        "learned": _counts(training),
        "held_out": _counts(tests),
        "new": _figures(tests, model),
        "current": {"name": str(current or BUILT_IN), "has_seen": len(held_out & seen), **_figures(tests, current)},
    }
    model.save(update_fields=["arrays", "learned_from", "report"])


def _training_examples(examples: list[Example], held_out: set[int]) -> list[Example]:
    """The examples to train on: those not held out, less the calls that the detector draws no box round.

    Such a call would only teach that nothing is a call.
    """
    kept = (example for example in examples if example.recording_id not in held_out)
    return [example for example in kept if example.proposed or example.sound != Sound.ORCA]


def _calls_and_others(examples: list[Example]) -> tuple[int, int]:
    calls = sum(example.sound == Sound.ORCA for example in examples)
    return calls, len(examples) - calls


def _held_out(examples: list[Example], seen: set[int]) -> set[int]:
    """The ids of the recordings to test on: a quarter of those with each sound.

    Those that the model in use has not learned from are taken first.
    """
    held_out: set[int] = set()
    for sound in Sound:
        holding = {example.recording_id for example in examples if example.sound == sound}
        wanted = max(round(HELD_OUT_SHARE * len(holding)), 1) if len(holding) > 1 else 0
        for pk in sorted(holding - held_out, key=lambda pk: (pk in seen, digest(pk))):
            if len(held_out & holding) >= wanted:
                break
            if min(_calls_and_others(_training_examples(examples, held_out | {pk}))) >= FEWEST_EXAMPLES:
                held_out.add(pk)
    if not all(_calls_and_others([example for example in examples if example.recording_id in held_out])):
        calls, others = _calls_and_others(examples)
        raise Refused(
            f"There is too little to learn from: {calls} verified calls and {others} other sounds. It takes at least "
            f"{FEWEST_EXAMPLES} of each in some recordings, and more of each in other recordings to test on. Verify "
            "calls, dismiss false proposals, or mark stretches as fully annotated."
        )
    return held_out


def _counts(examples: list[Example]) -> dict[str, int]:
    counts = Counter(example.sound for example in examples)
    recordings = len({example.recording_id for example in examples})
    return {"recordings": recordings, **{sound.name.lower(): counts[sound] for sound in Sound}}


def _figures(tests: list[Example], model: TrainedModel | None) -> dict[str, float | None]:
    """A model's precision, recall and counts on the test examples, at the default threshold.

    A call that the detector draws no box round is missed by every model.
    """
    proposed = [example for example in tests if example.proposed]
    boxes = detector_with(model).scored([example.box for example in proposed])
    shown = Counter(each.sound for each, box in zip(proposed, boxes, strict=True) if box.score >= DEFAULT_THRESHOLD)
    return {
        "precision": shown[Sound.ORCA] / shown.total() if shown else None,
        "recall": shown[Sound.ORCA] / _calls_and_others(tests)[0],
        **{sound.name.lower(): shown[sound] for sound in Sound},
    }
