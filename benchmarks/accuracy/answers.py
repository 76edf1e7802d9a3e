"""What ten dismissals on a singer do to its other false boxes, and to orcas' calls.

Real sound comes from the folder in ORCHIVE_TEST_DATA. The constants of `analysis.detection.answers` were chosen on the
tapes in TUNING, and the others are held out. The orcas are the same for both.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection.answers import Sounds, lower_scores
from analysis.detection.scanner import LIKELY, Detection, detect
from analysis.encoder.levels import Frames
from analysis.matching.matcher import MATCHER
from analysis.simulation.noise import mix
from tests.real_data import REAL_DATA

TUNING = ("humpback 55113", "humpback SB03", "pilot whale 57021", "bowhead 78018")
ORCA_FOLDERS = ("catalog", "tape-queries", "field-queries", "recordings", "other-orcas")
ANSWERS, FEWEST_LEFT, ORCA_ANSWERS, DRAWS = 10, 3, 5, 50
MIXED_S, CALL_AT_S, LONGEST_MIXED_S, MIXED_DB = 6, 2, 3.5, 6


class DescribedBox(NamedTuple):
    detection: Detection
    vector: Frames


def described(clip: Clip, found: Sequence[Detection]) -> list[DescribedBox]:
    return [
        DescribedBox(box, MATCHER.describe(clip, (box.start_s, box.end_s), (box.low_hz, box.high_hz)).vector)
        for box in found
        if max(box.score, box.salience) >= LIKELY
    ]


def boxes_in(clips: Sequence[Clip]) -> list[DescribedBox]:
    return [box for clip in clips for box in described(clip, detect(clip))]


def read_tapes(data: Path) -> dict[str, list[Clip]]:
    """The clips of each Watkins tape, and of each other site's humpbacks, by species and name."""
    tapes = defaultdict(list)
    for row in csv.DictReader((data / "watkins" / "labels.csv").read_text().splitlines()):
        tapes[f"{row['species']} {row['tape']}"].append(read_clip(data / "watkins" / row["file"]))
    for path in sorted(data.glob("no-orca/*humpback*")):
        site = path.name.split("_")[1] if path.name.startswith("SanctSound") else "Haro"
        tapes[f"humpback {site}"].append(read_clip(path))
    return tapes


def mixed_into(tape: Sequence[Clip], calls: Sequence[Clip], rng: np.random.Generator) -> Iterator[DescribedBox]:
    """The boxes round calls that are mixed into a tape at random. Most hold some of the singer's sound too."""
    long_enough = [clip for clip in tape if clip.duration_s > MIXED_S]
    for call in calls if long_enough else ():
        clip = long_enough[rng.integers(len(long_enough))]
        start_s = rng.uniform(0, clip.duration_s - MIXED_S)
        both = mix(call, clip.between(start_s, start_s + MIXED_S), MIXED_DB, CALL_AT_S)
        found = [box for box in detect(both) if 0 < (box.start_s + box.end_s) / 2 - CALL_AT_S < call.duration_s]
        yield from described(both, found)


def sounds_of(boxes: Sequence[DescribedBox]) -> Sounds:
    return Sounds.of([box.vector for box in boxes], [box.detection.high_hz for box in boxes])


def likely(boxes: Sequence[DescribedBox], by: str) -> list[DescribedBox]:
    return [box for box in boxes if getattr(box.detection, by) >= LIKELY]


def share_gone(
    boxes: Sequence[DescribedBox], by: str, dismissed: Sequence[DescribedBox], accepted: Sequence[DescribedBox]
) -> float:
    """The share of some likely boxes that the answers take under the threshold. `by` names the score to start from."""
    scores = [getattr(box.detection, by) for box in boxes]
    lowered = lower_scores(scores, sounds_of(boxes), sounds_of(dismissed), sounds_of(accepted))
    return sum(each.score < LIKELY for each in lowered.values()) / len(boxes) if boxes else np.nan


def shares_gone(
    singer: list[DescribedBox], orcas: list[list[DescribedBox]], by: str, answers: int = ANSWERS, accepted: int = 0
) -> str:
    """The mean shares gone of a singer's other boxes and of each set of orcas. The first has the accepted calls."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(DRAWS):
        false, true = ([some[n] for n in rng.permutation(len(some))] for some in (singer, likely(orcas[0], by)))
        tested = [false[answers:], true[accepted:], *(likely(some, by) for some in orcas[1:])]
        shares.append([share_gone(some, by, false[:answers], true[:accepted]) for some in tested])
    return "".join(f"{share:9.1%}" if share >= 0 else f"{'-':>9}" for share in np.mean(shares, axis=0))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    data = REAL_DATA
    tapes = read_tapes(data)
    clips = {
        folder: [read_clip(path) for path in sorted((data / folder).iterdir()) if path.suffix in (".flac", ".wav")]
        for folder in ORCA_FOLDERS
    }
    on_tapes = [clip for name in list(tapes) if name.startswith("orca") for clip in tapes.pop(name)]
    orcas = boxes_in([*on_tapes, *(clip for some in clips.values() for clip in some)])
    calls = [call for call in clips["catalog"] if call.duration_s <= LONGEST_MIXED_S]
    singers = {name: boxes_in(tape) for name, tape in sorted(tapes.items())}
    print(f"Shares gone after {ANSWERS} dismissals, and then with {ORCA_ANSWERS} accepted orca calls too.")
    print(f"Orcas: {len(likely(orcas, 'score'))} boxes on their own tapes, and catalog calls mixed into the singer's.")
    for name, singer in singers.items():
        if len(singer) < ANSWERS + FEWEST_LEFT:
            continue
        mixed = list(mixed_into(tapes[name], calls, np.random.default_rng(0)))
        sets = [orcas, mixed]
        print(f"{name}, {'tuning' if name in TUNING else 'held out'}, with {len(mixed)} mixed boxes")
        for by in ("score", "salience"):
            if len(false := likely(singer, by)) >= ANSWERS + FEWEST_LEFT:
                both = (shares_gone(false, sets, by, accepted=count) for count in (0, ORCA_ANSWERS))
                print(f"  {len(false):3} boxes by {by:8}", *both, sep=" |")
    humpbacks = [box for name, boxes in singers.items() if name.startswith("humpback") for box in boxes]
    for count in (10, 40, 120):
        print(
            f"{count:3} dismissals among all humpbacks",
            shares_gone(likely(humpbacks, "salience"), [orcas], "salience", count),
        )


if __name__ == "__main__":
    main()
