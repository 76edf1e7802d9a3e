"""How many real calls the detector finds."""

import csv
from pathlib import Path

import numpy as np
from scipy import signal

from analysis.audio.reading import read_clip
from analysis.clip import Band, Clip
from analysis.detection.network import BUILT_IN, Network
from analysis.detection.scanner import LIKELY, Detection, detect
from analysis.simulation.noise import mix

LABELLED = "OS_9_27_2017_08_25_00__0002"
MIXED_S, CALL_AT_S = 9.0, 3.0


def calls_in(clip: Clip, network: Network | None = BUILT_IN) -> list[Detection]:
    return [box for box in detect(clip, network) if box.score >= LIKELY]


def labelled_recording(data: Path) -> tuple[int, int, int]:
    """The labelled calls found, their number, and all further boxes, second boxes on a call included."""
    with (data / "recordings" / f"{LABELLED}.csv").open() as file:
        labels = [(float(row["begin_time"]), float(row["end_time"])) for row in csv.DictReader(file)]
    boxes = calls_in(read_clip(data / "recordings" / f"{LABELLED}.flac"))
    found = sum(any(start_s < (box.start_s + box.end_s) / 2 < end_s for box in boxes) for start_s, end_s in labels)
    return found, len(labels), len(boxes) - found


def clips_in(folder: Path) -> list[Clip]:
    return [read_clip(path) for path in sorted(folder.iterdir()) if path.suffix != ".csv"]


def watkins_clips(data: Path) -> dict[str, list[Clip]]:
    """The clips of the Watkins database, by species. They are for testing alone."""
    clips: dict[str, list[Clip]] = {}
    with (data / "watkins" / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            clips.setdefault(row["species"], []).append(read_clip(data / "watkins" / row["file"]))
    return clips


def call_band(call: Clip) -> Band:
    """The middle 90% of the clip's energy above 300 Hz."""
    hz, power = signal.welch(call.samples, call.rate, nperseg=round(0.04 * call.rate))
    energy = np.cumsum(power * (hz >= 300))
    low_hz, high_hz = hz[np.searchsorted(energy, energy[-1] * np.array([0.05, 0.95]))]
    return low_hz, high_hz


def share_found_in_noise(
    calls: list[Clip], noises: list[Clip], snr_db: float, seed: int = 0, network: Network | None = BUILT_IN
) -> float:
    """Each call goes into a random part of a noise, which is chosen by its length, and repeated if it is short."""
    rng = np.random.default_rng(seed)
    lengths = np.array([noise.duration_s for noise in noises])
    found = 0
    for call in calls:
        noise = noises[rng.choice(len(noises), p=lengths / lengths.sum())]
        length = round(MIXED_S * noise.rate)
        samples = np.resize(noise.samples[rng.integers(max(len(noise.samples) - length, 1)) :], length)
        mixed = mix(call, Clip(samples, noise.rate), snr_db, CALL_AT_S, call_band(call))
        found += any(
            CALL_AT_S < (box.start_s + box.end_s) / 2 < CALL_AT_S + call.duration_s for box in calls_in(mixed, network)
        )
    return found / len(calls)
