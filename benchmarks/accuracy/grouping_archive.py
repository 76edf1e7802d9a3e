"""A simulated archive for the benchmarks of grouping: unevenly common call types, with boxes of noise among them."""

import tempfile
from pathlib import Path

import numpy as np

from analysis.encoder.levels import RATE
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from analysis.simulation.noise import simulate_noise
from benchmarks.accuracy.practice_calls import practice_call, practice_types

TYPES = 30
NOISE, NOISE_SHARE = "not a call", 0.1
BATCH = 500
# Describing the calls is most of a benchmark's cost, so they are kept for the next run.
CACHE = Path(tempfile.gettempdir()) / f"orchive-simulated-archive-{MATCHER.version}"


def simulated_archive(count: int) -> tuple[list[CallFeatures], list[str]]:
    """Features and true names. The n-th type is 1/n as common as the first."""
    calls, names = [], []
    for number in range(-(-count // BATCH)):
        path = CACHE / f"{number}.npz"
        if not path.exists():
            _make_batch(number, path)
        with np.load(path) as batch:
            calls += [MATCHER.from_bytes(part.tobytes()) for part in np.split(batch["stored"], batch["ends"][:-1])]
            names += batch["names"].tolist()
    return calls[:count], names[:count]


def _make_batch(number: int, path: Path) -> None:
    types, rng = practice_types(TYPES, np.random.default_rng(13)), np.random.default_rng([13, number])
    shares = 1 / np.arange(1, TYPES + 1)
    stored, names = [], []
    for place in rng.choice(TYPES, BATCH, p=shares / shares.sum()):
        if rng.random() < NOISE_SHARE:
            clip, name = simulate_noise(rng.uniform(0.5, 2), rng, RATE, click_trains_per_minute=15), NOISE
        else:
            clip, name = practice_call(types[place], rng), types[place].name
        stored.append(MATCHER.describe(clip, None, None).to_bytes())
        names.append(name)
    CACHE.mkdir(exist_ok=True)
    ends = np.cumsum([len(each) for each in stored])
    np.savez(path, stored=np.frombuffer(b"".join(stored), np.uint8), ends=ends, names=names)
