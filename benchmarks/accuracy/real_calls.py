"""The labelled calls and the background in the folder that ORCHIVE_TEST_DATA names."""

import csv
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from analysis.audio.reading import read_clip
from analysis.clip import Band, Clip
from analysis.matching.methods import LabelledCall
from analysis.simulation.noise import mix

RATE = 22_050
CALL_BAND: Band = (500, 10_000)
QUERY_SETS = ("tape-queries", "field-queries")


def labelled_calls(folder: Path) -> list[LabelledCall]:
    with (folder / "labels.csv").open(newline="") as table:
        return [
            LabelledCall(read_clip(folder / row["file"]), row["label"], row.get("group"))
            for row in csv.DictReader(table)
        ]


def unlabelled_clips(folder: Path) -> list[Clip]:
    return [read_clip(path) for path in sorted(folder.iterdir())]


def background_boxes(clips: list[Clip]) -> list[LabelledCall]:
    """Each clip whole, and cut into boxes of one, two and three seconds."""
    pieces = [
        clip.between(start_s, start_s + length_s)
        for clip in clips
        for length_s in (1, 2, 3)
        for start_s in range(0, int(clip.duration_s) - length_s + 1, length_s)
    ]
    return [LabelledCall(clip, "background") for clip in clips + pieces]


def padded(call: LabelledCall, backgrounds: list[Clip], rng: np.random.Generator) -> LabelledCall:
    """The call with a second of background on each side, as loud as its own quiet stretches."""
    samples = call.clip.resampled(RATE).samples
    noise = _stretch(backgrounds, 2 * RATE, rng).samples
    noise = noise * np.sqrt(_power(samples, percentile=10) / _power(noise, percentile=50))
    joined = np.concatenate([noise[:RATE], samples - samples.mean(), noise[RATE:]], dtype=np.float32)
    return LabelledCall(Clip(joined, RATE), call.label, call.group)


def in_noise(call: LabelledCall, backgrounds: list[Clip], snr_db: float, rng: np.random.Generator) -> LabelledCall:
    """The whole clip, with its own noise counted as signal, mixed into background."""
    clip = Clip(call.clip.samples - call.clip.samples.mean(), call.clip.rate).resampled(RATE)
    noisy = mix(clip, _stretch(backgrounds, len(clip.samples), rng), snr_db, 0, CALL_BAND)
    return LabelledCall(noisy, call.label, call.group)


def _stretch(backgrounds: list[Clip], length: int, rng: np.random.Generator) -> Clip:
    samples = backgrounds[rng.integers(len(backgrounds))].resampled(RATE).samples
    looped = np.roll(np.append(samples, samples[::-1]), rng.integers(len(samples)))
    return Clip(np.resize(looped - looped.mean(), length), RATE)


def _power(samples: np.ndarray, percentile: float) -> float:
    in_band = signal.sosfilt(signal.butter(4, CALL_BAND, "bandpass", fs=RATE, output="sos"), samples - samples.mean())
    return float(np.percentile(ndimage.uniform_filter1d(in_band**2, RATE // 20), percentile))
