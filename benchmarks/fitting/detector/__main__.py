"""Fit `analysis/detection/network.npz`, and report how the same recipe does on sites that it has not heard.

It takes about ten minutes, and needs espeak-ng and the folder in ORCHIVE_TEST_DATA. Run it after any change to the
traits, then raise the detector's version.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from analysis.detection.network import FILE, NAMED, Network
from analysis.detection.scanner import LIKELY, judged
from benchmarks.fitting.detector.learning import fit
from benchmarks.fitting.detector.scenes import Example, GatedStage, Stage
from benchmarks.fitting.detector.sources import FOLDS, Source, real_sources
from tests.real_data import REAL_DATA
from tests.scoring.detection import clips_in, share_found_in_noise

SCENES_PER_FOLD = {Stage: 1500, GatedStage: 150}
MEMBERS = 5


def examples_from(sources: list[Source]) -> list[Example]:
    examples: list[Example] = []
    for number, (kind, scenes) in enumerate(SCENES_PER_FOLD.items()):
        for fold in range(FOLDS):
            stage = kind(sources, fold, np.random.default_rng(number * FOLDS + fold))
            examples += [example for _ in range(scenes) for example in stage.examples()]
    return examples


def report(sources: list[Source], networks: list[Network], data: Path) -> None:
    """Each source is judged by the network that was fitted without its fold."""
    print("held out: by salience alone, then with the network")
    judgements = [(source, judged(source.boxes, networks[source.fold])) for source in sources]
    for collection in ("catalog", "other-orcas", "no-orca", "other-species"):
        pairs = [(source.boxes, boxes) for source, boxes in judgements if source.collection == collection]
        likely = np.array([[sum(box.score >= LIKELY for box in boxes) for boxes in pair] for pair in pairs])
        print(f"  {collection}: of {len(pairs)} clips, {(likely > 0).sum(axis=0)} with {likely.sum(axis=0)} boxes")
    guesses = Counter((source.kind, box.other_sound) for source, boxes in judgements for box in boxes)
    named = {pair: count for pair, count in guesses.items() if set(pair) <= set(NAMED)}
    print(f"  other sounds named: {sum(n for (a, b), n in named.items() if a == b)} of {sum(named.values())} rightly")

    background = clips_in(data / "background")
    found = np.zeros(2)
    for fold, network in enumerate(networks):
        calls = [source.clip for source in sources if (source.collection, source.fold) == ("catalog", fold)]
        for turn in range(3):
            found += [len(calls) * share_found_in_noise(calls, background, 0, turn, each) for each in (None, network)]
    print("  catalog calls at 0 dB:", (found / 3 / sum(source.collection == "catalog" for source in sources)).round(3))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    data = REAL_DATA
    sources = real_sources(data)
    examples = examples_from(sources)
    print(len(examples), "examples")
    fit(examples, MEMBERS).save(FILE)
    report(sources, [fit([each for each in examples if each.fold != fold], MEMBERS) for fold in range(FOLDS)], data)


if __name__ == "__main__":
    main()
