"""How well mains hum gives a tape's speed, and how well breaks are found: on simulated tapes, and on real sound.

python -m benchmarks.accuracy.tapes
"""

import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.simulation.cassette import Take, simulate_cassette
from analysis.simulation.noise import simulate_noise
from analysis.simulation.scene import simulate_scene
from analysis.spectrogram.overview import Geometry, map_tiers
from analysis.spectrogram.survey import survey
from analysis.tapes.breaks import band_levels, find_breaks
from analysis.tapes.hum import Hum, find_hum, windows_to_hear
from tests.real_data import REAL_DATA

REAL = ("recordings", "background", "no-orca", "other-species", "other-orcas", "watkins")
TAPES, RATE = 100, 8000


def hum_of(clip: Clip) -> Hum | None:
    return find_hum([clip.between(*window) for window in windows_to_hear((0, clip.duration_s))])


def breaks_of(clip: Clip) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        path, geometry = Path(folder, "overview"), Geometry(clip.rate)
        summary = survey([clip.samples[:, None]], clip.rate, 1, path)
        return find_breaks(band_levels(map_tiers(path, geometry, summary)[0][:, 0], geometry), geometry.column_s)


def simulated_hum(with_hum: bool) -> list[float | None]:
    """The error of each tape's estimate, as a share of its speed, or None where nothing is offered."""
    errors: list[float | None] = []
    for seed in range(TAPES):
        rng = np.random.default_rng([seed, with_hum])
        duration_s, ratio = rng.uniform(30, 150), rng.uniform(0.94, 1.06)
        noise = simulate_noise(duration_s, rng, RATE, boat_db=rng.uniform(-12, 6), hum_db=None)
        side = simulate_cassette(
            [Take(simulate_scene(duration_s, rng, RATE, noise=noise, pause_s=(2, 8)))],
            rng,
            speed=ratio,
            mains_hz=rng.choice([50, 60]),
            hum_db=rng.uniform(-20, 0) if with_hum else None,
            hiss_db=rng.uniform(-12, 0),
            wow=rng.uniform(0.0005, 0.003),
        )
        hum = hum_of(side.clip)
        errors.append(abs(hum.speed / ratio - 1) if hum else None)
    return errors


def main() -> None:
    errors = [error for error in simulated_hum(with_hum=True) if error is not None]
    print(f"Simulated tapes with hum: {len(errors)} of {TAPES} offered, at worst {max(errors):.3%} out")
    print(f"With boats and no hum: {sum(each is not None for each in simulated_hum(with_hum=False))} offered")
    paths = sorted(path for folder in REAL for path in (REAL_DATA / folder).iterdir() if path.suffix != ".csv")
    clips = {path.name: read_clip(path) for path in paths}
    heard = {name: hum_of(clip) for name, clip in clips.items() if windows_to_hear((0, clip.duration_s))}
    print(f"Hum in {len(heard)} real clips:", {name: hum for name, hum in heard.items() if hum})
    long = {name: clip.resampled(22_050) for name, clip in clips.items() if clip.duration_s >= 30}
    minutes = sum(clip.duration_s for clip in long.values()) / 60
    breaks = {name: found for name, clip in long.items() if (found := breaks_of(clip))}
    print(f"Breaks in {len(long)} unbroken real clips, {minutes:.0f} minutes:", breaks)
    # Each at the same level, as somebody who watched the meter would have set it.
    halves = [
        clip.samples[: 25 * clip.rate] for name, clip in long.items() if (REAL_DATA / "recordings" / name).exists()
    ]
    joins = [np.concatenate([each / each.std() / 30 for each in pair]) for pair in combinations(halves, 2)]
    hits = sum(any(abs(at_s - 25) <= 1 for at_s in breaks_of(Clip(each, 22_050))) for each in joins)
    print(f"Joins of two real recordings found within 1 s: {hits} of {len(joins)}")


if __name__ == "__main__":
    main()
