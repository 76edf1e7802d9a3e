"""Long simulated tapes for the benchmarks."""

from pathlib import Path

import numpy as np
import soundfile

from analysis.simulation.scene import simulate_scene

RATE = 44_100
_SCENE_S = 30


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
