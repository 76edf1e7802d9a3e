"""How often the right pod is named in simulated encounters of real calls, and any pod in those of other whales.

As on a site, the detector finds the calls, and each is typed in the light of the others. The catalog's own calls are
typed against those of other days.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.audio.reading import read_clip
from analysis.detection.scanner import LIKELY as LIKELY_SCORE
from analysis.detection.scanner import detect
from analysis.matching.methods import FrameMethod, LabelledCall
from analysis.matching.neighbours import HeardCall, judge_together
from analysis.pods import LIKELY, TypeCount, pod_probabilities
from analysis.population import CLEAR_CALL, Fit, population_probabilities
from benchmarks.accuracy.real_calls import (
    QUERY_SETS,
    in_noise,
    labelled_calls,
    padded,
    unlabelled_clips,
)
from tests.real_data import REAL_DATA

CALLS = 20
CONTEXT_S = 1
CLAIMED = 0.3


@dataclass(frozen=True)
class Site:
    """A catalog, and what is concluded from calls with it."""

    matcher: FrameMethod
    repertoires: dict[str, set[Hashable]]

    def hear(self, calls: Sequence[LabelledCall]) -> list[HeardCall]:
        return [heard for call in calls for heard in self._boxes(call)]

    def _boxes(self, call: LabelledCall) -> Iterator[HeardCall]:
        for box in (box for box in detect(call.clip) if box.score >= LIKELY_SCORE):
            first_s = max(box.start_s - CONTEXT_S, 0)
            span, band = (box.start_s - first_s, box.end_s - first_s), (box.low_hz, box.high_hz)
            query = LabelledCall(call.clip.between(first_s, box.end_s + CONTEXT_S), "", call.group, span, band)
            yield HeardCall(query.features, self.matcher.rank(query).chances)

    def pods(self, calls: Sequence[HeardCall]) -> dict[str, float]:
        by_type, unmatched = defaultdict[str, Fit](Fit), 0
        for chances in (each for each in judge_together(calls) if each.types):
            best = max(chances.types, key=chances.types.__getitem__)
            if chances.match:
                by_type[self.matcher.labels[best]] += Fit(0, 1, chances.confidence(best))
            elif chances.is_call >= CLEAR_CALL:
                unmatched += 1
        share = population_probabilities({"": sum(by_type.values(), Fit())}, unmatched)[""]
        heard = [
            TypeCount(frozenset(pod for pod, types in self.repertoires.items() if label in types), 0, fit.confidence)
            for label, fit in by_type.items()
        ]
        return {pod: share * p for pod, p in pod_probabilities(heard, self.repertoires).items()} if share > 0.5 else {}


def rows_of(folder: str) -> list[dict[str, str]]:
    with (REAL_DATA / folder / "labels.csv").open(newline="") as table:
        return list(csv.DictReader(table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encounters", type=int, default=100)
    options, rng, data = parser.parse_args(), np.random.default_rng(0), REAL_DATA
    catalog, noise = labelled_calls(data / "catalog"), unlabelled_clips(data / "background")
    made_by = [row["pods"].split(",") for row in rows_of("catalog")]
    own = {pod: [call for call, pods in zip(catalog, made_by, strict=True) if pod in pods] for pod in "JKL"}
    site = Site(FrameMethod(catalog), {pod: {call.label for call in calls} for pod, calls in own.items()})

    def report(name: str, pod: str, calls: list[LabelledCall], *, whole: bool = False) -> None:
        heard = site.hear(calls if whole else [padded(call, noise, rng) for call in calls])
        drawn = (rng.permutation(len(heard))[:CALLS] for _ in range(options.encounters))
        encounters = [heard] if whole or len(heard) <= CALLS else [[heard[n] for n in some] for some in drawn]
        found = [site.pods(each) for each in encounters]
        wrong = np.array([max((p for each, p in pods.items() if each != pod), default=0) for pods in found])
        right = np.array([pods.get(pod, 0) for pods in found])
        if len(found) == 1:
            figures = f"{pod} {right[0]:.2f}, " * bool(pod) + f"the likeliest wrong pod {wrong[0]:.2f}"
        elif pod:
            figures = f"named {np.mean(right >= LIKELY):.0%}, a wrong pod named {np.mean(wrong >= LIKELY):.0%}"
        else:
            figures = f"a pod over {CLAIMED} in {np.mean(wrong > CLAIMED):.0%}, named in {np.mean(wrong >= LIKELY):.0%}"
        print(f"{name} ({len(heard)} calls): {figures}")

    def clip(path: str) -> LabelledCall:
        return LabelledCall(read_clip(data / path), "")

    for pod, calls in own.items():
        report(f"{pod}, catalog calls at 0 dB", pod, [in_noise(call, noise, 0, rng) for call in calls])
    for folder, pod in ((folder, pod) for folder in QUERY_SETS for pod in "JL"):
        report(f"{pod}, {folder}", pod, [x for x in labelled_calls(data / folder) if x.label in site.repertoires[pod]])
    for name, pod in (("j-pod", "J"), ("l-pod", "L"), ("northern-g-clan_20120206T084546Z", "")):
        report(name, pod, [clip(f"recordings/{name}.flac")], whole=True)
    others = defaultdict(list)
    for row in rows_of("other-orcas"):
        others[row["population"]].append(clip(f"other-orcas/{row['file']}"))
    for row in (row for row in rows_of("watkins") if row["species"] == "orca"):
        for name in ("Watkins", f"Watkins tape {row['tape']}"):
            others[name].append(clip(f"watkins/{row['file']}"))
    for name, calls in others.items():
        report(name, "", calls)


if __name__ == "__main__":
    main()
