"""Small audio files for the tests of recordings."""

import numpy as np
import soundfile

RATE = 8000


def write_noise(path, seed=0, *, duration_s=1.0, channels=1, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(
        path, np.random.default_rng(seed).normal(0, 0.1, (round(duration_s * RATE), channels)), RATE, **options
    )
    return path


def files_under(folder):
    """Every file but the locks, which hold nothing."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and "lock" not in str(path.relative_to(folder)))
