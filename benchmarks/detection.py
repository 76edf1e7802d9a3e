"""What the detector finds with its default settings, in real and simulated sound.

Real sound comes from the folder in ORCHIVE_TEST_DATA. Speech is synthesised by espeak-ng, where that is installed.
"""

import argparse
import csv
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

from analysis.audio.reading import read_clip
from analysis.clip import Band, Clip
from analysis.detection.scanner import LIKELY, Detection, detect
from analysis.simulation.noise import mix, simulate_noise
from benchmarks.detection_noise import NUISANCES, noise_with

LABELLED = "OS_9_27_2017_08_25_00__0002"
NOISE_RATES = (44_100, 48_000, 22_050, 16_000, 96_000, 44_100, 8_000, 32_000)
MIXED_S, CALL_AT_S = 9.0, 3.0
SENTENCES = (
    "This is tape four hundred and twelve, side B.",
    "It is the ninth of August, at ten past six in the morning.",
    "The whales are heading east past the rubbing beach.",
    "We are switching to the other hydrophone now.",
)
VOICES = ("en", "en-us", "en+f3", "en+m3", "en+f5")


def calls_in(clip: Clip) -> list[Detection]:
    return [box for box in detect(clip) if box.score >= LIKELY]


def labelled_recording(data: Path) -> tuple[int, int, int]:
    """The labelled calls found, their number, and all further boxes, second boxes on a call included."""
    with (data / "recordings" / f"{LABELLED}.csv").open() as file:
        labels = [(float(row["begin_time"]), float(row["end_time"])) for row in csv.DictReader(file)]
    boxes = calls_in(read_clip(data / "recordings" / f"{LABELLED}.flac"))
    found = sum(any(start_s < (box.start_s + box.end_s) / 2 < end_s for box in boxes) for start_s, end_s in labels)
    return found, len(labels), len(boxes) - found


def clips_in(folder: Path) -> list[Clip]:
    return [read_clip(path) for path in sorted(folder.iterdir()) if path.suffix != ".csv"]


def call_band(call: Clip) -> Band:
    """The middle 90% of the clip's energy above 300 Hz."""
    hz, power = signal.welch(call.samples, call.rate, nperseg=round(0.04 * call.rate))
    energy = np.cumsum(power * (hz >= 300))
    low_hz, high_hz = hz[np.searchsorted(energy, energy[-1] * np.array([0.05, 0.95]))]
    return low_hz, high_hz


def share_found_in_noise(calls: list[Clip], noises: list[Clip], snr_db: float, seed: int = 0) -> float:
    """Each call goes into a random part of a noise, which is chosen by its length, and repeated if it is short."""
    rng = np.random.default_rng(seed)
    lengths = np.array([noise.duration_s for noise in noises])
    found = 0
    for call in calls:
        noise = noises[rng.choice(len(noises), p=lengths / lengths.sum())]
        length = round(MIXED_S * noise.rate)
        samples = np.resize(noise.samples[rng.integers(max(len(noise.samples) - length, 1)) :], length)
        mixed = mix(call, Clip(samples, noise.rate), snr_db, CALL_AT_S, call_band(call))
        found += any(CALL_AT_S < (box.start_s + box.end_s) / 2 < CALL_AT_S + call.duration_s for box in calls_in(mixed))
    return found / len(calls)


def speech() -> Iterator[Clip]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for voice in VOICES:
            for sentence in SENTENCES:
                subprocess.run(["espeak-ng", "-v", voice, "-w", f"{folder}/said.wav", sentence], check=True)
                yield mix(read_clip(f"{folder}/said.wav"), simulate_noise(MIXED_S, rng), 15, CALL_AT_S)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    data = Path(os.environ.get("ORCHIVE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    print("labelled recording: {} of {} calls found; other boxes: {}".format(*labelled_recording(data)))
    background, catalog = clips_in(data / "background"), clips_in(data / "catalog")
    print("false boxes in the real background:", sum(len(calls_in(clip)) for clip in background))
    for snr_db in (6, 0, -6):
        share = np.mean([share_found_in_noise(catalog, background, snr_db, seed + turn) for turn in range(3)])
        print(f"catalog calls found in that background at {snr_db:+} dB: {share:.1%}")

    rng = np.random.default_rng(seed)
    print(f"false boxes in {len(NUISANCES) * len(NOISE_RATES) / 2:.0f} minutes of simulated noise:")
    for nuisance in NUISANCES:
        count = sum(len(calls_in(noise_with(nuisance, 30, rate, rng))) for rate in NOISE_RATES)
        print(f"  {nuisance.__name__.replace('_', ' ')}: {count}")

    for species in ("humpback", "bowhead", "sperm"):
        boxed = [bool(calls_in(read_clip(path))) for path in (data / "other-species").glob(f"{species}*")]
        print(f"{species} whale clips with a box: {sum(boxed)} of {len(boxed)}")
    if shutil.which("espeak-ng"):
        boxed = [bool(calls_in(clip)) for clip in speech()]
        print(f"synthesised sentences with a box: {sum(boxed)} of {len(boxed)}")


if __name__ == "__main__":
    main()
