"""Long simulated tapes for the benchmarks."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

from analysis.simulation.noise import simulate_noise
from analysis.simulation.scene import simulate_scene

RATE = 44_100
PIECE_S = 10
_SCENE_S = 30
_CALLS_IN_A_BOUT, _BOUT_EVERY_S = 5, 180


def write_tape(path: Path, minutes: float, seed: int = 0) -> Path:
    """Stereo, 16 bits, in the format of the extension. Two scenes repeat, each time under fresh noise."""
    rng = np.random.default_rng(seed)
    scenes = np.column_stack([simulate_scene(_SCENE_S, rng, RATE).clip.samples for _ in range(2)])
    scenes *= 0.5 / np.abs(scenes).max()
    hiss = 0.2 * scenes.std()
    with soundfile.SoundFile(path, "w", RATE, 2) as tape:
        for _ in range(round(minutes * 60 / _SCENE_S)):
            tape.write(scenes + hiss * rng.standard_normal(scenes.shape, np.float32))
    return path


def write_archive_tape(path: Path, minutes: float, seed: int = 0) -> Path:
    """Stereo, 16 bits, and mostly sea: 75 calls in 45 minutes, in bouts that both hydrophones hear."""
    rng = np.random.default_rng(seed)
    sea = simulate_noise(_SCENE_S, rng, RATE)
    level = sea.samples.std()
    with soundfile.SoundFile(path, "w", RATE, 2) as tape:
        for start_s in range(0, round(minutes * 60), _SCENE_S):
            heard = sea.samples.copy()
            if start_s % _BOUT_EVERY_S == 0:
                bout = simulate_scene(_SCENE_S, rng, RATE, noise=sea)
                end = round((bout.calls[:_CALLS_IN_A_BOUT][-1].end_s + 1) * RATE)
                heard[:end] = bout.clip.samples[:end]
            hiss = 0.2 * level * rng.standard_normal((len(heard), 2), np.float32)
            tape.write(((heard[:, None] * [1, 0.7] + hiss) * (0.02 / level)).clip(-1, 1))
    return path


def write_pieces(folder: Path, count: int, start: datetime, seed: int = 0) -> Path:
    """Adjoining mono FLACs of ten seconds at 48 kHz, named by their starts. A twentieth have calls, in bouts."""
    rng, rate = np.random.default_rng(seed), 48_000
    sea = simulate_noise(_SCENE_S, rng, rate)
    level, pieces = sea.samples.std(), _SCENE_S // PIECE_S
    folder.mkdir(parents=True)
    for first in range(0, count, pieces):
        heard = simulate_scene(_SCENE_S, rng, rate, noise=sea).clip.samples if first % 60 == 30 else sea.samples
        heard = (heard + 0.2 * level * rng.standard_normal(len(heard), np.float32)) * (0.02 / level)
        for number, piece in enumerate(np.split(heard.clip(-1, 1), pieces)[: count - first], first):
            soundfile.write(folder / f"{start + timedelta(seconds=PIECE_S * number):%Y%m%dT%H%M%SZ}.flac", piece, rate)
    return folder
