"""Contours to study, and how well a study recovers the subunits that were planted."""

import csv
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import comb
from pathlib import Path

import numpy as np

from analysis.simulation.contours import SimulatedContours
from analysis.subunits.corpus import StudyCall
from analysis.subunits.results import Findings
from analysis.voices.voices import Voices


def adjusted_rand_index(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    """How well two ways of classing the same things agree: 1 if wholly, and about 0 by chance."""
    both, first, second = (
        sum(comb(count, 2) for count in Counter(classes).values()) for classes in (pairs, *zip(*pairs, strict=True))
    )
    chance = first * second / comb(len(pairs), 2)
    return (both - chance) / ((first + second) / 2 - chance)


def recovery(findings: Findings, simulated: Sequence[SimulatedContours]) -> float:
    """The agreement of every exemplar in the inventory with the planted subunit that it overlaps most."""
    pairs = []
    for unit in findings.inventory:
        for member in unit.members:
            planted = [part for part in simulated[int(member.key)].planted if part.voice == unit.voice]
            overlaps_s = [min(part.end_s, member.end_s) - max(part.start_s, member.start_s) for part in planted]
            pairs.append((unit.name, planted[int(np.argmax(overlaps_s))].name))
    return adjusted_rand_index(pairs)


def dolphin_calls(data: Path) -> list[StudyCall]:
    points = defaultdict(list)
    with (data / "dolphin-contours" / "contours.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            points[row["call"], row["label"]].append([float(row["time_s"]), float(row["frequency_hz"])])
    return [StudyCall(key, label, Voices.from_points(high=pairs)) for (key, label), pairs in points.items()]
