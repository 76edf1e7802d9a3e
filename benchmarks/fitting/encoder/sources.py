"""The real sound that the encoder learns from: calls without their labels, and the noise of seas and hydrophones.

All of it is under the Open Government Licence (the catalog) or the MIT licence. Nothing else may be added here.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.encoder.levels import RATE, USEFUL, Frames, Spectra, background_of, decibels_above, short_time_spectra
from analysis.simulation.noise import simulate_noise
from benchmarks.accuracy import hydrophones
from benchmarks.accuracy.real_calls import labelled_calls
from benchmarks.fitting.encoder.voicing import HOPS

SEA_SOUNDS = [
    "soundscape",
    "rain",
    "highambient",
    "windwaves",
    "snappingshrimp",
    "vessel",
    "smallboat",
    "wind",
    "largeship",
    "largeboat",
    "hurricane",
]
SEA_S, SIMULATED_SEAS = 10, 30


@dataclass(frozen=True, eq=False)
class RealCall:
    """A call without its background, in the middle of a scene."""

    amplitudes: Frames
    sounding: Frames


def real_calls(data: Path) -> list[RealCall]:
    calls = labelled_calls(data / "catalog") + hydrophones.other_populations(data, held_out=False)
    return [_cleaned(call.clip.between(0, 5)) for call in calls]


def seas(data: Path, rng: Generator) -> list[Spectra]:
    """Real and simulated noise, each with its broad colour taken out and its hum and clicks left in."""
    with (data / "no-orca" / "labels.csv").open() as table:
        paths = [data / "no-orca" / row["file"] for row in csv.DictReader(table) if row["sound"] in SEA_SOUNDS]
    clips = [read_clip(path).between(0, SEA_S) for path in paths + sorted((data / "background").glob("*.mp3"))]
    clips = [clip for clip in clips if clip.rate >= 20_000]
    for stream in hydrophones.streams(data, held_out=False):
        # Each is also played slower and faster, so that its hum is not learned by its pitch.
        clips += [Clip(stream.samples, round(stream.rate * speed)) for speed in (0.6, 0.8, 1, 1.25, 1.6)]
    clips += [
        simulate_noise(6, rng, RATE, boat_db=rng.uniform(-15, 15), click_trains_per_minute=rng.uniform(0, 120))
        for _ in range(SIMULATED_SEAS)
    ]
    return [_whitened(_spectra(clip)) for clip in clips if np.ptp(clip.samples)]


def _spectra(clip: Clip) -> Spectra:
    centred = clip.samples - clip.samples.mean()
    return short_time_spectra(Clip(centred / np.abs(centred).max(), clip.rate).resampled(RATE).samples)


def _whitened(spectra: Spectra) -> Spectra:
    colour = ndimage.median_filter(np.median(np.abs(spectra) ** 2, axis=0), 41, mode="nearest")
    return np.asarray(spectra / np.sqrt(colour + 1e-7 * colour[USEFUL].mean()), np.complex64)


def _cleaned(clip: Clip) -> RealCall:
    power = np.abs(_spectra(clip)) ** 2
    decibels = decibels_above(power, background_of(power))
    mask = (ndimage.uniform_filter(decibels, 3) / 4 - 0.8).clip(0, 1)
    loudness = ndimage.uniform_filter1d((mask * decibels)[:, USEFUL].mean(axis=1), 9)
    centre = int(np.average(np.arange(len(loudness)), weights=loudness**2))
    amplitudes = np.pad(mask * np.sqrt(10 ** (decibels / 10) - 1), ((HOPS // 2, HOPS // 2), (0, 0)))
    sounding = np.pad((4 * loudness / loudness.max() - 0.4).clip(0, 1), HOPS // 2)
    return RealCall(amplitudes[centre : centre + HOPS], sounding[centre : centre + HOPS])
