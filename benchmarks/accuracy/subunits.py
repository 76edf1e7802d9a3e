"""The subunit study on a simulated repertoire, on dolphin whistle contours, and on traced catalog calls.

The real calls are those of the folder in ORCHIVE_TEST_DATA.
"""

import argparse
import csv
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from analysis.audio.reading import read_clip
from analysis.simulation.contours import simulate_contours
from analysis.subunits.corpus import StudyCall
from analysis.subunits.experiments import MODELS
from analysis.subunits.results import Findings, Settings
from analysis.subunits.study import run_study
from analysis.voices.tracker import trace_voices
from tests.real_data import REAL_DATA
from tests.scoring.subunits import dolphin_calls, recovery


def catalog_calls(data: Path) -> list[StudyCall]:
    with (data / "catalog" / "labels.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    return [
        StudyCall(row["file"], row["label"], trace_voices(read_clip(data / "catalog" / row["file"])), day=row["group"])
        for row in rows
    ]


def add_study(table: Table, name: str, calls: Sequence[StudyCall], settings: Settings) -> Findings:
    began = time.process_time()
    findings = run_study(calls, settings=settings).findings
    table.add_row(
        f"{name}, {'filter' if settings.use_filter else 'no filter'}, by {findings.held_out.by}",
        f"{findings.calls} of {findings.types}",
        *(f"{model.error:.3f} ± {model.standard_error:.3f}" for model in findings.models),
        f"{findings.models[1].units} → {len(findings.inventory)} ({sum(u.is_shared for u in findings.inventory)})",
        f"{time.process_time() - began:.0f}",
    )
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=100)
    options = parser.parse_args()
    data = REAL_DATA
    table = Table("calls", "of types", *MODELS, "units (in several types)", "CPU s")
    simulated = simulate_contours(np.random.default_rng(options.seed))
    calls = [StudyCall(key, call.label, call.voices) for key, call in enumerate(simulated)]
    findings = add_study(table, "simulated", calls, Settings(splits=options.splits, seed=options.seed))
    add_study(table, "simulated", calls, Settings(use_filter=False, splits=options.splits, seed=options.seed))
    dolphins, catalog = dolphin_calls(data), catalog_calls(data)
    for use_filter in (True, False):
        settings = Settings(use_filter=use_filter, splits=options.splits, seed=options.seed)
        add_study(table, "dolphins", dolphins, settings)
        add_study(table, "catalog", catalog, replace(settings, min_exemplars=4))
        add_study(table, "catalog", catalog, replace(settings, min_exemplars=4, hold_out="calls"))
    Console(width=160).print(table, f"Planted inventory: adjusted Rand index {recovery(findings, simulated):.3f}")


if __name__ == "__main__":
    main()
